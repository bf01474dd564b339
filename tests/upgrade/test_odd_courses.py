"""Released courses in which a zip without a score counted, or whose backup lacks a file."""

import json
import sqlite3
from contextlib import closing
from zipfile import ZipFile

import pytest

from grader.course import exports
from grader.course.backup import restore
from grader.course.counting.events import history_of
from grader.course.folder import AssignmentFolder
from grader.course.snapshot import grades, snapshot
from grader.course.staff.record import events
from grader.course.store.state import config_in_force
from tests.upgrade.support import checked_out, run_in
from tests.upgrade.test_released import holds, made_by, table

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    return checked_out("4c4233f", tmp_path_factory.mktemp("released"))


def test_a_zip_without_a_score_stays_published_and_gives_way_only_in_the_draft(released, scripted, tmp_path):
    held = run_in(released, "released_course.py", tmp_path / "course", "published", "sqlite", "failures-count")
    with AssignmentFolder(tmp_path / "course") as course:
        now, published = holds(course), snapshot(course.database).published
        assert (now["grades"], now["public"], now["final"]) == (table(held["grades"]), held["public"], held["final"])
        s7 = next(grade.student_id for grade in published.book.grades if grade.student == "s7")
        assert [it.id for it in published.student(s7).submissions if it.counts] == [held["counted"]["s7"]]
        before = held["counted"]
        assert now["counted"] == before | {"s6": before["s6"] - 1, "s7": before["s7"] + 1}
        assert events(course.database, s7)[0].action == "applied today's counting rule"


def test_a_kept_submission_of_schema_0002_becomes_the_tas_choice(scripted, tmp_path, tmp_path_factory):
    release = checked_out("f4b9b03", tmp_path_factory.mktemp("released"))
    held = run_in(release, "released_0002.py", tmp_path / "course", "homework", "sqlite")
    with closing(sqlite3.connect(tmp_path / "course/course.db")) as database, database:
        student, kept = database.execute("SELECT student_id, submission_id FROM entries").fetchone()
        database.execute("INSERT INTO offers (submission_id, act, at) VALUES (?, 'kept', '2030-01-01')", [kept])
    with AssignmentFolder(tmp_path / "course") as course, course.database.reading() as session:
        history = history_of(session, student)
        assert (history.counted, history.decision.action) == (kept, "named")
        assert exports.plain_csv(grades(course.database)).decode("utf-8-sig") == held["grades"]


def test_a_released_backup_without_its_assignment_file_restores_the_settings_in_force(released, scripted, tmp_path):
    held = made_by(released, tmp_path / "course", "published", "sqlite")
    with ZipFile(tmp_path / "backup.zip") as whole, ZipFile(tmp_path / "lacking.zip", "w") as lacking:
        manifest = json.loads(whole.read("backup.json"))
        manifest["items"] = [item for item in manifest["items"] if item["name"] != "assignment.toml"]
        lacking.writestr("backup.json", json.dumps(manifest))
        for name in set(whole.namelist()) - {"backup.json", "files/assignment.toml"}:
            lacking.writestr(name, whole.read(name))
    restore(tmp_path / "lacking.zip", tmp_path / "restored")
    with AssignmentFolder(tmp_path / "restored") as course:
        in_force = config_in_force(course.database)
        assert course.sync() == course.config() == in_force
        assert holds(course)["grades"] == held["grades"]
