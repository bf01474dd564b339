"""Code as learners save it, read by intake and then really imported."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.intake.zips import DEMO, HEAD, codes, found, notebook, read

DRIVER = """
import json, sys, time
sys.path.append(sys.argv[1])
from grader.runner import clock
from grader.runner.toplevel import load
clock.now = time.monotonic  # Only a sandbox has a clock of its own.
cells, file, function = json.load(sys.stdin)
loaded = load(cells, file, function, 30, [])
print("\\n" + json.dumps([getattr(loaded.module, function)(), [each.reason for each in loaded.skipped]]))
"""


@pytest.fixture
def result_of(tmp_path):
    def run(handin):
        for name, content in handin.files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content)
        program = handin.program
        request = json.dumps([[(cell.place, cell.source) for cell in program.cells], program.file, program.function])
        command = [sys.executable, "-c", DRIVER, str(Path(__file__).parents[2])]
        done = subprocess.run(command, cwd=tmp_path, input=request, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        result, skipped = json.loads(done.stdout.splitlines()[-1])
        assert skipped == []
        return result

    return run


def line_of(text, source):
    return source[: source.index(text)].count("\n") + 1


@pytest.mark.parametrize(
    "content",
    [
        ("# coding: big5\n" + HEAD + "    return '作業'\n").replace("\n", "\r\n").encode("big5"),
        (HEAD + "    return '作業'\n").encode("utf-8-sig"),
        "# 第四次\n".encode("big5") + (HEAD + "    return '作業'\n").encode(),
    ],
)
def test_encodings_of_a_script_and_of_its_helper(content, result_of):
    assert result_of(read({"hw4_r1.py": content})) == "作業"
    assert result_of(read({"hw4_r1.py": "from main import hw4_r1_demo", "main.py": content})) == "作業"


def test_work_under_a_magic_is_kept(result_of):
    handin = read(
        {
            "hw4_r1.ipynb": notebook(
                "%matplotlib inline\n!pip install keras\npip install h5py\nfiles = !ls\nlen?",
                "%%time\na = 1",
                "%%capture output\n%%time\n%time b = a + 1\nc = %time b + 1",
                "%%bash\nexit 1",
                "%%writefile made.py\nd = 4",
                "%run extra.py\nfrom made import d",
                "  f = 6",
                HEAD + "    %time g = 7\n    !ls\n    return [a, b, c, d, e, f, g]",
            ),
            "extra.py": "e = 5",
        }
    )
    assert result_of(handin) == [1, 2, 3, 4, 5, 6, 7]
    assert "code-left-out" not in codes(handin)


def test_magics_move_no_line():
    cell = "\n%%time\n\n!pip install \\\n  keras\n%time a = 1\nmarker = 1"
    source = read({"hw4_r1.ipynb": notebook(cell, DEMO)}).program.cells[0].source
    assert line_of("marker", source) == line_of("marker", cell)


def test_a_script_exported_by_nbconvert(result_of):
    script = (
        "get_ipython().run_line_magic('matplotlib', 'inline')\n"
        "get_ipython().magic('time a = 1')\n"
        f"get_ipython().run_cell_magic('time', '', {HEAD + '    return [a, marker]'!r})\n"
        "from __future__ import division\n"
        "marker = 2\n"
    )
    handin = read({"hw4_r1.py": script})
    assert result_of(handin) == [1, 2]
    assert line_of("marker", handin.program.cells[-1].source) == 5


def test_a_cell_that_does_not_parse_is_left_out(result_of):
    handin = read({"hw4_r1.ipynb": notebook("a = 1", "We now train the model.", DEMO)})
    assert result_of(handin) == 1
    assert "hw4_r1.ipynb, cell 2, line 1" in found(handin, "code-left-out")


def test_a_notebook_in_format_3(result_of):
    book = {"worksheets": [{"cells": [{"cell_type": "code", "input": [DEMO]}]}], "nbformat": 3}
    assert result_of(read({"hw4_r1.ipynb": json.dumps(book)})) == 1


PYTHON2 = f"""\
import cPickle
import numpy as np
from tools import half
{HEAD}\tprint "start", 7 / 2
        n = 9
        n /= 2
        try:
            raise ValueError, "old"
        except ValueError, error:
            pass
        total = reduce(lambda a, b: a + b, xrange(4))
        marker = [n, 7 / 2 * 2, 2 * 7 / 2 / 3, 7 / 2., -7 / 2, (1 +
            8) / 2, half(5), round(2.5), total]
        return marker + (np.array([5]) / 2).tolist() + map(abs, [-1]) + range(1)
"""


def test_python_2_keeps_its_lines_and_its_arithmetic(result_of):
    handin = read({"hw4_r1.py": PYTHON2, "tools.py": "def half(x): return x / 2"})
    assert result_of(handin) == [4, 6, 2, 3.5, -4, 4, 2, 3.0, 6, 2, 1, 0]
    assert line_of("return marker", handin.program.cells[0].source) == line_of("return marker", PYTHON2)
    assert "hw4_r1.py, tools.py" in found(handin, "python2-converted")


def test_python_2_writes_csv_and_pickles_as_it_used_to(result_of):
    script = f"""\
import csv, cPickle
{HEAD}    with open('a.csv', 'wb') as out:
        csv.writer(out).writerow(['loss', 1])
        print >>out, 'mse,2'
    with open('a.pkl', 'w') as out:
        cPickle.dump(list(csv.reader(open('a.csv', 'rb'))), out)
    return cPickle.load(open('a.pkl'))
"""
    assert result_of(read({"hw4_r1.py": script})) == [["loss", "1"], ["mse", "2"]]


HALF = HEAD + "    return 7 / 2"


@pytest.mark.parametrize(
    ("members", "value"),
    [
        ({"hw4_r1.ipynb": notebook("%time print 'a'", HALF, python="2.7.15")}, 3),
        ({"hw4_r1.py": HALF, "hw4_r1.ipynb": notebook(HALF, python="2.7.15")}, 3),
        ({"hw4_r1.py": "xrange(1)\n" + HALF}, 3),
        ({"hw4_r1.py": "xrange = range\nxrange(1)\n" + HALF}, 3.5),
        ({"hw4_r1.py": "def unused(): return xrange(1), f'{1}'\n" + HALF}, 3.5),
        ({"hw4_r1.ipynb": notebook("from __future__ import division", "print 'a'", HALF, python="2.7.15")}, 3.5),
        ({"hw4_r1.ipynb": notebook("print 'tried once'", HALF)}, 3.5),
        ({"hw4_r1.ipynb": notebook("def pasted(): return xrange(1)", HALF)}, 3.5),
        ({"hw4_r1.py": "def pasted(): return xrange(1)\n" + HALF, "hw4_r1.ipynb": notebook(HALF)}, 3.5),
    ],
)
def test_division_is_that_of_the_students_own_python(members, value, result_of):
    assert result_of(read(members)) == value


def test_data_and_helpers_above_and_beside_the_program(result_of):
    script = (
        "import sys\nsys.path.append('../lib')\nfrom tools import K\nfrom top import T\n"
        f"{HEAD}    paths = ['../data/a.txt', 'Sub\\\\B.txt', '../same.txt', 'same.txt', 'D:/ML/A.txt']\n"
        "    return [K, T] + [open(path).read() for path in paths]"
    )
    others = {"lib/tools.py": "K = 1", "top.py": "T = 2", "data/a.txt": "a", "code/sub/b.txt": "b"}
    others |= {"same.txt": "above", "code/same.txt": "here", "code/hw4_r1.py": script}
    handin = read({f"hw4/{name}": text for name, text in others.items()})
    assert result_of(handin) == [1, 2, "a", "b", "above", "here", "a"]
    assert "../data/a.txt" in found(handin, "paths-redirected")


@pytest.mark.parametrize("folder", ["C:/Users/me/", "../data/", "/content/drive/"])
def test_a_path_to_the_training_file_on_the_students_computer_is_redirected(folder):
    handin = read({"hw4_r1.py": f"PATH = '{folder}apple_price_close.csv'\n{DEMO}"})
    assert handin.program.cells[0].source == f"PATH = 'apple_price_close.csv'\n{DEMO}"


def test_other_strings_are_left_alone():
    script = "A = ['./data/', 'DATA', 'a.b', '..', '/data', 'Data.', './a.txt', "
    script += f"f'{{1}}/A.txt', '/a.txt', up + '/apple_price_close.csv']\n{DEMO}"
    assert read({"hw4_r1.py": script, "data/x": "", "a.txt": ""}).program.cells[0].source == script
