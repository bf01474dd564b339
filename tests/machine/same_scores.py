"""Grades the sample class as it is, then with 256 reported CPUs and a machine that stops. Exits 1 if they differ."""

import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from grader.intake.archive import zip_folder
from tests.machine.accidents import stop_for

EXAMPLES = Path(__file__).parents[2] / "submissions/examples"
TRAIN_SECONDS = 60
STOPPED_SECONDS = TRAIN_SECONDS + 5
STOPPED_STAGES = ("training MLP", "training LSTM")
GRADER = "from grader.cli import main; main()"
ON_A_SERVER = f"from tests.machine.accidents import with_256_cpus\nwith with_256_cpus(): {GRADER}"


def stages(course):
    with closing(sqlite3.connect(course / "course.db", timeout=60)) as database:
        return {stage for (stage,) in database.execute("SELECT stage FROM jobs WHERE state = 'running'")}


def grade(course, zips, program, stops):
    command = [sys.executable, "-c", program, "grade", zips, "--course", course, "--json"]
    with tempfile.TemporaryFile() as output, subprocess.Popen(command, stdout=output) as grader:
        for stage in stops:
            while stage not in stages(course):
                assert grader.poll() is None, f"The grader never got to {stage}."
                time.sleep(0.2)
            time.sleep(1)
            print(f"Stopping for {STOPPED_SECONDS} s in {sorted(stages(course))}.", flush=True)
            stop_for(STOPPED_SECONDS, grader)
        assert grader.wait() == 0
        output.seek(0)
        entries = json.load(output)
    assert any(entry["status"] == "graded" for entry in entries)
    return {
        entry["student"]: (entry["status"], entry["models"], [item["code"] for item in entry["findings"]])
        for entry in entries
    }


def main(folder):
    os.environ["GRADER_SANDBOX"] = "bubblewrap"
    plain, troubled, zips = folder / "plain", folder / "troubled", folder / "zips"
    zips.mkdir()
    for sample in EXAMPLES.glob("*/hw4_sample*"):
        (zips / f"{sample.name}.zip").write_bytes(zip_folder(sample))
    days = ["--train-days", "5", "--public-days", "1", "--private-days", "1"]
    subprocess.run([sys.executable, "-c", GRADER, "init", plain, *days], check=True)
    (plain / "assignment.toml").write_text(f"[limits]\ntrain_seconds = {TRAIN_SECONDS}\n")
    subprocess.run(["cp", "-a", plain, troubled], check=True)
    expected, found = grade(plain, zips, GRADER, ()), grade(troubled, zips, ON_A_SERVER, STOPPED_STAGES)
    for student, result in expected.items():
        print(student, "same" if found[student] == result else f"DIFFERS: {found[student]} in place of", result)
    return found != expected


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        sys.exit(main(Path(name)))
