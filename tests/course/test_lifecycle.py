"""The close, publishing, new hidden days, regrades, and the worker that runs beside the server."""

import time
from datetime import timedelta
from types import SimpleNamespace

import pytest

from grader import sandbox
from grader.assignments import versions
from grader.assignments.homework.prices import write_days
from grader.course import lifecycle
from grader.course.hidden_data import add_hidden
from grader.course.jobs import embedded, queue, readiness
from grader.course.settings.retraining import regrade
from grader.course.snapshot import snapshot
from grader.course.staff.record import events
from grader.course.store.state import trouble
from grader.course.students import handing_in
from grader.course.students.allowance import allowance as allowance_of
from grader.course.tasks.task_versions import task_in_force
from grader.course.watch import FolderWatch
from grader.errors import Fault, InputError
from tests.course.support import (
    NoSandboxes,
    edit_rules,
    fail_in,
    final_board,
    prices,
    public_board,
    ranked,
    replace_hidden,
    scripted_zip,
    student_id,
    upload,
    view,
    work,
)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_nothing_private_shows_until_it_is_published(course, scripted):
    own = upload(course, "r1", (2, None), (3, 4))
    work(course)
    with pytest.raises(InputError, match="still open"):
        lifecycle.publish(course.database, "TA")
    lifecycle.close(course.database, "TA")
    before = view(course, "r1", own)
    assert (before.outcome.status, [*before.outcome.scores]) == ("graded", ["training", "public"])
    for change in (lambda: upload(course, "r1"), lambda: handing_in.pick(course.database, 1, own)):
        with pytest.raises(handing_in.Refused, match="closed"):
            change()
    fail_in(scripted, "r1", "private")
    work(course)
    seen = [view(course, "r1", own)]
    with pytest.raises(InputError, match="1 left"):
        lifecycle.publish(course.database, "TA")
    scripted.hooks["r1", "private"] = lambda _: seen.append(view(course, "r1", own))
    queue.restart_errors(course.database)
    work(course)
    assert [*seen, view(course, "r1", own)] == [before] * 3
    lifecycle.publish(course.database, "TA")
    assert {kind: it.ratio for kind, it in view(course, "r1", own).outcome.scores["private"].items()} == {
        "LSTM": pytest.approx(4)
    }
    lifecycle.reopen(course.database, "TA")
    assert (view(course, "r1", own).outcome, final_board(course.database)) == (before.outcome, None)


def test_an_upload_that_is_running_at_the_close_still_counts(course, scripted):
    upload(course, "r1", (2, 2))
    work(course)
    upload(course, "r1", (3, 7))
    scripted.hooks["r1", "public"] = lambda _: lifecycle.close(course.database, "TA")
    work(course)
    lifecycle.publish(course.database, "TA")
    assert ranked(final_board(course.database)) == [7]


def test_both_boards_stand_until_the_new_days_are_scored_for_all(course, scripted):
    def boards():
        return [board(course.database).rankings for board in (public_board, final_board)]

    upload(course, "r1", (2, 3))
    upload(course, "r2", (4, 5))
    lifecycle.close(course.database, "TA")
    work(course)
    lifecycle.publish(course.database, "TA")
    before = boards()
    scripted.calls.clear()
    replace_hidden(course, prices(2).hidden)
    fail_in(scripted, "r2", "public")
    work(course)
    assert (boards(), snapshot(course.database).is_rescoring) == (before, True)
    scripted.hooks.clear()
    fail_in(scripted, "r2", "private")
    queue.restart_errors(course.database)
    work(course)
    assert [new == old for new, old in zip(boards(), before, strict=True)] == [True, True]
    scripted.hooks.clear()
    queue.restart_errors(course.database)
    work(course)
    assert boards() == before
    lifecycle.publish(course.database, "TA")
    assert (boards()[1] != before[1], ranked(final_board(course.database))) == (True, [3, 5])
    assert "prepare" not in {step for _, step in scripted.calls}


def test_an_upload_during_a_rescoring_leaves_the_old_board_whole(course, scripted):
    upload(course, "r1", (2, 2))
    upload(course, "r2", (4, 4))
    work(course)
    replace_hidden(course, prices(2).hidden)
    upload(course, "r1", (3, 3))
    fail_in(scripted, "r2", "public")
    work(course)
    assert ranked(public_board(course.database)) == [2, 4]
    scripted.hooks.clear()
    queue.restart_errors(course.database)
    work(course)
    assert ranked(public_board(course.database)) == [3, 4]


def test_added_days_extend_the_private_ones(course, scripted, tmp_path):
    upload(course, "r1")
    lifecycle.close(course.database, "TA")
    work(course)
    scripted.calls.clear()
    later = prices(private_days=3).hidden.private
    (tmp_path / "gap.csv").write_bytes(write_days(prices(private_days=15).hidden.private[-2:]))
    with pytest.raises(InputError, match="do not follow on"):
        add_hidden(course, tmp_path / "gap.csv", "TA")
    (tmp_path / "more.csv").write_bytes(write_days(later))
    add_hidden(course, tmp_path / "more.csv", "TA", 2)
    assert [day.start for day in task_in_force(course.database).hidden.private] == [day.start for day in later]
    work(course)
    assert scripted.take_steps("r1") == {"private": 1, "literal": 1}


def test_a_regrade_runs_again_and_swaps_its_results_only_when_they_are_whole(course, scripted, monkeypatch):
    def train_to(ratios):
        def prepare(archive, *others):
            return type(scripted).prepare(scripted, scripted_zip("r1", ratios), *others)

        monkeypatch.setattr(scripted, "prepare", prepare)
        regrade(course.database, "TA", student_id(course, "r1"))
        work(course)
        return ranked(public_board(course.database))

    own, meanwhile = upload(course, "r1", (2, 2)), []
    work(course)
    scripted.calls.clear()
    scripted.hooks["r1", "public"] = lambda _: meanwhile.append(view(course, "r1", own).scores["MLP"].ratio)
    assert train_to((3, 3)) == [3]
    assert scripted.take_steps("r1") == {"prepare": 1, "training day": 1, "public": 1}
    assert meanwhile == [pytest.approx(2)]
    assert train_to(None) == [3]
    assert events(course.database)[0].action == "kept the earlier result"
    scripted.calls.clear()
    lifecycle.close(course.database, "TA")
    work(course)
    assert scripted.take_steps("r1") == {"private": 1, "literal": 1}
    assert ranked(final_board(course.database, preview=True)) == [3]
    assert train_to((4, None)) == [4], "an unpublished private failure must not show on the public board"
    assert events(course.database)[0].action == "kept the earlier private scores"
    assert ranked(final_board(course.database, preview=True)) == [3]


def test_the_embedded_worker_outlasts_a_missing_sandbox_and_retries_errors(course, scripted, monkeypatch):
    def no_sandbox(*_, **__):
        raise Fault("Install bubblewrap.")

    monkeypatch.setattr(sandbox, "open_backend", no_sandbox)
    monkeypatch.setattr(readiness, "STALLED_SECONDS", 0.05)
    monkeypatch.setattr(embedded, "IDLE_SECONDS", 0.05)
    monkeypatch.setattr(queue, "FIRST_REST", timedelta(seconds=0.2))
    said = []
    with embedded.EmbeddedWorker(course.database, 1, said.append):
        own = upload(course, "r1")
        wait_until(lambda: view(course, "r1", own).stalled)
        assert trouble(course.database, "stalled").endswith("Install bubblewrap.")
        fail_in(scripted, "r1", "prepare", times=queue.TRIES)
        monkeypatch.setattr(sandbox, "open_backend", lambda *_, **__: SimpleNamespace(start=NoSandboxes))
        wait_until(lambda: view(course, "r1", own).outcome.status == "graded")
    assert ["Install bubblewrap." in line for line in said] == [True, False]
    assert scripted.take_steps("r1")["prepare"] == queue.TRIES + 1


def test_the_embedded_worker_spends_no_try_after_an_upgrade(course, scripted, monkeypatch):
    own = upload(course, "r1")
    monkeypatch.setattr(versions, "TRAINING_VERSION", versions.TRAINING_VERSION + 1)
    with embedded.EmbeddedWorker(course.database, 1, lambda _: None):
        wait_until(lambda: view(course, "r1", own).stalled)
    assert "upgraded" in trouble(course.database, "stalled")
    assert (scripted.calls, queue.unfinished(course.database) > 0) == ([], True)


def test_an_edit_is_noticed_and_a_bad_one_changes_nothing(course):
    said = []
    watch = FolderWatch(course, said.append)
    for old, new in (("uploads_a_day = 5", "uploads_a_day = 2"), ("uploads_a_day = 2", "uploads_a_dya = 9")):
        edit_rules(course, old, new)
        for _ in range(3):
            watch.look()
        assert allowance_of(course.database, student_id(course, "r1")).uploads_left == 2
    assert ["uploads_a_dya" in line for line in said] == [False, True]


def test_an_emptied_assignment_file_does_not_bring_back_the_defaults(course):
    edit_rules(course, "uploads_a_day = 5", "uploads_a_day = 2")
    course.sync()
    (course.folder / "assignment.toml").write_text("\n")
    with pytest.raises(InputError, match="assignment.toml is empty"):
        course.sync()
    assert allowance_of(course.database, student_id(course, "r1")).uploads_left == 2
