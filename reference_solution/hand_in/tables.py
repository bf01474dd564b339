"""The study's figures as Markdown tables. A ratio is the MSE over the last price's, with its 95% interval."""

from typing import Any, Dict, List, Sequence

Results = Dict[str, Any]


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    # LaTeX gives each column the share of the page that its dashes have.
    widths = [max(len(row[column]) for row in [header, *rows]) + 3 for column in range(len(header))]
    lines = [header, ["-" * width for width in widths], *rows]
    return "\n".join("| " + " | ".join(line) + " |" for line in lines)


def ratio(figure: Results) -> str:
    low, high = figure["interval"]
    return f"{_digits(figure['ratio'])} ({_digits(low)} to {_digits(high)})"


def _digits(value: float) -> str:
    return f"{value:.3f}" if value < 10 else f"{value:.1f}" if value < 1000 else f"{value:,.0f}"


def _dollars(figure: Results) -> str:
    return f"{figure['mse']:#.4g}".rstrip(".")


def _design(design: Results) -> str:
    words = [
        design[gene] for gene in ("activation", "initializer", "regularizer", "optimizer") if design[gene] != "none"
    ]
    return f"{design['window']} in, {'-'.join(map(str, design['layers']))} hidden, {', '.join(words)}"


def days(results: Results) -> str:
    counts = results["days"]
    return (
        f"The study ran on `{results['prices']}` from {counts['first']}: {counts['fitted']} days to fit on, "
        f"{counts['validation']} validation days and {counts['test']} test days, with the seed "
        f"{results['effort']['seed']}. The genetic and the random search each tried "
        f"{results['effort']['budget']} designs."
    )


def searches(results: Results) -> str:
    rows = [
        [f"{kind}, {name.lower()}", _design(found["design"]), ratio(found["validation"]), ratio(found["test"])]
        for kind, by_name in results["searches"].items()
        for name, found in by_name.items()
    ]
    return table(["Search", "Its best design", "Validation days", "Test days"], rows)


def chosen(results: Results) -> str:
    rows = [
        [kind, _design(model["design"]), str(model["passed_over"]), *map(ratio, model["as_trained"].values())]
        for kind, model in results["chosen"].items()
    ]
    return table(["Model", "Chosen design", "Passed over", "Validation days", "Test days"], rows)


def comparison(results: Results) -> str:
    rows: List[List[str]] = [
        [name, _dollars(on["test"]), ratio(on["test"]), ratio(on["planted"])]
        for name, on in results["baselines"].items()
    ]
    for kind, model in results["chosen"].items():
        on, trust = model["as_handed_in"], model["trust"]
        name = f"**{kind}** (trust {trust['test']:.2f}; {trust['planted']:.2f})"
        rows.append([name, _dollars(on["test"]), ratio(on["test"]), ratio(on["planted"])])
    rows.append(["Knowing the pattern", "", "", ratio(results["knowing_the_pattern"])])
    return table(["Forecast", "Dollars²", "Test days", "With the pattern"], rows)


def bands(results: Results) -> str:
    rows = [
        [
            band["name"],
            f"{band['level']:.0%}",
            "{:.1%} ({:.1%} to {:.1%})".format(band["coverage"], *band["interval"]),
            f"{100 * band['dollars']:.1f}",
        ]
        for band in results["bands"]
    ]
    return table(["Band", "Promises", "Covers", "Half-width, cents"], rows)


def encodings(results: Results) -> str:
    rows = [
        [kind, name, _dollars(figure), ratio(figure)]
        for kind, by_name in results["encodings"].items()
        for name, figure in by_name.items()
    ]
    return table(["Model", "Input", "Dollars²", "Test days"], rows)


def everything(results: Results) -> str:
    return "\n\n".join(part(results) for part in (days, searches, chosen, comparison, bands, encodings))
