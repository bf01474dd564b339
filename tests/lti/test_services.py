import pytest
from pylti1p3.names_roles import NamesRolesProvisioningService

from grader import outside
from grader.course.lti import registering
from grader.course.lti.keys import key_set
from grader.course.lti.services import LmsError, connector
from grader.course.store.database import Database
from tests.lti.lms import NRPS

pytestmark = pytest.mark.slow


@pytest.fixture
def database(tmp_path, lms):
    database = Database.at(tmp_path / "course.db")
    lms.connect(database)
    yield database
    database.close()


def members(database, **changes):
    with database.reading() as session:
        context = registering.connected(session)
    vars(context.platform).update(changes)
    service = NamesRolesProvisioningService(
        connector(database, context.platform), {"context_memberships_url": context.members_url}
    )
    return [member["user_id"] for member in service.get_members()]


def test_pages_are_followed_and_a_token_is_kept_for_its_client_alone(database, lms):
    lms.page_size = 2
    for name in "abcde":
        lms.add_member(name)
    assert members(database) == members(database) == list("abcde")
    assert lms.calls.count("token") == 1
    lms.fail("list_members", 401)
    assert members(database) == list("abcde")
    members(database, client_id="another-school")
    assert lms.calls.count("token") == 3
    assert key_set(database) == lms.registration.get_tool_key_set()


def test_each_failure_is_explained(database, lms, monkeypatch):
    for endpoint, faults, message in [
        ("token", [400], "no access token"),
        ("token", ["junk"], "no access token"),
        ("list_members", [401, 401], "HTTP 401"),
        ("list_members", [503], "HTTP 503"),
        ("list_members", ["junk"], "not LTI"),
    ]:
        lms.faults.clear()
        lms.fail(endpoint, *faults)
        with pytest.raises(LmsError, match=message):
            members(database)
    monkeypatch.setattr(outside, "LARGEST_REPLY", 10)
    with pytest.raises(LmsError, match="sent more than"):
        members(database)
    monkeypatch.setattr(outside, "SECONDS", 0.2)
    lms.fail("list_members", "hang")
    with pytest.raises(LmsError, match="did not answer"):
        members(database)


def test_a_next_page_is_on_the_same_host_and_ends(database):
    with database.reading() as session:
        calls = connector(database, registering.connected(session).platform)
    assert calls.get_access_token([NRPS])
    here = "https://lms.example.edu/members"
    assert calls._next_page(here, "</members?page=2>; rel=next") == f"{here}?page=2"
    for link in ("https://other.example.edu/members", here):
        with pytest.raises(LmsError):
            calls._next_page(here, f'<{link}>; rel="next"')


def test_only_loopback_may_do_without_https():
    good = ["https://lms.example.edu/a?b", "http://localhost:80/", "http://127.0.0.1/", "http://[::1]:8/"]
    bad = ["http://lms.example.edu", "http://127.0.0.1.example.edu", "http://a@localhost", "https://", "file:///a", "a"]
    assert [url for url in good + bad if outside.is_secure(url)] == good
