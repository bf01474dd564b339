"""Top-level training with the real Keras, in a sandbox."""

import io
import json
import time
import zipfile
from pathlib import Path

import pytest

from grader.runner import toplevel
from grader.sandbox.interface import Ended, Quota

DRIVER = """
import importlib, io, json, os, sys, zipfile
channel = os.fdopen(os.dup(1), "wb")
os.dup2(2, 1)
zipfile.ZipFile(io.BytesIO(sys.stdin.buffer.read(int(sys.argv[1])))).extractall("/tmp/code")
sys.path.insert(0, "/tmp/code")
from runner.toplevel import load

results, script = {}, sys.argv[2]
for name in ("keras", "tf_keras"):
    fit = importlib.import_module(name).Model.fit
    loaded = load([("hw4_r1.py", script.replace("KERAS", name))], "hw4_r1.py", "demo", 300, [])
    results[name] = {
        "demo": loaded.module.demo(),
        "skipped": [[each.line, each.reason, each.needed] for each in loaded.skipped],
        "saved": os.path.exists("experiment.h5"),
        "restored": importlib.import_module(name).Model.fit is fit,
    }
reply = json.dumps(results).encode()
channel.write(len(reply).to_bytes(8, "big") + reply)
channel.flush()
"""
SCRIPT = """\
import numpy as np
import KERAS as keras
from sklearn.svm import SVR
X = np.ones((1, 1))
def build():
    made = keras.Sequential([keras.Input((1,)), keras.layers.Dense(1, use_bias=False, kernel_initializer='zeros')])
    made.compile(loss='mse', optimizer=keras.optimizers.SGD(0.25))
    return made
kept, hidden = build(), build()
def demo():
    global model
    model = build()
    model.fit(X, X, verbose=0)
    return [float(each.get_weights()[0][0, 0]) for each in (model, kept, hidden)]
model = build()
model.fit(X, X, epochs=10 ** 9, verbose=0)
model.save('experiment.h5')
SVR().fit(X, X[0])
kept.fit(X, X, epochs=2, verbose=0)
eval('hidden').fit(X, X, epochs=3, verbose=0)
"""


@pytest.mark.slow
def test_only_models_that_the_demo_uses_are_trained(backend):
    code = io.BytesIO()
    with zipfile.ZipFile(code, "w") as archive:
        for path in (home := Path(toplevel.__file__).parents[1]).rglob("*.py"):
            archive.write(path, f"runner/{path.relative_to(home)}")
    quota = Quota(memory_mb=4096, processes=512, disk_mb=256, files=10_000)
    sandbox = backend.start(["-c", DRIVER, str(len(code.getvalue())), SCRIPT], {}, quota)
    deadline = time.monotonic() + 600
    try:
        sandbox.write(code.getvalue(), deadline)
        results = json.loads(sandbox.read(int.from_bytes(sandbox.read(8, deadline), "big"), deadline))
    except (Ended, TimeoutError):
        pytest.fail(sandbox.errors())
    finally:
        sandbox.close()

    expected = {
        # Each step of this training halves the distance from the weight to 1.
        "demo": [0.5, 0.75, 0.875],
        "skipped": [
            [16, "it trains a model", False],
            [17, "it uses model, which a skipped statement left unfinished", False],
            [18, "it trains a model", False],
        ],
        "saved": False,
        "restored": True,
    }
    assert results == {"keras": expected, "tf_keras": expected}
