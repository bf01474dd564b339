from datetime import datetime

import pytest
from sqlalchemy import func, select

from grader.course.counting.events import extension_of
from grader.course.marking import marks
from grader.course.people import links
from grader.course.people.enrolment import student_named
from grader.course.people.extensions import extend, parse_until
from grader.course.people.importing import import_roster
from grader.course.people.merging import merge
from grader.course.store.schema import Mark, Submission
from grader.errors import InputError
from tests.course.support import edit_rules, grade, group, hand_in, reports, scripted_zip

pytestmark = pytest.mark.usefixtures("scripted")
CANVAS = "Student,ID,SIS User ID,Section\nSample One,11,r06001,A\nSample Two,22,r06002,A\n"


def load(course, text):
    return import_roster(course.database, text.encode(), "class.csv", "ta")


def student(course, name):
    with course.database.reading() as session:
        return student_named(session, name)


def canvas_upload(course, user, claim, mlp, attachment=500):
    path = course.inbox / f"sample_{user}_{attachment + user}_hw4_{claim}.zip"
    path.write_bytes(scripted_zip(claim, (mlp, mlp)))


def ratios(course):
    return {name: round(item.work.outcome.of("MLP")["public"].ratio, 3) for name, item in reports(course).items()}


def test_importing_again_adds_and_updates_and_keeps_links_and_work(course):
    hand_in(course, "r06001")
    hand_in(course, "r09999")
    grade(course)
    assert "Handed in, but not on the roster: r09999. " in load(course, CANVAS).notes[-1]
    tokens = [token for _, token in links.issue_missing(course.database, "ta")]
    report = load(course, "ID,Name\nR06001,Renamed\nr06003,Sample Three\n")
    assert (report.added, report.updated) == (["r06003"], ["r06001"])
    assert "still on the roster: r06002" in report.notes[0]
    assert student(course, "renamed").lms_ids == {"canvas": "11"}
    assert all(links.holder(course.database, links.hash_token(token)) for token in tokens)
    assert group(course, "missing") == ["r06002", "r06003"]
    assert group(course, "strangers") == ["r09999"]


@pytest.mark.parametrize("roster_first", [True, False])
@pytest.mark.parametrize(
    ("claims", "expected"),
    [
        ({11: "r06001", 22: "r06001"}, {"r06001": 11, "r06002": 22}),
        ({11: "r06002", 22: "r06001"}, {"r06001": 11, "r06002": 22}),
        ({11: "studentID"}, {"r06001": 11}),
        ({33: "r06001"}, {"r06001@canvas-33": 33}),
    ],
)
@pytest.mark.slow
def test_the_roster_settles_who_holds_an_id(course, roster_first, claims, expected):
    if roster_first:
        load(course, CANVAS)
    for user, claim in claims.items():
        canvas_upload(course, user, claim, mlp=user)
    grade(course)
    load(course, CANVAS)
    assert ratios(course) == expected
    grade(course)
    assert ratios(course) == expected


def test_a_later_attempt_cannot_rename_a_student_on_the_roster(course):
    load(course, CANVAS)
    canvas_upload(course, 11, "r06001", 2)
    canvas_upload(course, 33, "r06001", 3)
    grade(course)
    canvas_upload(course, 11, "r07777", 4, attachment=900)
    grade(course)
    assert ratios(course) == {"r06001": 4, "r06001@canvas-33": 3}


def test_a_roster_without_lms_ids_takes_an_only_claimant(course):
    load(course, "ID,Name\nr06001,Sample One\n")
    canvas_upload(course, 11, "r06001", 2)
    assert list(grade(course)) == ["r06001"]


def test_an_id_that_lost_its_leading_zero_is_the_same_student(course):
    load(course, "ID,Name\n0123456,A\n")
    assert load(course, "ID,Name\n123456,A\n").unchanged == ["0123456"]


def test_a_merge_keeps_all_work_and_outlives_the_next_run(course):
    load(course, CANVAS)
    hand_in(course, "r06001", (2, 2))
    grade(course)
    hand_in(course, "r0601", (3, 3))
    grade(course)
    wrong, right = student(course, "r0601").id, student(course, "r06001").id
    token = links.issue(course.database, wrong, "ta")
    marks.set_mark(course.database, wrong, "report", 30, "", "ta")
    marks.set_mark(course.database, right, "report", 20, "", "ta")
    with pytest.raises(InputError, match="different marks"):
        merge(course.database, wrong, right, "ta")
    with pytest.raises(InputError, match="other way round"):
        merge(course.database, right, wrong, "ta")
    marks.clear_mark(course.database, right, "report", "ta")
    merge(course.database, wrong, right, "ta")
    assert ratios(course) == {"r06001": 3}
    grade(course)
    assert ratios(course) == {"r06001": 3}
    assert links.holder(course.database, links.hash_token(token)) is None
    with course.database.reading() as session:
        assert session.get_one(Mark, {"student_id": right, "item": "report", "assignment_id": 1}).points == 30
        assert session.scalar(select(func.count()).select_from(Submission).filter_by(student_id=right)) == 2


def test_an_extension_is_typed_on_the_courses_clock(course):
    edit_rules(course, "# deadline =", 'deadline = "2031-11-18"')
    schedule = course.sync().schedule
    load(course, CANVAS)
    one = student(course, "r06001").id
    extend(course.database, one, parse_until("2031/11/20", schedule), "ta")
    with course.database.reading() as session:
        assert extension_of(session, student(course, "r06001").id) == datetime(2031, 11, 20, 15, 59, 59)
    with pytest.raises(InputError, match="after the deadline"):
        extend(course.database, one, parse_until("2031-11-18 9:00", schedule), "ta")
    with pytest.raises(InputError, match="year first"):
        parse_until("01/02/2031", schedule)
