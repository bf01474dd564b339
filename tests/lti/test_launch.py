import html
import json
import re
from types import SimpleNamespace

import jwt
import pytest
from sqlalchemy import select
from typer.testing import CliRunner

from grader import outside
from grader.cli import app
from grader.course.course_folder import Course
from grader.course.lti import launches, platform_keys, registering, scores
from grader.course.lti.messages import role_of
from grader.course.lti.roster import fetch_members, import_members
from grader.course.people import links, removing, staff
from grader.course.people.importing import import_roster
from grader.course.store.schema import Role, Student
from leaderboard import create_app
from tests.cli.test_doctor_services import doctor
from tests.course.support import student_id
from tests.leaderboard.support import form_on, hidden_fields, signed_in
from tests.leaderboard.term import Term
from tests.lti.lms import CLAIM, INSTRUCTOR, LEARNER, MEMBERSHIP, TA, key_pair
from tests.lti.support import SITE, begin, connect, launch, register

pytestmark = pytest.mark.slow
AT_SCHOOL = "http://purl.imsglobal.org/vocab/lis/v2/institution/person#"


@pytest.fixture
def unconnected(tmp_path, lms):
    platform_keys._fetched.clear()
    with Term(tmp_path / "term") as term:
        term.hw1 = term.add("hw1")
        register(term.database, lms)
        yield term


@pytest.fixture
def term(unconnected, lms):
    connect(unconnected, lms)
    return unconnected


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def who(client):
    found = re.search(r"<bdi>([^<]*)</bdi>\s*<button class=\"small\">Sign out", client.get("/course/").text)
    return found and found[1]


def comes_in(term, *args, **more):
    client = term.app.test_client()
    reply = launch(client, *args, **more)
    assert (reply.status_code == 200) == bool(who(client)), reply.text
    return who(client)


def roles(term):
    return {it.name: it.role for it in staff.members(term.database) if it.name != "Sample instructor"}


def link_of(folder):
    with folder.database.reading() as session:
        link = registering.link_of(session)
    return link and (link.resource_link_id, link.line_item_url)


def ties(term):
    with term.database.reading() as session:
        found = scores.user_ids(session, registering.connected(session))
        return {session.get(Student, number).name: user for number, user in found}


def test_only_roles_in_the_course_count():
    for given, role in [
        (INSTRUCTOR, Role.INSTRUCTOR),
        (TA, Role.TA),
        (["Instructor"], Role.INSTRUCTOR),
        ([f"{MEMBERSHIP}/Instructor#TeachingAssistantSection", *INSTRUCTOR], Role.TA),
        ([*LEARNER, f"{AT_SCHOOL}Instructor", f"{AT_SCHOOL}Administrator"], Role.STUDENT),
        (LEARNER + TA, Role.STUDENT),
        ([f"{AT_SCHOOL}Instructor", f"{AT_SCHOOL}Learner"], None),
        ([f"{MEMBERSHIP}#Mentor", f"{MEMBERSHIP}#ContentDeveloper", f"{MEMBERSHIP}#Administrator"], None),
        ([*LEARNER, "http://purl.imsglobal.org/vocab/lti/system/person#TestUser"], None),
        ([], None),
    ]:
        assert role_of(given) is role, given


def test_launching_first_connects_nothing_without_the_code(unconnected, lms):
    term, client = unconnected, unconnected.app.test_client()
    assert "has not connected" in launch(client, lms, "u1", sis_id="r1").text
    other = hidden_fields(launch(client, lms, "other", INSTRUCTOR, course="course-2"))
    for code in ("", "guess", "é"):
        assert client.post("/lti/connect", data=other | {"code": code}).status_code == 422
    assert (who(client), roles(term), registering.connection(term.database)) == (None, {}, None)

    code = re.search(r'connection-code">(.*?)<', term.browsers["staff"].get("/course/lms").text)[1]
    own = hidden_fields(launch(client, lms, "teacher", INSTRUCTOR))
    assert client.post("/lti/connect", data={"launch": own["launch"][1:], "code": code}).status_code == 403
    for _ in range(2):  # A double click.
        assert "is connected" in client.post("/lti/connect", data=own | {"code": f" {code.upper()}"}).text
    assert client.post("/lti/connect", data=other | {"code": code}).status_code == 422
    assert "another course" in launch(client, lms, "other", INSTRUCTOR, course="course-2").text

    launch(client, lms, "u1", sis_id="r1", assignment="hw1")
    assert who(client) == "r1"
    form_on(term.browsers["staff"], "/course/lms", "disconnect")(confirmed="on")
    assert (who(client), link_of(term.hw1)) == (None, None)
    assert registering.connection_code(term.database) != code


def test_each_bad_launch_is_refused_with_its_reason(term, lms, monkeypatch):
    client = term.app.test_client()

    def refusal(fields, browser=client):
        reply = browser.post("/lti/launch", data=fields)
        assert (reply.status_code, who(browser)) == (403, None)
        return reply.text

    for reason, more in [
        ("the issuer", {"claims": {"iss": "https://other.example.edu"}}),
        ("another tool", {"claims": {"aud": "client-2", "azp": "client-2"}}),
        ("another tool", {"claims": {"aud": [lms.client_id, "client-2"], "azp": "client-2"}}),
        ("The deployment", {"claims": {f"{CLAIM}deployment_id": "deployment-2"}}),
        ("has expired", {"seconds": -120}),
        ("another course", {"course": "course-2"}),
        ("not opened from a course", {"claims": {f"{CLAIM}context": None}}),
        ("not a whole", {"claims": {f"{CLAIM}version": "1.1"}}),
        ("not a whole", {"claims": {f"{CLAIM}roles": 3}}),
        ("not a whole", {"claims": {f"{CLAIM}resource_link": "x"}}),
        ("kind of LTI message", {"claims": {f"{CLAIM}message_type": "LtiSubmissionReviewRequest"}}),
        ("another role", {"claims": {f"{CLAIM}roles": [f"{MEMBERSHIP}#Mentor", f"{AT_SCHOOL}Instructor"]}}),
    ]:
        assert reason in refusal(begin(client, lms, "teacher", INSTRUCTOR, **more)), more

    good = begin(client, lms, "teacher", INSTRUCTOR)
    claims = jwt.decode(good["id_token"], options={"verify_signature": False})
    header = {"kid": lms.registration.get_kid()}
    assert "signature" in refusal(good | {"id_token": jwt.encode(claims, key_pair("other")[0], "RS256", header)})
    assert "not a whole" in refusal(good | {"id_token": jwt.encode(claims, None, "none", header)})
    assert "not a whole" in refusal({})
    assert "no login" in refusal(good | {"state": begin(client, lms, "teacher")["state"]})
    assert "cookie" in refusal(good, term.app.test_client())
    with monkeypatch.context() as patch:
        patch.setattr(launches, "LOGIN_SECONDS", -1)
        assert "has expired" in refusal(good)
    assert (roles(term), lms.calls.count("keys")) == ({}, 1)


def test_a_launch_is_accepted_once_even_by_a_new_server(term, lms):
    client = term.app.test_client()
    fields = begin(client, lms, "u1", sis_id="r1")
    assert client.post("/lti/launch", data=fields).status_code == 303
    with Course(term.folder) as reopened:
        again = create_app(reopened.database).test_client()
        again.set_cookie(f"lti-{fields['state']}", "1")
        assert "used already" in again.post("/lti/launch", data=fields).text
        assert who(again) is None


def test_keys_that_cannot_be_fetched_refuse_the_launch_and_new_ones_are_fetched(term, lms, monkeypatch):
    monkeypatch.setattr(platform_keys, "_RETRY_SECONDS", 0)
    private, public = key_pair("other")
    lms.registration.set_platform_private_key(private).set_platform_public_key(public)
    for fault in (500, "junk", "hang"):
        with monkeypatch.context() as patch:
            patch.setattr(outside, "SECONDS", 0.3 if fault == "hang" else 15)
            lms.fail("keys", fault)
            assert "could not be checked" in launch(term.app.test_client(), lms, "u1", sis_id="r1").text
    assert comes_in(term, lms, "u1", sis_id="r1") == "r1"


def test_a_student_is_matched_once_and_never_by_guess(term, lms):
    roster = b"Student,ID,SIS User ID,Section,Email\nB,77,r2,A,\nC,78,r3,A,c@example.edu\n"
    import_roster(term.database, roster, "canvas.csv", "test")
    assert comes_in(term, lms, "u1", sis_id="R1") == "r1"
    assert comes_in(term, lms, "u1", sis_id="r2") == "r1"
    assert comes_in(term, lms, "u2", sis_id="$Person.sourcedId", custom={"canvas_user_id": 77}) == "r2"
    assert comes_in(term, lms, "u9", sis_id="r1") is None
    assert comes_in(term, lms, "u8", sis_id="x8", name="Sample r3") is None
    assert "2 accounts cannot sign in" in term.browsers["staff"].get("/course/").text
    assert comes_in(term, lms, "u3", email="C@example.edu") == "r3"
    assert comes_in(term, lms, "u8", sis_id="x8") == "x8", "Nobody is left who could be them."
    removing.remove(term.database, student_id(term, "r1"), "test")
    assert comes_in(term, lms, "u1") is None


def test_staff_get_their_role_and_no_more(term, lms):
    assert comes_in(term, lms, "t1", INSTRUCTOR, name="Ann Sample", email="ann@example.edu") == "Ann Sample"
    assert comes_in(term, lms, "t2", TA, name="Ann Sample") == "Ann Sample 2"
    assert roles(term) == {"Ann Sample": Role.INSTRUCTOR, "Ann Sample 2": Role.TA}
    links.invite(term.database, "Bo", Role.INSTRUCTOR, "bo@example.edu", "test")
    links.invite(term.database, "Cy", Role.TA, "cy@example.edu", "test")
    assert comes_in(term, lms, "t3", TA, email="bo@example.edu") is None
    for _ in range(2):  # Moodle calls every teacher an instructor.
        assert comes_in(term, lms, "t4", INSTRUCTOR, email="cy@example.edu") == "Cy"
    assert comes_in(term, lms, "t1", TA) == "Ann Sample"
    assert (roles(term)["Cy"], roles(term)["Ann Sample"]) == (Role.TA, Role.TA)
    assert comes_in(term, lms, "t1", LEARNER) is None
    staff.remove(term.database, next(it.id for it in staff.members(term.database) if it.name == "Ann Sample 2"), "test")
    assert comes_in(term, lms, "t2", TA, name="Ann Sample") is None
    assert sorted(roles(term)) == ["Ann Sample", "Bo", "Cy"]


def test_a_launch_opens_its_assignment_and_notes_its_column(term, lms):
    hidden, client = term.add("hw2", opens="2099-01-01 00:00"), term.app.test_client()
    first, second = lms.add_line_item(), lms.add_line_item()

    def student(assignment, **more):
        return launch(client, lms, "u1", sis_id="r1", assignment=assignment, **more)

    assert student("hw1", link="plain").request.path == "/hw1/me"
    student("hw1", link="a", line_item=first)
    student("hw1", link="a")
    student("hw1", link="b", line_item=second)
    assert link_of(term.hw1) == ("a", first)
    for reply in (student("hw2", link="c"), student("hw9", link="d")):
        assert (reply.request.path, "is not open" in reply.text, "hw2" in reply.text) == ("/course/", True, False)

    reply = launch(client, lms, "t1", INSTRUCTOR, assignment="hw1", link="b", line_item=second)
    assert (reply.request.path, "From now on" in reply.text, link_of(term.hw1)) == ("/hw1/staff/", True, ("b", second))
    reply = launch(client, lms, "t1", INSTRUCTOR, assignment="hw2", link="b", line_item=second)
    assert (reply.request.path, link_of(term.hw1), link_of(hidden)) == ("/hw2/staff/", None, ("b", second))


def test_only_an_instructor_picks_and_only_the_lti_pages_can_be_framed(term, lms):
    client = term.app.test_client()
    for user, given in (("u1", LEARNER), ("t2", TA)):
        reply = launch(client, lms, user, given, sis_id="r1" if given == LEARNER else None, picking=True)
        assert (reply.status_code, "hw1" in reply.text) == (403, False)
    picker = launch(client, lms, "t1", INSTRUCTOR, picking=True)
    (item,) = lms.config.validate_deeplinking_resp(hidden_fields(picker))
    assert (item["url"], item["custom"]) == (f"{SITE}/lti/launch", {"assignment": "hw1"})
    assert (item["lineItem"]["scoreMaximum"], item["lineItem"]["tag"], who(client)) == (100, "hw1", None)
    assert "frame-ancestors" not in picker.headers["Content-Security-Policy"]
    for path in ("/course/lms", "/lti/nothing", "/sign-in"):
        assert "frame-ancestors 'none'" in term.browsers["staff"].get(path).headers["Content-Security-Policy"]
    assert "csrf_token" not in term.browsers["staff"].get("/lti/login").text


def test_the_roster_is_previewed_and_ties_those_who_never_launched(term, lms):
    instructor, lms.page_size = term.browsers["staff"], 2
    comes_in(term, lms, "u1", sis_id="r1")
    lms.add_member("u1", lis_person_sourcedid="changed", name="Ann Sample")
    lms.add_member("u2", lis_person_sourcedid="R2", name=None)
    lms.add_member("u4", lis_person_sourcedid="r4", name="Di Sample", email="di@example.edu")
    lms.add_member("u5", email="ed@example.edu")
    lms.add_member("u6", lis_person_sourcedid="r3")
    lms.add_member("u7", lis_person_sourcedid="r3")
    lms.add_member("u8", name="No ID")
    lms.add_member("u9", lis_person_sourcedid="r9", status="Inactive")
    lms.add_member("t1", TA, lis_person_sourcedid="t1")

    lms.fail("list_members", None, 503)
    assert "HTTP 503" in form_on(instructor, "/course/lms", "roster")().text
    preview = form_on(instructor, "/course/lms", "roster")()
    for words in ("Add r4, Di Sample", "Tie r2", "all fit the ID r3", "No ID was left out", "no ID for ed"):
        assert words in preview.text
    assert ties(term) == {"r1": "u1"}
    address = html.unescape(re.search(r'action="([^"]*shown=[^"]*)"', preview.text)[1])
    assert "Imported: 2 new" in form_on(instructor, preview.request.full_path, address.rpartition("/")[2])().text
    assert ties(term) == {"r1": "u1", "r2": "u2", "r4": "u4", "ed": "u5"}
    assert "3 accounts cannot sign in" in instructor.get("/course/").text
    assert "changes nothing" in form_on(instructor, "/course/lms", "roster")().text
    assert comes_in(term, lms, "u5") == "ed"
    with term.database.reading() as session:
        assert session.scalars(select(Student.name).order_by(Student.name)).all() == ["ed", "r1", "r2", "r3", "r4"]


def test_a_course_of_one_assignment_from_connecting_to_removing(course, lms):
    platform_keys._fetched.clear()
    site = SimpleNamespace(database=course.database, app=create_app(course.database))
    client, column = site.app.test_client(), lms.add_line_item()
    register(course.database, lms)
    assert "your LMS" not in client.get("/sign-in").text
    connect(site, lms)
    assert "your LMS" in client.get("/sign-in").text
    assert launch(client, lms, "u1", sis_id="r1").request.path == "/me"
    lms.add_member("u2", lis_person_sourcedid="r2")
    import_members(course.database, fetch_members(course.database), "test")
    assert launch(client, lms, "t1", TA, assignment="hw4", line_item=column).request.path == "/hw4/staff/"
    assert (ties(site), link_of(course)) == ({"r1": "u1", "r2": "u2"}, ("link-1", column))
    registering.remove(course.database, registering.registered(course.database)[0].id, "test")
    assert (client.get("/staff/").status_code, link_of(course)) == (403, None)


def test_the_page_registers_an_lms_and_shows_what_its_administrator_needs(course, lms):
    client = signed_in(create_app(course.database), links.issue(course.database, None, "test", "Sample"))
    key = json.loads(html.unescape(re.search(r'id="canvas">(.*?)</pre>', client.get("/course/lms").text, re.S)[1]))
    assert [it["alg"] for it in client.get(key["public_jwk_url"]).json["keys"] if "d" not in it] == ["RS256"]
    wrong = form_on(client, "/course/lms", "lms")(**lms.values | {"keys_url": "http://lms.example.edu/keys"})
    assert (wrong.status_code, "Keys address" in wrong.text, lms.values["auth_url"] in wrong.text) == (422, True, True)
    assert "connection-code" in form_on(client, "/course/lms", "lms")(**lms.values).text
    assert "Removed" in form_on(client, "/course/lms", "remove")().text
    assert registering.registered(course.database) == []


def test_the_commands_and_the_doctor(unconnected, lms):
    term, here = unconnected, ("--course", unconnected.folder)

    def add(**changes):
        options = [f"--{name.replace('_', '-')}={value}" for name, value in (lms.values | changes).items()]
        return run("lms", "add", *options, *here).stdout

    assert registering.connection_code(term.database) in add(keys_url=f"{lms.url}/nothing")
    lms.fail("token", 400)
    status, said = doctor(*here)
    assert (status, "gives none" in said, "grants no token" in said, "none is connected" in said) == (1, *[True] * 3)
    assert add().startswith("Changed")
    connect(term, lms)
    assert doctor(*here)[0] == 0
    lms.add_member("u4", lis_person_sourcedid="r4")
    assert "Tie r4" in run("lms", "roster", *here).stdout
    assert ties(term) == {"r4": "u4"}
    assert "Connected to the course Sample course-1" in run("lms", "list", *here).stdout
    key = json.loads(run("lms", "values", "--canvas", "--url", "https://a.example.edu/", *here).stdout)
    assert key["oidc_initiation_url"] == "https://a.example.edu/lti/login"
    assert "is disconnected" in run("lms", "remove", 1, *here).stdout
    assert "No LMS" in run("lms", "list", *here).stdout
