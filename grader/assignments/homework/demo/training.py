"""This module runs the demo function in both modes, checks what it leaves, and copies the models out."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from grader.assignments.homework.config import HomeworkConfig
from grader.assignments.homework.demo.bundle import RowLayout, TableLayout
from grader.assignments.homework.demo.checks import csv_files, outputs
from grader.assignments.homework.demo.replies import Preprocessed, SaveReport, Started, TablePair, TableShape, Trained
from grader.assignments.homework.names import MODEL_NAMES, TRAINING_FILE, Names, Output
from grader.assignments.homework.prices.days import TrainingFile
from grader.assignments.running import failures
from grader.assignments.running.importing import import_afresh
from grader.assignments.running.sandboxes import Sandboxes
from grader.files.zip_writing import zipped
from grader.findings import Finding, Rejected, finding
from grader.intake.handin import HandIn
from grader.results import OnStage, Stage
from grader.runner.homework.protocol import TRAINER, DemoRequest
from grader.sandbox.client import Request, Runner, StopCause, Stopped
from grader.sandbox.client.replies import Failure, FolderEntry
from grader.terms import Keras, ModelName

_REPORT_BYTES = 1 << 20


@dataclass(frozen=True)
class TableFiles:
    data: str
    labels: str
    shapes: TablePair


@dataclass(frozen=True)
class TrainedModel:
    saved: bytes
    native: bytes
    """This is the same model in Keras 3's own format. Empty where there is none."""
    save: SaveReport
    report: bytes | None
    seen: Trained
    tables: TableFiles
    layout: RowLayout
    rows: NDArray[np.float64]
    """This is what it was trained on: inputs, then labels."""


def _layout(path: str, shape: TableShape) -> TableLayout:
    return TableLayout(path=path, has_header=shape.has_header, columns=shape.columns, width=shape.width)


class DemoTraining:
    """This is one attempt at training both models, on one Keras."""

    _runner: Runner

    def __init__(
        self, handin: HandIn, training: TrainingFile, keras: Keras, sandboxes: Sandboxes[HomeworkConfig]
    ) -> None:
        self._handin, self._training, self._sandboxes = handin, training, sandboxes
        self._names = Names(sandboxes.config.hand_in.name, handin.student)
        self._limits = sandboxes.config.limits
        self.keras = keras
        self.findings: list[Finding] = []
        self.models: dict[ModelName, TrainedModel] = {}
        self.model_types: list[ModelName | None] = [None]
        self.slow: list[int] = []
        self.folder = b""
        self.log = ""
        self.versions: dict[str, str] = {}
        self._imported_before = False

    def run(self, on_stage: OnStage) -> None:
        on_stage(Stage.PREPROCESSING)
        written = self._begin()
        if written:
            self._sandboxes.start_early(self.keras, self._handin.program)
        spoiled = False
        for model in list(written):
            # What a failed training leaves (a full disk, a dead worker) must not cost the other model.
            written = self._begin() if spoiled else written
            if model in written:
                on_stage(Stage.TRAINING.of(model))
                with self._step("Training", self._limits.train_seconds, model):
                    self.models[model] = self._train(model, written[model])
                spoiled = model not in self.models
        if self.models and (not spoiled or self._begin()):
            self._try_without_headers()

    @contextmanager
    def _step(self, name: str, seconds: int, model: ModelName | None = None) -> Iterator[None]:
        """End a step that fails with a finding, and keep what it printed."""
        try:
            yield
        except Stopped as stop:
            self.findings.append(failures.stopped(stop, name, seconds, self._limits, model))
        except Rejected as rejection:
            self.findings.append(rejection.finding)
        if printed := self._runner.take_log(self._limits.log_kb):
            self.log += f"--- {name} {model or ''}\n{printed}\n"

    def _begin(self) -> dict[ModelName, TableFiles]:
        """Import the code in a clean folder and preprocess. Return the tables that can be trained on."""
        program = self._handin.program
        self._runner = runner = self._sandboxes.for_training(self.keras, program)
        self.versions = runner.versions
        imported, written = None, {}
        with self._step("Importing your code", self._limits.setup_seconds):
            files = {path: content for path, content in self._handin.files.items() if not self._is_output(path)}
            given, config = {TRAINING_FILE: self._training.content}, self._sandboxes.config
            imported = import_afresh(runner, TRAINER, zipped(files), given, program, self.slow, config)
            if not self._imported_before:
                if not imported.is_defined:
                    found = f"After your top-level code ran, {program.function} was not a function."
                    self.findings.append(finding("demo-not-defined", found))
                self.findings += failures.of_top_level(imported, "the demo")
            self._imported_before = True
            self.slow = imported.slow
        if imported and imported.is_defined:
            with self._step("Preprocessing", self._limits.preprocessing_seconds):
                left_by_the_import = [entry.path for entry in self._entries() if self._is_output(entry.path)]
                runner.do(Request.DELETE, paths=left_by_the_import)
                runner.do(Request.PUT, self._training.content, path=TRAINING_FILE)
                written = self._preprocess()
        return written

    def _is_output(self, path: str) -> bool:
        return bool(outputs.as_output(path, self._names))

    def _entries(self) -> list[FolderEntry]:
        return self._runner.call(list[FolderEntry], Request.ENTRIES)

    def _changed_since(self, before: list[FolderEntry]) -> list[FolderEntry]:
        known = set(before)
        return [entry for entry in self._entries() if entry not in known]

    def _write_tables(
        self, model_types: list[ModelName | None], header: bool
    ) -> tuple[list[FolderEntry], Failure | None]:
        before, seconds = self._entries(), self._limits.preprocessing_seconds
        reply = self._runner.call(
            Preprocessed,
            DemoRequest.WRITE_TABLES,
            TRAINER,
            seconds,
            in_x=TRAINING_FILE,
            model_types=model_types,
            header=header,
        )
        return self._changed_since(before), reply.failure

    def _preprocess(self) -> dict[ModelName, TableFiles]:
        changed, failure = self._write_tables(self.model_types, header=True)
        if len(found := outputs.models_with_tables(changed, self._names)) < len(MODEL_NAMES):
            by_model, their_failure = self._write_tables(list(MODEL_NAMES), header=True)
            if len(outputs.models_with_tables(by_model, self._names)) > len(found):
                changed, failure, self.model_types = by_model, their_failure, list(MODEL_NAMES)
                self.findings.append(finding("needs-model-type", "Preprocessing works only when given a model_type."))
        found = outputs.models_with_tables(changed, self._names)
        if failure:
            lost = [model for model in MODEL_NAMES if model not in found]
            self.findings.append(failures.crashed(failure, "Preprocessing", self._limits, lost))
        written = {}
        for model in found if failure else MODEL_NAMES:
            try:
                data, labels = (self._output(changed, model, output) for output in ("data", "labels"))
                shapes = self._runner.call(
                    TablePair, DemoRequest.DESCRIBE, TRAINER, data=data, labels=labels, header=True
                )
                self.findings += csv_files.check_pair(shapes, data, labels, model)
                written[model] = TableFiles(data, labels, shapes)
            except Rejected as rejection:
                self.findings.append(rejection.finding)
        return written

    def _output(self, changed: list[FolderEntry], model: ModelName, output: Output) -> str:
        path, remarks = outputs.require(changed, self._names, model, output, self._limits)
        self.findings += remarks
        return path

    def _fetch(self, path: str, most: int) -> bytes:
        return self._runner.download(Request.FETCH, most, path=path, limit=most)

    def _train(self, model: ModelName, written: TableFiles) -> TrainedModel:
        shapes, runner = written.shapes, self._runner
        layout = RowLayout(data=_layout(written.data, shapes.data), labels=_layout(written.labels, shapes.labels))
        before = self._entries()
        layouts = layout.model_dump(include={"data", "labels"})
        seen = runner.call(
            Trained, DemoRequest.TRAIN, TRAINER, self._limits.train_seconds, model=model, layouts=layouts
        )
        changed = self._changed_since(before)
        if seen.failure:
            if not outputs.has_own_name(changed, self._names, model):
                raise Rejected(failures.crashed(seen.failure, "Training", self._limits, [model]))
            self.findings.append(failures.crashed(seen.failure, "Training", self._limits, [], model))
        path, most = self._output(changed, model, "model"), self._limits.output_mb << 20
        saved, save = self._fetch(path, most), runner.call(SaveReport, DemoRequest.DESCRIBE_SAVE, TRAINER, path=path)
        native = runner.download(DemoRequest.NATIVE_COPY, most, TRAINER, path=path, limit=most)
        try:
            report = self._fetch(self._output(changed, model, "report"), _REPORT_BYTES)
        except Rejected as rejection:
            report = None
            if not seen.failure:
                self.findings.append(finding("report-missing", rejection.finding.found, model))
        if matched := seen.fit and seen.fit.columns:
            learned = {"data": matched.data or layout.data.columns, "labels": matched.labels or layout.labels.columns}
            layout = RowLayout(**{table: layouts[table] | {"columns": columns} for table, columns in learned.items()})
        self.findings += csv_files.check_use(seen, layout.labels.columns, model)
        rows = self._rows(layout)
        self._freeze_folder()
        return TrainedModel(saved, native, save, report, seen, written, layout, rows)

    def _rows(self, layout: RowLayout) -> NDArray[np.float64]:
        # A number takes at least two bytes as text and eight here.
        data, labels, most = layout.data.columns, layout.labels.columns, self._limits.output_mb << 23
        blob = self._runner.download(DemoRequest.MATRIX, most, TRAINER, data=data, labels=labels)
        if len(blob) % (8 * len(data + labels)):
            raise Stopped(StopCause.GARBLED)
        return np.frombuffer(blob).reshape(-1, len(data + labels))

    def _freeze_folder(self) -> None:
        left_out, remarks = outputs.to_leave_out(self._entries(), self._names, self._limits)
        self.findings += remarks
        most = (self._limits.unpacked_mb << 20) + (self._limits.files << 10)  # A zip needs room for each name.
        self.folder = self._runner.download(Request.PACK, most, leave_out=left_out)

    def _try_without_headers(self) -> None:
        """Run header=False in both modes. Train mode is stopped at its first fit, once it has read the files."""
        runner, seconds = self._runner, self._limits.preprocessing_seconds
        try:
            runner.do(Request.PUT, self._training.content, path=TRAINING_FILE)
            changed, failure = self._write_tables(self.model_types, header=False)
            for model_name, model in self.models.items():
                data, labels = model.tables.data, model.tables.labels
                if not {data, labels} <= {entry.path for entry in changed if entry.nature == "file"}:
                    self.findings.append(csv_files.not_written_without_header(failure))
                    continue
                shapes = runner.call(TablePair, DemoRequest.DESCRIBE, TRAINER, data=data, labels=labels, header=False)
                if remarks := csv_files.check_without_header(shapes, model.tables.shapes, model_name):
                    self.findings += remarks
                elif model.seen.fit:
                    started = runner.call(
                        Started,
                        DemoRequest.START_TRAINING,
                        TRAINER,
                        seconds,
                        model=model_name,
                        data=data,
                        labels=labels,
                    )
                    self.findings += csv_files.check_start_without_header(started, model.seen, model_name)
            runner.dismiss(TRAINER)
        except Stopped as stop:
            found = failures.stopped(stop, "A call with header=False", seconds, self._limits).found
            self.findings.append(finding("header-false-fails", found))
