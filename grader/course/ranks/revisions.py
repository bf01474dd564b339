"""Works something out once for each state of the database, however many threads ask for it."""

import math
import threading
import time
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from sqlalchemy import Engine, event, text

from grader.course.store.database import Database

Value = TypeVar("Value")


class _Watch:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._lock = threading.Lock()
        self._connection: Any = None
        event.listen(engine, "engine_disposed", self._close)

    def revision(self) -> object:
        """Differs after every commit, by any process."""
        if self._engine.dialect.name != "sqlite":
            with self._engine.connect() as connection:
                return connection.scalar(text("SELECT pg_current_snapshot()::text"))
        # SQLite counts for each connection apart, and leaves out its own writes. So one is kept that only watches.
        with self._lock:
            if self._connection is None:
                self._connection = self._engine.raw_connection()
                self._connection.detach()
            return self._connection, self._connection.cursor().execute("PRAGMA data_version").fetchall()

    def _close(self, _engine: Engine) -> None:
        with self._lock:
            if self._connection is not None:
                self._connection.close()
            self._connection = None


class _Memo:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.looked_at = -math.inf
        self.revision: object = None
        self.value: Any = None


_WATCHES: WeakKeyDictionary[Database, _Watch] = WeakKeyDictionary()
_REGISTERING = threading.Lock()


def until_changed(work_out: Callable[[Database], Value]) -> Callable[[Database], Value]:
    """One thread at a time runs `work_out`. Its value is shared, so treat it as read-only."""
    memos: WeakKeyDictionary[Database, _Memo] = WeakKeyDictionary()

    @wraps(work_out)
    def remembered(database: Database) -> Value:
        asked_at = time.monotonic()
        with _REGISTERING:
            watch = _WATCHES.get(database) or _WATCHES.setdefault(database, _Watch(database.engine))
            memo = memos.setdefault(database, _Memo())
        with memo.lock:
            # A look that began during the wait will do, or steady writes would make each waiting thread start anew.
            if memo.looked_at <= asked_at:
                # Read first: a write that slips in between then costs one more run, and is never missed.
                looked_at, revision = time.monotonic(), watch.revision()
                if revision != memo.revision:
                    memo.value, memo.revision = work_out(database), revision
                memo.looked_at = looked_at
            value: Value = memo.value
            return value

    return remembered
