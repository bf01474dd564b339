"""Several things, in a sentence."""

from collections.abc import Iterable


def count(number: float, noun: str) -> str:
    figure = f"{number:,g}" if isinstance(number, float) else f"{number:,}"
    return f"{figure} {noun}{'' if number == 1 else 's'}"


def listed(names: Iterable[str], most: int = 5) -> str:
    ordered = sorted(names)
    return ", ".join(ordered[:most]) + (f" and {len(ordered) - most} more" if len(ordered) > most else "")
