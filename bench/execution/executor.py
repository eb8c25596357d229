"""An executor keeps workers in numbered slots and carries their messages. It decides nothing."""

import pickle
from collections.abc import Sequence
from functools import partial
from multiprocessing.connection import wait
from pathlib import Path
from typing import Protocol

from bench.execution.messages import Died, Message, Order, Setup
from bench.execution.worker_process import WorkerProcess
from bench.plugins import load_plugins
from bench.work import Runtime


class Executor(Protocol):
    runtime: Runtime
    workers: int

    def start(self, slot: int) -> None:
        """The new worker says `Ready` when it can take an order."""

    def send(self, slot: int, order: Order) -> None: ...

    def listen(self) -> list[tuple[int, Message]]:
        """Wait for messages, and return them with their slots."""

    def stop(self, slot: int) -> None: ...


def unpack(received: bytes | str) -> Message:
    return pickle.loads(received) if isinstance(received, bytes) else Died(received)


class LocalExecutor:
    def __init__(self, runtime: Runtime, plugins: Sequence[Path], workers: int) -> None:
        self.runtime = runtime
        self.workers = workers
        self._prepare = partial(_load, plugins)
        self._processes: dict[int, WorkerProcess] = {}

    def start(self, slot: int) -> None:
        self._processes[slot] = WorkerProcess()
        self._processes[slot].send(pickle.dumps(Setup(self.runtime, slot, self._prepare)))

    def send(self, slot: int, order: Order) -> None:
        self._processes[slot].send(pickle.dumps(order))

    def listen(self) -> list[tuple[int, Message]]:
        heard = wait([process.connection for process in self._processes.values()])
        return [
            (slot, unpack(process.receive()))
            for slot, process in self._processes.items()
            if process.connection in heard
        ]

    def stop(self, slot: int) -> None:
        self._processes.pop(slot).stop()


def _load(plugins: Sequence[Path]) -> None:
    load_plugins(plugins)
