"""A TA's commands around what counts, retraining and publishing, over a scripted pipeline."""

import csv
import io
import json
import shutil
import sys
from datetime import timedelta

import pytest

from grader.assignments import versions
from grader.assignments.homework.prices import write_days
from grader.course.jobs import queue
from grader.course.store.schema import now
from grader.course.students import student_view
from grader.findings import finding
from grader.sandbox import runtimes
from tests.cli.test_commands import run
from tests.course.support import (
    edit_rules,
    fail_in,
    final_board,
    hand_in,
    new_course,
    prices,
    public_board,
    ranked,
    replace_hidden,
    reports,
    scripted_zip,
    student_id,
    upload,
    view,
    work,
)

pytestmark = pytest.mark.slow

__all__ = ["run"]


@pytest.fixture
def ta(run, course, monkeypatch):
    """Runs a command that must end with `status`, and returns all that it printed, in one line."""
    monkeypatch.chdir(course.folder)

    def ta(*words, status=0, typed=""):
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        code, out, err = run(*words)
        assert code == status, out + err
        return " ".join((out + err).split())

    return ta


@pytest.fixture
def totals(ta, tmp_path):
    def totals(*options):
        ta("export", "csv", "--force", "--out", tmp_path / "grades.csv", *options)
        rows = csv.DictReader((tmp_path / "grades.csv").read_text("utf-8-sig").splitlines())
        return {row["Student"]: float(row["Total"]) if row["Total"] else None for row in rows}

    return totals


PUBLISHED = {"r1": 90, "r2": 84, "r3": 78}


@pytest.fixture
def published(ta, totals, course, scripted):
    for number in (1, 2, 3):
        hand_in(course, f"r{number}", (1 + number, 1 + number))
    ta("grade")
    for student in PUBLISHED:
        ta("mark", student, 30)
    ta("close")
    assert "The grades are final" in ta("publish")
    assert totals() == PUBLISHED
    scripted.calls.clear()


def train_to(monkeypatch, scripted, *ratios):
    monkeypatch.setattr(
        scripted,
        "prepare",
        lambda _, name, *rest: type(scripted).prepare(scripted, scripted_zip(name, *ratios), name, *rest),
    )


def trained(scripted):
    return sorted(student for student, step in scripted.calls if step == "prepare")


def canvas(course, name, *ratios):
    (path := course.inbox / name).write_bytes(scripted_zip("r1", *ratios))
    return path


def test_an_edit_that_can_change_no_result_runs_nothing_and_is_on_the_record(published, ta, totals, course, scripted):
    edit_rules(course, "log_kb = 64", "log_kb = 8")
    edit_rules(course, "train_seconds = 1800", "train_seconds = 3600")
    assert "retrain" not in ta("grade")
    assert (scripted.calls, totals()) == ([], PUBLISHED)
    assert "changed the settings: limits.log_kb: 64 → 8; limits.train_seconds: 1800 → 3600" in ta("history")


@pytest.mark.parametrize("cause", ["seed", "limit", "version", "pins"])
def test_what_would_retrain_is_reported_with_its_cost_and_waits(
    published, ta, totals, course, scripted, monkeypatch, tmp_path, cause
):
    if cause == "seed":
        edit_rules(course, "seed = 0", "seed = 7")
    elif cause == "limit":
        edit_rules(course, "train_seconds = 1800", "train_seconds = 60")
    elif cause == "version":
        monkeypatch.setattr(versions, "TRAINING_VERSION", versions.TRAINING_VERSION + 1)
    else:
        monkeypatch.setattr(runtimes, "FOLDER", shutil.copytree(runtimes.FOLDER, tmp_path / "runtimes"))
        runtimes.pins("2018").write_text("tensorflow==1.9.0")
        assert "retrain" not in ta("grade"), "The course does not use that runtime."
        runtimes.pins("current").write_text("tensorflow==3.0.0")
    for command in "grade", "status":
        assert "grades them again: 4 submissions, which took 1 minute" in (said := ta(command))
        assert "`grader retrain` grades" in said
    assert (scripted.calls, totals()) == ([], PUBLISHED)

    train_to(monkeypatch, scripted, (5, 5))
    assert "A draft changes the grades or ranks of 2 students" in ta("retrain")
    assert (trained(scripted), totals()) == (["r1", "r2", "r3", "reference"], PUBLISHED)
    assert "No edit or upgrade calls for" in ta("retrain", status=2)


def test_a_higher_limit_retrains_only_those_who_lack_a_score(ta, course, scripted, monkeypatch):
    hand_in(course, "r1")
    hand_in(course, "r2", (2, 2), None)
    ta("grade")
    scripted.calls.clear()
    edit_rules(course, "train_seconds = 1800", "train_seconds = 3600")
    assert "train_seconds: 1800 → 3600" in ta("status")
    train_to(monkeypatch, scripted, (2, 2))
    ta("retrain")
    assert (trained(scripted), reports(course)["r2"].work.outcome.status) == (["r2"], "graded")


def test_a_postponed_edit_applies_to_nobody_and_can_be_undone(ta, course, scripted):
    edit_rules(course, "seed = 0", "seed = 1")
    assert "retrain" not in ta("grade", hand_in(course, "r1")), "Nothing was trained yet."
    edit_rules(course, "seed = 1", "seed = 2")
    seeds = []
    scripted.hooks["r2", "prepare"] = lambda sandboxes: seeds.append(sandboxes.config.training.seed)
    assert "not in force: training.seed: 1 → 2" in ta("grade", hand_in(course, "r2"))
    edit_rules(course, "seed = 2", "seed = 1")
    assert ("retrain" in ta("grade"), seeds) == (False, [1])


@pytest.mark.parametrize("change", ["last_share", "exclusion", "mark"])
def test_a_change_after_publishing_is_a_draft_until_the_ta_has_seen_it(published, ta, totals, course, change):
    if change == "last_share":
        edit_rules(course, "last_share = 0.6", "last_share = 0.2")
        said, after, line = ta("grades"), {"r1": 90, "r2": 78, "r3": 66}, "r3: 78 → 66 (-12). MLP points 18 → 6"
    elif change == "exclusion":
        said = ta("exclude", "r1", "--model", "MLP", "--reason", "Copied")
        after, line = {"r1": 60, "r2": 90, "r3": 78}, "r2: 84 → 90 (+6)"
    else:
        said, after, line = ta("mark", "r2", 35), PUBLISHED | {"r2": 89}, "r2: 84 → 89 (+5). report 30 → 35"
    assert "A draft changes" in said
    for no in "", "n\n":
        assert line in ta("publish", typed=no, status=1)
    assert (totals(), ranked(final_board(course.database))) == (PUBLISHED, [2, 3, 4])
    assert line in ta("publish", typed="y\n")
    assert (totals(), totals("--publication", 1)) == (after, PUBLISHED)
    assert f"changed a published grade ({line.replace(':', '):', 1)}" in ta("history")
    assert "Nothing has changed" in ta("publish")


def test_reopening_is_no_way_round_seeing_the_changes(published, ta, totals):
    ta("reopen")
    ta("mark", "r1", 1)
    ta("close")
    assert "r1: 90 → 61" in ta("publish", status=1)
    ta("publish", "--yes")
    assert totals()["r1"] == 61


def test_the_final_board_never_mixes_old_and_new_days(published, ta, course, scripted, tmp_path):
    before = final_board(course.database), public_board(course.database)
    days = prices(2).hidden
    (tmp_path / "new.csv").write_bytes(write_days((*days.public, *days.private)))
    ta("hidden", "--prices", tmp_path / "new.csv")
    fail_in(scripted, "r2", "private")
    assert "A draft is being graded" in ta("grade", status=1)
    assert (final_board(course.database), public_board(course.database), trained(scripted)) == (*before, [])
    assert "1 left" in ta("publish", status=2)


def test_the_same_days_are_no_change_and_a_private_day_is_not_revealed_unasked(ta, course, tmp_path):
    days = prices(private_days=2).hidden
    (tmp_path / "days.csv").write_bytes(write_days((*days.public, *days.private)))
    public, private = (f"{part[0].start:%Y-%m-%d}" for part in (days.public, days.private))
    again = "hidden", "--prices", tmp_path / "days.csv"
    assert f"already has these days (public {public}, private {private})" in ta(*again)
    assert f"a private day would turn public: {private}" in ta(*again, "--public-days", 2, status=2)
    assert "Nothing is on record" in ta("history")
    assert f"now: public {public} to {private}" in ta(*again, "--public-days", 2, "--reveal")


def test_releasing_one_model_leaves_the_others_exclusion_and_a_zip_that_nobody_read(ta, course, scripted):
    upload(course, "r1", (2, 2), (0.5, 0.5))
    work(course)
    ta("exclude", "r1", "--model", "MLP", "--reason", "Copied")
    assert "The MLP stays excluded" in ta("release", "r1")
    assert [public_board(course.database).rankings[kind].ranked for kind in ("MLP", "LSTM")] == [0, 1]
    upload(course, "r1", (0.1, 0.1))
    work(course)
    assert "submission 2 counts now, not 1" in ta("release", "r1", "--submission", 1, status=2)
    assert ranked(public_board(course.database)) == []


def test_a_mark_goes_with_the_hand_in_that_a_roster_moves(ta, course, tmp_path):
    (tmp_path / "ids.csv").write_text("ID\nr1\nr2\n")
    ta("roster", tmp_path / "ids.csv")
    ta("grade", canvas(course, "two_22_900_hw4_r1.zip"))
    ta("mark", "r1", 33)
    (tmp_path / "canvas.csv").write_text("Student,ID,SIS User ID,Section\nSample One,11,r1,A\nSample Two,22,r2,A\n")
    ta("roster", tmp_path / "canvas.csv")
    assert "Report: 33" in ta("grades", "r2")
    assert "r1: no grade. Nothing was handed in" in ta("grades", "r1")


def test_canvas_late_asks_for_the_days_which_then_outlast_a_copy_a_mended_zip_and_an_extension(
    ta, totals, course, tmp_path
):
    late = canvas(course, "one_LATE_11_900_hw4_r1.zip")
    assert "does not say by how much" in ta("grade")
    ta("mark", "r1", 30)
    assert (totals(), "Days late not entered (1): r1" in ta("status")) == ({"r1": None}, True)
    ta("late", "r1", 2)
    assert "stays 2 days late, as staff entered. To waive that, run `grader late r1 0 --submission 1`" in ta(
        "extend", "r1", "2099-01-02"
    )
    ta("grade", shutil.copy(late, tmp_path / "hw4_r1.zip"))
    assert totals() == {"r1": 70}
    (tmp_path / "hw4_r1.zip").write_bytes(scripted_zip("r1", (3, 3)))
    assert "is as late as the hand-in of r1 that it replaces" in ta("grade", tmp_path / "hw4_r1.zip")
    assert (totals(), ranked(public_board(course.database))) == ({"r1": 70}, [3])
    ta("late", "r1", 0)
    assert totals() == {"r1": 90}


def test_the_tas_copy_of_a_late_upload_is_late_and_a_folder_does_not_displace_it(ta, totals, course, tmp_path):
    edit_rules(course, "# deadline =", f'deadline = "{now() - timedelta(hours=30):%Y-%m-%d %H:%M}Z"')
    course.sync()
    upload(course, "r1", (2, 2))
    hand_in(course, "r1", (3, 3))
    assert "submission 2, hw4_r1.zip, is stored and does not count" in ta("grade")
    ta("grade", hand_in(course, "r1", (2, 2)))
    ta("mark", "r1", 30)
    ta("close")
    assert (totals(), ranked(public_board(course.database))) == ({"r1": 70}, [2])


@pytest.mark.parametrize("together", [True, False])
def test_a_failed_later_attempt_leaves_the_graded_one_and_the_ta_can_choose(ta, run, course, together):
    canvas(course, "one_11_900_hw4_r1.zip", (2, 2))
    canvas(course, "one_11_901_hw4_r1-1.zip", (3, 3))
    if not together:
        ta("grade")
    canvas(course, "one_11_902_hw4_r1-2.zip", None, None)
    assert "No model of it has a score. Submission 2 counts" in ta("grade")
    (entry,) = json.loads(run("grade", "--json")[1])
    assert (entry["status"], entry["models"]["MLP"]["public_ratio"]) == ("graded", pytest.approx(3))
    assert "cannot be picked" in ta("pick", "r1", 3, status=2)
    for words, ratio in (([1], 2), (["--clear"], 2), ([2], 3)):
        ta("pick", "r1", *words)
        ta("grade")
        assert ranked(public_board(course.database)) == [ratio]


def test_a_folder_that_is_read_again_does_not_undo_the_tas_zip(ta, course, tmp_path):
    (downloads := tmp_path / "downloads").mkdir()
    for folder, ratio in (downloads, 2), (tmp_path, 3):
        (folder / "hw4_r1.zip").write_bytes(scripted_zip("r1", (ratio, ratio)))
    for path in downloads, tmp_path / "hw4_r1.zip", downloads:
        ta("grade", path)
    assert ranked(public_board(course.database)) == [3]


def test_an_extension_outlasts_the_close_and_publishing_waits_for_it(ta, course):
    for student in "r1", "r2":
        upload(course, student)
    ta("extend", "r1", "2099-01-01")
    assert "r1 may hand in until 2099-01-01 23:59" in ta("close")
    ta("extend", "r2", "2099-01-02")
    for student in "r1", "r2":
        upload(course, student, (3, 4))
    ta("close")
    assert "r1, r2 may still hand in, until 2099-01-02" in ta("publish", status=2)
    for student in "r1", "r2":
        ta("extend", student, "--clear")
    ta("publish")
    assert ranked(final_board(course.database)) == [4, 4]


def test_a_merge_and_a_close_train_nothing_again(ta, course, scripted, monkeypatch):
    upload(course, "r1x", (2, 3))
    upload(course, "r1", dry_run=True)
    ta("grade")
    ta("merge", "r1x", "r1")
    train_to(monkeypatch, scripted, None)
    scripted.calls.clear()
    ta("close")
    assert (trained(scripted), queue.unfinished(course.database)) == ([], 0)
    assert ranked(final_board(course.database, preview=True)) == [3]


def test_a_regrade_before_publishing_cannot_lose_the_private_scores(ta, totals, course, scripted, monkeypatch):
    ta("grade", hand_in(course, "r1"))
    ta("mark", "r1", 30)
    train_to(monkeypatch, scripted, (2, None), (2, None))
    ta("regrade", "r1")
    assert (totals(), "kept the earlier private scores" in ta("history")) == ({"r1": 90}, True)


def test_retraining_straight_after_an_upgrade_cannot_lose_a_score(ta, course, scripted, monkeypatch):
    ta("grade", hand_in(course, "r1", (2, 3)))
    for name in "TRAINING_VERSION", "SCORING_VERSION":
        monkeypatch.setattr(versions, name, getattr(versions, name) + 1)
    train_to(monkeypatch, scripted, None)
    ta("retrain")
    assert ranked(final_board(course.database, preview=True)) == [3]
    assert "kept the earlier result (r1)" in ta("history")


@pytest.mark.parametrize("code", ["student-id-conflict", "training-day-failure", "pdf-no-text"])
def test_a_deduction_that_can_never_apply_is_refused(ta, course, code):
    edit_rules(course, "deductions = {}", f"deductions = {{{code} = 5}}")
    assert "cannot cost points" in ta("grades", status=2)


def test_an_excluded_hand_in_on_which_the_grader_fails_waits_for_nothing(ta, totals, course, scripted):
    fail_in(scripted, "r1", "prepare")
    own = upload(course, "r1")
    ta("grade", status=1)
    ta("exclude", "r1", "--reason", "It brings the grader down")
    assert (view(course, "r1", own).outcome.status, public_board(course.database).waiting) == ("excluded", 0)
    assert "Waiting" not in ta("status")
    ta("mark", "r1", 30)
    ta("close")
    assert ("The grades are final" in ta("publish"), totals()) == (True, {"r1": 30})


def test_code_that_the_grader_could_not_follow_is_no_zero_until_the_ta_says_so(ta, totals, course):
    ta("grade", hand_in(course, "r1", (2, 2), None, code="not-followed", found="A step broke."))
    ta("mark", "r1", 30)
    assert (totals(), "No score, perhaps by our fault (1): r1" in ta("status")) == ({"r1": None}, True)
    ta("exclude", "r1", "--model", "LSTM", "--reason", "It replaces NumPy")
    assert totals() == {"r1": 60}


@pytest.mark.parametrize("cause", ["new days", "new seed"])
def test_a_score_that_is_lost_in_another_edition_is_no_zero(
    published, ta, totals, course, scripted, monkeypatch, cause
):
    train_to(monkeypatch, scripted, (2, None))
    if cause == "new seed":
        edit_rules(course, "seed = 0", "seed = 7")
    ta("regrade", "--all")
    if cause == "new days":
        replace_hidden(course, prices(private_days=2).hidden)
        ta("grade")
    assert "No score, perhaps by our fault: r1, r2" in ta("publish", "--yes")
    assert "The MLP had a score on other data or by other rules" in ta("grades", "r1")
    ta("exclude", "r1", "--model", "MLP", "--reason", "It crashes.")
    ta("publish", "--yes")
    assert totals() == {"r1": 60, "r2": None, "r3": None}


@pytest.mark.parametrize("private", [1.2, None])
def test_a_regrade_on_new_days_shows_its_public_score_whatever_the_private(ta, course, scripted, monkeypatch, private):
    hand_in(course, "r1")
    ta("grade")
    replace_hidden(course, prices(private_days=2).hidden)
    train_to(monkeypatch, scripted, (1.2, private))
    ta("regrade", "r1")
    assert ranked(public_board(course.database)) == [1.2]


def test_a_retraining_that_was_set_aside_is_not_due_again(published, ta, scripted, monkeypatch):
    monkeypatch.setattr(versions, "TRAINING_VERSION", versions.TRAINING_VERSION + 1)
    train_to(monkeypatch, scripted, None)
    ta("retrain")
    assert ("kept the earlier result" in ta("history"), "retrain" in ta("status")) == (True, False)


def test_a_students_page_stays_as_published_through_a_regrade_and_new_days_late(ta, course, scripted, monkeypatch):
    own = upload(course, "r1", (2, 2), None, log="as published")
    ta("close")
    ta("publish")
    before = view(course, "r1", own)
    train_to(monkeypatch, scripted, (3, 3))
    ta("regrade", "r1")
    ta("late", "r1", 3)
    assert (view(course, "r1", own), before.details.log, [*before.details.traces]) == (before, "as published", ["MLP"])


def test_the_training_day_of_an_upload_costs_no_points(ta, totals, course, scripted, monkeypatch):
    def sparse(*arguments):
        findings = (finding("low-coverage", "Under 50% of the minutes have a row.", "MLP"),)
        return type(scripted).in_sample(scripted, *arguments).model_copy(update={"findings": findings})

    monkeypatch.setattr(scripted, "in_sample", sparse)
    edit_rules(course, "deductions = {}", "deductions = { low-coverage = 5 }")
    upload(course, "r1")
    ta("close")
    ta("mark", "r1", 0)
    assert (totals(), "low-coverage" in ta("show", "r1")) == ({"r1": 60}, True)


def test_days_late_outlast_a_merge_and_an_upload_of_the_same_zip(ta, course, scripted):
    hand_in(course, "r1")
    ta("grade")
    ta("late", "r1", 3)
    upload(course, "r1")
    ta("grade")
    assert (reports(course)["r1"].work.number, reports(course)["r1"].work.days_late) == (2, 3)
    hand_in(course, "r01", (1.2, 1.2))
    ta("grade")
    ta("merge", "r01", "r1")
    assert {item.days_late for item in student_view.history(course.database, student_id(course, "r1"))} == {3}


def test_days_late_that_make_another_zip_count_say_so(ta, course, scripted):
    for ratio in (1.9, 1.1):
        hand_in(course, "r1", (ratio, ratio))
        ta("grade")
    assert "Submission 2 is 1 day late. So submission 1 counts now" in ta("late", "r1", 1)


def test_without_private_days_no_grade_is_final_while_an_extension_runs(ta, scripted, tmp_path, monkeypatch):
    with new_course(tmp_path / "short", private_days=0) as course:
        monkeypatch.chdir(course.folder)
        hand_in(course, "r1")
    for command in ["grade"], ["mark", "r1", 1], ["close"]:
        ta(*command)
    assert "The grades are final" in ta("grades")
    ta("extend", "r1", f"{now() + timedelta(days=2):%Y-%m-%d}")
    assert "An extension is still running" in ta("grades")


def test_a_reference_on_which_the_grader_fails_does_not_stop_publishing(ta, course, scripted):
    hand_in(course, "r1")
    fail_in(scripted, "reference", "private")
    ta("grade")
    ta("close")
    assert "The final board is published" in ta("publish")
