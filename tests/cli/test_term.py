"""The commands that concern a whole course of several assignments."""

import csv
from pathlib import Path

import openpyxl
import pytest
from typer.testing import CliRunner

from grader.cli import app
from grader.course.folder import AssignmentFolder
from grader.course.marking.marks import set_mark
from grader.errors import InputError
from tests.course.support import student_id
from tests.leaderboard.test_new_assignment import table

SMALL = ("--train-days", "3", "--public-days", "1", "--private-days", "1")


def run(*words):
    return CliRunner().invoke(app, words, catch_exceptions=False).output


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("class.csv").write_text("ID,Name\nr06001,=Sample One\nr06002,Sample Two\n")


def test_what_is_added_to_a_running_course_is_hidden_and_status_lists_all():
    run("course", "term")
    run("course", "term", "--title", "Sample term")
    assert "hidden from them" not in run("init", "term/hw1", *SMALL)
    run("roster", "class.csv", "--course", "term")
    assert "hidden from them" in run("init", "term/hw2", *SMALL)
    run("init", "term/hw3", *SMALL, "--opens", "now")
    title, *lines = run("status", "--course", "term").splitlines()
    assert title == "Sample term"
    assert [line.split("): ")[1].split(",")[0] for line in lines[:3]] == [
        "open",
        "hidden until 2099-01-01 00:00",
        "open",
    ]
    assert lines[3].endswith("--course term/hw1")
    with pytest.raises(InputError, match="several assignments"):
        run("export", "feedback", "--course", "term")


def test_an_older_course_exports_its_totals_or_one_assignment():
    run("init", "old", *SMALL)
    run("init", "old/hw5", *SMALL)
    run("roster", "class.csv", "--course", "old")
    with AssignmentFolder(Path("old/hw5")) as second:
        set_mark(second.database, student_id(second, "r06001"), "total", 70, "why", "test")
    assert "hw5: The grades are provisional" in run("export", "csv", "--course", "old")
    rows = list(csv.DictReader(Path("old/course-grades-provisional.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["hw4"], row["hw5"], row["Provisional columns"]) for row in rows] == [
        ("", "70.0", "hw4, hw5"),
        ("", "", "hw4, hw5"),
    ]
    run("export", "xlsx", "--course", "old")
    sheet = openpyxl.load_workbook("old/course-grades-provisional.xlsx").active
    assert (sheet["B2"].data_type, sheet["E2"].value) == ("s", 70)
    run("export", "csv", "--course", "old/hw4")
    assert "Total" in Path("old/grades-provisional.csv").read_text("utf-8-sig")
    for command in ["grades"], ["close", "--no-wait"], ["reopen"]:
        assert "This is the assignment hw4" in run(*command, "--course", "old")


def test_the_kit_of_an_assignment_in_the_courses_own_folder_goes_there():
    run("init", "old", *SMALL)
    run("kit", "--course", "old/hw4")
    assert list(Path("old").rglob("*_kit.zip")) == [Path("old/hw4_kit.zip")]


def test_a_suggested_command_names_the_course(monkeypatch):
    run("init", "my course", *SMALL)
    assert "`grader teams FILE --course 'my course'` imports them" in run("teams", "--course", "my course")
    monkeypatch.chdir("my course")
    assert "`grader teams FILE` imports them" in run("teams")


def test_a_hand_in_named_like_an_address_leaves_that_address_free():
    Path("sales.csv").write_bytes(table())
    columns = "--time day --target y --id shop --public-steps 4 --private-steps 4"
    run(*f"init old --series sales.csv {columns} --name staff".split())
    with AssignmentFolder(Path("old/staff-1")) as first:
        assert (first.name, first.config().hand_in.name) == ("staff-1", "staff")
