"""Remembers what was computed from a file, so that a command need not read a large set again."""

import atexit
import logging
import os
import sqlite3
import threading
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

# Clocks tick coarsely: a file changed this recently could change again and keep its times.
SETTLED_AFTER = 3.0
_ROWS_A_WRITE = 2000

_lock = threading.Lock()
_log = logging.getLogger(__name__)


def remembered(kind: str, path: Path, compute: Callable[[Path], bytes]) -> bytes:
    """`compute(path)`, unless the file is as it was. `kind` must change when `compute` does."""
    try:
        status = path.stat()
    except OSError:
        return compute(path)  # which explains it
    if time.time() - status.st_ctime < SETTLED_AFTER:
        return compute(path)
    # No program can set the change time back, as `cp -p` does the modification time.
    stamp = f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    return recalled(f"{kind} {path.absolute()}", stamp, lambda: compute(path))


def recalled(name: str, stamp: str, compute: Callable[[], bytes]) -> bytes:
    """`compute()`, unless the last result of that name had this stamp. Threads may share it."""
    key = os.fsencode(name)
    with _lock:
        value = _table().get(key, stamp)
    if value is None:
        value = compute()
        with _lock:
            _table().put(key, stamp, value)
    return value


class _Table:
    """Only ever saves time: where its file cannot be used, everything is computed."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._waiting: dict[tuple[bytes, str], bytes] = {}
        self._database: sqlite3.Connection | None = None
        try:
            file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._database = sqlite3.connect(file, timeout=30, check_same_thread=False)
            self._database.execute(
                "CREATE TABLE IF NOT EXISTS results (key BLOB PRIMARY KEY, stamp TEXT, value BLOB)"
            )
        except (OSError, sqlite3.Error) as error:
            self._give_up(error)

    def get(self, key: bytes, stamp: str) -> bytes | None:
        rows = self._run("SELECT value FROM results WHERE key = ? AND stamp = ?", (key, stamp))
        return rows[0][0] if rows else self._waiting.get((key, stamp))

    def put(self, key: bytes, stamp: str, value: bytes) -> None:
        self._waiting[key, stamp] = value
        if len(self._waiting) >= _ROWS_A_WRITE:
            self.write()

    def write(self) -> None:
        rows, self._waiting = [(*row, value) for row, value in self._waiting.items()], {}
        self._run("REPLACE INTO results VALUES (?, ?, ?)", *rows)

    def _run(self, statement: str, *rows: tuple[bytes | str, ...]) -> list[tuple[bytes]]:
        if self._database is None:
            return []
        try:
            with self._database as database:
                return [found for row in rows for found in database.execute(statement, row)]
        except sqlite3.Error as error:
            self._give_up(error)
            return []

    def _give_up(self, error: Exception) -> None:
        self._database = None
        _log.warning("%s: %s. Every data file will be read anew.", self._file, error)


@cache
def _table() -> _Table:
    table = _Table(user_cache_path("i2i-bench") / "files.sqlite")
    atexit.register(table.write)
    return table
