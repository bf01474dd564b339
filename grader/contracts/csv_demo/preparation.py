"""From a zip to a frozen bundle: unpack, train, inspect, rehearse. No hidden price is involved."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TypeVar

from grader.contracts import failures
from grader.contracts.csv_demo.attempts import train
from grader.contracts.csv_demo.bundle import Bundle, FrozenModel, Plan
from grader.contracts.csv_demo.checks import report, saved_model
from grader.contracts.csv_demo.label_units import label_units
from grader.contracts.csv_demo.models import LOAD_SECONDS, SavedModel, inspect
from grader.contracts.csv_demo.reading import read_handin
from grader.contracts.csv_demo.rehearsal import Rehearsal
from grader.contracts.csv_demo.training import TrainedModel, Training
from grader.contracts.sandboxes import Sandboxes
from grader.findings import Finding, Rejected, by_importance, finding, merged
from grader.intake.report import read_report
from grader.presets.homework.names import KINDS
from grader.presets.homework.prices.days import TrainingFile
from grader.remote import Stopped
from grader.results import Environment, OnStage, OwnLoss, Preparation, Stage
from grader.terms import Kind

T = TypeVar("T")

_KERAS_NAMES = {"keras2": "Keras 2, with the defaults of 2018", "keras3": "Keras 3"}
_USUAL_BATCH_SIZE = 32


def prepare(
    archive: bytes,
    student: str,
    training: TrainingFile,
    sandboxes: Sandboxes,
    on_stage: OnStage = lambda stage: None,
) -> tuple[Preparation, bytes | None]:
    """The bundle is None where no model can be scored."""
    try:
        handin = read_handin(archive, student, sandboxes.assignment)
    except Rejected as rejection:
        return Preparation(findings=(rejection.finding,)), None
    reading_aid, about_report = read_report(handin.files, student, sandboxes.assignment)
    sandboxes.admit((), ())
    run = train(handin, student, training, sandboxes, on_stage)
    note = "runtime-2018" if _is_2018(sandboxes) else "runtime-picked"
    picked = f"Your code ran on {_KERAS_NAMES[run.keras]} (TensorFlow {run.versions['tensorflow']})."
    findings = [*handin.findings, *about_report, *run.findings, finding(note, picked)]

    on_stage(Stage.CHECKING_MODELS)
    plan = Plan(program=handin.program, keras=run.keras, slow=run.slow, model_types=run.model_types, models={})
    bundle = Bundle(plan, run.folder, {})
    # Both are inspected before either is loaded, since loading may run the student's code.
    ways = _each(run.models, lambda kind: _inspect(kind, run, sandboxes, findings), sandboxes, findings)
    models = _each(
        ways,
        lambda kind: _load(kind, ways[kind], bundle, run.models[kind], training, sandboxes, findings),
        sandboxes,
        findings,
    )
    bundle = replace(bundle, saved={kind: model.content for kind, model in models.items()})
    bundle = bundle.with_plan(models={kind: model.frozen for kind, model in models.items()})

    rehearsal = Rehearsal(bundle, run.models, models, training, sandboxes)
    if models:
        on_stage(Stage.REHEARSING)
        rehearsal.run()
    ready = tuple(rehearsal.bundle.plan.models)
    units = label_units(rehearsal.verdicts, rehearsal.bundle, training, sandboxes)
    preparation = Preparation(
        findings=tuple(by_importance(merged(findings + rehearsal.findings, KINDS))),
        ready=ready,
        environment=Environment(
            sandbox=sandboxes.backend.name,
            runtime=sandboxes.assignment.training.runtime,
            keras=run.keras,
            device=", ".join(sorted({model.seen.device for model in run.models.values()})) or "none",
            versions=run.versions,
        ),
        log=run.log,
        report=reading_aid,
        own_losses={
            kind: OwnLoss(reported=report.losses(run.models[kind].report or b""), unit=units.get(kind))
            for kind in ready
        },
    )
    return preparation, rehearsal.bundle.to_bytes() if ready else None


def _is_2018(sandboxes: Sandboxes) -> bool:
    return sandboxes.assignment.training.runtime == "2018"


def _each(
    kinds: Iterable[Kind], step: Callable[[Kind], T], sandboxes: Sandboxes, findings: list[Finding]
) -> dict[Kind, T]:
    """MLP and LSTM stand or fall separately."""
    passed = {}
    for kind in kinds:
        try:
            passed[kind] = step(kind)
        except Rejected as rejection:
            findings.append(rejection.finding)
        except Stopped as stop:
            findings.append(
                failures.stopped(stop, "Opening the model", LOAD_SECONDS, sandboxes.assignment.limits, kind)
            )
    return passed


def _inspect(kind: Kind, run: Training, sandboxes: Sandboxes, findings: list[Finding]) -> list[FrozenModel]:
    """The ways to load the model, in the order to try them."""
    trained = run.models[kind]
    inspected, fit = inspect(trained.saved, run.keras, sandboxes), trained.seen.fit
    if _is_2018(sandboxes) and saved_model.written_by(inspected) == "keras3":
        raise Rejected(finding("keras-too-new", "The .h5 file was written by Keras 3.", kind))
    findings += saved_model.check(inspected, trained.seen, trained.save, kind)
    frozen = FrozenModel(
        reading=trained.reading,
        keras=saved_model.written_by(inspected) or run.keras,
        fit_shapes=fit.shapes if fit else [],
        batch_size=(fit and fit.batch_size) or _USUAL_BATCH_SIZE,
    )
    native = inspect(trained.native, run.keras, sandboxes, is_native=True)
    formats = (False, True) if saved_model.may_stand_in(native, inspected) else (False,)
    # The student's code comes in only if the model needs it: also for a function of theirs under a name of Keras's.
    return [
        frozen.model_copy(
            update={
                "needs_program": needs_program,
                "is_native": is_native,
                "is_row_wise": inspected.is_row_wise and not (needs_program or is_native),
            }
        )
        for needs_program in (False, True)
        for is_native in formats
    ]


def _load(
    kind: Kind,
    ways: list[FrozenModel],
    bundle: Bundle,
    trained: TrainedModel,
    training: TrainingFile,
    sandboxes: Sandboxes,
    findings: list[Finding],
) -> SavedModel:
    def model_for(way: FrozenModel) -> SavedModel:
        saved = {kind: trained.native if way.is_native else trained.saved}
        return SavedModel(kind, replace(bundle.with_plan(models={kind: way}), saved=saved), training, sandboxes)

    witness, differing = trained.save.witness, None
    for model in map(model_for, ways):
        loaded = model.load()
        if loaded.failure:
            continue
        if witness is None or loaded.shapes is None or model.reproduces(witness):
            differing = None
            break
        differing = model
    if differing:
        model, loaded = differing, differing.load()
        findings.append(
            finding("model-loads-differently", "Loaded anew, the model gives other outputs than it did.", kind)
        )
    shapes = saved_model.require_fit(loaded, len(trained.reading.data.columns), kind)
    if trained.report is not None:
        batch_size = loaded.declared[0][0] or (trained.seen.fit.batch_size if trained.seen.fit else None)
        findings += report.check(trained.report, kind, shapes, batch_size)
    return model
