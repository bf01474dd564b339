"""The commands, over a scripted pipeline."""

import json
import signal
import socket
import subprocess
import sys

import pytest

import grader.cli
import grader.sandbox
from grader.assignments.homework.prices import simulate_prices, write_days
from grader.assignments.shipped import REFERENCE
from grader.cli import serving, terminal
from grader.course.people import links
from grader.errors import Fault
from tests.course.support import STAFF_NOTE, NoSandboxes, edit_rules, hand_in, public_board, upload


class NamedBackend:
    name = "scripted"
    start = NoSandboxes


@pytest.fixture
def run(monkeypatch, capsys, scripted):
    """Runs `grader`, and returns its exit status, standard output and standard error."""
    monkeypatch.setattr(grader.sandbox, "open_backend", lambda *_, **__: NamedBackend)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.setattr(terminal.stdout, "width", 80)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["grader", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            grader.cli.main()
        return stop.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def price_file(tmp_path):
    path = tmp_path / "prices.csv"
    path.write_bytes(simulate_prices(5, 12, 1, 1).training.content)
    return path


def no_sandbox(*_, **__):
    raise Fault("There is no sandbox.")


def test_help_imports_nothing_heavy():
    code = "import sys, grader.cli; print(*sys.modules)"
    modules = set(subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.split())
    assert "grader.cli" in modules
    assert not modules & {"numpy", "pandas", "sqlalchemy", "pydantic", "flask", "docker"}


def test_init_simulates_other_prices_each_time_and_says_so(run, tmp_path):
    for name in "ab":
        status, out, _ = run("init", tmp_path / name)
        assert status == 0
        assert "14 training days, 2 public days and 3 private days" in out
        assert "simulated" in out
    assert (tmp_path / "a/hidden_data/public.csv").read_bytes() != (tmp_path / "b/hidden_data/public.csv").read_bytes()


def test_init_from_prices_prints_the_notes(run, tmp_path, price_file):
    status, out, err = run("init", tmp_path / "c", "--prices", price_file, "--train-days", 4)
    assert (status, "simulated" in out) == (0, False)
    assert "3 full days unused" in err
    status, _, err = run("demo", "--course", tmp_path / "c")
    assert (status, "real course" in err) == (2, True)


def test_init_keeps_a_training_file_byte_for_byte(run, tmp_path):
    prices = simulate_prices(5, 4, 2, 3)
    train, hidden = tmp_path / "train.csv", tmp_path / "hidden.csv"
    train.write_bytes(prices.training.content.replace(b"\n", b"\r\n"))
    hidden.write_bytes(write_days(prices.hidden.public + prices.hidden.private))
    assert run("init", tmp_path / "c", "--train", train, "--hidden", hidden)[0] == 0
    assert (tmp_path / "c/apple_price_close.csv").read_bytes() == train.read_bytes()


@pytest.mark.parametrize("options", [["--train", "a"], ["--prices", "a", "--hidden", "b"], ["--prices", "absent.csv"]])
def test_a_refused_init_makes_nothing(run, tmp_path, options):
    status, _, err = run("init", tmp_path / "c", *options)
    assert (status, err.startswith("Error: "), (tmp_path / "c").exists()) == (2, True, False)


def test_one_training_day_is_refused_since_nothing_could_be_rehearsed(run, tmp_path):
    prices = simulate_prices(5, 1, 2, 3)
    train, hidden = tmp_path / "train.csv", tmp_path / "hidden.csv"
    train.write_bytes(prices.training.content)
    hidden.write_bytes(write_days(prices.hidden.public + prices.hidden.private))
    assert run("init", tmp_path / "c", "--train-days", 1)[0] == 2
    for command in (["init", tmp_path / "c", "--hidden", hidden], ["check", REFERENCE]):
        status, _, err = run(*command, "--train", train)
        assert (status, "needs 2 full training days" in err) == (2, True)
    assert not (tmp_path / "c").exists()


def test_hidden_replaces_the_days_and_keeps_their_number(run, course, price_file):
    before = public_board(course.database)
    status, out, _ = run("hidden", "--prices", price_file, "--course", course.folder)
    assert (status, "1 public day and 1 private day" in out) == (0, True)
    assert public_board(course.database).rankings != before.rankings


def test_json_has_one_entry_a_student_and_nothing_for_staff(run, course):
    hand_in(course, "r1", (2, None))
    path = hand_in(course, "r2", None, None)
    status, out, _ = run("grade", "--course", course.folder, "--json")
    entries = json.loads(out)
    assert (status, [(entry["student"], entry["status"]) for entry in entries]) == (
        0,
        [("r1", "partial"), ("r2", "failed")],
    )
    assert entries[0]["simulated"]
    assert STAFF_NOTE not in out
    assert STAFF_NOTE in run("show", "r1", "--course", course.folder)[1]
    assert json.loads(run("grade", path, "--course", course.folder, "--json")[1]) == entries[1:]


def test_without_a_sandbox_only_an_unchanged_run_succeeds(run, course, monkeypatch):
    hand_in(course, "r1")
    first = run("grade", "--course", course.folder, "--json")
    monkeypatch.setattr(grader.sandbox, "open_backend", no_sandbox)
    assert run("grade", "--course", course.folder, "--json")[:2] == first[:2]
    hand_in(course, "r2")
    status, out, err = run("grade", "--course", course.folder, "--json")
    assert (status, out, "There is no sandbox." in err) == (1, "", True)


def test_a_submission_without_a_verdict_fails_the_command(run, course, scripted):
    hand_in(course, "r1")
    scripted.hooks["r1", "prepare"] = no_sandbox
    status, out, err = run("grade", "--course", course.folder, "--json")
    assert (status, json.loads(out)[0]["status"], "failed on r1" in err) == (1, "error", True)
    scripted.hooks.clear()
    (course.inbox / "homework.zip").write_bytes(b"")
    status, _, err = run("grade", "--course", course.folder)
    assert (status, "homework.zip was not graded" in err) == (1, True)


def test_the_table_fits_80_columns_and_says_what_needs_a_look(run, course):
    hand_in(course, "r1", (0.5, 1), (3e7, 3e7), coverage=0.8)
    hand_in(course, "r2", movement=0.001, found="Too big. " * 50)
    _, out, err = run("grade", "--course", course.folder)
    assert max(map(len, out.splitlines())) <= 80
    for words in (
        "simulated",
        "Reference solution",
        "0.500",
        "0.000390",
        "HELD",
        "answers 80%",
        "barely moves",
        "big.",
    ):
        assert words in out
    assert "grader release r1" in err
    assert "Released r1's MLP" in run("release", "r1", "--course", course.folder)[1]
    assert "HELD" not in run("grade", "--course", course.folder)[1]


def test_a_students_text_stays_text(run, course):
    hand_in(course, "r1", found="[red]a[/nope] :smile:", log="[/bold]\x1b[2J\x1b]0;title\x07\x9b\x00 done")
    (course.inbox / "\x1b[2J[b].txt").write_text("")
    printed = "".join(run("grade", "--course", course.folder)[1:] + run("show", "r1", "--course", course.folder)[1:])
    assert printed.count("[red]a[/nope] :smile:") == 2
    assert r"[/bold]\x1b[2J" in printed
    assert "CPU:0" in printed
    assert not set(printed) & set("\x1b\x07\x9b\x00")


def test_mistakes_get_a_message(run, course, tmp_path):
    assert "not a course" in run("grade", "--course", tmp_path)[2]
    assert "No student" in run("show", "r9", "--course", course.folder)[2]
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "another --port" in run("serve", "--course", course.folder, "--port", taken.getsockname()[1])[2]
    edit_rules(course, "seed = 0", "sead = 0")
    assert "training.sead: no such setting" in run("grade", "--course", course.folder)[2]


def test_a_damaged_database_gets_a_message(run, tmp_path):
    run("init", tmp_path)
    (tmp_path / "course.db").write_bytes(b"damaged" * 1000)
    status, _, err = run("grade", "--course", tmp_path)
    assert (status, "database cannot be used" in err) == (1, True)


def test_close_publish_regrade_and_reopen(run, course, scripted):
    upload(course, "r1")
    here = "--course", course.folder
    assert "still open" in run("publish", *here)[2]
    assert "Still without a private result" in run("close", "--no-wait", *here)[1]
    assert run("publish", *here)[0] == 2
    assert [run(command, *here)[0] for command in ("close", "publish")] == [0, 0]
    assert [run("regrade", *whom, *here)[0] for whom in ([], ["r1"])] == [2, 0]
    assert scripted.take_steps("r1")["private"] == 2
    assert "have seen their private scores" in run("reopen", *here)[2]


def test_the_demo_prints_a_link_for_the_ta_and_one_for_a_student(run, course, monkeypatch):
    monkeypatch.setattr(serving, "start_server", lambda *_: (None, "http://127.0.0.1:8000/"))
    monkeypatch.setattr(serving, "serve_until_stopped", lambda *_: None)
    status, _, err = run("demo", "--course", course.folder)
    tokens = {word.rpartition("/")[2] for word in err.split() if "/sign-in/" in word}
    holders = {links.holder(course.database, links.hash_token(token)).name for token in tokens}
    assert (status, holders) == (0, {"Sample Instructor", "sample01"})


def test_show_gives_the_evidence_for_a_dispute(run, course, tmp_path):
    hand_in(course, "r1")
    hand_in(course, "r2", None, None)
    run("grade", "--course", course.folder)
    options = "--course", course.folder, "--csv", tmp_path / "forecasts.csv"
    assert run("show", "r2", *options)[0] == 2
    status, out, _ = run("show", "r1", *options)
    assert status == 0
    assert all(words in out for words in ("LSTM on the private days", "Noise: ", "Costliest minutes"))
    assert len(options[-1].read_text().splitlines()) == 1 + 2 * 2 * 390
    assert "already exists" in run("show", "r1", *options)[2]
