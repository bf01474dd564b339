"""This worker holds one saved model and predicts with it."""

import builtins
import importlib
import inspect
import json
import sys
import zipfile
from typing import Any, Callable, Dict, List, Optional

import numpy as np

from .. import workdir
from ..seeds import seed_everything
from .demo import DemoScript
from .tables import Array
from .tensors import MOST_OUTPUTS, as_inputs, as_rows, stateful_layers

_H5_FILE, _NATIVE_FILE = "/tmp/loaded.h5", "/tmp/loaded.keras"
_BASE_OPTIONS = ("name", "trainable", "dtype")
_ONLY_FOR_TRAINING = {"initializer": "Zeros", "regularizer": None, "constraint": None}
# TensorFlow calls these stateful. They only read weights, run a body that is judged too, or never run on a CPU.
_KEEP_NO_STATE = {"ReadVariableOp", "While", "If", "StatefulPartitionedCall", "Assert", "CudnnRNN", "CudnnRNNV3"}


class Predictor(DemoScript):
    _has_no_state = False

    def load(self, blob: bytes, is_native: bool, width: int, fit_shapes: List[List[int]], seed: int) -> Dict[str, Any]:
        """`width` is the number of values in a row. Custom objects come from the program, if it was imported."""
        keras = sys.modules["keras"]
        seed_everything(seed)
        path = _NATIVE_FILE if is_native else _H5_FILE
        workdir.write(path, blob)
        try:
            custom_objects = self._custom_objects(_native_config(path) if is_native else _simplify_config(path))
            # A Lambda is code, and this is the sandbox.
            unsafe = {"safe_mode": False} if keras.__version__.startswith("3.") else {}
            self._model = keras.models.load_model(path, custom_objects, compile=False, **unsafe)
            # A subclass of Model declares no inputs.
            as_fitted = [keras.Input(shape) for shape in fit_shapes or [[width]]] if is_native else []
            self._inputs = getattr(self._model, "inputs", None) or as_fitted
            declared = [_dimensions(tensor) for tensor in self._inputs]
            shapes = _resolve([shape[1:] for shape in declared], fit_shapes, width)
            if shapes is None:
                return {"declared": declared}
            self._shapes, self._fixed_batch = shapes, declared[0][0]
            self._call = self._compile()
            self._outputs(np.zeros((1, width)))
            self.reset()
            return {"declared": declared, "shapes": shapes, "has_no_state": self._has_no_state}
        except BaseException as error:
            return {"failure": self.describe_error(error)}
        finally:
            workdir.remove(path)

    def _custom_objects(self, config: str) -> Dict[str, Any]:
        if not self.places:
            return {}
        own = [module for module in list(sys.modules.values()) if _is_students(module)]
        names = {name: value for module in own + [self.module] for name, value in vars(module).items()}
        # A Lambda is saved without its globals, and every Keras looks them up in a place of its own, then here.
        for name, value in names.items():
            vars(builtins).setdefault(name, value)
        homes = {module.__name__ for module in own + [self.module]}
        # Only those that the model names, or one could take the place of something that Keras looks up itself.
        named = {name: value for name, value in names.items() if json.dumps(name) in config}
        objects = {name: value for name, value in named.items() if getattr(value, "__module__", None) in homes}
        for value in objects.values():
            if isinstance(value, type) and issubclass(value, sys.modules["keras"].layers.Layer):
                _spare_base_options(value)
        return objects

    def _compile(self) -> Callable[[List[Array]], Any]:
        tf = importlib.import_module("tensorflow")
        model = self._model
        if tf.__version__.startswith("1."):
            return lambda inputs: model.predict_on_batch(inputs)
        dtypes = [tf.as_dtype(tensor.dtype) for tensor in self._inputs]
        specs = [tf.TensorSpec([self._fixed_batch, *shape], dtype) for shape, dtype in zip(self._shapes, dtypes)]
        call = tf.function(lambda *inputs: model(list(inputs) if len(inputs) > 1 else inputs[0], training=False))
        traced = call.get_concrete_function(*specs)
        self._has_no_state = _has_no_state(traced.graph.as_graph_def())
        return lambda inputs: traced(*[tf.constant(part.astype(it.as_numpy_dtype)) for part, it in zip(inputs, dtypes)])

    def _outputs(self, rows: Array) -> Array:
        """Predict at most one batch of rows. A fixed batch is filled by repeating the last."""
        filled = rows[np.minimum(np.arange(self._fixed_batch), len(rows) - 1)] if self._fixed_batch else rows
        return as_rows(self._call(as_inputs(filled, self._shapes)), len(filled))[: len(rows)]

    def reset(self) -> None:
        for layer in stateful_layers(self._model):
            layer.reset_states()

    def predict(self, values: List[float], new_day: bool) -> Dict[str, Any]:
        try:
            if new_day:
                self.reset()
            return {"outputs": self._outputs(np.array([values], dtype=float))[0, -MOST_OUTPUTS:].tolist()}
        except BaseException as error:
            return {"failure": self.describe_error(error)}

    def predict_rows(self, blob: bytes, width: int) -> List[Dict[str, Any]]:
        """Predict all rows at once, or none if the batch's size is fixed or the model has a state."""
        if self._fixed_batch or not self._has_no_state:
            return []
        outputs = self._outputs(np.frombuffer(blob).reshape(-1, width))
        return [{"outputs": row[-MOST_OUTPUTS:].tolist()} for row in outputs]

    def average_batch_loss(self, blob: bytes, width: int, label_count: int, batch_size: int) -> Dict[str, Any]:
        """Return the homework's own figure, over rows of inputs and then labels."""
        size = self._fixed_batch or batch_size
        try:
            self.reset()
            table = np.frombuffer(blob).reshape(-1, width + label_count)
            batches = np.split(table, range(size, len(table), size))
            errors = [self._outputs(batch[:, :width])[:, -label_count:] - batch[:, width:] for batch in batches]
            return {"loss": float(np.mean([np.mean(error**2) for error in errors]))}
        except Exception:
            return {"loss": None}


def _spare_base_options(layer: Any) -> None:
    """Keras saves a name and the like with every layer, also where the student's constructor takes no such thing."""
    takes = inspect.signature(layer.__init__).parameters
    takes_any = any(each.kind == each.VAR_KEYWORD for each in takes.values())
    if takes_any or "from_config" in vars(layer):
        return
    refused = set(_BASE_OPTIONS) - set(takes)
    layer.from_config = classmethod(lambda own, config: own(**{key: config[key] for key in set(config) - refused}))


def _native_config(path: str) -> str:
    with zipfile.ZipFile(path) as archive:
        return archive.read("config.json").decode()


def _simplify_config(path: str) -> str:
    """tf-keras saves a student's own function in a form that it cannot load, so it gets its bare name back.

    Options that only training uses are dropped, and with them the need for the code behind them.
    """
    import h5py

    def simplify(config: Dict[str, Any]) -> Any:
        if config.get("class_name") == "function" and isinstance(config.get("config"), str):
            return config["config"]
        return {key: value and _ONLY_FOR_TRAINING.get(key.partition("_")[2], value) for key, value in config.items()}

    with h5py.File(path, "r+") as file:
        config = json.dumps(json.loads(file.attrs["model_config"], object_hook=simplify))
        file.attrs["model_config"] = config.encode()
    return config


def _has_no_state(graph: Any) -> bool:
    """Say whether no forecast can depend on earlier ones, as it does through a random draw or a stateful layer."""
    registry = importlib.import_module("tensorflow.python.framework.op_def_registry")
    bodies = [graph.node, *(function.node_def for function in graph.library.function)]
    operations = {node.op for body in bodies for node in body} - _KEEP_NO_STATE
    return not any(getattr(registry.get(name), "is_stateful", True) for name in operations)


def _is_students(module: Any) -> bool:
    return str(getattr(module, "__dict__", {}).get("__file__", "")).startswith(workdir.WORK + "/")


def _dimensions(tensor: Any) -> List[Optional[int]]:
    return list(tensor.shape.as_list() if hasattr(tensor.shape, "as_list") else tensor.shape)


def _resolve(declared: List[List[Optional[int]]], seen: List[List[int]], width: int) -> Optional[List[List[int]]]:
    """Return the shape of each input without its batch, open dimensions closed; None where a row cannot fill them."""
    shapes = []
    for index, shape in enumerate(declared):
        known = int(np.prod([size for size in shape if size]))
        as_trained = seen[index] if index < len(seen) and len(seen[index]) == len(shape) else None
        shapes.append([size or (as_trained[axis] if as_trained else width // known) for axis, size in enumerate(shape)])
    return shapes if sum(np.prod(shape) for shape in shapes) == width else None
