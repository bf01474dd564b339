"""Courses and backups that a released grader made. Its code is taken from this repository's history."""

import io
import sqlite3
from contextlib import closing
from unittest.mock import ANY

import pandas as pd
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from grader.course import exports
from grader.course.backup import restore
from grader.course.folder import AssignmentFolder
from grader.course.settings import retraining
from grader.course.snapshot import grades, snapshot
from grader.course.staff import decisions
from grader.course.staff.record import events
from grader.course.store.schema import Base
from leaderboard import create_app
from tests.course.support import final_board, grade, public_board, reports, upload, work
from tests.leaderboard.support import signed_in
from tests.upgrade.support import checked_out, run_in

pytestmark = pytest.mark.slow

REWORDED = {
    "The course is not closed": "The assignment is not closed",
    "is not finished": "is not finished. For an upload, it starts when the assignment is closed",
}


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    return checked_out("4c4233f", tmp_path_factory.mktemp("released"))


def made_by(released, folder, phase, engine):
    held = run_in(released, "released_course.py", folder, phase, engine)
    return held | {"grades": table(held["grades"], REWORDED)}


def table(text, reworded=None):
    frame = pd.read_csv(io.StringIO(text)).replace(reworded or {}, regex=True)
    return frame.astype(object).fillna("").to_dict("records")


def rows(board):
    return {
        contest: [[row.name, row.rank, row.error] for row in ranking.rows]
        for contest, ranking in board.rankings.items()
    }


def holds(course):
    return {
        "counted": {label: member.work.id for label, member in reports(course).items()},
        "grades": table(exports.plain_csv(grades(course.database)).decode("utf-8-sig")),
        "public": rows(public_board(course.database)),
        "final": rows(final_board(course.database, preview=True)),
    }


@pytest.mark.parametrize(
    ("phase", "engine"), [("open", "sqlite"), ("published", "sqlite"), ("published", "postgresql")]
)
def test_a_released_course_and_its_backup_open_as_they_were(released, scripted, request, tmp_path, phase, engine):
    if engine == "postgresql":
        request.getfixturevalue("empty_database")
    held = made_by(released, tmp_path / "course", phase, engine)
    tokens = held.pop("tokens")
    assert held["grades"][0]["Status"] == ("pending" if phase == "open" else "graded")
    if phase == "open":  # Nothing was published, so an error within 2% of the leader's now gets the leader's points.
        tied = next(row for row in held["grades"] if row["Student"] == "s10")
        tied |= {"Total": 89, "MLP points": 30, "Explanation": ANY}
    restore(tmp_path / "backup.zip", tmp_path / "restored", keep_links=True)
    for folder in "course", "restored":
        with AssignmentFolder(tmp_path / folder) as course:
            with course.database.engine.connect() as connection:
                assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []
            assert holds(course) == held
            app = create_app(course.database, course.course)
            assert "Counts" in signed_in(app, tokens["s1"]).get("/me").text
            assert signed_in(app, tokens["Sample TA"]).get("/staff/").status_code == 200

            scripted.calls.clear()
            grade(course)
            assert {step for _, step in scripted.calls} == {"training day", "public", "private", "literal"}
            assert holds(course) == held
            assert "another version of the grader" in str(retraining.due(course.database))
            kept = {event.student.label for event in events(course.database) if event.action.startswith("kept what")}
            assert kept == {"s5", "s6", "s7", "s9"}


def test_grades_that_rested_on_a_test_for_ties_stay_as_they_were_published(released, scripted, tmp_path):
    held = made_by(released, tmp_path / "course", "ties", "sqlite")
    assert (held["grades"][1]["MLP points"], held["grades"][3]["LSTM points"]) == (30, 27)
    with AssignmentFolder(tmp_path / "course") as course:
        assert holds(course)["grades"] == held["grades"]
        assert {"s2", "s4"} <= {item.student for item in snapshot(course.database).differences}


def test_an_upgrade_that_scores_otherwise_is_only_a_draft(released, scripted, tmp_path, monkeypatch):
    held = made_by(released, tmp_path / "course", "published", "sqlite")
    del held["tokens"]
    score = scripted.score
    monkeypatch.setattr(
        scripted,
        "score",
        lambda bundle, *rest: score(bundle.replace(b"1.5]", b"9.5]"), *rest),
    )
    with AssignmentFolder(tmp_path / "course") as course:
        grade(course)
        assert holds(course) == held
        assert "s1" in [item.student for item in snapshot(course.database).differences]


def test_what_an_upgrade_kept_follows_the_rule_again_when_asked_or_after_an_upload(released, scripted, tmp_path):
    before = made_by(released, tmp_path / "course", "open", "sqlite")["counted"]
    with AssignmentFolder(tmp_path / "course") as course:
        grade(course)
        decisions.pick(course.database, reports(course)["s6"].student_id, None, "Sample TA")
        later = upload(course, "s5", (1.9, 1.9))
        work(course)
        assert holds(course)["counted"] == before | {"s6": before["s6"] - 1, "s5": later}


def test_a_published_day_of_25_hours_stays_two_days_late(released, tmp_path):
    late = made_by(released, tmp_path / "course", "published", "sqlite")["counted"]["s8"]
    with closing(sqlite3.connect(tmp_path / "course/course.db")) as database, database:
        schedule = "'$.schedule.time_zone', 'America/New_York', '$.schedule.deadline', '2030-11-02T23:59:00'"
        database.execute(f"UPDATE settings SET assignment = json_set(assignment, {schedule})")
        database.execute("UPDATE submissions SET received_at = '2030-11-04 04:30:00.000000' WHERE id = ?", [late])
    with AssignmentFolder(tmp_path / "course") as course:
        assert [grade.days_late for grade in grades(course.database).grades if grade.student == "s8"] == [2]
