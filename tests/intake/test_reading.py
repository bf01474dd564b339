"""Which code is picked, on which Keras, and what is said of its form."""

import pytest

from tests.intake.zips import DEMO, HEAD, PREAMBLE, SCRIPT, codes, complete, found, notebook, read, refusal


def without(ending):
    return {name: text for name, text in complete().items() if not name.endswith(ending)}


@pytest.mark.parametrize("ending", [".ipynb", ".tplx", ".bib", ".pdf"])
def test_a_missing_file_is_named_and_costs_nothing(ending):
    (finding,) = read(without(ending)).findings
    assert (finding.severity, finding.found) == ("warning", f"The zip lacks hw4_r1{ending}.")


def test_a_misnamed_file_is_told_from_a_missing_one():
    handin = read(without(".pdf") | {"report.PDF": ""})
    assert [finding.found for finding in handin.findings] == ["report.PDF should be hw4_r1.pdf."]


def test_the_notebook_alone_is_enough():
    handin = read(without(".py") | {"Untitled.ipynb": notebook(DEMO), "old/hw4_r1.ipynb": notebook(DEMO)})
    assert (handin.program.file, handin.program.cells[0].source, codes(handin)) == ("hw4_r1.ipynb", SCRIPT, [])


def test_the_script_counts_where_the_two_differ():
    handin = read(complete(SCRIPT.replace("return 1", "return 2")))
    assert handin.program.file == "hw4_r1.py"
    assert "hw4_r1_demo" in found(handin, "script-differs")
    assert codes(read(complete(f"# Exported.\n{SCRIPT}\nprint(3)"))) == []


@pytest.mark.parametrize(("script", "cause"), [(SCRIPT + "x = (", "line 8"), (PREAMBLE, "no demo function")])
def test_the_notebook_stands_in_for_an_unusable_script(script, cause):
    handin = read(complete(script))
    assert (handin.program.file, codes(handin)) == ("hw4_r1.ipynb", ["script-unusable"])
    assert cause in found(handin, "script-unusable")


@pytest.mark.parametrize("name", ["demo", "hw4_demo", "HW4_r1_Demo", "hw4_studentID_demo", "hw4_r2_demo"])
def test_a_near_miss_of_the_name_runs(name):
    script = SCRIPT.replace("hw4_r1_demo", name) + "def plot_demo(prices): pass\n"
    handin = read(complete(script))
    assert (handin.program.file, handin.program.function, codes(handin)) == ("hw4_r1.py", name, ["demo-misnamed"])


def test_a_function_with_the_homeworks_parameters_is_the_last_resort():
    script = SCRIPT.replace("hw4_r1_demo", "run")
    assert read({"hw4_r1.py": script}).program.function == "run"
    assert read(complete(script)).program.function == "hw4_r1_demo"


def test_the_ids_letter_case_is_the_students_to_choose():
    handin = read({name.replace("r1", "R1"): text.replace("r1", "R1") for name, text in complete().items()})
    assert (handin.program.function, codes(handin)) == ("hw4_R1_demo", [])


def test_code_under_another_id_runs():
    handin = read(complete(), student="r9")
    assert (handin.program.function, codes(handin)) == ("hw4_r1_demo", ["file-misnamed", "demo-misnamed"])


def test_the_demo_may_come_from_a_helper():
    handin = read({"hw4_r1.py": "from lib.main import hw4_r1_demo", "lib/main.py": SCRIPT})
    assert (handin.program.file, codes(handin)) == ("hw4_r1.py", ["file-missing"])
    handin = read({"hw4_r1.py": "from main import *\nimport main\nmain.N = 3", "main.py": SCRIPT})
    assert (handin.program.file, handin.program.function) == ("hw4_r1.py", "hw4_r1_demo")


def test_other_parameters_are_reported_but_the_homeworks_other_spellings_are_not():
    assert "demo-signature" in codes(read(complete(SCRIPT.replace(", header=True", ""))))
    assert "demo-signature" not in codes(read(complete(SCRIPT.replace("in_x", "x_in").replace("in_y", "y_in"))))


@pytest.mark.parametrize(
    ("members", "words"),
    [
        ({"hw4_r1.py": "def plot(prices): pass  # hw4_r1_demo"}, "No function hw4_r1_demo was found in hw4_r1.py"),
        ({"hw4_r1.pdf": ""}, "no .py or .ipynb"),
        ({"hw4_r1.py": "\n" + HEAD + "    x = = 1"}, "hw4_r1.py, line 3 has a syntax error"),
        ({"hw4_r1.py": "print 'a'\n" + HEAD + "    x = = 1"}, "hw4_r1.py, line 3 has a syntax error"),
        ({"hw4_r1.ipynb": notebook("1", HEAD + "    x = = 1")}, "hw4_r1.ipynb, cell 2, line 2"),
        ({"hw4_r1.ipynb": notebook(DEMO, HEAD + "    x = = 1")}, "hw4_r1.ipynb, cell 2, line 2"),
        ({"hw4_r1.ipynb": notebook(DEMO)[:-9]}, "not a Jupyter notebook"),
        ({"hw4_r1.ipynb": notebook("N = 8", DEMO).replace("cell_type", "kind", 1)}, "damaged"),
        ({"hw4_r1.ipynb": "[1]"}, "not a Jupyter notebook"),
        ({"hw4_r1.py": DEMO.encode("utf-16")}, "UTF-16"),
        ({"hw4_r1.py": "# coding: klingon\n" + DEMO}, "unknown encoding"),
        ({"hw4_r1.py": DEMO + "x = " + "-" * 100_000 + "1"}, "hw4_r1.py"),
        ({"hw4_r1.py": DEMO + "x = 1\n" * 200_000}, "more than 1,000,000 characters"),
    ],
)
def test_with_no_demo_to_run_the_cause_is_named(members, words):
    finding = refusal(members)
    assert words in finding.found
    assert "demo" in finding.found


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (PREAMBLE, []),
        ("".join(f"# {line}\n" for line in PREAMBLE.splitlines()), ["gpu-preamble-missing"]),
        (PREAMBLE.replace("True", "False"), ["gpu-preamble-missing"]),
        (PREAMBLE.replace("set_session(tf.Session(config=config))", ""), ["gpu-preamble-missing"]),
        ("K.set_session(tf.Session(config=tf.ConfigProto(gpu_options=tf.GPUOptions(allow_growth=True))))\n", []),
        ("from keras import ops\n", ["gpu-growth-not-set"]),
        ("from keras import ops\ntf.config.experimental.set_memory_growth(gpu, True)\n", []),
    ],
)
def test_the_gpu_preamble(code, expected):
    assert codes(read(complete(code + DEMO))) == expected


@pytest.mark.parametrize(
    ("code", "keras"),
    [
        ("from keras import ops", ("keras3",)),
        ("import keras as k\nk.ops.mean(1)", ("keras3",)),
        (PREAMBLE, ("keras2",)),
        ("from keras.layers.core import Dense", ("keras2",)),
        ("optimizers.Adam(lr=0.1)", ("keras2",)),
        ("model.fit(x, y, nb_epoch=1)", ("keras2",)),
        ("print 'hello'", ("keras2",)),
        ("Adam(learning_rate=0.1)", ("keras3", "keras2")),
        (
            "try:\n    import tensorflow as tf\n    tf.GPUOptions(allow_growth=True); tf.Session()\nexcept: pass",
            ("keras2", "keras3"),
        ),
        ("import tensorflow as tf\ntf.keras.Sequential()", ("keras3", "keras2")),
        (
            "from keras import ops\ntry:\n    import keras.backend.tensorflow_backend\nexcept: pass",
            ("keras3", "keras2"),
        ),
        ("import keras  # keras.ops\ntrain(lr=0.1, learning_rate='keras.layers.core')", ("keras2", "keras3")),
    ],
)
def test_the_keras_is_picked_from_the_program_and_the_helpers_it_imports(code, keras):
    assert read({"hw4_r1.py": f"{code}\n{DEMO}"}).keras == keras
    assert read({"hw4_r1.py": f"import a\n{DEMO}", "a.py": "from lib import b", "lib/b.py": code}).keras == keras
    unused = {"hw4_r1.py": f"import keras.models\n{DEMO}", "models.py": code}
    assert read(unused).keras == ("keras2", "keras3")
