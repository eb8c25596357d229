"""A worker process seen from outside. It imports no torch, as each Ray actor holds one."""

import multiprocessing
import os
import pkgutil
import signal
import threading
from contextlib import suppress
from multiprocessing.connection import Connection


class WorkerProcess:
    def __init__(self) -> None:
        # A forked child hangs in torch's thread pool, and cannot use CUDA.
        context = multiprocessing.get_context("spawn")
        self.connection, theirs = context.Pipe()
        self._process = context.Process(target=_live, args=(theirs,))
        self._process.start()
        theirs.close()

    def send(self, pickled: bytes) -> None:
        with suppress(ConnectionError):  # `receive` reports a worker that has died
            self.connection.send_bytes(pickled)

    def receive(self) -> bytes | str:
        """Its next pickled message, or else how it died."""
        try:
            return self.connection.recv_bytes()
        except (EOFError, OSError):
            self._process.join()
            code = self._process.exitcode
            advice = ": if memory ran out, use fewer --workers" if code == -9 else ""
            return f"its worker process died with exit code {code}{advice}"

    def stop(self) -> None:
        self._process.kill()
        self._process.join()
        self.connection.close()


def _live(connection: Connection) -> None:
    # Both come before the seconds that it takes to import torch.
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the main process decides what Ctrl-C does
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):
        pkgutil.resolve_name("bench.execution.worker:serve")(connection)


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
