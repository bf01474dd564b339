"""The form of the settings, which writes assignment.toml."""

import html
import json
import re
import threading
import tomllib
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from grader.assignments.homework.config import HomeworkConfig
from grader.course.people import links
from grader.course.settings.fields import settings_of, with_typed
from grader.course.settings.rewriting import rewritten
from grader.course.snapshot import snapshot
from grader.course.staff.record import events
from grader.course.store.schema import now
from grader.course.store.state import config_in_force
from grader.sandbox.runtimes import packages
from leaderboard import create_app
from tests.course import shops
from tests.course.support import edit_rules, upload, work
from tests.course.test_standings import publish
from tests.leaderboard.support import enrol, form_on, hidden_fields, sign_in_page, signed_in
from tests.leaderboard.test_open_pages import CUT_OFF

pytestmark = pytest.mark.slow

PAGE = "/staff/settings"


def link(course):
    return links.issue(course.database, None, "test", "Sample Instructor")


@pytest.fixture
def instructor(app, course, scripted):
    return signed_in(app, link(course))


@pytest.fixture
def file(course):
    return course.folder / "assignment.toml"


def preview(client, typed):
    return form_on(client, PAGE, "preview")(**typed)


def save(client, page):
    action = html.unescape(re.search(r'action="([^"]*/save[^"]*)"', page.text)[1])
    return client.post(action, data={"csrf_token": hidden_fields(page)["csrf_token"]}, follow_redirects=True)


def words(page):
    return " ".join(html.unescape(re.sub(r"<[^>]+>", "", page.text)).split())


def hours_ago(course, hours):
    return f"{config_in_force(course.database).schedule.to_local(now() - timedelta(hours=hours)):%Y-%m-%d %H:%M:%S}"


def test_a_deadline_is_previewed_and_then_written_and_recorded(course, instructor, file):
    enrol(course, "r1", "r2")
    upload(course, "r1")
    work(course)
    publish(course)
    edit_rules(course, "late_days = 3", "late_days = 3  # Agreed with the dean.")
    before, version, deadline = file.read_text(), course.database.version(), hours_ago(course, 30)

    page = preview(instructor, {"schedule.deadline": deadline})
    assert "r1: submission 1, on time → submission 1, 2 days late" in words(page)
    assert "penalties none → 20" in words(page)
    assert "closed, so this lets nobody upload" in words(page)
    assert (file.read_text(), course.database.version()) == (before, version)
    assert [grade.late_penalty for grade in snapshot(course.database).draft.book.grades] == [0, 0]

    assert "The settings are saved." in save(instructor, page).text
    assert file.read_text() == before.replace("# deadline =", f"deadline = {deadline.replace(' ', 'T')}")
    current = snapshot(course.database)
    assert [book.grades[0].late_penalty for book in (current.draft.book, current.published.book)] == [20, 0]
    course.sync()
    last = events(course.database)[0]
    assert (last.actor, last.detail) == ("Sample Instructor", f"schedule.deadline: none → {deadline}")

    save(instructor, preview(instructor, {"schedule.deadline": ""}))
    assert file.read_text() == before


def test_the_preview_says_what_is_rescored_and_what_waits(course, instructor):
    upload(course, "r1")
    upload(course, "r2")
    work(course)
    assert "Scores again: 2 submissions." in words(preview(instructor, {"scoring.first_minute": "5"}))
    assert not snapshot(course.database).is_rescoring
    page = preview(instructor, {"training.seed": "7"})
    assert "This waits until you ask for a retraining" in words(page)
    assert "Nothing is scored again now." in words(page)
    assert "training.seed: 0 → 7" in words(save(instructor, page))
    assert config_in_force(course.database).training.seed == 0
    assert "This waits" not in words(preview(instructor, {"title": "Renamed"}))


def test_another_edit_is_never_overwritten_unseen(course, instructor, file):
    old_tab = form_on(instructor, PAGE, "preview")
    edit_rules(course, "uploads_a_day = 5", "uploads_a_day = 9")
    page = old_tab(**{"schedule.uploads_a_day": "5", "schedule.late_days": "1"})
    edit_rules(course, "late_days = 3", "late_days = 2")

    renewed = save(instructor, page)
    assert "that click saved nothing" in words(renewed)
    assert "Someone changed this to 2 after you opened the form." in words(renewed)
    assert "late_days = 2" in file.read_text()
    save(instructor, renewed)
    schedule = config_in_force(course.database).schedule
    assert (schedule.uploads_a_day, schedule.late_days) == (9, 1)
    assert [it.detail for it in events(course.database) if it.actor == "Sample Instructor"] == [
        "schedule.late_days: 2 → 1"
    ]


def test_an_upload_since_the_preview_renews_it(course, instructor):
    page = preview(instructor, {"schedule.deadline": hours_ago(course, 1)})
    upload(course, "r1")
    assert "r1: submission 1, on time → submission 1, 1 day late" in words(save(instructor, page))
    assert config_in_force(course.database).schedule.deadline is None


def test_a_broken_file_gets_a_clear_page_that_keeps_what_was_typed(course, instructor, file):
    send = form_on(instructor, PAGE, "preview")
    edit_rules(course, "[schedule]", "[schedule")
    broken = file.read_bytes()
    assert "Cannot read" in instructor.get(PAGE).text
    assert "A long new title" in send(title="A long new title").text
    assert file.read_bytes() == broken


@pytest.mark.parametrize(
    ("key", "text", "problem"),
    [
        ("schedule.deadline", "01/06/2030", "Write the year first"),
        ("schedule.deadline", "9999-12-31", "The year 9999 looks mistyped"),
        ("points.rubric", "Method 3", "as a name, = and a number"),
        ("points.beat_naive", "0.9", "add up to more than 1"),
        ("limits.zip_mb", "<b>", "It must be a valid integer"),
        ("training.packages", "--index-url=x", "is no package"),
    ],
)
def test_a_refused_value_is_shown_at_its_field_and_all_is_kept(instructor, file, key, text, problem):
    before = file.read_bytes()
    page = preview(instructor, {key: text, "title": "Kept"})
    assert page.status_code == 422
    assert problem in re.search(f'id="{key}-about">(.*?)</div>', page.text, re.DOTALL)[1]
    assert html.escape(text) in page.text
    assert 'value="Kept"' in page.text
    assert file.read_bytes() == before


def test_what_is_fixed_cannot_be_sent(instructor):
    assert 'name="training.pins"' not in instructor.get(PAGE).text
    page = preview(instructor, {"seen": json.dumps({"training.pins": ""}), "training.pins": "x==1"})
    assert "is no setting that can be edited" in page.text


def test_packages_are_resolved_once_and_without_the_lock(course, instructor, file, monkeypatch):
    could_write = []

    def resolve(*_):
        writer = threading.Thread(target=enrol, args=(course, "r1"), daemon=True)
        writer.start()
        writer.join(20)
        could_write.append(not writer.is_alive())
        return ["lightgbm==4.5.0"]

    monkeypatch.setattr(packages, "_resolve", resolve)
    save(instructor, preview(instructor, {"training.packages": "lightgbm>=4,<5\r\n"}))
    assert course.sync().training.pins[0] == tomllib.loads(file.read_text())["training"]["pins"][0] == "lightgbm==4.5.0"
    assert could_write == [True]


@pytest.mark.parametrize(
    ("before", "typed", "after"),
    [
        ("\ufeff# Mine\r\n", {"schedule.late_days": "1"}, "\ufeff# Mine\r\n\r\n[schedule]\r\nlate_days = 1\r\n"),
        ("points.report = 5 # Mine\n", {"points.report": "１０"}, "points.report = 10 # Mine\n"),
        ("[schedule]\ndeadline = 2030-06-01 # Mine\n", {"schedule.deadline": ""}, "[schedule]\n# deadline = # Mine\n"),
        ("schedule = {deadline = 2030-06-01}\n", {"schedule.deadline": ""}, "schedule = {}\n"),
        (
            "[points.rubric]\nA = 1 # Mine\nB = 2\n",
            {"points.rubric": "A = 1\nx = y = 2.5"},
            '[points.rubric]\nA = 1 # Mine\n"x = y" = 2.5\n',
        ),
    ],
)
def test_the_files_own_style_stays(before, typed, after):
    settings = settings_of(with_typed(HomeworkConfig(), typed))
    assert rewritten(before.encode(), [settings[key] for key in typed]).decode() == after


def test_every_setting_of_both_kinds_reads_back_as_it_is_shown(course, tmp_path):
    (folder := tmp_path / "shops").mkdir()
    with shops.new_shops(folder, shops.sales()) as other:
        for config in config_in_force(course.database), config_in_force(other.database):
            texts = {key: it.text for key, it in settings_of(config).items() if not it.is_fixed}
            assert with_typed(config, texts) == config
        client = signed_in(create_app(other.database, other.course), link(other))
        assert 'name="series.target"' not in client.get(PAGE).text
        assert "already have these values" in preview(client, texts).text
        save(client, preview(client, {"series.also_show": '["mae"]', "points.models": "Model = 50"}))
        config = config_in_force(other.database)
        assert (config.series.also_show, config.model_points) == (("mae",), {"Model": 50})


def test_a_deadline_is_changed_on_a_phone(course, scripted, browser, address, file, tmp_path):
    upload(course, "r1")
    with browser.new_context(viewport={"width": 320, "height": 640}) as context:
        sign_in_page(page := context.new_page(), address, link(course))
        page.get_by_role("link", name="Settings", exact=True).click()
        send, deadline = page.get_by_role("button", name="Preview").first, page.get_by_label("Deadline", exact=True)
        expect(send).to_be_in_viewport()
        page.screenshot(path=tmp_path / "form.png", full_page=True)
        send.click()
        expect(page.get_by_text("already have these values")).to_be_visible()
        deadline.fill("tomorrow")
        send.click()
        expect(page.locator("[aria-invalid]")).to_have_count(1)
        page.wait_for_url("**/settings")
        page.reload()
        expect(deadline).to_have_value("tomorrow")
        deadline.fill(typed := hours_ago(course, 1))
        send.click()
        page.wait_for_url("**/settings?shown=*")
        page.reload()
        expect(page.locator("#changes li")).to_have_count(1)
        page.locator("details").evaluate_all("all => all.forEach(it => it.open = true)")
        page.screenshot(path=tmp_path / "preview.png", full_page=True)
        assert page.evaluate(CUT_OFF) == []
        page.get_by_role("button", name="Save the settings").dblclick()
        expect(page.locator("#preview")).to_have_count(0)
        expect(deadline).to_have_value(typed)
    assert [it.action for it in events(course.database)].count("changed the settings") == 1
