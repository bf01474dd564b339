"""The words that every layer shares."""

from typing import Literal

Kind = str
"""A model's name."""

Part = Literal["public", "private"]
PARTS: tuple[Part, ...] = ("public", "private")

Days = Part | Literal["training"]
"""The end of the training file is all that a dry run is scored on."""

Keras = Literal["keras2", "keras3"]
