"""A course under another name than hw4, and with other files."""

import pytest

from grader.assignments import shipped
from grader.assignments.forecasting.config import ForecastingConfig
from grader.assignments.homework.config import HomeworkConfig
from grader.assignments.homework.kit import KIT, kit_files
from grader.assignments.homework.prices import HiddenDays, simulate_prices
from grader.assignments.homework.task import HomeworkTask
from grader.assignments.preview import identity_of, preview
from grader.files.zip_writing import zipped
from grader.intake.archive import zip_folder
from grader.intake.identity import Identity, id_in_name
from grader.intake.report import read_report
from grader.intake.starter import marks_of
from tests.handins import pdf

TRAINING = simulate_prices(2**127 + 5, 2, 1, 0).training
MODEL = b"class Model: pass"


def homework(name, points=None, **hand_in):
    return HomeworkConfig.model_validate({"hand_in": {"name": name, **hand_in}, "points": points or {}})


def plain(name, report=0):
    series = {"time": "t", "target": "y", "step": "h"}
    points = {"models": {"Model": 60}, "report": report}
    return ForecastingConfig.model_validate(
        {"series": series, "hand_in": {"name": name, "required": []}, "points": points}
    )


def codes(file_name, files, rules):
    found = preview(file_name, files if isinstance(files, bytes) else zipped(files), rules)
    return found.student, {item.code for item in found.findings if item.severity != "note"}


@pytest.mark.parametrize(
    ("assignment", "file_name", "student"),
    [
        ("hw", "hw_40123456.zip", "40123456"),
        ("hw4", "hw_40123456.zip", "40123456"),
        ("hw", "hw_12-345-678.zip", "12-345-678"),
        ("hw", "hw_hw2345.zip", "hw2345"),
        ("hw", "hw_hw12.zip", "hw12"),
        ("hw", "hw2345.zip", "hw2345"),
        ("hw", "hw4_r1.zip", "r1"),
        ("hw", "Homework 4 r1.zip", "r1"),
        ("hw3", "hw4_r1.zip", "r1"),
        ("hw3", "HW 03_alice (1).zip", "alice"),
        ("hw3", "hw3r06001.zip", "r06001"),
        ("hw3", "homework_draft.zip", None),
        ("hw1", "hw12_r1.zip", "r1"),
        ("a1", "a1_a1b2.zip", "a1b2"),
        ("lab2", "Lab-2_r1.zip", "r1"),
        ("lab2", "lab1_r1.zip", "r1"),
        ("cs2030", "cs2030_r1.zip", "r1"),
        ("cs2030", "cs2030.zip", None),
        ("cs2030", "cs2030_studentID.zip", None),
        ("bikes", "lee_4821_99102_bikes_r06001-1.zip", "r06001"),
        ("bikes", "bikes_bikes7.zip", "bikes7"),
        ("bikes", "bikes.zip", None),
    ],
)
def test_the_id_in_a_name(assignment, file_name, student):
    assert id_in_name(file_name, assignment) == student


@pytest.mark.parametrize("student", ["r06001", "r1", "alice"])
@pytest.mark.parametrize("file_name", ["Archive.zip", "hw2_{}.zip", "hw1_draft.zip"])
def test_a_plain_hand_in_has_the_id_of_its_script(file_name, student):
    files = {f"hw2_{student}.py": b"from hw2_models import Model", "hw2_models.py": MODEL, "hw2_lags.py": b""}
    identity = identity_of(file_name.format(student), zipped(files), plain("hw2"))
    assert (identity.student, identity.conflict) == (student, None)


def test_a_plain_hand_in_of_someone_else_is_a_conflict():
    identity = identity_of("hw2_r06002.zip", zipped({"hw2_r06001.py": MODEL}), plain("hw2"))
    assert (identity.student, identity.others) == ("r06002", ("r06001",))
    assert identity_of("x.zip", zipped({"hw2_main.py": MODEL}), plain("hw2")) == Identity(None, None)


@pytest.mark.parametrize("name", ["hw", "hw3", "bikes"])
def test_the_kit_and_the_reference_take_the_name(name):
    rules = homework(name)
    kit = kit_files(rules, TRAINING, False, "r1")
    assert "hw4_" not in str({**kit, "assignment.toml": ""}).lower()
    assert codes("Archive.zip", kit, rules) == ("r1", {"file-missing", "starter-kit"})
    reference = KIT.reference(HomeworkTask(rules, TRAINING, HiddenDays((), (), ())))
    assert codes(f"{name}_reference.zip", reference, rules)[1] <= {"pdf-not-read"}


def test_the_reference_of_hw4_is_as_shipped():
    assert KIT.reference(HomeworkTask(HomeworkConfig(), TRAINING, HiddenDays((), (), ()))) == zip_folder(
        shipped.REFERENCE
    )


@pytest.mark.parametrize("name", ["hw", "hw3"])
@pytest.mark.parametrize("file_name", ["hw4_r1.zip", "Archive.zip"])
def test_another_assignments_name_is_a_matter_of_form(name, file_name):
    student, found = codes(file_name, kit_files(HomeworkConfig(), TRAINING, False, "r1"), homework(name))
    assert student == "r1"
    assert found >= {"file-misnamed", "demo-misnamed"}


def test_a_course_without_a_report_speaks_of_none():
    rules = homework("hw3", {"report": 0, "rule": "baselines"}, required=["NOTES.md"])
    kit = kit_files(rules, TRAINING, False, "r1")
    assert set(kit) == {"README.md", "apple_price_close.csv", "assignment.toml", "hw3_r1.py"}
    readme = kit["README.md"].decode()
    assert "| `NOTES.md` |" in readme
    assert not [word for word in ("report", "PDF", "LaTeX", ".ipynb") if word in readme]
    assert not [word for word in (b"To do", b"cite") if word in kit["hw3_r1.py"]]
    assert codes("hw3_r1.zip", kit | {"NOTES.md": b"", "figure.pdf": b""}, rules) == ("r1", {"starter-kit"})


def test_a_courses_own_starter_takes_the_kits_place():
    kit = kit_files(homework("hw3"), TRAINING, False)["hw3_studentID.py"]
    own = kit.replace(b"EPOCHS = 3", b"EPOCHS = 4")
    rules = homework("hw3", required=[], starter_marks=marks_of({"hw3_studentID.py": own}))
    for script, expected in (own, {"starter-kit"}), (kit, set()):
        assert codes("hw3_r1.zip", {"hw3_r1.py": script.replace(b"studentID", b"r1")}, rules) == ("r1", expected)


def test_a_plain_report_is_not_searched_for_the_homeworks_items():
    aid, _ = read_report({"hw2_r1.pdf": pdf("Our model")}, "r1", plain("hw2", report=40))
    assert [label for label, _ in aid.lines()] == ["Report", "In English"]
