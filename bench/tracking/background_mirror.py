"""Mirrors records to MLflow while stages run, and never holds the run or Ctrl-C up."""

from collections.abc import Sequence
from contextlib import suppress
from queue import SimpleQueue
from threading import Event, Thread

from bench.tracking.mlflow_mirror import MirrorError, MlflowMirror
from reports.records import AnyRecord


class BackgroundMirror:
    """What it misses or fails to write is left to the next whole sync."""

    def __init__(self, mirror: MlflowMirror) -> None:
        self._mirror = mirror
        self._waiting: SimpleQueue[Sequence[AnyRecord]] = SimpleQueue()
        self._stopping = Event()
        self._thread = Thread(target=self._work, daemon=True)
        self._thread.start()

    def send(self, records: Sequence[AnyRecord]) -> None:
        self._waiting.put(records)

    def stop(self, patience_seconds: float | None = None) -> None:
        self._stopping.set()
        self._waiting.put([])
        self._thread.join(patience_seconds)

    def _work(self) -> None:
        while (records := self._waiting.get()) and not self._stopping.is_set():
            with suppress(MirrorError):
                self._mirror.sync(records)
