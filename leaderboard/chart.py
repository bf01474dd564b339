"""Lays out forecasts and errors. Positions are percentages, so the plot stretches and its text does not."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

Series = Sequence[float | None]

_STEPS = 4
_CENT = 0.01
_MOST_DAYS = 5
"""As many labels as fit a phone."""


@dataclass(frozen=True)
class Tick:
    position: float
    label: str


@dataclass(frozen=True)
class Plot:
    ticks: list[Tick]
    context: str
    """The SVG path of what the student's line is compared with."""
    own: str


@dataclass(frozen=True)
class Chart:
    minutes: list[Tick]
    forecast: Plot
    error: Plot
    largest_error: float
    gaps: int
    days: int


def draw(minutes: Sequence[int], prices: Sequence[float], forecasts: Series, last: Series = ()) -> Chart | None:
    """All are of one length. Without `last`, the minutes follow on one another. None where there is nothing to draw."""
    errors = [None if value is None else value - price for value, price in zip(forecasts, prices, strict=True)]
    pairs = zip(last or [None, *prices[:-1]], prices, strict=True)
    last_price_errors = [None if before is None else before - price for before, price in pairs]
    known = [abs(error) for error in errors if error is not None]
    if len(known) < 2:
        return None
    starts = [at for at, minute in enumerate(minutes) if not at or minute <= minutes[at - 1]]
    return Chart(
        minutes=[Tick(_across(at, len(minutes)), label) for at, label in _marks(minutes, starts)],
        forecast=_plot(prices, forecasts),
        error=_plot(last_price_errors, errors),
        largest_error=max(known),
        gaps=errors.count(None),
        days=len(starts),
    )


def _marks(minutes: Sequence[int], starts: list[int]) -> list[tuple[int, str]]:
    """The hours of one day, or where several days start."""
    if len(starts) == 1:
        return [(at, str(minute)) for at, minute in enumerate(minutes) if minute % 60 == 0]
    return [(at, f"Day {number}") for number, at in enumerate(starts, 1)][:: math.ceil(len(starts) / _MOST_DAYS)]


def _plot(context: Series, own: Series) -> Plot:
    values = [value for value in (*context, *own) if value is not None]
    rough = max((max(values) - min(values)) / _STEPS, _CENT)
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    low = math.floor(min(values) / step)
    high = max(math.ceil(max(values) / step), low + 1)

    def down(value: float) -> float:
        return round(100 * (high - value / step) / (high - low), 2)

    def path(series: Series) -> str:
        # The `h0` makes a dot of a lone minute between two gaps.
        return "".join(
            ("L{},{}" if minute and series[minute - 1] is not None else "M{},{}h0").format(
                _across(minute, len(series)), down(value)
            )
            for minute, value in enumerate(series)
            if value is not None
        )

    spelling = ".2f" if step < 1 else ".0f" if step < 1e4 else ".2g"
    ticks = [Tick(down(level * step), format(level * step, spelling)) for level in range(low, high + 1)]
    return Plot(ticks, path(context), path(own))


def _across(minute: int, minutes: int) -> float:
    return round(100 * minute / (minutes - 1), 2)
