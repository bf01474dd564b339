"""Pickles whatever a student keeps. Only a sandbox ever loads the result."""

import importlib
import io
import pickle
import sys
import types
from typing import Any, Callable, Dict, Hashable, List, Optional, Tuple
from unittest.mock import patch

import cloudpickle  # type: ignore[import-not-found,import-untyped,unused-ignore]

Shared = Dict[Hashable, Any]
"""Objects that the loading process has too, by a key that it knows them by."""

_CPU = "cpu"


class NotSaved(BaseException):
    """Not an Exception, so that no fallback of the student's hides it."""


class _Lost:
    """In place of what cannot be pickled, such as an open file. Most of those have no use after training."""

    def __init__(self, what: str) -> None:
        self._what = what

    def _refuse(self, *_: Any, **__: Any) -> Any:
        raise NotSaved(f"it uses an object that could not be saved, {self._what}")

    __getattr__ = __call__ = __getitem__ = __iter__ = __next__ = __len__ = __enter__ = __exit__ = _refuse


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc,unused-ignore]
    def __init__(self, file: io.BytesIO, shared: Shared) -> None:
        super().__init__(file)
        self.lost: List[str] = []
        self._keys = {id(value): key for key, value in shared.items()}
        # Or a lambda would get a copy of its module's globals, and miss their later changes.
        self.globals_ref.update({id(value): value for value in shared.values() if type(value) is dict})
        self._used_cuda = "torch" in sys.modules and sys.modules["torch"].cuda.is_initialized()
        self._keras = _class_if_imported("keras.src.saving.keras_saveable", "KerasSaveable")
        self._traced = _class_if_imported("tensorflow.python.types.core", "PolymorphicFunction")

    def persistent_id(self, value: Any) -> Optional[Hashable]:
        if self._used_cuda and type(value) is str and value.partition(":")[0] == "cuda":
            return _CPU
        return self._keys.get(id(value))

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, (type, types.FunctionType)):
            return super().reducer_override(value)
        try:
            if isinstance(value, self._keras):
                return _reduce_keras(value)
            if isinstance(value, self._traced):
                return _trace_again, (value.python_function, value.input_signature)
            reducer = self.dispatch_table.get(type(value))
            return reducer(value) if reducer else value.__reduce_ex__(self.proto)
        except MemoryError:
            raise
        except Exception as error:
            self.lost.append(type(value).__name__)
            return _Lost, (f"of type {type(value).__name__} ({str(error).strip()[:300]})",)


class _Unpickler(pickle.Unpickler):
    def __init__(self, content: bytes, shared: Shared) -> None:
        super().__init__(io.BytesIO(content))
        self._shared = shared

    def persistent_load(self, key: Hashable) -> Any:
        return _CPU if key == _CPU else self._shared[key]

    def find_class(self, module: str, name: str) -> Any:
        found = super().find_class(module, name)
        return _storage_on_the_cpu if (module, name) == ("torch.storage", "_load_from_bytes") else found


def dumps(value: Any, shared: Shared) -> Tuple[bytes, List[str]]:
    """Also the types of the objects that were left out."""
    file = io.BytesIO()
    pickler = _Pickler(file, shared)
    pickler.dump(value)
    return file.getvalue(), pickler.lost


def loads(content: bytes, shared: Shared) -> Any:
    """What was on a GPU comes back on the CPU."""
    return _Unpickler(content, shared).load()


def _class_if_imported(module: str, name: str) -> Any:
    return getattr(sys.modules.get(module), name, ())


def _trace_again(function: Callable[..., Any], signature: Any) -> Any:
    return importlib.import_module("tensorflow").function(function, signature)


def _storage_on_the_cpu(content: bytes) -> Any:
    return sys.modules["torch"].load(io.BytesIO(content), map_location=_CPU, weights_only=False)


def _reduce_keras(model: Any) -> Any:
    """Keras saves the student's classes and functions by name, and lambdas without their globals. They go beside it."""
    registry, utils = sys.modules["keras.src.saving.object_registration"], sys.modules["keras.src.utils.python_utils"]
    name_of = registry.get_registered_name
    named: Dict[str, Any] = {}
    lambdas: List[Any] = []

    def note_name(code: Any) -> Any:
        if not str(getattr(code, "__module__", "")).startswith("keras."):
            named[name_of(code)] = code
        return name_of(code)

    def note_lambda(function: Any) -> Tuple[int, None, None]:
        lambdas.append(function)
        return len(lambdas) - 1, None, None

    with patch.object(registry, "get_registered_name", note_name), patch.object(utils, "func_dump", note_lambda):
        rebuild, arguments = model.__reduce__()
    return _rebuild_keras, (rebuild, arguments, named, lambdas)


def _rebuild_keras(rebuild: Callable[..., Any], arguments: Any, named: Dict[str, Any], lambdas: List[Any]) -> Any:
    def noted(code: Any, **_: Any) -> Any:
        return lambdas[code if isinstance(code, int) else code[0]]

    custom = importlib.import_module("keras").saving.custom_object_scope(named)
    with custom, patch.object(sys.modules["keras.src.utils.python_utils"], "func_load", noted):
        return rebuild(*arguments)
