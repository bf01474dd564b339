"""Published grades on their way to the LMS's gradebook."""

import subprocess
import sys
from datetime import timedelta

import pytest
from sqlalchemy import delete, select, update
from typer.testing import CliRunner

from grader import outside
from grader.cli import app
from grader.cli.lms import send_scores
from grader.course import backup, lifecycle
from grader.course.folder import AssignmentFolder
from grader.course.lti import scores
from grader.course.lti.score_report import score_report
from grader.course.marking.marks import clear_mark, set_mark
from grader.course.outbox.deliveries import hurry
from grader.course.people import links, removing
from grader.course.people.teams import move_student
from grader.course.snapshot import snapshot
from grader.course.store.schema import Delivery, Identity, IdentityKind, LtiLink, Role, now
from leaderboard import create_app
from tests.course.support import student_id, work
from tests.course.test_lifecycle import wait_until
from tests.leaderboard.support import enrol, form_on, post, republish, signed_in
from tests.leaderboard.term import Term
from tests.lti.lms import INSTRUCTOR
from tests.lti.support import connect, launch, register

pytestmark = pytest.mark.slow
TOTALS = {"r1": 81.25, "r2": 62, "r3": 0}
SENT = {f"user-{name}": points for name, points in TOTALS.items()}


@pytest.fixture
def users(course):
    """The assignment is closed. r4 has handed in nothing."""
    enrol(course, *TOTALS, "r4")
    for name, points in TOTALS.items():
        give(course, name, points)
    lifecycle.close(course.database, "test")
    return {student_id(course, name): f"user-{name}" for name in (*TOTALS, "r4")}


@pytest.fixture
def linked(course, users, lms):
    lms.connect(course.database, users)
    return course


def give(course, name, points, item="total"):
    set_mark(course.database, student_id(course, name), item, points, "For the test", "test")


def send(course):
    """Send what waits, as if its pause were over."""
    with course.database.writing() as session:
        hurry(session)
    send_scores(course.database)


def publish(course):
    republish(course)
    send_scores(course.database)


def progress(course):
    return {row.grade.student: f"{row.progress}: {row.why}" for row in score_report(course.database).rows}


def run(course, *words):
    return CliRunner().invoke(app, [*words, "--course", str(course.folder)], catch_exceptions=False)


@pytest.mark.parametrize("like", ["canvas", "moodle"])
def test_only_what_is_published_and_has_changed_is_sent(linked, lms, like):
    lms.like, lms.line_items[1]["scoreMaximum"] = like, 20
    send(linked)
    assert not lms.calls
    republish(linked)
    give(linked, "r1", 90)
    send(linked)
    assert lms.grades() == SENT
    first = lms.scores[1][0]
    assert (first["scoreMaximum"], first["gradingProgress"], "comment" in first) == (100, "FullyGraded", False)
    assert first["https://canvas.instructure.com/lti/submission"] == {"new_submission": False}
    assert progress(linked)["r4"] == "nothing to send: Nothing was handed in."

    publish(linked)
    give(linked, "r1", 91)
    publish(linked)
    clear_mark(linked.database, student_id(linked, "r2"), "total", "test")
    publish(linked)
    assert [it.get("scoreGiven") for it in lms.scores[1][3:]] == [90, 91, None]
    assert lms.grades() == SENT | {"user-r1": 91, "user-r2": None}
    assert lms.calls.count("score") == 6
    assert "taken out of the LMS" in progress(linked)["r2"]


def test_nothing_is_published_unless_it_is_queued(linked, monkeypatch):
    monkeypatch.setattr(scores, "enqueue", lambda *_, **__: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        republish(linked)
    assert snapshot(linked.database).publications == 0


def test_a_pending_grade_is_no_zero_and_the_others_say_that_they_may_change(linked, lms):
    give(linked, "r4", 30, "MLP")
    publish(linked)
    assert lms.grades() == SENT
    assert {it["comment"] for it in lms.scores[1]} == {scores.PROVISIONAL}
    assert "not marked" in progress(linked)["r4"]
    give(linked, "r4", 10, "report")
    publish(linked)
    assert [(it["scoreGiven"], it.get("comment")) for it in lms.scores[1][3:]] == [
        (points, None) for points in (*TOTALS.values(), 40)
    ]


def test_each_member_of_a_team_gets_a_grade(linked, lms):
    for name in ("r2", "r4"):
        move_student(linked.database, name, "Team 7", "test")
    team = snapshot(linked.database).team_of(student_id(linked, "r4"))
    set_mark(linked.database, team.student_id, "total", 70, "For the test", "test")
    publish(linked)
    assert lms.grades() == SENT | {"user-r4": 70}


@pytest.mark.parametrize("fault", [503, 409, "junk", "hang", "hang after"])
def test_a_retry_sends_the_latest_publication_and_never_an_older_one(linked, lms, monkeypatch, fault):
    lms.like = "moodle"
    publish(linked)
    monkeypatch.setattr(outside, "SECONDS", 1)
    lms.fail("score", fault)
    give(linked, "r1", 10)
    publish(linked)
    assert progress(linked)["r1"].startswith("will be tried again")
    monkeypatch.undo()
    give(linked, "r1", 20)
    publish(linked)
    lms.released.set()
    send(linked)
    assert lms.grades() == SENT | {"user-r1": 20}
    assert score_report(linked.database).is_complete


def test_reopening_stops_what_waits_until_it_is_published_again(linked, lms):
    lms.fail("score", None, 503)
    publish(linked)
    lifecycle.reopen(linked.database, "test")
    send(linked)
    assert lms.grades() == {"user-r1": 81.25}
    assert score_report(linked.database).trouble is None
    lifecycle.close(linked.database, "test")
    publish(linked)
    assert (lms.grades(), len(lms.scores[1])) == (SENT, 3)


def test_a_removed_student_keeps_what_the_lms_has_and_gets_no_more(linked, lms):
    lms.fail("score", None, 500)
    publish(linked)
    for name in ("r1", "r2"):
        removing.remove(linked.database, student_id(linked, name), "test")
    assert "removed" in progress(linked)["r2"]
    republish(linked)
    removing.restore(linked.database, student_id(linked, "r2"), "test")
    send(linked)
    assert lms.grades() == {"user-r1": 81.25, "user-r3": 0}
    assert score_report(linked.database).left_behind == ["r1"]


def test_grades_follow_a_link_or_a_user_that_comes_later_each_to_its_own_column(tmp_path, lms):
    with Term(tmp_path / "term") as term:
        first, second = term.add("hw1"), term.add("hw2")
        for assignment, points in ((first, 11), (second, 22)):
            give(assignment, "r1", points)
            lifecycle.close(assignment.database, "test")
            publish(assignment)
        assert score_report(first.database) is None
        register(term.database, lms)
        connect(term, lms)
        lms.add_member("user-r1")
        links_in_lms = [{"assignment": name, "link": name, "line_item": lms.add_line_item()} for name in ("hw1", "hw2")]
        launch(term.app.test_client(), lms, "teacher", INSTRUCTOR, **links_in_lms[0])
        assert "not known yet" in progress(first)["r1"]
        launch(term.app.test_client(), lms, "user-r1", sis_id="r1", **links_in_lms[0])
        send(first)
        assert "no link" in score_report(second.database).trouble
        launch(term.app.test_client(), lms, "teacher", INSTRUCTOR, **links_in_lms[1])
        send(second)
        assert (lms.grades(1), lms.grades(2), lms.calls.count("score")) == ({"user-r1": 11}, {"user-r1": 22}, 2)


def test_a_user_who_was_taken_for_another_student_loses_that_grade(linked, lms):
    publish(linked)
    really = student_id(linked, "r4")
    with linked.database.writing() as session:
        session.execute(delete(Identity).filter_by(subject="user-r4"))
        session.execute(update(Identity).filter_by(subject="user-r1").values(student_id=really))
        scores.catch_up(session)
    send(linked)
    assert lms.grades()["user-r1"] is None
    assert progress(linked)["r1"].startswith("not sent")


def test_a_student_with_two_users_gets_the_grade_under_both(linked, lms):
    lms.add_member("again-r1")
    both = student_id(linked, "r1")
    with linked.database.writing() as session:
        session.add(Identity(kind=IdentityKind.LTI, issuer=lms.issuer, subject="again-r1", student_id=both))
    publish(linked)
    assert lms.grades() == SENT | {"again-r1": 81.25}


@pytest.mark.parametrize("has_column", [True, False])
def test_the_links_column_is_found_on_any_page_or_made_once(course, users, lms, has_column):
    lms.connect(course.database, users, line_item=False)
    lms.page_size = 2
    for number in range(4):
        lms.add_line_item(resourceLinkId=f"other-{number}")
    if has_column:
        lms.add_line_item(resourceLinkId=f"link-{course.database.scope}")
    lms.fail("list_line_items", None, 503)
    publish(course)
    assert not lms.grades(5)
    send(course)
    give(course, "r2", 5)
    publish(course)
    assert (lms.grades(5), len(lms.line_items)) == (SENT | {"user-r2": 5}, 5)


def test_a_column_of_no_points_or_a_link_without_grades_gets_nothing(linked, lms):
    lms.line_items[1]["scoreMaximum"] = 0
    publish(linked)
    assert "0 points" in progress(linked)["r1"]
    with linked.database.writing() as session:
        session.scalar(select(LtiLink)).scopes = []
    assert "takes no grades" in run(linked, "status").output
    assert "score" not in lms.calls


def test_a_restored_course_sends_nothing_by_itself(linked, lms, tmp_path):
    republish(linked)
    with (tmp_path / "backup.zip").open("wb") as target:
        backup.back_up(linked.course, target)
    backup.restore(tmp_path / "backup.zip", tmp_path / "restored", keep_links=True)
    with AssignmentFolder(tmp_path / "restored") as restored:
        with restored.database.writing() as session:
            scores.catch_up(session)
        send(restored)
        assert not lms.calls
        assert score_report(restored.database).trouble


def test_the_command_line_says_what_has_not_arrived(linked, lms):
    lms.fail("token", 500)
    lms.fail("line_item", 401, 401)
    said = run(linked, "publish").output
    assert "0 of 3" in said
    assert "only while `grader serve" in said
    assert "Will be tried again (3): r1, r2, r3" in run(linked, "status").output
    assert run(linked, "lms", "grades").exit_code == 1
    lms.faults.clear()
    done = run(linked, "lms", "grades", "--send")
    assert (done.exit_code, "3 of 3" in done.output, lms.grades()) == (0, True, SENT)
    run(linked, "lms", "grades", "--send-all")
    assert len(lms.scores[1]) == 6
    assert "LMS keeps" in run(linked, "reopen").output


def test_a_refusal_is_shown_and_waits_for_an_instructor(linked, lms):
    site = create_app(linked.database, linked.course)
    instructor = signed_in(site, links.issue(linked.database, None, "test", "Sample Instructor"))
    ta = signed_in(site, links.issue(linked.database, None, "test", "Sample TA", Role.TA))
    lms.members.pop(0)
    assert "0 of 3" in form_on(instructor, "/staff/", "publish")(confirmed="on").text
    tag = ta.get("/staff/live").headers["ETag"]
    send(linked)
    send(linked)
    assert lms.calls.count("score") == 3
    assert "1 grade did not reach the LMS" in ta.get("/staff/live", headers={"If-None-Match": tag}).text
    assert "Grades did not reach the LMS" in ta.get("/course/").text
    assert "/staff/grades/sent" in ta.get("/staff/grades").text
    page = ta.get("/staff/grades/sent").text
    assert ("answered 422" in page, "Send again" in page) == (True, False)

    lms.add_member("user-r1")
    assert "Queued 1 grade" in post(instructor, "/staff/grades/sent").text
    send(linked)
    assert lms.grades() == SENT
    assert "did not reach" not in ta.get("/staff/").text
    assert post(instructor, "/staff/grades/sent", item="all").status_code == 422
    assert "Queued 3 grades" in post(instructor, "/staff/grades/sent", item="all", confirmed="on").text


def test_every_grade_arrives_although_the_server_is_killed(linked, lms, scripted):
    lms.like = "moodle"
    lms.fail("score", None, "hang after")
    republish(linked)
    command = [sys.executable, "-m", "grader.cli", "serve", "--course", linked.folder, "--port", "0", "--no-worker"]
    with subprocess.Popen(command) as server:
        try:
            assert lms.hanging.wait(50)
        finally:
            server.kill()
    assert score_report(linked.database).missing == 2
    work(linked)  # The server has queued the reference solution.
    give(linked, "r2", 77)
    republish(linked)
    with linked.database.writing() as session:  # The dead server's lease runs out.
        session.execute(update(Delivery).values(leased_until=now() - timedelta(seconds=1)))
    with subprocess.Popen(command) as server:
        try:
            wait_until(lambda: score_report(linked.database).is_complete)
        finally:
            server.terminate()
    assert lms.grades() == SENT | {"user-r2": 77}
