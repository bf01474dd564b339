import os
import pty
import subprocess
import sys
from pathlib import Path

from typer.testing import CliRunner

from grader.cli import app
from grader.course.snapshot import grades


def test_only_a_terminal_is_asked_and_a_dry_run_changes_nothing(course, scripted, monkeypatch):
    def run(*words):
        return CliRunner().invoke(app, words, catch_exceptions=False).output

    monkeypatch.chdir(course.folder)
    (course.folder / "class.csv").write_text("ID,Name,Report\nr06001,Sample One,8\n")
    assert "Add r06001, Sample One" in run("roster", "class.csv", "--dry-run")
    assert not grades(course.database).grades and not (course.folder / "links.csv").exists()
    run("roster", "class.csv")
    marking = "mark", "--from", "class.csv", "--out-of", "10"
    assert "r06001 (Sample One): 32" in run(*marking, "--dry-run")

    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"n\n")
    command = [Path(sys.executable).with_name("grader"), *marking]
    asked = subprocess.run(command, stdin=terminal, capture_output=True, text=True)
    os.close(keyboard)
    os.close(terminal)
    assert (asked.returncode, "Make these changes?" in asked.stderr) == (1, True)
    assert grades(course.database).grades[0].report is None

    assert "Marked 1 report" in run(*marking)
    assert "Removed r06001" in run("remove", "Sample One")
    assert "Their link works again" in run("remove", "r06001", "--undo")
    assert grades(course.database).grades[0].report == 32
