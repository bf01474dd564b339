import os
import zipfile
from pathlib import Path

import pytest

from grader.assignments.forecasting.config import ForecastingConfig
from grader.course.imports.arrivals import Finder, Receipt
from grader.course.imports.inbox import not_counting
from grader.course.snapshot import snapshot
from grader.errors import InputError
from grader.files.zip_writing import zipped
from tests.course.support import edit_rules, enqueue, grade, hand_in, public_board, reports, scripted_zip

pytestmark = pytest.mark.slow


def put(path, content, mtime=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    if mtime:
        os.utime(path, (mtime, mtime))
    return path


def test_zips_and_unpacked_hand_ins_are_found_at_any_depth(course):
    hand_in(course, "r1")
    put(course.inbox / "late/HW4_R2.ZIP", scripted_zip("r2"))
    zipfile.ZipFile(put(course.folder / "r3.zip", scripted_zip("r3"))).extractall(course.inbox / "hw4_r3")
    put(course.inbox / "hw4_r4.rar", b"Rar!")
    (course.inbox / "late/loop").symlink_to(course.inbox)
    put(course.inbox / "README.md", b"")
    put(course.inbox / "._hw4_r1.zip", b"")
    put(course.inbox / "examples/hw4_sample01.zip", scripted_zip("sample01"))
    assert enqueue(course).notices == []
    assert list(reports(course)) == ["r1", "r2", "r3", "r4"]


def test_a_stray_script_does_not_hide_the_zips_beside_it(course):
    hand_in(course, "r1")
    put(course.inbox / "hw4_utils.py", b"")
    receipt = enqueue(course)
    assert list(reports(course)) == ["r1"]
    assert "hw4_utils.py was ignored" in receipt.notices[0]


def test_of_two_zips_the_newer_counts_and_the_ta_is_told(course, scripted):
    put(course.inbox / "hw4_r1 (1).zip", scripted_zip("r1", (3, 3)), mtime=2000)
    put(course.inbox / "hw4_r1.zip", scripted_zip("r1", (2, 2)), mtime=1000)
    for _ in range(2):
        (notice,) = enqueue(course).notices
        assert "hw4_r1 (1).zip is taken, not " in notice
    assert grade(course)["r1"].work.outcome.of("MLP")["public"].ratio == pytest.approx(3)


def test_a_zip_that_the_ta_named_counts_until_another_arrives(course, scripted):
    def ratio(*paths):
        return round(grade(course, *paths)["r1"].work.outcome.of("MLP")["public"].ratio)

    hand_in(course, "r1", (2, 2))
    assert ratio() == 2
    assert ratio(put(course.folder / "late/hw4_r1.zip", scripted_zip("r1", (3, 3)))) == 3
    assert "Submission 2 counts, since it was chosen by the TA" in next(not_counting(course.database, enqueue(course)))
    assert ratio() == 3
    put(course.inbox / "hw4_r1.zip", scripted_zip("r1", (4, 4)), mtime=1000)
    assert ratio() == 4


def test_a_copy_of_the_same_zip_is_no_news(course):
    put(course.inbox / "hw4_r1 (1).zip", hand_in(course, "r1").read_bytes())
    assert enqueue(course).notices == []


def test_a_misnamed_zip_does_not_push_out_its_namesakes_own(course):
    put(course.inbox / "hw4_r1.zip", scripted_zip("r1"), mtime=1000)
    put(course.inbox / "late/hw4_r1.zip", scripted_zip("r2"), mtime=2000)
    (conflict,) = enqueue(course).notices
    assert "its files say r2" in conflict
    assert list(reports(course)) == ["r1", "r1@files-r2"]


@pytest.mark.parametrize("step", [1, -1])
def test_a_misnamed_zip_in_another_run_replaces_nobodys(course, scripted, step):
    zips = [("a/hw4_r1.zip", "r1", 2), ("b/hw4_r2.zip", "r2", 3), ("c/hw4_r1.zip", "r2", 4)]
    for name, inside, ratio in zips[::step] * 2:
        results = grade(course, put(course.folder / name, scripted_zip(inside, (ratio, ratio))))
    ratios = {name: round(report.work.outcome.of("MLP")["public"].ratio) for name, report in results.items()}
    assert ratios == {"r1": 2, "r2": 3, "r1@files-r2": 4}


def test_a_zip_of_nobodys_is_reported(course):
    put(course.inbox / "homework.zip", b"not a zip")
    receipt = enqueue(course)
    assert receipt.unclaimed == 1
    assert "homework.zip was not graded" in receipt.notices[0]


def test_an_oversized_zip_fails_unread_until_the_limit_is_raised(course, scripted, monkeypatch):
    edit_rules(course, "zip_mb = 100", "zip_mb = 1")
    path = hand_in(course, "r1", padding="x" * 2**21)
    with monkeypatch.context() as patch:
        read = Path.read_bytes
        patch.setattr(Path, "read_bytes", lambda self: pytest.fail("It was read.") if self == path else read(self))
        report = grade(course)["r1"]
    assert (report.work.outcome.status, [item.code for item in report.work.outcome.findings]) == (
        "failed",
        ["zip-too-large"],
    )
    assert public_board(course.database).waiting == 0
    edit_rules(course, "zip_mb = 1\n", "zip_mb = 3\n")
    assert grade(course)["r1"].work.outcome.status == "graded"


def test_a_student_cannot_pose_as_the_reference(course, scripted):
    hand_in(course, "reference", (5, 5))
    student = grade(course)["reference"]
    assert snapshot(course.database).reference.work.outcome.of("MLP")["public"].ratio == pytest.approx(1.01)
    rows = public_board(course.database).rankings["MLP"].rows
    assert [(row.name, row.rank) for row in rows[1:]] == [("Reference solution", None), (student.pseudonym, 1)]


def test_a_mistyped_path_is_an_error(course):
    with pytest.raises(InputError, match="does not exist"):
        enqueue(course, course.folder / "submisions")


@pytest.mark.parametrize("name", ["hw", "hw2", "bikes"])
def test_plain_hand_ins_are_found_under_the_courses_name(course, tmp_path, name):
    def work(student):
        return {f"{name}_{student}.py": b"class Model: pass", f"{name}_utils.py": b""}

    inbox = tmp_path / "plain"
    put(inbox / f"{name}_40123456.zip", zipped(work("40123456")))
    put(inbox / "Archive.zip", zipped(work("r2")))
    for path, content in work("r3").items():
        put(inbox / "mine" / path, content)
    put(inbox / "class.zip", zipped({f"{name}_{student}.zip": zipped(work(student)) for student in ("r4", "r5")}))
    canvas = {f"ann_11_901_{name}_r6-1.zip": zipped(work("r6")), f"bo_12_902_{name}_r7.py": b"class Model: pass"}
    put(inbox / "submissions.zip", zipped(canvas))
    series = {"time": "t", "target": "y", "step": "h"}
    rules = ForecastingConfig.model_validate(
        {"series": series, "hand_in": {"name": name}, "points": {"models": {"Model": 1}}}
    )
    receipt = Receipt()
    found = [arrival.identity for arrival in Finder(course.database, rules, receipt, set()).find(inbox)]
    assert sorted(identity.student for identity in found) == ["40123456", "r2", "r3", "r4", "r5", "r6", "r7"]
    assert not receipt.notices + [identity.conflict for identity in found if identity.conflict]
