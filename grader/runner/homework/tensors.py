"""These functions convert between flat rows and what a Keras model takes and gives."""

from typing import Any, Iterator, List

import numpy as np

from .tables import Array

MOST_OUTPUTS = 10000


def as_inputs(rows: Array, shapes: List[List[int]]) -> List[Array]:
    parts = np.split(rows, np.cumsum([np.prod(shape, dtype=int) for shape in shapes[:-1]]), 1) if shapes[1:] else [rows]
    return [part.reshape([len(rows), *shape]) for part, shape in zip(parts, shapes)]


def as_rows(outputs: Any, count: int) -> Array:
    outputs = list(outputs.values()) if isinstance(outputs, dict) else outputs
    arrays = outputs if isinstance(outputs, (list, tuple)) else [outputs]
    return np.concatenate([np.asarray(array, dtype=float).reshape(count, -1) for array in arrays], axis=1)


def stateful_layers(model: Any) -> List[Any]:
    """tf-keras also calls a layer stateful that only holds such a one, and has nothing to reset."""
    return [it for it in _all_layers(model) if getattr(it, "stateful", False) and hasattr(it, "reset_states")]


def _all_layers(model: Any) -> Iterator[Any]:
    if hasattr(model, "_flatten_layers"):
        yield from model._flatten_layers(include_self=False)
    else:  # Keras 2.2.0 tracks the layers of a model, and none inside a student's own layer.
        for layer in model.layers:
            yield from _all_layers(layer) if hasattr(layer, "layers") else [layer]
