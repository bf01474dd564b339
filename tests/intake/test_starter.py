import pytest

from grader.intake.assembling import assemble
from grader.intake.sources import read_source
from grader.intake.starter import check_is_own_work, marks_of
from tests.intake.zips import notebook

CODE = """import json
from features import lags

WINDOW = 3


class Model:
    def fit(self, history):
        self.rate = json.load(open("settings.json"))["rate"]
        self.rows = lags(history, WINDOW, f"bikes_studentID_{WINDOW:>{2}}.log", "extra.csv")
"""
STARTER = {
    "bikes_studentID.py": CODE,
    "features.py": "def lags(*given):\n    return given\n",
    "settings.json": '{"rate": 1}',
    "table-1.npy": "1",
    "README.md": "To do",
}


def encoded(files):
    return {path: text.encode() if isinstance(text, str) else text for path, text in files.items() if text is not None}


MARKS = marks_of(encoded(STARTER))
OWN = CODE.replace("studentID", "R06001")


def is_untouched(changes, marks=MARKS):
    files = encoded(STARTER | {"bikes_studentID.py": None, "main.py": OWN} | changes)
    main = next(path for path in files if path.startswith("main"))
    trees = assemble(files, read_source(main, files[main]), [], "train.csv").trees
    return bool(check_is_own_work(trees, marks, files, "r06001"))


def test_marks_are_stored_so_they_never_change():
    assert MARKS == ("15e9e029cf6a", "data:435f7914ba63", "data:e2165b163c3d", "fabaf8fafa4d")


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"README.md": "Mine", "plot.png": "", "notes.txt": ""},
        {"main.py": None, "main.ipynb": notebook(*OWN.split("\n\n\n"))},
        {"main.py": OWN.replace("class Model:", 'class Model:  # Mine\n\n    """Truly."""').replace("    ", "\t")},
        {"main.py": f"import os\n{OWN}\nprint('done')\nNAME = 'Ann'\ndef unused(): pass"},
    ],
)
def test_what_cannot_change_a_model_leaves_the_starter_untouched(changes):
    assert is_untouched(changes)


@pytest.mark.parametrize(
    "added",
    [
        "WINDOW = 4",
        "WINDOW += 1",
        "class Model(Model): pass",
        "class Second: pass",
        "from mine import lags",
        "import ujson as json",
        "Model.rate = 2",
        "setattr(Model, 'rate', 2)",
        "print(setattr(Model, 'rate', 2))",
        "def open(path): pass",
        "@register\ndef unused(): pass",
        "def bikes_r06001_demo(): pass",
    ],
)
def test_an_addition_that_can_change_a_model_is_own_work(added):
    assert not is_untouched({"main.py": f"{OWN}\n{added}\n"})


@pytest.mark.parametrize(
    "changes",
    [
        {"main.py": OWN.replace("= 3", "= 3.0")},
        {"main.py": OWN.replace("WINDOW = 3", "")},
        {"features.py": "def lags(*given):\n    return given[0]\n"},
        {"features.py": ""},
        {"json.py": "load = 1"},
        {"settings.json": '{"rate": 2}'},
        {"table-1.npy": "2"},
        {"table-1.npy": None},
        {"extra.csv": "1"},
    ],
)
def test_a_changed_constant_module_or_data_file_is_own_work(changes):
    assert not is_untouched(changes)


def test_without_marks_nothing_is_untouched():
    assert marks_of({"empty.py": b"# To do", "data.csv": b"1"}) == ()
    assert not is_untouched({}, ())
