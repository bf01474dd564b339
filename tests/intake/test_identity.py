import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.assignments.homework.config import HomeworkConfig
from grader.assignments.preview import identity_of
from grader.intake.identity import Identity
from tests.intake.zips import DEMO, complete, zipped


@pytest.mark.parametrize(
    ("name", "student"),
    [
        ("hw4_r06001.zip", "r06001"),
        ("HW4_R06001 (1).zip", "r06001"),
        ("hw4_r06001(2).ZIP", "r06001"),
        ("hw4_r06001-1.zip", "r06001"),
        ("hw4_r06001_v2_final.zip.zip", "r06001"),
        ("student_LATE_4821_99102_hw4_r06001-1.zip", "r06001"),
        ("HW4_jdoe_attempt_2018-06-20-10-00-00_hw4_r06001.zip", "r06001"),
        ("hw4 r06001 王小明.zip", "r06001"),
        ("hw4_王小明_r06001.zip", "r06001"),
        ("ｈｗ４＿ｒ０６００１.zip", "r06001"),
        ("r06001.zip", "r06001"),
        ("r06001_hw4.zip", "r06001"),
        ("C:\\hw4_other\\hw4_r06001.zip", "r06001"),
        ("hw4_0656001-1.zip", "0656001"),
        ("hw4_reference.zip", "reference"),
        ("hw4_sample_lstm.zip", "sample_lstm"),
        ("hw4_sample_01.zip", "sample_01"),
        ("hw4_team_a001.zip", "team_a001"),
        ("hw4_studentID.zip", None),
        ("hw4_student_id (1).zip", None),
        ("hw4.zip", None),
        ("hw4-1.zip", None),
        ("hw4 (1).zip", None),
        ("student_4821_99102_hw4.zip", None),
        ("Archive.zip", None),
    ],
)
def test_the_id_in_a_zips_name(name, student):
    assert identity_of(name, b"", HomeworkConfig()) == Identity(student, None)


def test_the_files_give_the_id_where_the_name_has_none():
    archive = zipped(complete() | {"hw4_utils.py": "", "hw4_spec.pdf": ""})
    assert identity_of("Archive.zip", archive, HomeworkConfig()) == Identity("r1", None)


def test_ids_that_disagree_are_reported_and_the_zips_name_counts():
    identity = identity_of("hw4_r2.zip", zipped(complete()), HomeworkConfig())
    assert identity == Identity("r2", "The zip's name says r2, but its files say r1.")


def test_a_function_with_someone_elses_id_is_reported():
    identity = identity_of("hw4_r2.zip", zipped({"hw4_r2.py": DEMO}), HomeworkConfig())
    assert (identity.student, identity.conflict) == ("r2", "The zip's name says r2, but its files say r1, r2.")


def test_several_ids_inside_are_not_guessed_between():
    identity = identity_of("all.zip", zipped({"a.py": DEMO, "b.py": DEMO.replace("r1", "r2")}), HomeworkConfig())
    assert identity.student is None
    assert "r1, r2" in identity.conflict


def test_a_remark_after_the_id_is_no_second_id():
    archive = zipped(complete() | {"hw4_r1_old.py": DEMO})
    assert identity_of("hw4_r1_final.zip", archive, HomeworkConfig()) == Identity("r1", None)


def test_a_placeholder_inside_is_no_conflict():
    archive = zipped({"hw4_studentID.py": DEMO.replace("r1", "studentID")})
    assert identity_of("hw4_r2.zip", archive, HomeworkConfig()) == Identity("r2", None)


@settings(derandomize=True, deadline=None, database=None)
@given(st.text())
def test_an_id_is_safe_as_a_file_name(text):
    student = identity_of(f"hw4_{text}.zip", b"", HomeworkConfig()).student
    assert student is None or re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,39}", student)


def test_a_hyphen_of_the_id_is_an_underscore_in_the_function():
    archive = zipped({"hw4_ab-123.py": "def hw4_ab_123_demo(): pass"})
    found = identity_of("hw4_ab-123.zip", archive, HomeworkConfig())
    assert (found.student, found.conflict) == ("ab-123", None)
