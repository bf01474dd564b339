"""What ranks a forecast. Each step has a cost, and the score is a rising function of their mean."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

OfNumbers = Callable[[Any], Any]
"""Of a float or an array. This module is read with the settings, so it does without NumPy."""


def _squared(value: Any) -> Any:
    return value * value


def _root(value: Any) -> Any:
    return value**0.5


def _as_it_is(value: Any) -> Any:
    return value


@dataclass(frozen=True)
class Metric:
    name: str
    meaning: str
    unit: str
    """Of a score, where `{}` stands for the target's."""
    cost: OfNumbers
    finish: OfNumbers = _as_it_is
    """It must be a power, so that a ratio of scores is this of the ratio of costs."""
    is_scaled: bool = False
    """Whether errors are measured in those of the seasonal naive forecast on the training rows."""

    @property
    def label(self) -> str:
        return self.name.upper()

    def unit_for(self, unit: str) -> str:
        """Empty where the target has none."""
        return unit and self.unit.format(unit)


METRICS = {
    metric.name: metric
    for metric in (
        Metric("mse", "mean squared error", "{}²", _squared),
        Metric("rmse", "root mean squared error", "{}", _squared, _root),
        Metric("mae", "mean absolute error", "{}", abs),
        Metric("mase", "mean absolute scaled error", "", abs, is_scaled=True),
    )
}
