"""This module decides, at each `fit`, whether it is sped up and whether anything could see single batches."""

import inspect
from typing import Any, Dict, List, Optional

import tensorflow as tf

from ..compat.patching import Function, around, ignore
from .recurrent import Rewrite
from .steps import Keras2Steps, Keras3Steps, Steps

FEWEST_STEPS = 500
"""A briefer training would not earn back the time that it takes to build our graphs."""
FEWEST_STEPS_TO_UNROLL = 3000
"""Keras's own unrolling takes several seconds to build."""
LARGEST_STATE = 8192
"""This is the batch size times a recurrent layer's units. Beyond it a loop is faster than a written-out one."""

_DEFAULT_BATCH = 32
_BATCH_HOOKS = ("on_batch_begin", "on_batch_end", "on_train_batch_begin", "on_train_batch_end")


def _trains_plainly(keras: Any, model: Any) -> bool:
    """Say whether Keras's own step runs as a graph on the CPU, one batch a call."""
    return (
        all(_inherits(model, keras.Model, name) for name in ("train_step", "compute_metrics", "make_train_function"))
        and (model.steps_per_execution is None or int(model.steps_per_execution) == 1)
        and not (model.run_eagerly or tf.config.functions_run_eagerly() or model.jit_compile)
        and not getattr(model, "autotune_steps_per_execution", False)
        and not tf.distribute.has_strategy()
        and model.distribute_strategy is tf.distribute.get_strategy()
        and not tf.config.get_visible_devices("GPU")
    )


def _inherits(instance: Any, base: Any, method: str) -> bool:
    return getattr(getattr(instance, method, None), "__func__", None) is getattr(base, method)


def _sees_batches(keras: Any, callback: Any) -> bool:
    """Say whether it could look at the model, or change it, between two batches."""
    base = keras.callbacks.Callback
    if type(callback) is keras.callbacks.ModelCheckpoint and callback.save_freq == "epoch":
        base = type(callback)
    return not all(_inherits(callback, base, hook) for hook in _BATCH_HOOKS)


def _recurrent_layers(keras: Any, holder: Any) -> List[Any]:
    return [layer for layer in holder._flatten_layers() if isinstance(layer, keras.layers.RNN)]


def _rewrite_for(keras: Any, model: Any, steps: int, batch_size: int) -> Rewrite:
    recurrent = _recurrent_layers(keras, model)
    # A student's own `call` may take a gradient through a layer, or compile it with XLA.
    own = [it for it in model._flatten_layers() if not type(it).__module__.startswith(keras.__name__ + ".")]
    if any(_recurrent_layers(keras, layer) for layer in own):
        return Rewrite.NOTHING
    # A student's own cell may count its calls or draw random numbers.
    if any(type(layer) not in (keras.layers.LSTM, keras.layers.GRU, keras.layers.SimpleRNN) for layer in recurrent):
        return Rewrite.NOTHING
    if any(batch_size * layer.units > LARGEST_STATE for layer in recurrent):
        return Rewrite.FUSED_LSTMS
    # tf-keras draws other dropout masks when it unrolls.
    if keras.__name__ == "tf_keras" and any(layer.dropout or layer.recurrent_dropout for layer in recurrent):
        return Rewrite.PLAIN_LSTMS
    return Rewrite.ALL if steps >= FEWEST_STEPS_TO_UNROLL else Rewrite.PLAIN_LSTMS


def _guide_class(keras: Any) -> Any:
    steps_class = Keras2Steps if keras.__name__ == "tf_keras" else Keras3Steps
    most_steps = getattr(getattr(keras, "config", None), "max_steps_per_epoch", ignore)

    class Guide(keras.callbacks.Callback):  # type: ignore[misc]
        """This callback runs after the student's. It puts our train function in place, and tells it of each epoch."""

        def __init__(self, model: Any, others: List[Any], settings: Dict[str, Any]) -> None:
            super().__init__()
            self._others, self._settings = others, settings
            self._is_first = getattr(model, "train_function", None) is None

        def on_train_begin(self, logs: Any = None) -> None:
            # A function that has run keeps its graph and its place in the random streams, so it stays.
            total = (self.params["steps"] or 0) * (self.params["epochs"] - self._settings.get("initial_epoch", 0))
            if self._is_first and total >= FEWEST_STEPS and _trains_plainly(keras, self.model):
                rewrite = _rewrite_for(keras, self.model, total, self._batch_size())
                self.model.train_function = steps_class(self.model.train_function, rewrite)

        def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
            function = self.model.train_function
            if isinstance(function, Steps) and self._is_whole_arrays() and _trains_plainly(keras, self.model):
                # Keras looks at `stop_training` only after a batch.
                watched = self.model.stop_training or any(_sees_batches(keras, other) for other in self._others)
                function.begin_epoch(self.params["steps"], self._batch_size(), watched)

        def _batch_size(self) -> int:
            """It is exact for whole arrays, and a guess for any other source."""
            return int(self._settings.get("batch_size") or _DEFAULT_BATCH)

        def _is_whole_arrays(self) -> bool:
            """Only arrays come with a `y`. Any other source may run dry, or depend on when it is read."""
            is_cut = self._settings.get("steps_per_epoch") is not None or most_steps()
            return self._settings.get("y") is not None and not is_cut

    return Guide


def install(keras: Any) -> None:
    parameters = list(inspect.signature(keras.Model.fit).parameters)[1:]
    guide_class = _guide_class(keras)

    @around(keras.Model, "fit")
    def fit(original: Function, model: Any, *args: Any, **kwargs: Any) -> Any:
        settings = dict(zip(parameters, args), **kwargs)
        callbacks: Optional[List[Any]] = settings.get("callbacks")
        is_well_formed = len(settings) == len(args) + len(kwargs)
        if not is_well_formed or not isinstance(callbacks, (list, tuple, type(None))):
            return original(model, *args, **kwargs)
        others = list(callbacks or [])
        try:
            return original(model, **dict(settings, callbacks=[*others, guide_class(model, others, settings)]))
        finally:
            if isinstance(getattr(model, "train_function", None), Steps):
                model.train_function.end_fit()
