"""Ways round a hold, an exclusion, the quota and the publishing."""

import pytest

from grader.course import lifecycle
from grader.course.snapshot import grades
from grader.course.staff import decisions
from grader.course.students import handing_in
from grader.course.students.allowance import allowance as allowance_of
from grader.errors import InputError
from tests.course.support import (
    fail_in,
    final_board,
    grade,
    group,
    hand_in,
    public_board,
    ranked,
    student_id,
    upload,
    view,
    work,
)

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("excluded", [True, False])
@pytest.mark.parametrize("by_pick", [True, False])
def test_another_zip_does_not_shake_off_an_exclusion_or_a_hold(course, scripted, excluded, by_pick):
    database, student = course.database, student_id(course, "r1")
    first = upload(course, "r1", (1.1, 1.1))
    upload(course, "r1", (1.2 if excluded else 0.5, 1.2))
    upload(course, "r2", (1.3, 1.3))
    work(course)
    if excluded:
        decisions.exclude(database, student, "MLP", "Copied.", "TA")
    if by_pick:
        handing_in.pick(database, student, first)
    else:
        upload(course, "r1", (1.1, 1.15))
    lifecycle.close(database, "TA")
    work(course)
    assert ranked(public_board(database)) == ranked(final_board(database, True)) == [1.3]
    assert group(course, "held") == ["r1"]
    assert [part.points is None for part in grades(database).of(student).parts.values()] == [True, False]
    decisions.release(database, student, "TA")
    assert ranked(public_board(database)) == [1.1, 1.3]


def test_faults_give_back_one_quota_at_most(course, scripted):
    fail_in(scripted, "r1", "public")
    left = []
    for ratio in range(2, 12):
        upload(course, "r1", (ratio, 2))
        work(course)
        left.append(allowance_of(course.database, student_id(course, "r1")).uploads_left)
    assert left == [5, 5, 5, 5, 5, 4, 3, 2, 1, 0]


def test_an_upload_that_always_faults_cannot_stop_the_publishing(course, scripted):
    upload(course, "r1", (2, 2))
    work(course)
    fail_in(scripted, "r1", "prepare")
    upload(course, "r1", (3, 3))
    lifecycle.close(course.database, "TA")
    work(course)
    with pytest.raises(InputError, match="fails on a zip of r1"):
        lifecycle.publish(course.database, "TA")
    grade(course, hand_in(course, "r1", (2, 2)))
    lifecycle.publish(course.database, "TA")
    assert ranked(final_board(course.database)) == [2]


def test_a_students_numbers_say_nothing_of_the_class(course, scripted):
    upload(course, "r2")
    own = [upload(course, "r1", (ratio, 2), dry_run=ratio == 3) for ratio in (2, 3, 4)]
    assert [view(course, "r1", item).number for item in own] == [1, 1, 2]
