"""The report's drawings and plots."""

from typing import Any, Dict, Sequence, Tuple

import matplotlib.pyplot as plt
import numpy as np

BLUE, ORANGE, GREY, PALE = "#1f5fa8", "#d9730d", "#555555", "#e8f0fa"
Point = Tuple[float, float]

plt.rcParams.update({"figure.dpi": 150, "font.size": 9, "axes.spines.top": False, "axes.spines.right": False})


def _canvas(width: float, height: float) -> Any:
    """Its unit is an inch."""
    axes = plt.figure(figsize=(width, height)).add_axes((0, 0, 1, 1))
    axes.set(xlim=(0, width), ylim=(0, height))
    axes.axis("off")
    return axes


def _box(axes: Any, at: Point, text: str, shape: str = "round,pad=0.5", colour: str = PALE) -> Any:
    style = {"boxstyle": shape, "facecolor": colour, "edgecolor": BLUE}
    return axes.text(*at, text, ha="center", va="center", bbox=style, zorder=3)


def _arrow(axes: Any, start: Any, end: Any) -> None:
    style = {"arrowstyle": "-|>", "color": GREY, "patchA": start.get_bbox_patch(), "patchB": end.get_bbox_patch()}
    axes.annotate("", end.get_position(), start.get_position(), arrowprops=style, zorder=4)


def _chain(axes: Any, boxes: Sequence[Any]) -> None:
    for start, end in zip(boxes, boxes[1:]):
        _arrow(axes, start, end)


def flowchart() -> None:
    axes = _canvas(8, 2.3)
    prices = _box(axes, (0.75, 1.75), "Price file\n$s_0, s_1, \\ldots$", colour="white")
    returns = _box(axes, (2.45, 1.75), "Returns\n$r_t = s_t / s_{t-1} - 1$")
    gaps = _box(axes, (4.35, 1.75), "Overnight gaps\nbecome 0")
    window = _box(axes, (6.75, 1.75), "For each minute $t$ but a day's first:\nthe window $r_{t-n}, \\ldots, r_{t-1}$")
    spread = _box(axes, (6.75, 0.55), "Its volatility $v_t$")
    data = _box(axes, (3.6, 0.85), "_data.csv:  the window over $v_t$", colour="white")
    labels = _box(axes, (3.6, 0.25), "_labels.csv:  $y_t = r_t / v_t$", colour="white")
    _chain(axes, [prices, returns, gaps, window, spread, data])
    _arrow(axes, spread, labels)
    plt.show()


def mlp_diagram(design: Any) -> None:
    sizes = [design.window, *design.layers, 1]
    names = [
        f"{design.window} returns",
        *(f"Dense, {units} {design.activation}" for units in design.layers),
        "$\\hat y$",
    ]
    axes = _canvas(8, 2.5)
    places = np.linspace(1.2, 6.8, len(sizes))
    heights = [1.4 + 0.26 * (np.arange(min(size, 8)) - (min(size, 8) - 1) / 2) for size in sizes]
    for depth, (x, ys) in enumerate(zip(places, heights)):
        for y in ys:
            for next_y in heights[depth + 1] if depth + 1 < len(sizes) else ():
                axes.plot([x, places[depth + 1]], [y, next_y], color="#b8b8b8", linewidth=0.5)
        axes.scatter(np.full(len(ys), x), ys, s=150, facecolor=PALE, edgecolor=BLUE, zorder=3)
        axes.text(x, 0.15, names[depth] + " (8 drawn)" * (sizes[depth] > 8), ha="center")
    plt.show()


def lstm_diagram(design: Any) -> None:
    top = 0.3 + 0.7 * len(design.layers)
    axes = _canvas(8, top + 0.3)
    steps = {0.9: f"$x_{{t-{design.window}}}$", 2.6: "$\\cdots$", 4.3: "$x_{t-2}$", 6.0: "$x_{t-1}$"}
    below = [_box(axes, (x, 0.25), name, colour="white") for x, name in steps.items()]
    for depth, units in enumerate(design.layers, 1):
        cells = [_box(axes, (x, 0.3 + 0.7 * depth), f"LSTM, {units} units") for x in steps]
        _chain(axes, cells)
        for x in list(steps)[:-1]:
            axes.text(x + 0.85, 0.38 + 0.7 * depth, "$h, c$", ha="center")
        for source, cell in zip(below, cells):
            _arrow(axes, source, cell)
        below = cells
    _arrow(axes, below[-1], _box(axes, (7.4, top), "Dense: $\\hat y$", colour="white"))
    plt.show()


def gates() -> None:
    axes = _canvas(8, 2.5)
    before, after = (_box(axes, (x, 2.15), name, colour="white") for x, name in ((0.6, "$c_{k-1}$"), (7.4, "$c_k$")))
    keep, add, write, read = (
        _box(axes, at, sign, "circle,pad=0.25")
        for at, sign in (((2, 2.15), "×"), ((4, 2.15), "+"), ((4, 1.55), "×"), ((6.3, 1.55), "×"))
    )
    squash = _box(axes, (5.4, 1.55), "$\\phi$", "circle,pad=0.25")
    inputs = _box(axes, (4, 0.2), "$x_k$ and $h_{k-1}$", colour="white")
    names = ("forget gate $f_k$", "input gate $i_k$", "candidate $g_k$", "output gate $o_k$")
    for x, name, target in zip((2, 3.35, 4.65, 6.3), names, (keep, write, write, read)):
        _chain(axes, [inputs, _box(axes, (x, 0.95), name), target])
    _chain(axes, [before, keep, add, after])
    _chain(axes, [write, add, squash, read, _box(axes, (7.4, 1.55), "$h_k$", colour="white")])
    plt.show()


def impressive_and_honest(prices: np.ndarray) -> None:
    """One day's prices, and the last price as their forecast."""
    truth, last, minutes = prices[1:], prices[:-1], np.arange(1, len(prices))
    _, (whole, near, changes) = plt.subplots(1, 3, figsize=(8, 2.4), constrained_layout=True)
    for axes, part in ((whole, slice(None)), (near, slice(200, 215))):
        axes.plot(minutes[part], truth[part], color=BLUE, linewidth=1, label="price")
        axes.plot(minutes[part], last[part], color=ORANGE, linewidth=1, label="last price")
        axes.set(xlabel="minute", ylabel="dollars")
    whole.set_title(f"A day: $R^2$ = {1 - np.mean((truth - last) ** 2) / truth.var():.3f}")
    near.legend(frameon=False)
    near.set_title("The same, 15 minutes")
    moves = np.diff(prices)
    changes.scatter(moves[:-1], moves[1:], s=5, color=BLUE)
    changes.set(title="What there is to learn", xlabel="last change, dollars", ylabel="next change")
    plt.show()


def search_progress(searches: Dict[str, Any]) -> None:
    _, panels = plt.subplots(1, len(searches), figsize=(8, 2.5), constrained_layout=True, sharey=True)
    for axes, (kind, by_name) in zip(panels, searches.items()):
        for (name, found), colour in zip(by_name.items(), (BLUE, ORANGE, GREY)):
            trials = np.arange(1, len(found["errors"]) + 1)
            axes.scatter(trials, found["errors"], s=8, color=colour, alpha=0.6)
            axes.step(trials, np.minimum.accumulate(found["errors"]), where="post", color=colour, label=name)
        axes.axhline(1, color="black", linewidth=0.8, linestyle=":")
        axes.set(title=kind, xlabel="designs tried (for the sweep: hidden units)")
    panels[0].set_ylabel("validation ratio")
    panels[-1].legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    plt.show()
