"""Why forecasts of a series scored as they did: the simple mend that would have helped most."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from grader.scoring.diagnosis import Cause, Diagnosis
from grader.scoring.steps import Floats, Steps
from grader.series.baselines import repeated
from grader.series.stored import Table
from grader.wording.plural import count

_MENDED = 0.75
"""A cause is named where mending it leaves this share of the error at most."""
_CLOSE = 1.03
_FEWEST_STEPS = 6
_LONGEST_LAG = 6


def diagnose(forecasts: Sequence[float | None], table: Table, part: slice, steps: Steps, noun: str) -> Diagnosis:
    """`noun` is what a step is called."""
    made = np.array(forecasts, dtype=float)
    made = np.where(np.isnan(made), steps.naive, made)
    plain = replace(steps, scale=1)

    def size(values: Floats) -> float:
        """In the target's units, whatever the metric's power."""
        return float(plain.costs(values).mean() ** (1 / np.log2(steps.metric.cost(2.0))))

    if len(made) >= _FEWEST_STEPS:
        for cause, sentence, mended in _mends(made, table, part, steps, noun):
            if size(mended) < _MENDED * size(made):
                return Diagnosis(cause, sentence)
    ratio = steps.error(forecasts) / steps.naive_error
    if ratio <= _CLOSE:
        how = "beat" if ratio < 1 else "are about as good as"
        return Diagnosis(Cause.NONE, f"No fault shows: the forecasts {how} the naive forecast.")
    return Diagnosis(
        Cause.NOISE,
        f"Noise: the forecasts stray {np.abs(made - steps.naive).mean():.3g} from the naive forecast on average, "
        "in directions that the series does not take.",
    )


def _mends(made: Floats, table: Table, part: slice, steps: Steps, noun: str) -> Iterator[tuple[Cause, str, Floats]]:
    """The likelier cause first."""
    truth, season = steps.truth, table.series.season
    offset = float((made - truth).mean())
    slope = float(np.cov(made, truth)[0, 1] / made.var(ddof=1)) if np.ptp(made) else 0.0
    rescaled = truth.mean() + slope * (made - made.mean())
    # Rescaling must beat both a mere shift and a constant, to which it would bring any noise.
    if slope > 0 and np.std(rescaled - truth) < _MENDED * min(np.std(made - truth), np.std(truth)):
        yield (
            Cause.WRONG_SCALE,
            f"The wrong scale: the forecasts move {1 / slope:.3g} times as far as they should.",
            rescaled,
        )
    side = "high" if offset > 0 else "low"
    yield Cause.OFFSET, f"A constant offset: the forecasts are {abs(offset):.3g} too {side} on average.", made - offset
    rows = np.arange(part.start, part.stop)[table.is_observed[part]]
    lags = range(1 + (table.series.horizon == 1), min(_LONGEST_LAG, len(made) // 3) + 1)
    if (lag := min(lags, key=lambda it: np.abs(made - table.values[rows - it]).sum(), default=None)) is not None:
        # Moved back by the lag. One step of it is no fault where the last value is the best there is.
        mended = made - table.values[rows - lag] + table.values[rows - lags[0] + 1]
        if (
            np.abs(made - table.values[rows - lag]).sum()
            < _MENDED * np.abs(made - table.values[rows - lags[0] + 1]).sum()
        ):
            yield Cause.LAG, f"Lag: the forecasts trail the series by about {count(lag, noun)}.", mended
    cycle = repeated(table, part, season)[table.is_observed[part]]
    # Forecasts that may follow half of its swing, under their noise, have not missed it.
    doubt = 2 * made.std() * cycle.std() / np.sqrt(len(made))
    if season > 1 and np.cov(made, cycle)[0, 1] + doubt < cycle.var() / 2:
        sentence = f"A missed cycle: repeating the last {count(season, noun)} does much better."
        yield Cause.MISSED_CYCLE, sentence, cycle
