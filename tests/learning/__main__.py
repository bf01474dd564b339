"""Prints the figures of docs/learning.md, which has the commands."""

import sys
import tempfile
from pathlib import Path

from grader import pipeline
from grader.assignment import NEW_COURSE
from grader.course import lifecycle
from grader.course.filing.shipped import SAMPLE_CLASS
from grader.course.folder import Course, create_course
from grader.course.jobs.loop import work_off
from grader.course.snapshot import snapshot
from grader.prices import simulate_prices, split_prices
from grader.sandbox import open_backend
from grader.scoring.planting import control_for, plant_in
from tests.course.support import enqueue
from tests.learning.kits import EDITS, edited_kit
from tests.pipeline.conftest import WarmSandboxes

DAYS = 14, 2, 3
SEEDS = 20


def graded(prices, samples, kits):
    """One line for each hand-in of a closed course with the default settings."""
    with tempfile.TemporaryDirectory() as folder:
        create_course(Path(folder), prices)
        with Course(Path(folder)) as course:
            for name in kits:
                (course.inbox / f"hw4_{name}1.zip").write_bytes(edited_kit(name, prices.training))
            enqueue(course, course.inbox, *sorted(SAMPLE_CLASS.glob(f"*/hw4_{samples}")))
            lifecycle.close(course.database, "test")
            work_off(course.database, open_backend(), 2, lambda *_: None)
            now = snapshot(course.database)
            print("best possible:", (best := now.draft.final.rankings["MLP"].baseline("best")) and f"{best.ratio:.3f}")
            for member in now.members:
                work, grade = member.work, now.draft.book.of(member.student_id)
                ratios = {kind: round(it.ratio, 3) for kind, it in work.outcome.scores.get("private", {}).items()}
                shares = {kind: it.share and round(it.share, 2) for kind, it in work.learning.items()}
                points = grade and [part.points for part in grade.parts.values()]
                print(member.label, ratios, "learned", shares, "points", points, "held", work.outcome.held, flush=True)


def seeds(training, name):
    archive = edited_kit(name, training)
    with WarmSandboxes(open_backend(), NEW_COURSE) as sandboxes:
        for secret in (f"seed {number}" for number in range(SEEDS)):
            planted = plant_in(training, secret)
            files = planted.training, control_for(training, secret)
            retrained, (_, untaught) = (pipeline.prepare(archive, f"{name}1", file, sandboxes) for file in files)
            learned = pipeline.measure_learning(retrained, untaught, planted, sandboxes)
            shares = [f"{kind} {it.ratio:.3f} share {it.share:.2f}" for kind, it in learned.items()]
            print(planted.pattern.echoes, f"best {learned['MLP'].best:.3f}", *shares, flush=True)


def main(part, *arguments):
    if part == "simulated":
        for seed in range(int(arguments[0])):
            graded(simulate_prices(seed, *DAYS, with_pattern=True), arguments[1], arguments[2:])
    elif part == "class":
        graded(split_prices(Path(arguments[0]), *DAYS), "sample0[1-7]", EDITS)
    else:
        seeds(split_prices(Path(arguments[0]), *DAYS).training, arguments[1])


main(*sys.argv[1:])
