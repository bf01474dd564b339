"""This module records what is known of a model at the moment of saving, and cannot be learned from its file."""

import functools
import hashlib
import importlib
import io
import os
import sys
from typing import Any, Dict, List, NamedTuple, Optional

import numpy as np

from ..compat.patching import Function, around
from ..workdir import read_regular
from .fits import Fit, FitWatch
from .tensors import MOST_OUTPUTS, as_inputs, as_rows, stateful_layers

# A checkpoint for each epoch must not fill the memory with copies.
_FILES_REMEMBERED = 16


class Save(NamedTuple):
    digest: bytes
    losses: Dict[str, Optional[bool]]
    layers: List[str]
    witness: Optional[Dict[str, List[float]]]
    native: bytes
    """This is the same model in Keras 3's own format, which can hold what its .h5 files cannot give back."""


class SaveWatch:
    def __init__(self, fits: FitWatch) -> None:
        self._fits = fits
        self.begin()
        keras = sys.modules["keras"]
        self._wrap(keras.Model, "save")
        self._wrap(keras.models, "save_model")
        if hasattr(keras, "saving"):
            keras.saving.save_model = keras.models.save_model

    def begin(self) -> None:
        self._saves: Dict[str, Save] = {}
        self.model: Any = None
        """This is the one that was saved last."""
        self.fit: Optional[Fit] = None
        """This is its training."""

    def of(self, path: str) -> Save:
        """Find the save by content, since a checkpoint may be copied or renamed.

        An edited file gets the last losses.
        """
        digest, saves = _digest(path), list(self._saves.values())[::-1]
        edited = Save(digest, saves[0].losses if saves else {}, [], None, b"")
        return next((save for save in saves if save.digest == digest), edited)

    def _wrap(self, owner: Any, name: str) -> None:
        @around(owner, name)
        def watched(save: Function, model: Any, filepath: Any, *args: Any, **kwargs: Any) -> Any:
            result = save(model, filepath, *args, **kwargs)
            self._note(model, str(filepath))
            return result

    def _note(self, model: Any, path: str) -> None:
        fit, path = self._fits.fit_of(model), os.path.abspath(path)
        self.model, self.fit = model, fit
        self._fits.note_weights(model)
        self._saves.pop(path, None)
        native = b"" if path.endswith(".keras") else _native(model)
        losses, witness = (dict(fit.losses), _witness(model, fit)) if fit else ({}, None)
        self._saves[path] = Save(_digest(path), losses, _layers_in_use(model), witness, native)
        if len(self._saves) > _FILES_REMEMBERED:
            del self._saves[next(iter(self._saves))]


def _digest(path: str) -> bytes:
    try:
        return hashlib.sha256(read_regular(path)).digest()
    except OSError:
        return b""


def _layers_in_use(model: Any) -> List[str]:
    """The file names a student's own class, and not the layers inside it. Keras 2.2.0 did not track those."""
    layers = model._flatten_layers(include_self=False) if hasattr(model, "_flatten_layers") else []
    return sorted({type(layer).__name__[:100] for layer in layers if layer.built})


def _native(model: Any) -> bytes:
    if not sys.modules["keras"].__version__.startswith("3."):
        return b""
    file = io.BytesIO()
    try:
        importlib.import_module("keras.src.saving.saving_lib").save_model(model, file)
    except Exception:  # The student did not ask for this copy, so it must not end their training.
        return b""
    return file.getvalue()


def _witness(model: Any, fit: Fit) -> Optional[Dict[str, List[float]]]:
    """Return one input and the model's output for it, to tell later whether the file loads as the same model."""
    if fit.inputs is None or stateful_layers(model):
        return None
    values = fit.inputs[-1]
    inputs = as_inputs(np.tile(values, (fit.batch_size or 1, 1)).astype("float32"), fit.shapes)
    given = inputs if len(inputs) > 1 else inputs[0]
    in_graph_mode = sys.modules["tensorflow"].__version__.startswith("1.")
    call = model.predict_on_batch if in_graph_mode else functools.partial(model, training=False)
    try:
        once, again = (as_rows(call(given), len(inputs[0]))[0].tolist() for _ in range(2))
    except Exception:
        return None
    return {"values": values.tolist(), "outputs": once[-MOST_OUTPUTS:]} if once == again else None
