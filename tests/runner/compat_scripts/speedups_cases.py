"""Each case trains twice from one seed, as written and sped up, and returns all that the student's code could see."""

import functools
import json
import math

import h5py
import keras
import numpy as np
import tensorflow as tf
from keras import callbacks, layers
from runner.speedups import feeding, fitting, recurrent, steps

DRAWS = np.random.RandomState(0)
X = DRAWS.normal(size=(44, 3, 2)).astype("float32")
Y = X[:, -1, :1] - X[:, 0, 1:]
USED = set()
HARD, SIGMOID = {"recurrent_activation": "hard_sigmoid"}, {"recurrent_activation": "sigmoid"}
LIMITS = fitting.FEWEST_STEPS, fitting.FEWEST_STEPS_TO_UNROLL
FEEDING = {"as written": lambda dataset: dataset, "sped up": feeding._untuned}
steps._MOST_AT_ONCE = 4  # An epoch of six batches then takes more than one call.


def note_use(owner, name, use, only_if=lambda *_: True):
    original = getattr(owner, name)

    def noted(*args):
        if only_if(*args):
            USED.add(use)
        return original(*args)

    setattr(owner, name, noted)


@functools.lru_cache(None)
def has_a_loop(step):
    graph = step.graph.as_graph_def()
    return any("While" in node.op for node in [*graph.node, *(n for f in graph.library.function for n in f.node_def)])


note_use(steps.Steps, "__init__", "our function")
note_use(steps, "_in_a_loop", "many steps")
note_use(recurrent, "run_lstm", "the written-out LSTM")
note_use(recurrent, "run_fused", "the fused LSTM")
note_use(steps, "_call", "a recurrent loop", lambda step, _: has_a_loop(step))


def both_ways(train, limits=(0, 0)):
    def case():
        seen = {}
        for way, fewest in (("as written", (math.inf, math.inf)), ("sped up", limits)):
            fitting.FEWEST_STEPS, fitting.FEWEST_STEPS_TO_UNROLL = fewest
            feeding._untuned = FEEDING[way]
            keras.backend.clear_session()
            keras.utils.set_random_seed(1)
            USED.clear()
            model, *more = train()
            history = model.history and model.history.history
            seen[way] = json.loads(json.dumps([model.get_weights(), history, more], default=plain))
        return dict(seen, used=sorted(USED))

    return case


under_the_real_limits = functools.partial(both_ways, limits=LIMITS)


def plain(value):
    return np.asarray(value).tolist()


def model_of(*body, batch_size=None, optimizer="sgd", **options):
    model = keras.Sequential([keras.Input(X.shape[1:], batch_size), *body, layers.Dense(1)])
    model.compile(optimizer, "mse", **options)
    return model


def mlp(*more, **options):
    return model_of(layers.Flatten(), layers.Dense(4, activation="tanh"), *more, **options)


def fit(model, x=X, y=Y, **options):
    model.fit(x, y, **dict({"batch_size": 8, "epochs": 2, "verbose": 0}, **options))
    return model


def set_rate(model, rate):
    model.optimizer.learning_rate.assign(rate)


def saved_config(path):
    with h5py.File(path) as file:
        return [file.attrs["model_config"], file.attrs["training_config"]]


class Batches(callbacks.Callback):
    """It reads the model, changes it, and stops it in the middle of the second epoch."""

    def __init__(self):
        super().__init__()
        self.seen = []

    def on_batch_end(self, batch, logs=None):
        self.seen.append([batch, list(logs.items()), self.model.get_weights()[-1]])
        set_rate(self.model, 0.1 / len(self.seen))
        self.model.stop_training = len(self.seen) == 9


@both_ways
def case_dropout_validation_weights_schedule_and_early_stopping():
    model = mlp(layers.Dropout(0.3), layers.BatchNormalization(), optimizer="adam", metrics=["mae"])
    watchers = [
        callbacks.LearningRateScheduler(lambda epoch: 0.01 if epoch < 2 else 3.0),
        callbacks.EarlyStopping(restore_best_weights=True),
        callbacks.ModelCheckpoint("best.h5", save_best_only=True),
    ]
    fit(model, epochs=9, validation_split=0.05, sample_weight=np.linspace(1, 2, 44), callbacks=watchers, verbose=1)
    assert len(model.history.epoch) < 9
    return model, saved_config("best.h5")


@both_ways
def case_later_fits_go_on_in_the_same_random_streams():
    noise = layers.Lambda(lambda values: values + tf.random.normal(tf.shape(values)), output_shape=(4,))
    model, batches = mlp(layers.Dropout(0.3), noise), Batches()
    fit(model, X[:40], Y[:40])
    fit(model, X[:40], Y[:40], callbacks=[batches], epochs=3)
    return fit(model, X[:40], Y[:40], epochs=4, initial_epoch=2), batches.seen


@both_ways
def case_other_calls_after_and_inside_a_fit():
    model, seen = mlp(), []
    extra = callbacks.LambdaCallback(on_epoch_begin=lambda *_, **__: seen.append(model.train_on_batch(X[:5], Y[:5])))
    fit(model, callbacks=[extra], class_weight={0: 1.0, 1: 3.0}, y=(Y > 0).astype("float32"))
    fit(model, callbacks=[callbacks.LambdaCallback(on_batch_end=extra.on_epoch_begin)], epochs=1)
    fit(model, batch_size=5)
    fit(model, X[:40], Y[:40], steps_per_epoch=2, shuffle=False)
    return model, seen, model.train_on_batch(X, Y), model.evaluate(X, Y, verbose=0)


@both_ways
def case_a_callback_on_batches():
    batches = Batches()
    return fit(mlp(layers.Dropout(0.3), metrics=["mae"]), callbacks=[batches], epochs=3), batches.seen


@both_ways
def case_each_kind_of_batch_hook_after_a_fit_without():
    model, seen = fit(mlp()), []

    def note(*_, **__):
        seen.append(model.get_weights()[-1])

    class Begins(callbacks.Callback):
        on_train_batch_begin = note

    fit(model, callbacks=[Begins()])
    fit(model, callbacks=[callbacks.LambdaCallback(on_batch_end=note)])
    fit(model, callbacks=[callbacks.ModelCheckpoint("step.weights.h5", save_weights_only=True, save_freq=7)])
    model.load_weights("step.weights.h5")
    note()
    fit(model, callbacks=[callbacks.LambdaCallback(on_epoch_begin=lambda *_: setattr(model, "stop_training", True))])
    note()
    weights = model.get_weights()
    fit(
        model, y=np.where(np.arange(44)[:, None] == 9, np.nan, Y), shuffle=False, callbacks=[callbacks.TerminateOnNaN()]
    )
    seen.append(model.optimizer.iterations.numpy())
    model.set_weights(weights)
    return fit(model, epochs=1), seen


@both_ways
def case_a_generator_that_runs_dry():
    batches = ((X[start : start + 4], Y[start : start + 4]) for start in range(0, 40, 4))
    return (fit(mlp(), batches, None, batch_size=None, steps_per_epoch=4, epochs=3),)


@both_ways
def case_the_order_of_shuffled_rows():
    model, rows = mlp(optimizer=keras.optimizers.SGD(0.0)), []
    # Each label is far from every other, so a batch's running loss tells which rows it held.
    losses = callbacks.LambdaCallback(on_batch_end=lambda _, logs: rows.append(logs["loss"]))
    return fit(model, y=np.arange(44, dtype="float32")[:, None], epochs=6, callbacks=[losses]), rows


@both_ways
def case_a_dataset():
    batches = tf.data.Dataset.from_tensor_slices((X[:40], Y[:40])).batch(8)
    return (fit(model_of(layers.LSTM(2, **SIGMOID)), batches, None, batch_size=None, shuffle=False),)


@both_ways
def case_a_sequence():
    class Windows(keras.utils.Sequence):
        def __len__(self):
            return 6

        def __getitem__(self, number):
            return X[8 * number : 8 * number + 8], Y[8 * number : 8 * number + 8]

    return (fit(mlp(), Windows(), None, batch_size=None, shuffle=False),)


def a_model_with_two_inputs(gates):
    first, second = keras.Input(X.shape[1:]), keras.Input(X.shape[1:])
    lstm = layers.LSTM(2, return_state=True, **gates)
    _, output, memory = lstm(first)
    output, _, memory = lstm(second, initial_state=[output, memory])
    model = keras.Model([first, second], layers.Dense(1)(layers.Add()([output, memory])))
    model.compile("sgd", "mse")
    return (fit(model, [X[:40], X[4:]], Y[:40]),)


@both_ways
def case_two_inputs_and_hard_gates():
    return a_model_with_two_inputs(HARD)


@both_ways
def case_two_inputs_and_sigmoid_gates():
    return a_model_with_two_inputs(SIGMOID)


def stacked_lstms_saved_from_a_callback(gates):
    model = model_of(
        layers.Bidirectional(layers.LSTM(2, return_sequences=True, kernel_regularizer="l2", **gates)),
        layers.Dropout(0.2),
        layers.LSTM(3, return_sequences=True, use_bias=False, **gates),
        layers.LSTM(3, activation="relu", use_bias=False),
    )
    set_rate(model, 0.3)
    fit(model, X[:40], Y[:40], callbacks=[callbacks.LambdaCallback(on_epoch_end=lambda *_: model.save("inside.h5"))])
    return model, saved_config("inside.h5"), model.to_json()


@both_ways
def case_stacked_lstms_with_hard_gates():
    return stacked_lstms_saved_from_a_callback(HARD)


@both_ways
def case_stacked_lstms_with_sigmoid_gates():
    return stacked_lstms_saved_from_a_callback(SIGMOID)


def a_stateful_lstm(gates):
    model = model_of(layers.LSTM(2, stateful=True, **gates), batch_size=4)
    set_rate(model, 0.3)
    fit(model, batch_size=4, shuffle=False)
    return model, [state.numpy() for state in model.layers[0].states]


@both_ways
def case_a_stateful_lstm_with_hard_gates():
    return a_stateful_lstm(HARD)


@both_ways
def case_a_stateful_lstm_with_sigmoid_gates():
    return a_stateful_lstm(SIGMOID)


@both_ways
def case_masks():
    model = model_of(
        layers.Masking(),
        layers.LSTM(2, return_sequences=True),
        layers.GRU(2),
    )
    return (fit(model, X[:40] * (X[:40, :, :1] > -0.5), Y[:40]),)


@both_ways
def case_an_lstm_with_dropout():
    return (fit(model_of(layers.LSTM(2, dropout=0.3, recurrent_dropout=0.3)), X[:40], Y[:40]),)


@both_ways
def case_a_long_window():
    model = keras.Sequential([keras.Input((recurrent.LONGEST_WINDOW + 1, 1)), layers.LSTM(1, **HARD)])
    model.compile("sgd", "mse")
    return (fit(model, np.resize(X, (40, recurrent.LONGEST_WINDOW + 1, 1)), Y[:40]),)


@both_ways
def case_a_large_state():
    rows = fitting.LARGEST_STATE
    x, y = np.resize(X, (2 * rows, *X.shape[1:])), np.resize(Y, (2 * rows, 1))
    return (fit(model_of(layers.LSTM(2, **HARD)), x, y, batch_size=rows),)


@both_ways
def case_a_long_window_and_a_large_state_with_sigmoid_gates():
    rows, window = fitting.LARGEST_STATE // 2, recurrent.LONGEST_WINDOW + 1
    model = keras.Sequential([keras.Input((window, 1)), layers.LSTM(3, **SIGMOID), layers.Dense(1)])
    model.compile("sgd", "mse")
    x, y = np.resize(X, (2 * rows, window, 1)), np.resize(Y, (2 * rows, 1))
    return (fit(model, x, y, batch_size=rows),)


@both_ways
def case_a_subclassed_lstm():
    class Own(layers.LSTM):
        pass

    return (fit(model_of(Own(2)), X[:40], Y[:40]),)


@both_ways
def case_a_layer_that_takes_a_gradient():
    class Slope(layers.Layer):
        def __init__(self):
            super().__init__()
            self.lstm = layers.LSTM(2, unroll=True, **SIGMOID)

        def build(self, shape):
            self.lstm.build(shape)

        def call(self, inputs):
            with tf.GradientTape() as tape:
                tape.watch(inputs)
                output = self.lstm(inputs)
            return tape.gradient(output, inputs)[:, 0]

    return (fit(model_of(Slope()), X[:40], Y[:40]),)


@both_ways
def case_a_subclassed_model():
    class Own(keras.Model):
        def __init__(self):
            super().__init__()
            self.lstm, self.last = layers.LSTM(2, **SIGMOID), layers.Dense(1)

        def call(self, inputs):
            return self.last(self.lstm(inputs))

    model = Own()
    model.compile("sgd", "mse")
    return (fit(model, X[:40], Y[:40]),)


@both_ways
def case_one_learned_first_state_for_the_whole_batch():
    class Learned(layers.Layer):
        def build(self, shape):
            self.state = self.add_weight(name="state", shape=(1, 2), initializer="ones")

        def call(self, inputs):
            return tf.identity(self.state)

    window = keras.Input(X.shape[1:])
    output = layers.LSTM(2, unroll=True, **SIGMOID)(window, initial_state=[Learned()(window), Learned()(window)])
    model = keras.Model(window, layers.Dense(1)(output))
    model.compile("sgd", "mse")
    return (fit(model, X[:40], Y[:40]),)


@both_ways
def case_own_ways_of_stepping():
    class Own(keras.Sequential):
        def train_step(self, data):
            return super().train_step(data)

    own = Own([keras.Input(X.shape[1:]), layers.Flatten(), layers.Dense(1)])
    own.compile("sgd", "mse")
    models = [own, mlp(steps_per_execution=2), mlp(run_eagerly=True)]
    return own, [fit(model, X[:16], Y[:16]).get_weights() for model in models]


@under_the_real_limits
def case_a_brief_training():
    return (fit(mlp()),)


@under_the_real_limits
def case_too_brief_to_unroll():
    return (fit(model_of(layers.GRU(1)), X[:25], Y[:25], batch_size=1, epochs=LIMITS[0] // 25),)
