"""Removing someone, and putting them back."""

import pytest

from grader.course.jobs import queue
from grader.course.people import removing
from grader.course.people.merging import merge
from grader.course.snapshot import snapshot
from grader.course.staff.record import events
from grader.errors import InputError
from tests.course.grades.support import ids
from tests.course.support import edit_rules, fail_in, grade, hand_in, public_board, ranked, upload, work


def test_someone_off_the_roster_is_removed_and_comes_back_off_it(course, scripted):
    hand_in(course, "r1")
    grade(course)
    stranger = ids(course)["r1"]
    assert "Removed r1 from the course" in removing.remove(course.database, stranger, "Ann")
    assert snapshot(course.database).students == []
    with pytest.raises(InputError, match="already removed"):
        removing.remove(course.database, stranger, "Ann")
    assert "not on the roster" in removing.restore(course.database, stranger, "Ann")
    assert [(it.label, it.on_roster) for it in snapshot(course.database).students] == [("r1", False)]


def test_merging_a_removed_student_removes_nobody_and_leaves_the_record_as_it_was(course, scripted):
    for name in ("r1", "r2", "r3"):
        hand_in(course, name)
    grade(course)
    students = ids(course)
    removing.remove(course.database, students["r1"], "Ann")
    before = [(it.action, it.student_id, it.detail) for it in events(course.database)]
    merge(course.database, students["r1"], students["r2"], "Ann")
    merge(course.database, students["r2"], students["r3"], "Ann")
    assert [(it.action, it.student_id, it.detail) for it in events(course.database)][2:] == before
    assert "removed from the course" in [it.action for it in events(course.database, students["r3"])]
    assert [it.label for it in snapshot(course.database).students] == ["r3"]
    with course.database.reading() as session:
        assert removing.removed_students(session) == []


@pytest.mark.parametrize("is_removed_first", [True, False])
def test_a_removed_students_work_is_neither_graded_nor_waited_for(course, scripted, is_removed_first):
    upload(course, "r1", (2, 2))
    upload(course, "r2", (3, 3))
    work(course)
    fail_in(scripted, "r1", "public")
    if is_removed_first:
        removing.remove(course.database, ids(course)["r1"], "Ann")
    edit_rules(course, "first_minute = 1", "first_minute = 2")
    course.sync()
    if not is_removed_first:
        work(course)
        assert snapshot(course.database).is_rescoring
        removing.remove(course.database, ids(course)["r1"], "Ann")
    scripted.take_steps("r1")
    queue.restart_errors(course.database)
    work(course)
    assert (snapshot(course.database).is_rescoring, scripted.take_steps("r1")) == (False, {})

    scripted.hooks.clear()
    removing.restore(course.database, ids(course)["r1"], "Ann")
    queue.restart_errors(course.database)
    work(course)
    assert (scripted.take_steps("r1")["public"], ranked(public_board(course.database))) == (1, [2, 3])
