"""Runs stages on local worker processes, each as soon as its inputs are stored."""

import multiprocessing
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing.connection import wait
from pathlib import Path
from typing import Protocol

from bench.stage import Failure, Stage
from bench.store import Store
from bench.work import Runtime
from bench.worker import Order, serve


class Observer(Protocol):
    def advanced(self, stage: Stage, share_done: float) -> None: ...

    def ended(self, stage: Stage, failure: Failure | None) -> None: ...


class _Worker:
    def __init__(self, runtime: Runtime, plugins: Sequence[Path], slot: int) -> None:
        # A forked child hangs in torch's thread pool, and cannot use CUDA.
        context = multiprocessing.get_context("spawn")
        self.connection, theirs = context.Pipe()
        self.process = context.Process(target=serve, args=(theirs, runtime, plugins, slot))
        self.process.start()
        theirs.close()
        self.stage: Stage | None = None

    def begin(self, stage: Stage, store: Store) -> None:
        self.stage = stage
        arguments = {
            name: store.folder(value) if isinstance(value, Stage) else value
            for name, value in stage.arguments.items()
        }
        with suppress(ConnectionError):  # `receive` reports a worker that has died
            self.connection.send(Order(stage.function, arguments, store.folder(stage), stage.code))

    def receive(self) -> float | Failure | None:
        """The share done, or at the stage's end its failure, if any."""
        try:
            return self.connection.recv()
        except (EOFError, ConnectionError):
            self.process.join()
            code = self.process.exitcode
            advice = ": if memory ran out, use fewer --workers" if code == -9 else ""
            return Failure(f"its worker process died with exit code {code}{advice}")

    def stop(self) -> None:
        self.process.kill()
        self.process.join()
        self.connection.close()


class LocalExecutor:
    def __init__(
        self, store: Store, runtime: Runtime, plugins: Sequence[Path], workers: int
    ) -> None:
        self._store = store
        self._runtime = runtime
        self._plugins = plugins
        self._slots = range(workers)
        self._workers: dict[int, _Worker] = {}
        self._waiting: list[Stage] = []
        self._unfinished: set[Stage] = set()

    def run(self, stages: Sequence[Stage], observer: Observer) -> None:
        """A failure ends the stages that depend on it, and no others."""
        self._waiting, self._unfinished = list(stages), set(stages)
        try:
            while self._unfinished:
                self._start_ready(observer)
                busy = [(w, w.stage) for w in self._workers.values() if w.stage is not None]
                heard = wait([worker.connection for worker, _ in busy])
                for worker, stage in busy:
                    if worker.connection not in heard:
                        continue
                    message = worker.receive()
                    if isinstance(message, float):
                        observer.advanced(stage, message)
                    else:
                        worker.stage = None
                        self._end(stage, message, observer)
        finally:
            for worker in self._workers.values():
                worker.stop()

    def _start_ready(self, observer: Observer) -> None:
        ready = (s for s in list(self._waiting) if self._unfinished.isdisjoint(s.inputs))
        for slot in self._slots:
            worker = self._workers.get(slot)
            if worker is not None and worker.stage is not None:
                continue
            if (stage := next(ready, None)) is None:
                return
            if worker is None or not worker.process.is_alive():
                worker = self._workers[slot] = _Worker(self._runtime, self._plugins, slot)
            self._waiting.remove(stage)
            worker.begin(stage, self._store)
            observer.advanced(stage, 0.0)

    def _end(self, stage: Stage, failure: Failure | None, observer: Observer) -> None:
        self._unfinished.remove(stage)
        observer.ended(stage, failure)
        while failure and (orphan := next((s for s in self._waiting if stage in s.inputs), None)):
            self._waiting.remove(orphan)
            self._end(orphan, failure, observer)
        for used in stage.inputs:
            if used.transient and not any(used in other.inputs for other in self._unfinished):
                self._store.remove(used)
