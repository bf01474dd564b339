"""This package makes Keras train the student's model faster on a CPU. It changes no layer and no setting of the model.

Every choice follows from the model, the data and the arguments of `fit`. None follows from a clock.
"""

from typing import Any

from ..compat.patching import when_imported

# The package relies on how these versions feed arrays, and call their train function and their recurrent loop.
_TESTED = {"keras": "3.16.", "tf_keras": "2.22."}


def _adapt(keras: Any) -> None:
    is_tested = getattr(keras, "__version__", "").startswith(_TESTED[keras.__name__])
    if is_tested and keras.backend.backend() == "tensorflow":
        from . import feeding, fitting, recurrent

        fitting.install(keras)
        recurrent.install(keras)
        if keras.__name__ == "keras":
            feeding.install()


def install() -> None:
    """Call it before Keras is imported, so that `fit` gets its arguments after `compat` has translated them."""
    for name in _TESTED:
        when_imported(name, _adapt)
