"""Each kind of model that learners save gets its right score."""

import numpy as np
import pytest

from grader.assignments.homework.demo.backtest import score
from grader.runner.homework.protocol import INSPECTOR

WINDOW = "layers.Input(shape=(STEPS,) if kind == 'MLP' else (STEPS, 1))"
LINEAR = "out = linear(layers.Flatten()(window))"
MODEL = "return keras.Model(window, out)"
WHOLE_BATCHES = "x, y = slide(p); n = len(y) // 256 * 256; x, y = x[:n], y[:n]"
FIXED_BATCH = (WINDOW, "layers.Input(batch_shape=(256, STEPS) if kind == 'MLP' else (256, STEPS, 1))")
CUSTOM_OBJECTS = """\
class Times(layers.Layer):
    def __init__(self, factor, **options):
        super().__init__(**options)
        self.factor = factor

    def call(self, x):
        return x * self.factor

    def get_config(self):
        return dict(super().get_config(), factor=self.factor)


def quarter(x):
    return x / 4


def ones(shape, dtype=None):
    return np.ones(shape, 'float32')
"""
LAMBDAS = [(MODEL, "out = layers.Lambda(lambda v: v * HALF)(layers.Lambda(lambda v: 2 * v)(out)); " + MODEL)]
CUSTOM_LAYERS = [
    (MODEL, "out = layers.Dense(1, activation=quarter, kernel_initializer=ones)(Times(4.)(out)); " + MODEL)
]
# Every gate is open and the cell adds 1 a timestep, so the output counts the timesteps since the last reset.
COUNTERS = """\
def counter():
    return layers.LSTM(
        1, stateful=True, activation=None, recurrent_activation=None, unit_forget_bias=False,
        kernel_initializer='zeros', recurrent_initializer='zeros', bias_initializer='ones',
    )


class HoldsACounter(layers.Layer):
    def __init__(self, **options):
        super().__init__(**options)
        self.counter = counter()

    def build(self, shape):
        self.counter.build(shape)

    def call(self, x):
        return self.counter(x)
"""
# The homework's own LSTM layout: batch_idx on the first row of each batch only, then each timestep's features.
HOMEWORK_LAYOUT = """\
def write_lstm(table, name, header):
    frame = pd.DataFrame(table).add_prefix('x')
    frame.insert(0, 'batch idx', [str(row // 256) if row % 256 == 0 else '' for row in range(len(frame))])
    frame.to_csv(name, header=header, index=False)
"""


def case(name, codes=frozenset(), **options):
    return pytest.param(options, codes, id=name)


@pytest.mark.parametrize(
    ("options", "codes"),
    [
        case("a fixed batch", encode=WHOLE_BATCHES, edits=[FIXED_BATCH]),
        case(
            "an open time dimension",
            edits=[
                ("(STEPS, 1))", "(None, 1))"),
                ("layers.Flatten()(window)", "layers.Reshape((STEPS,))(window)"),
            ],
        ),
        case(
            "the window as one timestep",
            {"report-mismatch"},
            edits=[("(STEPS, 1))", "(1, STEPS))"), ("x.reshape(len(x), STEPS, -1)", "x[:, None]")],
        ),
        case(
            "no declared input shape",
            edits=[
                (
                    MODEL,
                    "fixed = keras.initializers.Constant(kernel.tolist())\n"
                    "    dense = layers.Dense(1, use_bias=False, kernel_initializer=fixed)\n"
                    "    return keras.Sequential([dense]) if kind == 'MLP' else keras.Model(window, out)",
                )
            ],
        ),
        case(
            "a sequence of outputs and of labels",
            {"labels-not-one-column"},
            encode="x, y = slide(p); y = np.c_[x[:, 1:], y]",
            edits=[(MODEL, "out = layers.Concatenate()([layers.Dense(STEPS - 1)(out), out]); " + MODEL)],
        ),
        case(
            "a sequence of outputs for one label",
            train="y = y[:, None]",
            edits=[
                (
                    MODEL,
                    "out = layers.Concatenate()([layers.Dense(STEPS - 1)(out), out])\n"
                    "    out = layers.Reshape((STEPS, 1))(out); " + MODEL,
                )
            ],
        ),
        case("Lambda layers", top="HALF = 0.5", edits=LAMBDAS),
        case("Lambda layers on Keras 3", top="HALF = 0.5", edits=LAMBDAS, keras=3),
        case(
            "an own function under a name of Keras's",
            top="def softsign(x): return x",
            edits=[("use_bias=False", "use_bias=False, activation=softsign")],
        ),
        case("custom objects", top=CUSTOM_OBJECTS, edits=CUSTOM_LAYERS),
        case("custom objects on Keras 3", top=CUSTOM_OBJECTS, edits=CUSTOM_LAYERS, keras=3),
        case(
            "the homework's layout with two features",
            top=HOMEWORK_LAYOUT,
            train="x, y = (x, y) if model_type == 'MLP' else (x[:, 1:], y[:, 1:])",
            edits=[
                (
                    "for kind in WEIGHTS:",
                    "both = np.stack([np.sign(x - x[:, :1]), x], axis=2).reshape(len(x), -1)\n"
                    "        write_lstm(both, 'HW4_<id>_LSTM_data.csv', header)\n"
                    "        write_lstm(y, 'HW4_<id>_LSTM_labels.csv', header)\n"
                    "        for kind in ['MLP']:",
                ),
                ("(STEPS, 1))", "(STEPS, 2))"),
                ("trained = {}", "trained = {}; WEIGHTS['LSTM'] = [.5, 0, .5]"),
                ("256,%d,1,%r,%r' % (STEPS,", "256,%d,%d,%r,%r' % (STEPS, x[0].size // STEPS,"),
            ],
        ),
        case(
            "a generator, beside a saved index",
            train="x, y = x[:, 1:], y[:, 1:]",
            edits=[(", index=False", ""), ("fit(x, y, batch_size=256,", "fit(iter([(x, y)] * 2), steps_per_epoch=1,")],
        ),
        case(
            "a split and a shuffle in train mode",
            train="from sklearn.model_selection import train_test_split\nx, _, y, _ = train_test_split(x, y)",
        ),
    ],
)
def test_the_score_is_right(grade, options, codes):
    graded = grade(**options)
    graded.assert_right()
    assert graded.codes == codes, graded.findings


@pytest.mark.parametrize("layer", ["counter", "HoldsACounter"])
@pytest.mark.parametrize("keras", [2, 3])
def test_a_stateful_model_starts_the_day_reset_and_keeps_its_state_through_it(grade, prices, keras, layer):
    counter = f"layers.Dense(1, kernel_initializer='ones')({layer}()(window))"
    graded = grade(
        keras=keras,
        top=COUNTERS,
        encode=WHOLE_BATCHES,
        edits=[FIXED_BATCH, ("layers.Dense(1, kernel_initializer='zeros')(layers.LSTM(2)(window))", counter)],
    )
    day, minutes = prices.hidden.public[0].prices, np.arange(graded.first_minute, 391)
    timesteps_seen = 6 * (minutes - graded.first_minute + 1)
    assert graded.scores["LSTM"].forecasts == pytest.approx(
        (day[minutes - 1] + day[minutes - 2]) / 2 + timesteps_seen, abs=1e-3
    )


def test_a_layer_that_cannot_be_found_again_gets_a_finding_that_says_where_to_put_it(grade):
    local = "class Local(layers.Layer):\n        def call(self, x): return x\n    out = Local()(out); "
    graded = grade(edits=[(MODEL, local + MODEL)])
    assert graded.codes == {"model-does-not-load"}
    assert "Local" in graded.message("model-does-not-load")
    assert "top level" in graded.message("model-does-not-load")


def test_a_model_that_loads_as_another_is_not_scored_silently(grade):
    graded = grade(top="HALF = 1", train="global HALF; HALF = 0.5", edits=LAMBDAS)
    assert graded.codes == {"model-loads-differently"}


@pytest.mark.parametrize(("dropout", "stays_loaded"), [("", True), ("training=True", False)], ids=["plain", "random"])
def test_a_second_walk_in_the_same_sandboxes_repeats_the_first(grade, warm, prices, dropout, stays_loaded):
    edit = ("linear(layers.Flatten()(window))", f"linear(layers.Dropout(0.3)(layers.Flatten()(window), {dropout}))")
    graded = grade(first_minute=385, edits=[edit])
    held = warm.for_models("keras2").workers
    assert {it.name for it, note in held.items() if note is not None} == ({"MLP", "LSTM"} if stays_loaded else set())
    assert score(graded.bundle, prices.training, prices.hidden, "public", warm).scores == graded.scores


def test_a_model_that_cannot_answer_for_many_rows_is_loaded_again_and_asked_for_each(grade, warm, prices):
    graded = grade(first_minute=385)
    assert graded.manifest.models["MLP"].is_row_wise
    warm.for_models("keras2").do("spawn", name="MLP", service=INSPECTOR.service)  # It cannot predict.
    again = score(graded.bundle, prices.training, prices.hidden, "public", warm).scores
    assert again["LSTM"] == graded.scores["LSTM"]
    assert again["MLP"].forecasts == pytest.approx(graded.scores["MLP"].forecasts, rel=2e-7)  # float32's last bit.
