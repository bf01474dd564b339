"""From a zip to a frozen bundle: unpack, fit, save, rehearse. No hidden row is involved."""

import sys
from dataclasses import replace
from functools import partial
from math import ceil

from grader.assignments.contract import Prepared
from grader.assignments.forecasting.code.bundle import CodeBundle, CodeManifest
from grader.assignments.forecasting.code.handin import read_handin
from grader.assignments.forecasting.code.training import ModelTraining
from grader.assignments.forecasting.config import ForecastingConfig
from grader.assignments.forecasting.data.practice import MOST_ORIGINS_TO_REFIT
from grader.assignments.forecasting.task import ForecastingTask
from grader.assignments.running.devices import on_any_device
from grader.assignments.running.failures import MAY_BE_THE_WRONG_KERAS
from grader.assignments.running.provenance import environment_of
from grader.assignments.running.sandboxes import Sandboxes
from grader.files.zip_writing import zipped
from grader.findings import Finding, Rejected, by_importance, finding, merged
from grader.intake import syntax
from grader.intake.handin import HandIn
from grader.intake.report import read_report
from grader.results import OnStage, TrainingResult
from grader.terms import HIDDEN_SPLITS, Keras, ModelName
from grader.wording.plural import count

_NEED_NO_GPU = {"IPython", "joblib", "lightgbm", "matplotlib", "numpy", "pandas", "scipy", "seaborn", "sklearn"}
_NEED_NO_GPU |= {"mlforecast", "statsforecast", "statsmodels", "tqdm", "utilsforecast", *sys.stdlib_module_names}


def prepare(
    archive: bytes, ids: str, task: ForecastingTask, sandboxes: Sandboxes[ForecastingConfig], on_stage: OnStage
) -> Prepared:
    config = task.config
    try:
        handin = read_handin(archive, ids, config)
    except Rejected as rejection:
        return TrainingResult(findings=(rejection.finding,)), None
    reading_aid, about_report = read_report(handin.files, handin.student, config)
    findings = [*handin.findings, *about_report]
    manifest = CodeManifest(program=handin.program, helpers=handin.helpers, classes=handin.classes)
    bundle = CodeBundle(manifest, zipped(handin.files), {})

    attempts: dict[ModelName, ModelTraining] = {}
    for model in handin.classes:
        run, remarks = _on_either_keras(model, handin, bundle, task, sandboxes, on_stage)
        attempts[model] = run
        findings += [*run.findings, *remarks, *_if_slow(model, run, task)]

    saved = {model: run.saved for model, run in attempts.items() if run.saved is not None}
    training_result = TrainingResult(
        findings=tuple(by_importance(merged(findings, config.models))),
        ready=tuple(saved),
        environment=environment_of(
            sandboxes,
            keras=next((run.keras for run in attempts.values() if run.keras), None),
            devices={run.device for run in attempts.values() if run.device},
            versions={name: version for run in attempts.values() for name, version in run.versions.items()},
        ),
        log="".join(run.log for run in attempts.values()),
        report=reading_aid,
    )
    slow, keras = {model: attempts[model].slow for model in saved}, {model: attempts[model].keras for model in saved}
    bundle = replace(bundle.with_manifest(slow=slow, keras=keras), saved=saved)
    return training_result, bundle.to_bytes() if saved else None


def _on_either_keras(
    model: ModelName,
    handin: HandIn,
    bundle: CodeBundle,
    task: ForecastingTask,
    sandboxes: Sandboxes[ForecastingConfig],
    on_stage: OnStage,
) -> tuple[ModelTraining, list[Finding]]:
    """Code that could be meant for either Keras and fails on one gets a try on the other."""

    def attempt(keras: Keras | None) -> ModelTraining:
        return ModelTraining(model, keras, bundle, task, sandboxes).run(on_stage)

    failed: list[tuple[ModelTraining, list[Finding]]] = []
    for keras in handin.keras or (None,):
        if failed:
            sandboxes.discard()
        on_this_keras = partial(attempt, keras if keras == "keras2" else None)
        if sandboxes.backend.has_gpu and _may_use_a_gpu(handin):
            run, remarks = on_any_device(on_this_keras, _success, (True,), sandboxes, model)
        else:
            run, remarks = on_this_keras(), []
        if run.saved is not None:
            return run, remarks
        failed.append((run, remarks))
        if not any(item.code in (*MAY_BE_THE_WRONG_KERAS, "class-missing") for item in run.findings):
            break
    # A module that the first Keras lacks is no cause if the second one got past it.
    return min(failed, key=lambda outcome: any(item.code == "missing-module" for item in outcome[0].findings))


def _success(run: ModelTraining) -> tuple[int, ...]:
    return (run.saved is not None,)


def _may_use_a_gpu(handin: HandIn) -> bool:
    """Other code need not wait for a card."""
    trees = (syntax.parse(cell.source) for cell in (*handin.program.cells, *handin.helpers))
    packages = {name.partition(".")[0] for node in syntax.nodes(trees) for name in syntax.imported(node)}
    own = {part.removesuffix(".py") for path in handin.files for part in path.split("/")}
    return bool(packages - own - _NEED_NO_GPU)


def _most_refits(task: ForecastingTask) -> int:
    """Counts those of the hidden part that has more. A dry run and `grader check` have no hidden part to count in."""
    public, private = (ceil(len(task.periods(split)) / task.series.horizon) for split in HIDDEN_SPLITS)
    if not public + private:
        return MOST_ORIGINS_TO_REFIT
    return max(public - 1, private)


def _if_slow(model: ModelName, run: ModelTraining, task: ForecastingTask) -> list[Finding]:
    horizon, limit, seconds = task.series.horizon, task.config.limits.predict_seconds, run.seconds_an_origin
    # A hidden part is unlikely to be longer than the training file.
    origins = _most_refits(task) if task.series.refit else len(task.periods("training")) / horizon
    if run.saved is None or task.series.is_forecast_once or seconds * origins <= limit:
        return []
    if task.series.refit:
        found = (
            f"One fit with its forecast takes {seconds:.1f} s. A test set may need {count(int(origins), 'fit')}, so "
            f"the limit of {limit} s leaves {limit / origins:.1f} s for each."
        )
        return [finding("refit-slow", found, model)]
    rows = count(int(limit / seconds) * horizon, "row")
    found = f"One call of predict takes {seconds:.2g} s, so the limit of {limit} s allows about {rows}."
    return [finding("predict-slow", found, model)]
