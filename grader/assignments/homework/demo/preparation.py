"""This module makes a frozen bundle of a zip: it unpacks, trains, inspects and rehearses, on no hidden price."""

from dataclasses import replace

from grader.assignments.homework.config import HomeworkConfig
from grader.assignments.homework.demo.bundle import DemoBundle, DemoManifest
from grader.assignments.homework.demo.checks import report
from grader.assignments.homework.demo.handin import read_handin
from grader.assignments.homework.demo.label_units import label_units
from grader.assignments.homework.demo.loading import ModelLoader
from grader.assignments.homework.demo.rehearsal import Rehearsal
from grader.assignments.homework.demo.retrying import train
from grader.assignments.homework.names import MODEL_NAMES
from grader.assignments.homework.prices.days import TrainingFile
from grader.assignments.homework.report_items import find_items
from grader.assignments.running.provenance import environment_of
from grader.assignments.running.sandboxes import Sandboxes
from grader.findings import Rejected, by_importance, finding, merged
from grader.intake.report import read_report
from grader.results import OnStage, OwnLoss, Stage, TrainingResult

_KERAS_NAMES = {"keras2": "Keras 2, with the defaults of 2018", "keras3": "Keras 3"}


def prepare(
    archive: bytes,
    ids: str,
    training: TrainingFile,
    sandboxes: Sandboxes[HomeworkConfig],
    on_stage: OnStage = lambda stage: None,
) -> tuple[TrainingResult, bytes | None]:
    """The bundle is None where no model can be scored."""
    try:
        handin = read_handin(archive, ids, sandboxes.config)
    except Rejected as rejection:
        return TrainingResult(findings=(rejection.finding,)), None
    reading_aid, about_report = read_report(handin.files, handin.student, sandboxes.config, find_items=find_items)
    sandboxes.admit((), ())
    run = train(handin, training, sandboxes, on_stage)
    note = "runtime-2018" if sandboxes.config.training.runtime == "2018" else "runtime-picked"
    picked = f"Your code ran on {_KERAS_NAMES[run.keras]} (TensorFlow {run.versions['tensorflow']})."
    findings = [*handin.findings, *about_report, *run.findings, finding(note, picked)]

    on_stage(Stage.CHECKING_MODELS)
    manifest = DemoManifest(
        program=handin.program, keras=run.keras, slow=run.slow, model_types=run.model_types, models={}
    )
    bundle = DemoBundle(manifest, run.folder, {})
    loader = ModelLoader(bundle, run, training, sandboxes)
    models = loader.load_all()
    findings += loader.findings
    bundle = replace(bundle, saved={name: model.content for name, model in models.items()})
    bundle = bundle.with_manifest(models={name: model.frozen for name, model in models.items()})

    rehearsal = Rehearsal(bundle, run.models, models, training, sandboxes)
    if models:
        on_stage(Stage.REHEARSING)
        rehearsal.run()
    ready = tuple(rehearsal.bundle.manifest.models)
    units = label_units(rehearsal.verdicts, rehearsal.bundle, training, sandboxes)
    training_result = TrainingResult(
        findings=tuple(by_importance(merged(findings + rehearsal.findings, MODEL_NAMES))),
        ready=ready,
        environment=environment_of(sandboxes, run.keras, {it.seen.device for it in run.models.values()}, run.versions),
        log=run.log,
        report=reading_aid,
        own_losses={
            name: OwnLoss(reported=report.losses(run.models[name].report or b""), unit=units.get(name))
            for name in ready
        },
    )
    return training_result, rehearsal.bundle.to_bytes() if ready else None
