"""The only cache of a course. Whatever it holds is good for one version, and shared: treat it as read-only."""

import math
import threading
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar

Value = TypeVar("Value")

REST_SECONDS = 3.0
"""For so long, a crowd is content with a value that was just made."""
OLDEST_SECONDS = 5.0
"""Past this age, a crowd waits for the new value. Making one beside the crowd may take up to two seconds."""


@dataclass
class _Slot:
    making: threading.Lock = field(default_factory=threading.Lock)
    version: int = -1
    value: Any = None
    good_at: float = -math.inf
    is_crowded: bool = False


class Cache:
    def __init__(self, version: Callable[[], int]) -> None:
        self._version = version
        self._slots: dict[Hashable, _Slot] = {}

    def get(
        self, name: Hashable, make: Callable[[Value | None], Value], may_lag: bool = False, seen: int | None = None
    ) -> Value:
        """`make` is given the last value, and run by one thread at a time.

        With `may_lag`, readers who would queue behind it get the last value. One who is alone never does.
        A caller who has just `seen` the version saves a query.
        """
        slot = self._slots.get(name) or self._slots.setdefault(name, _Slot())
        age = time.monotonic() - slot.good_at
        value: Value = slot.value
        if may_lag and slot.is_crowded and age < REST_SECONDS:
            return value
        wanted = self._version() if seen is None else seen
        if slot.version < wanted and slot.making.locked():
            slot.is_crowded = True
            if may_lag and age < OLDEST_SECONDS:
                return value
            if may_lag:  # What is being made will do, or each write meanwhile would keep the crowd waiting again.
                wanted = slot.version + 1
        with slot.making:
            if slot.version < wanted:
                slot.is_crowded, version = False, self._version()
                slot.value, slot.version = make(slot.value), version
            slot.good_at, value = time.monotonic(), slot.value
            return value
