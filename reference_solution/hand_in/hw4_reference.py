"""Homework 4: an MLP and an LSTM forecast the next minute's price. The report explains each part."""

# %% Imports
from typing import Any, Dict, NamedTuple, Optional, Tuple

import numpy as np
import pandas as pd
import tensorflow as tf

try:  # The homework's preamble, for Keras 2.2.
    from keras.backend.tensorflow_backend import set_session

    config = tf.ConfigProto()
    config.gpu_options.allow_growth = True
    set_session(tf.Session(config=config))
except (ImportError, AttributeError):  # The same request, as today's TensorFlow spells it.
    for gpu in tf.config.list_physical_devices("GPU"):
        tf.config.experimental.set_memory_growth(gpu, True)

from keras import optimizers, regularizers
from keras.callbacks import Callback
from keras.layers import LSTM, Dense, Input
from keras.models import Model


# %% Designs
class Design(NamedTuple):
    window: int
    layers: Tuple[int, ...]
    initializer: str
    regularizer: str
    activation: str
    optimizer: str


DESIGNS = {
    "MLP": Design(30, (16,), "he_normal", "l1", "softsign", "rmsprop"),
    "LSTM": Design(10, (17,), "glorot_uniform", "none", "tanh", "adam"),
}

# %% Preprocessing
LEAST_VOLATILITY = 2e-4
BATCH_SIZE = 128


class Rows(NamedTuple):
    x: np.ndarray
    y: np.ndarray
    target: np.ndarray  # The line of the price file that each row forecasts.
    unit: np.ndarray  # The dollars that a label of 1 stands for.


def make_rows(prices: np.ndarray, minutes: np.ndarray, window: int) -> Rows:
    returns = np.concatenate([[0.0], prices[1:] / prices[:-1] - 1])
    returns[minutes == 0] = 0.0
    target = np.flatnonzero(minutes[1:] != 0) + 1
    # Zeros stand in for the returns before the file begins.
    past = np.concatenate([np.zeros(window), returns])[target[:, None] + np.arange(window)]
    volatility = np.sqrt(np.mean(past**2, axis=1) + LEAST_VOLATILITY**2)
    unit = volatility * prices[target - 1]
    return Rows(past / volatility[:, None], returns[target] / volatility, target, unit)


def output_name(model_type: str, ending: str) -> str:
    return f"HW4_reference_{model_type}{ending}"


def preprocess(in_x: str, header: bool) -> None:
    table = pd.read_csv(in_x)
    prices, minutes = np.asarray(table["close_price"]), np.asarray(table["index_min"])
    for model_type, design in DESIGNS.items():
        rows = make_rows(prices, minutes, design.window)
        data = pd.DataFrame(rows.x, columns=[f"x{step + 1}" for step in range(design.window)])
        labels = pd.DataFrame({"y": rows.y})
        if model_type == "LSTM":
            for frame in (data, labels):
                frame.insert(0, "batch_idx", np.arange(len(frame)) // BATCH_SIZE)
        data.to_csv(output_name(model_type, "_data.csv"), header=header, index=False)
        labels.to_csv(output_name(model_type, "_labels.csv"), header=header, index=False)


# %% Networks
PENALTY = 1e-4
REGULARIZERS = {"none": None, "l1": regularizers.l1(PENALTY), "l2": regularizers.l2(PENALTY)}


def hidden_options(design: Design) -> Dict[str, Any]:
    return {
        "activation": design.activation,
        "kernel_initializer": design.initializer,
        "kernel_regularizer": REGULARIZERS[design.regularizer],
    }


def output_layer() -> Dense:
    # It starts at "no change". No bias: a fortnight's drift says nothing about next week's.
    return Dense(1, kernel_initializer="zeros", use_bias=False)


def build(model_type: str, design: Design) -> Model:
    options = hidden_options(design)
    window = hidden = Input((design.window,) if model_type == "MLP" else (design.window, 1))
    for depth, units in enumerate(design.layers, 1):
        if model_type == "MLP":
            hidden = Dense(units, **options)(hidden)
        else:
            more = depth < len(design.layers)
            hidden = LSTM(units, recurrent_activation="sigmoid", return_sequences=more, **options)(hidden)
    return Model(window, output_layer()(hidden))


# %% Training
LOSS = "mean_squared_error"
MOST_EPOCHS = 30
PATIENCE = 5
OPTIMIZERS = {
    "adam": lambda: optimizers.Adam(0.005),
    "nadam": lambda: optimizers.Nadam(0.005),
    "rmsprop": lambda: optimizers.RMSprop(0.005),
    "sgd": lambda: optimizers.SGD(0.02, 0.9),
}


class KeepBestEpoch(Callback):
    """Early stopping that goes back to the best weights, which Keras 2.2.0's own does not."""

    def on_train_begin(self, logs: Any = None) -> None:
        self.loss, self.epoch, self.weights = np.inf, 0, self.model.get_weights()

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        if logs["val_loss"] < self.loss:
            self.loss, self.epoch, self.weights = logs["val_loss"], epoch, self.model.get_weights()
        self.model.stop_training = epoch >= self.epoch + PATIENCE

    def on_train_end(self, logs: Any = None) -> None:
        self.model.set_weights(self.weights)


def shaped_for(model: Model, x: np.ndarray) -> np.ndarray:
    return x.reshape((-1,) + tuple(model.input_shape[1:]))


def predict(model: Model, x: np.ndarray) -> np.ndarray:
    return np.asarray(model.predict_on_batch(shaped_for(model, x)), dtype=float)[:, 0]


def fit(model: Model, design: Design, x: np.ndarray, y: np.ndarray) -> float:
    """Returns the average loss of all batches. The last fifth of the rows decides when to stop."""
    model.compile(optimizer=OPTIMIZERS[design.optimizer](), loss=LOSS)
    options = {"validation_split": 0.2, "callbacks": [KeepBestEpoch()], "verbose": 0}
    fitted = model.fit(shaped_for(model, x), y, batch_size=BATCH_SIZE, epochs=MOST_EPOCHS, **options)
    return float(np.mean(fitted.history["loss"]))


# %% Trust
HELD_BACK = 0.3


def trust(forecasts: np.ndarray, labels: np.ndarray) -> float:
    """The share of a forecast that is sure to come true: the slope, less two standard errors."""
    size = np.sum(forecasts**2)
    if not size > 0:
        return 0.0
    slope = np.sum(forecasts * labels) / size
    error = np.sqrt(np.sum((forecasts * (labels - slope * forecasts)) ** 2)) / size
    return float(np.clip(slope - 2 * error, 0, 1))


class Learned(NamedTuple):
    model: Model
    avg_loss: float
    trust: float


def learn(model_type: str, design: Design, x: np.ndarray, y: np.ndarray) -> Learned:
    model, cut = build(model_type, design), int(len(x) * (1 - HELD_BACK))
    avg_loss = fit(model, design, x[:cut], y[:cut])
    share = trust(predict(model, x[cut:]), y[cut:])
    output = model.layers[-1]
    output.set_weights([share * weights for weights in output.get_weights()])
    return Learned(model, avg_loss, share)


# %% Demo
models: Dict[str, Model] = {}


def train(model_type: str, in_x: str, in_y: str, header: bool) -> Learned:
    design = DESIGNS[model_type]
    data, labels = (pd.read_csv(name, header=0 if header else None).values for name in (in_x, in_y))
    # The LSTM's files begin with batch_idx, so count the columns from the right.
    x, y = data[:, -design.window :], labels[:, -1]
    learned = learn(model_type, design, x, y)
    models[model_type] = learned.model
    learned.model.save(output_name(model_type, "_model.h5"))

    last_loss = np.mean((predict(learned.model, x[-BATCH_SIZE:]) - y[-BATCH_SIZE:]) ** 2)
    values = [design.optimizer, LOSS, BATCH_SIZE, design.window, 1, learned.avg_loss, last_loss]
    names = ["optimizer", "loss", "batch_size", "timesteps", "data_dim", "avg_loss", "last_loss"]
    pd.DataFrame([values], columns=names).to_csv(output_name(model_type, ".csv"), index=False)
    return learned


def hw4_reference_demo(
    in_x: Optional[str] = None,
    in_y: Optional[str] = None,
    mode: Optional[str] = None,
    model_type: Optional[str] = None,
    header: bool = True,
) -> None:
    if mode == "preprocessing" and in_x:
        preprocess(in_x, header)
    elif mode == "train" and in_x and in_y and model_type in DESIGNS:
        learned = train(model_type, in_x, in_y, header)
        print(f"{model_type}: average loss {learned.avg_loss:.4f}, trust {learned.trust:.2f}")
    else:
        raise ValueError("Give mode='preprocessing' and in_x, or mode='train', in_x, in_y and MLP or LSTM.")


# %% Run
if __name__ == "__main__":
    hw4_reference_demo("apple_price_close.csv", mode="preprocessing")
    for kind in DESIGNS:
        hw4_reference_demo(output_name(kind, "_data.csv"), output_name(kind, "_labels.csv"), "train", kind)
