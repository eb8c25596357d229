"""One command at a time changes an output folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from bench.errors import UsageError


@contextmanager
def exclusive_use(out: Path) -> Iterator[None]:
    lock = FileLock(out / ".lock", blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise UsageError(
            f"another run is using {out}: wait for it, or give another --out"
        ) from None
    try:
        yield
    finally:
        lock.release()
