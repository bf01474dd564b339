"""Keeps a crowd from queueing behind a value that is slow to make and changes all the time."""

import math
import threading
import time
from collections.abc import Callable
from typing import Generic, TypeVar

Value = TypeVar("Value")

REST_SECONDS = 3.0
OLDEST_SECONDS = 4.0
"""Past this age, readers wait for the new value."""


class Recent(Generic[Value]):
    """A reader who is alone gets a fresh value. In a crowd, one reader makes it while the rest get the last one."""

    _value: Value

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._made_at = -math.inf
        self._crowded = False

    def get(self, make: Callable[[], Value]) -> Value:
        asked_at = time.monotonic()
        age = asked_at - self._made_at
        if self._crowded and age < REST_SECONDS:
            return self._value
        if not self._lock.acquire(blocking=False):
            self._crowded = True
            if age < OLDEST_SECONDS:
                return self._value
            self._lock.acquire()
        try:
            if self._made_at < asked_at:
                self._crowded = False
                self._value = make()
                self._made_at = time.monotonic()
            return self._value
        finally:
            self._lock.release()
