from itertools import count

from grader.course.folder import Course
from grader.course.ranks.revisions import until_changed
from tests.course.support import student_id


def test_a_value_stands_until_any_process_commits_a_change(course):
    runs = count()
    value = until_changed(lambda _: next(runs))
    assert [value(course.database), value(course.database)] == [0, 0]
    student_id(course, "r1")
    assert value(course.database) == 1
    with Course(course.folder) as other_process:
        student_id(other_process, "r2")
    assert value(course.database) == 2
    course.database.close()
    assert value(course.database) == 3
