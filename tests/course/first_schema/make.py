"""Made course.sql, on simulated prices and with sample students: python -m tests.course.first_schema.make

The dump stands for courses that are in use, so it is not made again once a second migration exists.
"""

import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from grader.course import lifecycle, roster
from grader.course.filing import inbox
from grader.course.folder import DATABASE, Course, create_course
from grader.course.grades import marks
from grader.course.students import links
from grader.prices import simulate_prices
from tests.course import support
from tests.course.support import ScriptedPipeline, edit_rules, grade, scripted_zip, student_id, upload, work

DUMP = Path(__file__).with_name("course.sql")
FIRST_MINUTE = 360  # Keeps the forecasts short.
TA = "Sample TA"
TOKEN = "sample-token"
ROSTER = "Student ID,Name\n" + "".join(f"s{number},Sample {number}\n" for number in range(1, 6))


def from_the_first_minute(function):
    return lambda *arguments: function(*arguments[:-1], FIRST_MINUTE)


def fill(course, patch):
    database = course.database
    edit_rules(course, "first_minute = 1", f"first_minute = {FIRST_MINUTE}")
    for name in ("timeline_of", "last_price_mse", "scored_minutes"):
        patch.setattr(support, name, from_the_first_minute(getattr(support, name)))
    course.sync()
    roster.import_roster(database, ROSTER.encode(), "class.csv", TA)
    ids = {name: student_id(course, name) for name in ("s1", "s2", "s3", "s4", "s1x")}
    patch.setattr(inbox, "zip_folder", lambda _: scripted_zip("reference", (1.01, 1.01), (1.01, 1.01)))
    with patch.context() as fixed:
        fixed.setattr(links.secrets, "token_urlsafe", lambda _: TOKEN)
        links.issue(database, ids["s1"], TA)
        fixed.setattr(links.secrets, "token_hex", lambda _: "sample-key")
        links.session_key(database)
    upload(course, "s1", (3, 3), dry_run=True)
    upload(course, "s1", None, None)
    upload(course, "s1", (1.25, 1.5), (2, 2.5))
    upload(course, "s3", (0.5, 0.75), (4, 4))
    upload(course, "s4", (5, 5), None)
    (course.inbox / "sample_12_901_hw4_s2.zip").write_bytes(scripted_zip("s2", (1.75, 1.125), (1.5, 1.5)))
    grade(course)
    roster.merge(database, ids["s1x"], ids["s1"], TA)
    lifecycle.close(database, TA)
    work(course)
    marks.release(database, ids["s3"], TA)
    marks.exclude(database, ids["s3"], "LSTM", "A sample reason.", TA)
    for name in ("s1", "s2", "s3", "s4"):
        marks.set_mark(database, ids[name], "report", 1, "A sample comment.", TA)
    lifecycle.publish(database, TA)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        ScriptedPipeline(patch)
        create_course(Path(folder), simulate_prices(1, 3, 1, 1))
        with Course(Path(folder)) as course:
            fill(course, patch)
        with closing(sqlite3.connect(Path(folder, DATABASE))) as connection:
            lines = ["-- Made by: python -m tests.course.first_schema.make", *connection.iterdump()]
        DUMP.write_text("".join(f"{line}\n" for line in lines), "utf-8")
