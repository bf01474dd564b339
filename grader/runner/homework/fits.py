"""This module watches what the student's train mode hands to Keras."""

import hashlib
import sys
import weakref
from typing import Any, Callable, Dict, FrozenSet, List, MutableMapping, Optional

import numpy as np

from ..compat.patching import Function, around
from .tables import Array

_SAMPLE_ROWS = 32
_KERAS_BATCH_SIZE = 32


class ReachedFit(BaseException):
    """This ends a call at its first fit. It is no Exception, so that the student's handlers let it pass."""


class Fit:
    """This is one model's training."""

    def __init__(self, x: Any, y: Any, batch_size: Optional[int]) -> None:
        self.inputs: Optional[Array] = None
        self.labels: Optional[Array] = None
        self.rows: Optional[int] = None
        self.shapes: List[List[int]] = []
        self.batch_size = batch_size
        self.losses: Dict[str, Optional[bool]] = {}
        self._calls = 1
        try:
            many = isinstance(x, (list, tuple)) and all(hasattr(part, "shape") for part in x) and len(x) != len(y)
            parts = [np.asarray(part, dtype=float) for part in (x if many else [x])]
            labels = np.asarray(y, dtype=float)
            picks = np.unique(np.linspace(0, len(labels) - 1, _SAMPLE_ROWS).astype(int))
            self.inputs = np.column_stack([part[picks].reshape(len(picks), -1) for part in parts])
            self.labels = labels[picks].reshape(len(picks), -1)
        except (TypeError, ValueError, IndexError):  # A generator or a dataset: reading it would use it up.
            return
        self.rows, self.shapes = len(labels), [list(part.shape[1:]) for part in parts]
        self.batch_size = batch_size or _KERAS_BATCH_SIZE

    def sample_again(self, x: Any, y: Any) -> None:
        """Add a row of ever fewer later calls. In a loop's first batch alone, two columns may hold the same values."""
        self._calls += 1
        if self.inputs is None or self._calls & (self._calls - 1):
            return
        later = Fit(x, y, None)
        if later.inputs is None or later.labels is None or self.labels is None:
            return
        if later.shapes == self.shapes and later.labels.shape[1] == self.labels.shape[1]:
            self.inputs = np.vstack([self.inputs, later.inputs[-1:]])
            self.labels = np.vstack([self.labels, later.labels[-1:]])


def _fingerprint(model: Any) -> FrozenSet[bytes]:
    """Return its weights, in any order. Empty for a model that has none yet."""
    weights = model.weights if model.built else []
    eager = not sys.modules["tensorflow"].__version__.startswith("1.")
    values = [weight.numpy() for weight in weights] if eager else sys.modules["keras"].backend.batch_get_value(weights)
    return frozenset(hashlib.sha256(np.asarray(value).tobytes()).digest() for value in values)


class FitWatch:
    def __init__(self) -> None:
        self.begin(stop_at_fit=False)
        self._keras = sys.modules["keras"]
        self._wrap("fit", self._on_fit)
        self._wrap("train_on_batch", self._on_batch)
        for name in ("get_weights", "save_weights"):
            self._wrap(name, self.note_weights)

    def begin(self, stop_at_fit: bool) -> None:
        self._stop_at_fit = stop_at_fit
        self._fits: MutableMapping[Any, Fit] = weakref.WeakKeyDictionary()
        self._by_weights: Dict[FrozenSet[bytes], Fit] = {}
        self._latest_model: Any = None
        self.first: Optional[Fit] = None
        self.latest: Optional[Fit] = None

    def note_weights(self, model: Any, *_: Any, **__: Any) -> None:
        """Call it where weights leave a model, so that another model that gets them is known by them."""
        if model in self._fits:
            self._by_weights[_fingerprint(model)] = self._fits[model]

    def fit_of(self, model: Any) -> Optional[Fit]:
        """Return the training of this model, or of the one whose weights it has: a checkpoint read back, or a copy."""
        if model in self._fits:
            return self._fits[model]
        if self._latest_model is not None:
            self.note_weights(self._latest_model)
        return self._by_weights.get(_fingerprint(model))

    def _wrap(self, name: str, notice: Callable[..., None]) -> None:
        @around(self._keras.Model, name)
        def watched(method: Function, *args: Any, **kwargs: Any) -> Any:
            notice(*args, **kwargs)
            return method(*args, **kwargs)

    def _on_fit(self, model: Any, x: Any = None, y: Any = None, batch_size: Any = None, *_: Any, **__: Any) -> None:
        if model not in self._fits:
            self._fits[model] = Fit(x, y, int(batch_size) if isinstance(batch_size, (int, np.integer)) else None)
        else:
            self._fits[model].sample_again(x, y)
        self.latest = fit = self._fits[model]
        self._latest_model = model
        self.first = self.first or fit
        if self._stop_at_fit:
            raise ReachedFit
        loss = getattr(model, "loss", None)
        name = str(getattr(loss, "__name__", getattr(loss, "name", loss)))[:100]
        if name not in fit.losses:
            fit.losses[name] = self._computes_mse(loss)

    def _on_batch(self, model: Any, x: Any = None, y: Any = None, *_: Any, **__: Any) -> None:
        self._on_fit(model, x, y, len(y) if hasattr(y, "__len__") else None)

    def _computes_mse(self, loss: Any) -> Optional[bool]:
        """Judge a loss by its values, since a function can have any name. Return None if it cannot be called."""
        tf = sys.modules["tensorflow"]
        truth, guess = np.array([[0.5], [3.0], [-2.0]], "float32"), np.array([[0.75], [0.25], [5.0]], "float32")
        try:
            value = self._keras.losses.get(loss)(tf.constant(truth), tf.constant(guess))
            mean = np.mean(value.numpy() if hasattr(value, "numpy") else self._keras.backend.eval(value))
        except Exception:
            return None
        return bool(np.isclose(mean, np.mean((truth - guess) ** 2), rtol=1e-4))
