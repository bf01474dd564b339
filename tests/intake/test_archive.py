import os
import stat
import struct
import subprocess
import sys
import tracemalloc
import zipfile
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.assignments.homework.config import HomeworkConfig
from grader.assignments.preview import identity_of
from grader.errors import InputError
from grader.findings import Rejected
from grader.intake.archive import zip_folder
from tests.intake.zips import codes, complete, found, read, refusal, zipped

PLAIN = zipped(complete())
LITTER = {
    "__MACOSX/hw4/._hw4_r1.py": b"\0\5",
    "hw4/.DS_Store": b"\0",
    "hw4/.ipynb_checkpoints/hw4_r1-checkpoint.ipynb": "{",
    "hw4/__pycache__/a.pyc": b"\0",
    "hw4/empty/": "",
}


@pytest.mark.parametrize(
    "members",
    [
        complete(folder="hw4/") | LITTER,
        complete(folder="Desktop/ML/hw4_r1/"),
        complete(folder="./"),
        complete(folder="hw4\\code\\"),
        complete(folder="作業四/"),
        {"hw4_r1.zip": PLAIN},
        {"outer/HW4.ZIP": zipped({"inner.zip": PLAIN})},
    ],
)
def test_packaging_makes_no_difference(members):
    assert read(members) == read(PLAIN)
    assert codes(read(members)) == []


def test_names_are_read_without_the_utf8_flag():
    names = {"???": "圖".encode(), "!!!!": "圖一".encode("big5"), "$$$$": "圖二".encode("big5")}
    archive = zipped(complete() | {f"{mark}.csv": mark for mark in names})
    for mark, name in names.items():
        archive = archive.replace(f"{mark}.csv".encode(), name + b".csv")
    files = read(archive).files
    assert files["圖.csv"] == b"???"
    assert {b"!!!!", b"$$$$"} < set(files.values())


def test_a_zip_beside_the_code_is_the_students_data():
    assert read(complete() | {"data.zip": b"not even a zip"}).files["data.zip"] == b"not even a zip"


@pytest.mark.parametrize("name", ["../a", "a/../../b", "/etc/a", "C:\\a", "..\\a", "__MACOSX/../../a"])
def test_a_member_outside_the_folder_is_refused(name):
    assert "outside" in refusal(complete() | {name: "x"}).found
    assert "outside" in refusal({"inner.zip": zipped(complete() | {name: "x"})}).found


def test_a_link_is_left_out():
    link = zipfile.ZipInfo("prices.csv")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    handin = read(complete() | {link: "hw4_r1.py"})
    assert "prices.csv" not in handin.files
    assert "prices.csv" in found(handin, "zip-links")


def with_field(archive, offset, layout, value):
    """Changes the first entry of the zip's directory."""
    changed = bytearray(archive)
    struct.pack_into(layout, changed, archive.index(b"PK\1\2") + offset, value)
    return bytes(changed)


@pytest.mark.parametrize(
    ("archive", "cause"),
    [
        (b"", "empty"),
        (zipped({}), "empty"),
        (zipped(LITTER), "empty"),
        (b"Rar!\x1a\x07\0", "RAR"),
        (b"7z\xbc\xaf\x27\x1c", "7z"),
        (b"<html>", "not a zip"),
        (PLAIN[:-40], "cut off"),
        (PLAIN[:60] + b"\xff" * 9 + PLAIN[69:], "damaged at hw4_r1.py"),
        (with_field(PLAIN, 8, "<H", 1), "encrypted"),
        (zipped(complete(), zipfile.ZIP_BZIP2), "bzip2"),
        (zipped(complete() | {"./hw4_r1.py": "other"}), "two different files"),
        (zipped(complete() | {"hw4_r1.py/a": ""}), "both as a file and as a folder"),
        (zipped(complete() | {"a" * 300: ""}), "too long"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_zip_names_its_cause(archive, cause):
    assert cause in refusal(archive).found
    assert identity_of("hw4_r1.zip", archive, HomeworkConfig()).student == "r1"


def test_limits_hold_across_nested_zips():
    part = zipped({"zeros": bytes(600_000)})
    assert "1 MB" in refusal({"a.zip": part, "b.zip": part}, unpacked_mb=1).found
    assert "1 MB" in refusal(zipped({"a": bytes(2**20)}, zipfile.ZIP_STORED), zip_mb=1).found
    assert "too many files" in refusal(PLAIN, zip_members=4).found
    assert "too many files" in refusal({f"{number}/": "" for number in range(50)}, zip_members=4).found


def test_a_bomb_that_understates_its_size_is_not_inflated():
    bomb = with_field(zipped({"zeros": bytes(30_000_000)}), 24, "<I", 10)
    tracemalloc.start()
    try:
        assert "damaged" in refusal(bomb).found
        assert tracemalloc.get_traced_memory()[1] < 2_000_000
    finally:
        tracemalloc.stop()


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(st.dictionaries(st.integers(0, len(PLAIN) - 1), st.integers(0, 255), min_size=1, max_size=4))
def test_damage_gives_a_refusal_or_the_true_code(damage):
    archive = bytes(damage.get(index, byte) for index, byte in enumerate(PLAIN))
    with suppress(Rejected):
        assert read(archive).program.cells[0].source == complete()["hw4_r1.py"]


def test_zipping_a_folder_depends_on_its_contents_alone(tmp_path):
    for folder, names in (("a", ["x.py", "sub/y.py"]), ("b", ["sub/y.py", "__pycache__/x.pyc", "x.py", ".DS_Store"])):
        for name in names:
            (tmp_path / folder / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / folder / name).write_text(name)
    os.utime(tmp_path / "b/x.py", (0, 0))
    (tmp_path / "b/link").symlink_to(tmp_path / "a/x.py")
    assert zip_folder(tmp_path / "a") == zip_folder(tmp_path / "b")
    (tmp_path / "b/x.py").write_text("changed")
    assert zip_folder(tmp_path / "a") != zip_folder(tmp_path / "b")
    with pytest.raises(InputError, match="absent"):
        zip_folder(tmp_path / "absent")


def test_ordinary_code_is_read_without_the_slow_imports():
    program = "import sys; from tests.intake.zips import *; read(complete()); print(*sys.modules)"
    root = os.path.join(os.path.dirname(__file__), "../..")
    modules = subprocess.run([sys.executable, "-c", program], cwd=root, capture_output=True, text=True, check=True)
    assert not {"IPython", "fissix", "pandas", "numpy"} & set(modules.stdout.split())
