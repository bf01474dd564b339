"""This module stops TensorFlow from tuning the pipeline that feeds arrays to Keras 3. The batches stay the same.

Ending a tuned pipeline often waits for about 50 ms, and Keras 3 ends one with each epoch.
"""

import importlib
from typing import Any

import tensorflow as tf

from ..compat.patching import Function, around


def _untuned(dataset: Any) -> Any:
    options = tf.data.Options()
    options.autotune.enabled = False
    return dataset.with_options(options)


def install() -> None:
    adapters = importlib.import_module("keras.src.trainers.data_adapters.array_data_adapter")

    @around(adapters.ArrayDataAdapter, "get_tf_dataset")
    def get_tf_dataset(original: Function, adapter: Any) -> Any:
        dataset = original(adapter)
        return dataset if tf.config.get_visible_devices("GPU") else _untuned(dataset)
