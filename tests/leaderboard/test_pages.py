import csv
import gzip
import io
import re
from functools import partial

import pytest

from grader.assignments.homework.timeline import timeline_of
from grader.assignments.registry import setup_of
from grader.course.creating import create_assignment
from grader.course.folder import AssignmentFolder
from grader.course.people import links
from grader.course.store import cache, listing
from grader.course.store.schema import AssignmentState as Settings
from grader.course.tasks.task_versions import task_of
from grader.errors import Fault
from leaderboard import create_app
from leaderboard.board import coverage, score
from tests.course.support import STAFF_NOTE, edit_rules, forecasts_with, grade, hand_in
from tests.course.test_standings import publish
from tests.leaderboard.support import enrol, signed_in

PUBLIC = ["/", "/?ranking=MLP", "/?ranking=lstm", "/?live", "/board.json", "/board.csv"]
FINAL = ["/final", "/final?ranking=MLP&live", "/board.json?board=final", "/board.csv?board=final"]


def test_no_reply_holds_an_id_a_price_a_forecast_or_anything_private(course, scripted, client):
    hand_in(course, "r06001", (1.234, 7.891), (2, None))
    report = grade(course)["r06001"]
    marks = report.work.outcome.of("MLP")
    with course.database.reading() as session:
        materials = task_of(session, session.get_one(Settings, 1).task_version)
    timeline = timeline_of(materials.training, materials.hidden, "public", 1)
    figures = [*timeline.prices()[0], *forecasts_with(1.234, timeline, "r06001 MLP")]
    never = ["r06001", "student_id", STAFF_NOTE, "partial", *(str(figure)[:6] for figure in figures if figure % 1)]

    before = "".join(client.get(path).text for path in PUBLIC + FINAL)
    for shown in (report.pseudonym, score(marks["public"].error), "1.234×", "Simulated prices"):
        assert shown in before
    assert [secret for secret in (*never, score(marks["private"].error), "7.891") if secret in before] == []
    publish(course)
    after = "".join(client.get(path).text for path in PUBLIC + FINAL)
    assert "7.891×" in after
    assert [secret for secret in never if secret in after] == []


@pytest.mark.parametrize("private", [None, 0.1, 1.7, "fault"])
def test_before_publishing_nothing_private_changes_a_byte(course, scripted, app, client, private):
    def fault(_):
        raise Fault("engine down")

    def replies():
        return [(reply.data, reply.headers.get("ETag")) for reply in map(client.get, PUBLIC + FINAL)]

    hand_in(course, "r1", (1.5, 1.5))
    hand_in(course, "r2", (1.6, 1.6), (3, 3))
    grade(course)
    before = replies()
    if private == "fault":
        scripted.hooks["r1", "private"] = fault
    hand_in(course, "r1", (1.5, private))
    grade(course)
    assert scripted.calls.count(("r1", "private")) > 1
    assert "preview" in signed_in(app, links.issue(course.database, None, "test", "Sample TA")).get("/final").text
    assert replies() == before


def test_only_a_ta_sees_the_final_board_before_it_is_published(course, scripted, app, client):
    student = signed_in(app, enrol(course, "r1")["r1"])
    ta = signed_in(app, links.issue(course.database, None, "test", "Sample TA"))
    grade(course, hand_in(course, "r1"))
    for path in FINAL:
        assert [reader.get(path).status_code for reader in (ta, student, client)] == [200, 404, 404]
    publish(course)
    assert {reader.get(path).status_code for path in FINAL for reader in (ta, student, client)} == {200}
    assert "See the final standings" in client.get("/").text
    assert "preview" not in ta.get("/final").text


@pytest.mark.parametrize("board", ["public", "final"])
def test_json_and_csv_hold_the_same_data(course, scripted, client, board):
    grade(course, hand_in(course, "r1", (1.1, 1.3)), hand_in(course, "r2", (1.2, 1.2)), hand_in(course, "r3", None))
    publish(course)
    reply = client.get(f"/board.json?board={board}").json
    rankings, standing = reply["rankings"], {"provisional": reply["provisional"]}
    assert standing == {"provisional": True}  # No report is marked.
    records = [{"ranking": name} | row | standing for name, ranking in rankings.items() for row in ranking["rows"]]
    table = csv.DictReader(io.StringIO(client.get(f"/board.csv?board={board}").data.decode("utf-8-sig")))
    assert list(table) == [{key: "" if cell is None else str(cell) for key, cell in row.items()} for row in records]
    students = [(row["ratio"], row.get("move")) for row in rankings["MLP"]["rows"] if row["rank"]]
    assert students == ([(1.2, 1), (1.3, -1)] if board == "final" else [(1.1, None), (1.2, None)])


@pytest.mark.parametrize("path", ["/?live", "/board.json", "/board.csv"])
def test_a_poll_gets_no_body_until_the_board_changes(course, scripted, client, path):
    known = {"If-None-Match": client.get(path).headers["ETag"]}
    reply = client.get(path, headers=known)
    assert (reply.status_code, reply.data) == (304, b"")
    grade(course, hand_in(course, "r1"))
    assert client.get(path, headers=known).status_code == 200


def test_a_page_says_where_its_reader_stands_and_its_rows_are_everyones(course, scripted, app, client):
    tokens = enrol(course, "r1", "r2", "r3")
    reports = grade(course, hand_in(course, "r1"), hand_in(course, "r2"), hand_in(course, "r3", (0.5, 1)))
    for student in "r1", "r2":
        page = signed_in(app, tokens[student]).get("/").text
        assert re.findall(r"You are (.+), rank \d of 2", page) == [reports[student].pseudonym]
        assert page.partition("<tbody>")[2] == client.get("/").text.partition("<tbody>")[2]
    assert "after the TA has reviewed it" in signed_in(app, tokens["r3"]).get("/").text
    assert "You are" not in client.get("/").text


def test_each_reader_gets_their_own_page_compressed_or_not(course, scripted, app, client):
    tokens = enrol(course, "r1", "r2")
    grade(course, hand_in(course, "r1"), hand_in(course, "r2"))
    for reader, names in (signed_in(app, tokens["r1"]), ["r1"]), (client, []), (signed_in(app, tokens["r2"]), ["r2"]):
        for path in PUBLIC:
            packed = reader.get(path, headers={"Accept-Encoding": "gzip"})
            assert (packed.content_encoding, "Accept-Encoding" in packed.vary) == ("gzip", True)
            untimed = partial(re.sub, rb'name="csrf_token" value="[^"]+"', b"")
            assert untimed(gzip.decompress(packed.data)) == untimed(reader.get(path).data)
        assert re.findall("<bdi>(.*)</bdi>", reader.get("/").text) == names


def test_a_board_of_one_model_has_no_tabs(tmp_path, client):
    create_assignment(tmp_path / "series", setup_of("forecasting").demo())
    with AssignmentFolder(tmp_path / "series") as series:
        assert 'id="tab-' not in create_app(series.database).test_client().get("/").text
    assert re.findall('id="tab-([^"]+)"', client.get("/").text) == ["overall", "MLP", "LSTM"]


def test_a_crowd_shares_a_recent_board_but_no_preview_and_no_stale_own_score(
    course, scripted, app, client, monkeypatch
):
    student = signed_in(app, enrol(course, "r1")["r1"])
    ta = signed_in(app, links.issue(course.database, None, "test", "Sample TA"))
    before = [client.get(path).data for path in PUBLIC + FINAL]
    monkeypatch.setattr(cache, "REST_SECONDS", 3600)
    for slot in course.database.cache._slots.values():
        slot.is_crowded = True
    grade(course, hand_in(course, "r1", (1.234, 7.891)))
    with monkeypatch.context() as patch:  # Whoever took a snapshot would hold up the crowd.
        patch.setattr("grader.course.snapshot.Snapshot.__init__", lambda *_: pytest.fail("A reader took a snapshot."))
        assert "You have no rank here" in student.get("/").text
    assert "7.891×" in ta.get("/final?ranking=MLP").text
    assert [client.get(path).data for path in PUBLIC + FINAL] == before
    assert "1.234× the last price" in student.get("/me").text
    monkeypatch.setattr(cache, "REST_SECONDS", 0)
    assert "1.234×" in client.get("/?ranking=MLP").text


def test_an_empty_course_shows_the_score_to_beat(client):
    page = client.get("/?ranking=MLP").text
    assert "No MLP is ranked yet" in page
    assert page.count('<tr class="last-price baseline"') == 1


def test_the_parts_that_readers_share_follow_the_address_and_the_ranking(course, client):
    (assignment,) = listing.configs_of(course.database)
    for root in ("/", f"/{assignment.name}/"):
        for ranking in ("MLP", "LSTM"):
            page = client.get(f"{root}?ranking={ranking}").text
            current = re.findall('id="tab-[^"]+" href="([^"]+)" aria-current', page)
            assert current == [f"{root}?ranking={ranking}"]


def test_the_title_stays_text(course, client):
    assert "<h1>Homework 4" in client.get("/").text
    edit_rules(course, "Homework 4", "<script>alert(1)</script>")
    course.sync()
    assert "<h1>&lt;script&gt;alert(1)" in client.get("/").text


@pytest.mark.parametrize("path", ["/", "/course.db", "/static/../board.py", "/?ranking=GRU", "/board.json?board=x"])
def test_every_reply_carries_the_policy(client, path):
    reply = client.get(path)
    assert reply.status_code == (200 if path == "/" else 404)
    assert "default-src 'none'" in reply.headers["Content-Security-Policy"]


def test_nearly_full_coverage_is_not_shown_as_full():
    assert [coverage(share) for share in (1, 0.9999, 0.8)] == ["100%", "99.9%", "80.0%"]
