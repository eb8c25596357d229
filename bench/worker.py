"""The inside of a worker process: it runs one stage after another and stores their outputs."""

import multiprocessing
import os
import pkgutil
import signal
import threading
import time
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import torch

from bench.code_watch import CodeChangedError, EditTimes, require_unedited
from bench.loop import DivergedError
from bench.machine import origin
from bench.plugins import load_plugins
from bench.seeding import seed_generators
from bench.stage import Failure
from bench.store import Manifest, file_sizes, publish
from bench.work import Runtime, Work
from bench_datasets.dataset import DataError

REPORT_SECONDS = 0.5


@dataclass(frozen=True)
class Order:
    function: str
    arguments: dict[str, Any]
    folder: Path
    code: EditTimes


def serve(connection: Connection, runtime: Runtime, plugins: Sequence[Path], slot: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the main process decides what Ctrl-C does
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    if runtime.device == "cuda":
        configure_cuda(slot)
    load_plugins(plugins)
    while True:
        order = connection.recv()
        try:
            run_stage(order, runtime, connection.send)
        except Exception as error:
            failure = Failure(_reason(error), traceback.format_exc(), isinstance(error, DataError))
            connection.send(failure)
        else:
            connection.send(None)
        if runtime.device == "cuda":
            torch.cuda.empty_cache()  # other workers share the card


def configure_cuda(slot: int) -> None:
    os.environ["CUBLAS_WORKSPACE_CONFIG"] = ":4096:8"
    torch.cuda.set_device(slot % torch.cuda.device_count())
    # Some layers have no deterministic kernel, which is why GPU records promise no exact repeat.
    torch.use_deterministic_algorithms(True, warn_only=True)
    torch.utils.deterministic.fill_uninitialized_memory = False  # type: ignore[attr-defined]


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _reason(error: Exception) -> str:
    if isinstance(error, torch.OutOfMemoryError):
        return "out of GPU memory: use fewer --workers, or a smaller batch_size or image_size"
    if isinstance(error, DataError | DivergedError | CodeChangedError):
        return str(error)
    return f"{type(error).__name__}: {error}"


class _Stopwatch:
    """A stage's seconds, those before an interruption included."""

    def __init__(self, folder: Path, report: Callable[[float], None]) -> None:
        self._file = folder / "seconds"
        self._report = report
        self._reported = time.monotonic()
        earlier = self._file.read_text() if self._file.exists() else ""
        self._start = self._reported - float(earlier or 0)

    def progress(self, share_done: float) -> None:
        if time.monotonic() - self._reported >= REPORT_SECONDS:
            self._reported = time.monotonic()
            self._file.write_text(str(self._reported - self._start))
            self._report(float(share_done))

    def stop(self) -> float:
        self._file.unlink(missing_ok=True)
        return time.monotonic() - self._start


def run_stage(order: Order, runtime: Runtime, report: Callable[[float], None]) -> None:
    function = pkgutil.resolve_name(order.function)
    unfinished = order.folder.with_suffix(".unfinished")
    unfinished.mkdir(parents=True, exist_ok=True)
    # Nothing that an earlier stage or an import left in this process may reach the result.
    torch.set_num_threads(runtime.threads)
    seed_generators(order.folder.name)

    stopwatch = _Stopwatch(unfinished, report)
    # Once a stage is under way it has loaded its code, and an edit need not cost its work.
    check_code_once = cache(lambda: require_unedited(order.code))

    def progress(share_done: float) -> None:
        check_code_once()
        stopwatch.progress(share_done)

    result = function(Work(unfinished, runtime, progress), **order.arguments)
    check_code_once()
    seconds = stopwatch.stop()
    sizes = file_sizes(unfinished)
    manifest = Manifest(result=result, seconds=seconds, origin=origin(runtime), sizes=sizes)
    publish(unfinished, order.folder, manifest)
