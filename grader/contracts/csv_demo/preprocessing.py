"""The student's preprocessing, as the walk calls it."""

from collections.abc import Collection, Mapping

import numpy as np
from numpy.typing import NDArray

from grader.contracts.csv_demo.bundle import Bundle, Method
from grader.contracts.csv_demo.decoy import DayFiles
from grader.contracts.importing import import_program, restore
from grader.contracts.sandboxes import Sandboxes
from grader.presets.homework.prices.days import TrainingFile
from grader.remote import Request, StopCause, Stopped, WorkerName
from grader.remote.replies import Located, Row
from grader.terms import Kind


class Preprocessing:
    """A fresh import of the student's code, in their folder as training left it."""

    def __init__(self, bundle: Bundle, training: TrainingFile, sandboxes: Sandboxes) -> None:
        self._plan = plan = bundle.plan
        self._limits = sandboxes.assignment.limits
        self._readings = {kind: model.reading.model_dump() for kind, model in plan.models.items()}
        self._runner = runner = sandboxes.for_code(plan.keras, plan.program)
        runner.dismiss(WorkerName.WALKER)
        restore(runner, bundle.folder, training)
        runner.spawn(WorkerName.WALKER)
        import_program(runner, WorkerName.WALKER, plan.program, plan.slow, sandboxes.assignment)

    @property
    def kinds(self) -> Collection[Kind]:
        return self._readings.keys()

    def drop(self, kind: Kind) -> None:
        self._readings.pop(kind, None)

    def locate(self, day: DayFiles, past: NDArray[np.float64], method: Method, truth: float | None = None) -> Located:
        """Each model's row for the minute after `past`, by this method alone."""
        located = self._runner.call(
            Located,
            Request.LOCATE,
            WorkerName.WALKER,
            self._limits.preprocessing_seconds,
            day.prices(past).tobytes() if method.capture and not method.excerpt and _parse_exactly(past) else b"",
            files=vars(day.at(past, method.excerpt, method.landmarks, truth)),
            readings=self._readings,
            model_types=self._plan.model_types,
            capture=method.capture,
            paired=method.paired,
        )
        for kind, row in located.rows.items():
            if kind not in self._readings or len(row.values) != len(self._readings[kind]["data"]["columns"]):
                raise Stopped(StopCause.GARBLED)
        if method.places and (method.landmarks or method.paired):
            # A dropped row would let a window reach into the landmarks, or shift one version against the other.
            rows = {kind: row for kind, row in located.rows.items() if row.place == method.places.get(kind)}
            return located.model_copy(update={"rows": rows})
        return located

    def locate_surely(
        self, day: DayFiles, past: NDArray[np.float64], method: Method, truth: float | None = None
    ) -> Located:
        """A speed-up is believed when it finds a row. A missing row or a crash is confirmed without it."""
        located = self.locate(day, past, method, truth)
        if len(located.rows) < len(self.kinds):
            if method.paired:
                return self.locate_surely(day, past, method.but(paired=False), truth)
            if method.excerpt:
                return self.locate_surely(day, past, Method(capture=method.capture), truth)
            if method.capture and located.failure:
                return self.locate(day, past, Method(), truth)
        return located

    def matrix(self, text: str, kind: Kind) -> bytes:
        """Every row that a price file gives for one model."""
        arguments = {"text": text, "readings": self._readings, "model_types": self._plan.model_types, "kind": kind}
        seconds, most = self._limits.preprocessing_seconds, self._limits.output_mb << 20
        return self._runner.download(
            Request.MATRIX, most, WorkerName.WALKER, seconds, capture=self._plan.method.capture, **arguments
        )


def _parse_exactly(prices: NDArray[np.float64]) -> bool:
    """Whether pandas is sure to read these very numbers. With more digits it may round the last bit otherwise."""
    return bool((prices.round(8) == prices).all() and prices.max() < 1e5)


def same_rows(one: Mapping[Kind, Row], other: Mapping[Kind, Row]) -> bool:
    def numbers(row: Row) -> list[float]:
        return [*row.values, *row.labels, row.column, row.look_ahead]

    return one.keys() == other.keys() and all(
        np.allclose(numbers(one[kind]), numbers(other[kind]), rtol=1e-10, atol=1e-14, equal_nan=True) for kind in one
    )
