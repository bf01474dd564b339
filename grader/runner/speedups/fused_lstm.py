"""This module computes an LSTM with the usual activations in one operation of TensorFlow's, for a window of any length.

The sums are those of Keras, in another order.
"""

from typing import Any, Tuple

import tensorflow as tf

from .lstm import Cell


def can_fuse(cell: Cell) -> bool:
    return cell.activation is tf.tanh and cell.gate_activation is tf.sigmoid


def run_fused(cell: Cell, inputs: Any, states: Any, go_backwards: bool) -> Tuple[Any, Any, Any]:
    """Return what `run_lstm` does."""
    by_time = tf.transpose(inputs, (1, 0, 2))
    if go_backwards:
        by_time = tf.reverse(by_time, [0])
    units = cell.recurrent_kernel.shape[0]
    no_peephole = tf.zeros(units)
    # BlockLSTMV2 has Keras's order of gates, but TensorFlow computes its gradient in this one's order, and so wrongly.
    steps = tf.raw_ops.BlockLSTM(
        seq_len_max=inputs.shape[1],
        x=by_time,
        h_prev=states[0],
        cs_prev=states[1],
        w=_in_the_operations_order(tf.concat([cell.kernel, cell.recurrent_kernel], 0)),
        b=tf.zeros(4 * units) if cell.bias is None else _in_the_operations_order(cell.bias),
        wci=no_peephole,
        wcf=no_peephole,
        wco=no_peephole,
        forget_bias=0,
        cell_clip=0,
    )
    last = steps.h[-1]
    return last, tf.transpose(steps.h, (1, 0, 2)), (last, steps.cs[-1])


def _in_the_operations_order(weights: Any) -> Any:
    admit, keep, candidate, emit = tf.split(weights, 4, axis=-1)
    return tf.concat([admit, candidate, keep, emit], -1)
