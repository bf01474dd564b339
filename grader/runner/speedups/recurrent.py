"""This module replaces the loop of a recurrent layer, in the training graph alone.

It stands in for the backend's `rnn` function, so the layers, and what is saved of them, stay as they were built.
"""

import contextlib
import enum
import importlib
import inspect
from typing import Any, Dict, Iterator, Optional

import tensorflow as tf

from ..compat.patching import Function, around
from .fused_lstm import can_fuse, run_fused
from .lstm import Cell, run_lstm

LONGEST_WINDOW = 128
"""A written-out graph grows with the window, and so do the time and the memory that it takes to build."""

_ELEMENTWISE = ("tanh", "sigmoid", "hard_sigmoid", "relu", "linear", "elu", "selu", "softsign", "softplus")


class Rewrite(enum.Enum):
    """Each includes the ones before it."""

    NOTHING = enum.auto()
    FUSED_LSTMS = enum.auto()
    PLAIN_LSTMS = enum.auto()
    ALL = enum.auto()
    """The other recurrent layers get Keras's own unrolling."""


_in_force = Rewrite.NOTHING


@contextlib.contextmanager
def rewriting(rewrite: Rewrite) -> Iterator[None]:
    global _in_force
    before, _in_force = _in_force, rewrite
    try:
        yield
    finally:
        _in_force = before


def _plain_cell(keras: Any, step: Function) -> Optional[Cell]:
    """Return the LSTM cell that `step` computes, if it drops nothing and its activations work value by value."""
    known = inspect.getclosurevars(step).nonlocals
    if step.__qualname__.startswith("standard_lstm."):  # tf-keras goes this way with the gates that cuDNN has.
        return Cell(known["kernel"], known["recurrent_kernel"], known["bias"], tf.tanh, tf.sigmoid)
    if type(known.get("self")) is not keras.layers.LSTM:
        return None
    cell = known["self"].cell
    elementwise = [getattr(keras.activations, name) for name in _ELEMENTWISE]
    if cell.activation not in elementwise or cell.recurrent_activation not in elementwise:
        return None
    if cell.dropout or cell.recurrent_dropout:
        return None
    activations = cell.activation, cell.recurrent_activation
    if activations == (keras.activations.tanh, keras.activations.sigmoid):
        activations = tf.tanh, tf.sigmoid
    return Cell(cell.kernel, cell.recurrent_kernel, cell.bias, *activations)


def _has_a_fixed_window(inputs: Any, options: Dict[str, Any]) -> bool:
    if not isinstance(inputs, tf.Tensor) or inputs.shape.rank != 3 or inputs.dtype != tf.float32:
        return False
    if options.get("time_major") or tf.is_tensor(options.get("input_length")):  # The second is a ragged input.
        return False
    return bool(inputs.shape[1])


def install(keras: Any) -> None:
    module = "tf_keras.src.backend" if keras.__name__ == "tf_keras" else "keras.src.backend.tensorflow.rnn"
    layers = keras.__name__ + ".src.layers.rnn."

    @around(importlib.import_module(module), "rnn")
    def rnn(original: Function, *args: Any, **options: Any) -> Any:
        if _in_force is Rewrite.NOTHING or len(args) != 3:
            return original(*args, **options)
        step, inputs, states = args
        if not getattr(step, "__module__", "").startswith(layers) or not _has_a_fixed_window(inputs, options):
            return original(*args, **options)
        cell = _plain_cell(keras, step) if options.get("mask") is None else None
        may_write_out = _in_force is not Rewrite.FUSED_LSTMS and inputs.shape[1] <= LONGEST_WINDOW
        if cell and (can_fuse(cell) or may_write_out):
            # A learned first state may have one row for the whole batch.
            states = [tf.broadcast_to(state, (tf.shape(inputs)[0], state.shape[1])) for state in states]
            run = run_fused if can_fuse(cell) else run_lstm
            return run(cell, inputs, states, options.get("go_backwards", False))
        unroll = options.get("unroll") or (may_write_out and _in_force is Rewrite.ALL)
        return original(*args, **dict(options, unroll=unroll))
