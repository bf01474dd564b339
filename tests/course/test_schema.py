import hashlib
import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import select, text
from sqlalchemy.exc import IntegrityError

from grader.course.folder import Course
from grader.course.grades import points
from grader.course.ranks import standings
from grader.course.store.database import Database, get_blob, key_of
from grader.course.store.tables import Base, Entry, Job, Student, Submission
from grader.course.students import links, student_view
from grader.errors import InputError
from tests.course.first_schema.make import DUMP, TOKEN
from tests.course.support import grade, hand_in, ranked


def test_the_migrations_build_the_models(course):
    with course.database.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


def test_foreign_keys_are_enforced(course):
    with pytest.raises(IntegrityError), course.database.writing() as session:
        session.add(Entry(student_id=404, submission_id=404))


def test_a_newer_schema_is_refused(course):
    with course.database.writing() as session:
        session.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(InputError, match="newer grader"):
        Course(course.folder)


def test_a_result_names_what_produced_it(course, scripted):
    archive = hand_in(course, "r1").read_bytes()
    grade(course)
    with course.database.reading() as session:
        job = session.scalars(select(Job).join(Submission).join(Student).where(Student.name == "r1")).one()
        trained, walked = job.preparation.inputs, job.private_walk.inputs
        assert (key_of(trained), key_of(walked)) == (job.preparation_key, job.private_walk_key)
        assert trained["archive"] == hashlib.sha256(archive).hexdigest()
        assert get_blob(session, trained["archive"]) == archive
        assert get_blob(session, trained["training_file"]) == (course.folder / "apple_price_close.csv").read_bytes()
        assert walked["bundle"] == job.preparation.bundle
        assert get_blob(session, walked["days"][-1]) == (course.folder / "hidden_data/private.csv").read_bytes()


def test_a_course_of_the_first_schema_opens_with_its_board_history_and_grades(tmp_path):
    with closing(sqlite3.connect(tmp_path / "course.db")) as old:
        old.executescript(DUMP.read_text("utf-8"))
        assert old.execute("SELECT * FROM alembic_version").fetchall() == [("0001",)]
        tables = old.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        assert [name for (name,) in tables if not old.execute(f"SELECT * FROM {name}").fetchall()] == []

    with closing(Database.at(tmp_path / "course.db")) as database:
        with database.engine.connect() as connection:
            assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []
        assert ranked(standings.public_board(database)) == [0.5, 1.25, 1.75, 5]
        assert ranked(standings.final_board(database)) == [0.75, 1.125, 1.5, 5]
        holder = links.holder(database, links.hash_token(TOKEN))
        history = student_view.history(database, holder.student_id)
        assert [(view.status, view.dry_run, view.counts) for view in history] == [
            ("graded", False, True),
            ("failed", False, False),
            ("graded", True, False),
        ]
        book = points.grades(database)
        assert book.final
        assert {it.student: it.total for it in book.grades} == {"s1": 41, "s2": 57, "s3": 31, "s4": 19, "s5": None}
