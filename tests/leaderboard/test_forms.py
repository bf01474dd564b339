"""Picks, reloads, double clicks and second tabs, in a browser."""

import csv
from datetime import timedelta
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from grader.assignments.homework.prices import write_days
from grader.course import lifecycle
from grader.course.marking import marks
from grader.course.people import links
from grader.course.people.extensions import extend
from grader.course.snapshot import grades
from grader.course.staff import decisions
from grader.course.store.schema import now
from grader.course.tasks.task_versions import task_in_force
from tests.course.support import edit_rules, group, prices, public_board, ranked, scripted_zip, student_id, upload, work
from tests.leaderboard.support import enrol, sign_in_page, signed_in
from tests.prices.samples import values
from tests.prices.test_vendors import bars, export, on

pytestmark = pytest.mark.usefixtures("scripted")


@pytest.fixture
def visit(browser, address):
    contexts = []

    def visit(token, path):
        contexts.append(browser.new_context())
        page = contexts[-1].new_page()
        sign_in_page(page, address, token)
        page.wait_for_url(lambda url: "/sign-in" not in url)
        page.goto(address + path)
        return page

    yield visit
    for context in contexts:
        context.close()


@pytest.fixture
def r1(course, visit):
    return visit(enrol(course, "r1")["r1"], "/me")


@pytest.fixture
def ta(course, visit):
    return lambda path, name="Sample TA": visit(links.issue(course.database, None, "test", name), f"/staff/{path}")


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name).click()


def send_twice(button):
    """As a double click on a slow line does: the browser drops the first answer."""
    button.evaluate(
        """async button => {
            const body = new FormData(button.form, button);
            await fetch(button.form.action, {method: "POST", body, redirect: "manual"});
            setTimeout(() => button.click());
        }"""
    )


def hand_in(page, *ratios):
    page.get_by_label("Your zip").set_input_files(
        {"name": "a.zip", "mimeType": "x/zip", "buffer": scripted_zip("r1", *ratios)}
    )
    press(page, "Hand in")


def pass_the_deadline(course, hours_ago=0):
    edit_rules(course, "# deadline =", f'deadline = "{(now() - timedelta(hours=hours_ago)).isoformat()}Z"')
    course.sync()


def counted_ratio(course):
    work(course)
    return ranked(public_board(course.database))


def test_a_pick_that_then_fails_displaces_nothing(course, r1):
    upload(course, "r1", (2, 2))
    work(course)
    upload(course, "r1", None, None)
    r1.reload()
    press(r1, "Count this one")
    expect(r1.locator(".flash")).to_contain_text("counts if it gets a score. For now, 1 does")
    pass_the_deadline(course)
    assert counted_ratio(course) == [2]
    r1.reload()
    expect(r1.locator("#history .counts")).to_contain_text("Submission 1")


def test_a_working_late_zip_beats_a_failed_one_and_two_models_beat_one(course, r1):
    upload(course, "r1", None, None)
    pass_the_deadline(course)
    r1.reload()
    hand_in(r1, (2, 2))
    assert counted_ratio(course) == [2]
    extend(course.database, student_id(course, "r1"), now() + timedelta(hours=1), "test")
    upload(course, "r1", (1.1, 1.1), None)
    assert counted_ratio(course) == [2]
    r1.get_by_role("link", name="My work", exact=True).click()
    expect(r1.locator("#news")).to_contain_text("Submission 2 counts, since every model of it works")


def test_an_upload_says_that_a_pick_outranks_it_and_the_pick_can_be_undone(course, r1):
    upload(course, "r1", (2, 2))
    upload(course, "r1", (3, 3))
    work(course)
    r1.reload()
    press(r1, "Count this one")
    expect(r1.locator("#window")).to_contain_text("A new upload will not count until")
    hand_in(r1, (1.1, 1.1))
    expect(r1.locator(".flash .warning")).to_contain_text("Submission 1 counts, since it is picked")
    assert counted_ratio(course) == [2]
    r1.get_by_role("link", name="My work", exact=True).click()
    send_twice(r1.get_by_role("button", name="Undo the pick"))
    expect(r1.locator(".flash").last).to_contain_text("Submission 3 counts")
    assert counted_ratio(course) == [1.1]


def test_a_late_pick_shows_its_cost_and_is_no_way_to_another_on_time_zip(course, r1):
    upload(course, "r1", (2, 2))
    upload(course, "r1", (3, 3))
    work(course)
    r1.reload()
    press(r1, "Count this one")
    pass_the_deadline(course)
    upload(course, "r1", (4, 4))
    work(course)
    r1.reload()
    expect(r1.locator("#history li").first).to_contain_text("Costs 10 points")
    press(r1, "Count this one")
    assert counted_ratio(course) == [4]
    expect(r1.locator("#history button")).to_have_text(["Count this one, Submission 1"])


def test_an_extension_after_the_close_can_be_used(course, r1, ta):
    lifecycle.close(course.database, "test")
    page = ta(f"students/{student_id(course, 'r1')}")
    page.get_by_label("Until").fill("2099-01-01")
    press(page, "Extend")
    r1.reload()
    hand_in(r1, (2, 2))
    assert counted_ratio(course) == [2]
    page.get_by_role("link", name="Overview").click()
    expect(page.locator("#phase")).to_contain_text("r1 may hand in until Thu 1 Jan 2099")


def test_release_and_exclude_act_on_the_zip_that_the_page_showed(course, ta):
    upload(course, "r1", (0.9, 0.9), (0.9, 0.9))
    work(course)
    first = ta(f"students/{student_id(course, 'r1')}")
    (second := first.context.new_page()).goto(first.url)
    upload(course, "r1", (0.1, 0.1), (0.1, 0.1))
    work(course)
    press(first, "Release the MLP")
    second.get_by_text("Exclude: 0 points and no rank").click()
    second.get_by_label("Reason for excluding").fill("Looked up")
    press(second, "Exclude")
    for page in first, second:
        expect(page.get_by_role("alert")).to_contain_text("submission 2 counts now, not 1")
    assert (counted_ratio(course), group(course, "excluded")) == ([], [])

    decisions.exclude(course.database, student_id(course, "r1"), "MLP", "Looked up", "test")
    press(first, "Release the MLP")
    expect(first.get_by_role("alert")).to_contain_text("the MLP is no longer held")
    press(first, "Release the LSTM")
    assert [public_board(course.database).rankings[kind].ranked for kind in ("MLP", "LSTM")] == [0, 1]


def test_a_second_tas_mark_does_not_overwrite_the_first_unseen(course, ta):
    upload(course, "r1")
    pages = [ta(f"students/{student_id(course, 'r1')}", name) for name in ("Sample One", "Sample Two")]
    for page, points in zip(pages, ("30", "20"), strict=True):
        page.get_by_label("Report / 40").fill(points)
        press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("Meanwhile Sample One gave 30")
    assert grades(course.database).grades[0].report == 30
    page.get_by_role("checkbox", name="Replace that with mine").check()
    press(page, "Save")
    assert grades(course.database).grades[0].report == 20


def test_a_fresh_link_outlasts_a_double_click_a_reload_and_an_older_tab(course, ta):
    enrol(course, "r1")
    page = ta(f"students/{student_id(course, 'r1')}")
    (older := page.context.new_page()).goto(page.url)
    send_twice(page.get_by_role("button", name="Make a new link"))
    link = page.get_by_label("The new link").input_value()
    page.reload()
    press(older, "Make a new link")
    expect(older.get_by_role("alert")).to_contain_text("no longer as your page showed it")
    assert links.holder(course.database, links.hash_token(link.rpartition("/")[2])).name == "r1"


def test_private_days_are_added_once(course, ta):
    page = ta("upload")
    (older := page.context.new_page()).goto(page.url)
    more = {"name": "more.csv", "mimeType": "text/csv", "buffer": write_days(prices(private_days=5).hidden.private)}
    for tab in page, older:
        tab.get_by_text("Add private days").click()
        tab.get_by_label("Data that follows").set_input_files(more)
        tab.get_by_label("Count these days").check()
    send_twice(page.get_by_role("button", name="Add the days"))
    expect(page.get_by_role("status")).to_contain_text("The hidden days are now")
    page.reload()
    press(older, "Add the days")
    assert len(task_in_force(course.database).hidden.private) == 2


def test_a_price_files_zone_is_asked_for_and_taken(course, ta):
    days = prices(private_days=2).hidden.private
    content = export(bars(days), on(ZoneInfo("America/Chicago")))
    (page := ta("upload")).get_by_text("Add private days").click()
    form = page.locator("details", has_text="Add private days")
    for zone, role, answer in (
        ("", "alert", "“Zone of the file's times”"),
        ("America/Chicago", "status", "The hidden days are now"),
    ):
        form.get_by_label("Data that follows").set_input_files({"name": "a.csv", "mimeType": "", "buffer": content})
        form.get_by_label("Zone of the file's times").fill(zone)
        form.get_by_label("Count these days").check()
        press(page, "Add the days")
        expect(page.get_by_role(role)).to_contain_text(answer)
    assert values(task_in_force(course.database).hidden.private) == values(days)


def test_a_double_click_still_downloads_the_links(course, ta):
    page = ta("roster")
    page.get_by_label("Roster file").set_input_files(
        {"name": "a.csv", "mimeType": "text/csv", "buffer": b"ID\nr1\nr2\n"}
    )
    press(page, "Preview the import")
    press(page, "Make 2 changes")
    with page.expect_download() as download:
        send_twice(page.get_by_role("button", name="Download the links"))
    rows = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    tokens = [row["Link"].rpartition("/")[2] for row in rows]
    assert [links.holder(course.database, links.hash_token(token)).name for token in tokens] == ["r1", "r2"]


def test_a_double_tap_signs_in_and_out(course, browser, address):
    with browser.new_context() as context:
        (page := context.new_page()).goto(f"{address}/sign-in/{enrol(course, 'r1')['r1']}")
        send_twice(page.get_by_role("button", name="Sign in"))
        expect(page.get_by_role("heading", level=1)).to_have_text("Sample r1")
        send_twice(page.get_by_role("button", name="Sign out"))
        expect(page.locator(".flash")).to_contain_text("You are signed out")


def test_a_cookie_is_dead_after_signing_out_and_other_devices_stay_signed_in(course, app, visit, address):
    token = enrol(course, "r1")["r1"]
    page, other_device = visit(token, "/me"), signed_in(app, token)
    copied = page.context.cookies()
    press(page, "Sign out")
    page.context.add_cookies(copied)
    assert (page.goto(f"{address}/me").status, other_device.get("/me").status_code) == (403, 200)


def test_a_draft_is_published_only_as_it_was_seen(course, r1, ta):
    student = student_id(course, "r1")
    upload(course, "r1")
    marks.set_mark(course.database, student, "report", 30, "", "test")
    lifecycle.close(course.database, "test")
    work(course)
    lifecycle.publish(course.database, "test")
    marks.set_mark(course.database, student, "report", 35, "", "test")
    page = ta("")
    expect(page.locator("#differences")).to_contain_text("report 30 → 35")
    decisions.exclude(course.database, student, None, "A sample reason", "test")
    for shown_after in "90 of 100", "35 of 100":
        page.get_by_label("I have seen who gains").check()
        press(page, "Publish the draft")
        r1.reload()
        expect(r1.locator("#final")).to_contain_text(shown_after)
        assert ("out of the ranking" in r1.locator("#standing").inner_text()) == (shown_after == "35 of 100")
