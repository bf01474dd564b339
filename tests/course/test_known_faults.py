"""Faults that other graders' users have reported, each under its project and number."""

from datetime import timedelta

from sqlalchemy import update

from grader.assignments import versions
from grader.course.jobs import queue
from grader.course.marking import marks
from grader.course.settings.retraining import regrade
from grader.course.staff import decisions
from grader.course.store.schema import Job, Mark, now
from tests.course.support import fail_in, public_board, ranked, student_id, upload, view, work


def die_while_working(course):
    assert queue.claim(course.database)
    with course.database.writing() as session:
        session.execute(update(Job).filter_by(state="running").values(available_at=now() - timedelta(seconds=1)))


def test_codabench_902_nothing_runs_for_ever_after_a_worker_crash(course, scripted):
    own = upload(course, "r1")
    for _ in range(queue.TAKEOVERS - 1):
        die_while_working(course)
    assert view(course, "r1", own).outcome.status == "waiting"
    work(course)
    assert view(course, "r1", own).outcome.status == "graded"


def test_codabench_902_a_job_that_kills_every_worker_ends_as_our_error(course, scripted):
    own = upload(course, "r1")
    for _ in range(queue.TAKEOVERS):
        die_while_working(course)
    other = upload(course, "r2")
    work(course)
    assert (view(course, "r1", own).outcome.status, view(course, "r2", other).outcome.status) == ("error", "graded")


def test_codabench_2018_a_withdrawn_entry_does_not_keep_its_owner_off_the_board(course, scripted):
    upload(course, "r1", (2, 2))
    work(course)
    decisions.exclude(course.database, student_id(course, "r1"), None, "Withdrawn at the student's wish.", "TA")
    assert ranked(public_board(course.database)) == []
    upload(course, "r1", (3, 3))
    work(course)
    assert public_board(course.database).rankings["MLP"].held == 1, "The TA sees what follows an exclusion."
    decisions.release(course.database, student_id(course, "r1"), "TA")
    assert ranked(public_board(course.database)) == [3]


def test_codabench_2224_a_scorer_update_blanks_no_score(course, scripted, monkeypatch):
    own = upload(course, "r1", (2, 2))
    work(course)
    before = view(course, "r1", own)
    monkeypatch.setattr(versions, "SCORING_VERSION", versions.SCORING_VERSION + 1)
    course.sync()
    fail_in(scripted, "r1", "public")
    work(course)
    assert (ranked(public_board(course.database)), view(course, "r1", own)) == ([2], before)
    scripted.hooks.clear()
    scripted.calls.clear()
    queue.restart_errors(course.database)
    work(course)
    assert (ranked(public_board(course.database)), scripted.take_steps("r1")["public"]) == ([2], 1)


def test_runestone_1013_a_regrade_leaves_manual_marks(course, scripted):
    upload(course, "r1")
    work(course)
    marks.set_mark(course.database, student_id(course, "r1"), "MLP", 12, "Agreed in office hours.", "TA")
    regrade(course.database, "TA")
    work(course)
    assert scripted.take_steps("r1")["prepare"] == 2
    with course.database.reading() as session:
        assert (
            session.get_one(Mark, {"student_id": student_id(course, "r1"), "item": "MLP", "assignment_id": 1}).points
            == 12
        )
