"""The real command, pipeline and sandbox."""

import json
import os
import signal
import subprocess
import sys
import time

import pytest
from sqlalchemy import func, select, update

from grader.course.store.schema import Job, StoredTraining, now
from tests.course.support import public_board
from tests.handins import handin


def preparations(course):
    with course.database.reading() as session:
        return dict(session.execute(select(StoredTraining.key, StoredTraining.created_at)).all())


def trained_models(course):
    with course.database.reading() as session:
        return session.scalar(select(func.count(StoredTraining.bundle)))


@pytest.mark.slow
def test_a_class_is_graded_through_a_kill(course, backend):
    (course.inbox / "hw4_s1.zip").write_bytes(handin("s1"))
    (course.inbox / "hw4_s2.zip").write_bytes(b"not a zip")
    command = [sys.executable, "-m", "grader.cli", "grade", "--course", course.folder, "--json"]
    environment = os.environ | {"GRADER_SANDBOX": backend.name}

    with subprocess.Popen(command, env=environment) as first:
        while not trained_models(course) and first.poll() is None:
            time.sleep(0.1)
        first.kill()
    assert first.returncode == -signal.SIGKILL
    before_the_kill = preparations(course)
    with course.database.writing() as session:  # Saves waiting for the leases to run out.
        session.execute(update(Job).values(available_at=now()))

    good, bad = json.loads(subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout)
    assert (good["student"], good["status"], bad["student"], bad["status"]) == ("s1", "graded", "s2", "failed")
    assert good["models"]["MLP"]["literal_loss"] > 0
    trained = preparations(course)
    assert len(trained) == 3
    assert before_the_kill.items() <= trained.items()
    rows = {row.role: row for row in public_board(course.database).rankings["MLP"].rows}
    assert rows.keys() == {"student", "reference", "last-price"}
    assert rows["student"].error == pytest.approx(good["models"]["MLP"]["public_mse"], rel=1e-5)
    assert rows["student"].ratio == pytest.approx(good["models"]["MLP"]["public_ratio"])
