"""From a zip to a frozen bundle: unpack, fit, save, rehearse. No hidden row is involved."""

import sys
from dataclasses import replace
from functools import partial

from grader.contracts.contract import Prepared
from grader.contracts.devices import on_any_device
from grader.contracts.plain.attempt import Attempt
from grader.contracts.plain.bundle import Bundle, Plan
from grader.contracts.plain.reading import read_handin
from grader.contracts.sandboxes import Sandboxes
from grader.files.zip_writing import zipped
from grader.findings import Finding, Rejected, by_importance, finding, merged
from grader.intake import syntax
from grader.intake.handin import HandIn
from grader.intake.report import read_report
from grader.presets.series.task import SeriesTask
from grader.results import Environment, OnStage, Preparation
from grader.terms import Kind
from grader.wording.plural import count

_NEED_NO_GPU = {"IPython", "joblib", "lightgbm", "matplotlib", "numpy", "pandas", "scipy", "seaborn", "sklearn"}
_NEED_NO_GPU |= {"statsmodels", "tqdm", *sys.stdlib_module_names}


def prepare(archive: bytes, student: str, task: SeriesTask, sandboxes: Sandboxes, on_stage: OnStage) -> Prepared:
    rules = task.assignment
    try:
        handin = read_handin(archive, student, rules)
    except Rejected as rejection:
        return Preparation(findings=(rejection.finding,)), None
    reading_aid, about_report = read_report(handin.files, student, rules)
    findings = [*handin.findings, *about_report]
    plan = Plan(program=handin.program, helpers=handin.helpers, classes=handin.classes)
    bundle = Bundle(plan, zipped(handin.files), {})

    def attempt(kind: Kind) -> Attempt:
        return Attempt(kind, bundle, task, sandboxes).run(on_stage)

    attempts: dict[Kind, Attempt] = {}
    for kind in handin.classes:
        if sandboxes.backend.has_gpu and _may_use_a_gpu(handin):
            run, remarks = on_any_device(partial(attempt, kind), _success, (True,), sandboxes, kind)
        else:
            run, remarks = attempt(kind), []
        attempts[kind] = run
        findings += [*run.findings, *remarks, *_if_slow(kind, run, task)]

    saved = {kind: run.saved for kind, run in attempts.items() if run.saved is not None}
    preparation = Preparation(
        findings=tuple(by_importance(merged(findings, rules.models))),
        ready=tuple(saved),
        environment=Environment(
            sandbox=sandboxes.backend.name,
            runtime=rules.training.runtime,
            device=", ".join(sorted({run.device for run in attempts.values() if run.device})) or "none",
            versions={name: version for run in attempts.values() for name, version in run.versions.items()},
        ),
        log="".join(run.log for run in attempts.values()),
        report=reading_aid,
    )
    plan = plan.model_copy(update={"slow": {kind: attempts[kind].slow for kind in saved}})
    return preparation, replace(bundle, plan=plan, saved=saved).to_bytes() if saved else None


def _success(run: Attempt) -> tuple[int, ...]:
    return (run.saved is not None,)


def _may_use_a_gpu(handin: HandIn) -> bool:
    """Other code need not wait for a card."""
    trees = (syntax.parse(cell.source) for cell in (*handin.program.cells, *handin.helpers))
    packages = {name.partition(".")[0] for node in syntax.nodes(trees) for name in syntax.imported(node)}
    own = {part.removesuffix(".py") for path in handin.files for part in path.split("/")}
    return bool(packages - own - _NEED_NO_GPU)


def _if_slow(kind: Kind, run: Attempt, task: SeriesTask) -> list[Finding]:
    """How long a hidden part is, is not known here. None is likely to be longer than the training file."""
    horizon, limit = task.series.horizon, task.assignment.limits.predict_seconds
    if run.saved is None or run.seconds_a_call * len(task.training) / horizon <= limit:
        return []
    rows = count(int(limit / run.seconds_a_call) * horizon, "row")
    found = f"One call of predict takes {run.seconds_a_call:.2g} s, so the limit of {limit} s allows about {rows}."
    return [finding("predict-slow", found, kind)]
