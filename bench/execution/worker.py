"""The inside of a worker process: it runs one stage after another and stores their outputs."""

import gc
import os
import pkgutil
import platform
import re
import time
import traceback
import warnings
import zipfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from multiprocessing.connection import Connection
from pathlib import Path

import torch
from filelock import FileLock

from bench.errors import UnavailableError, UsageError, disk_full, is_out_of_space
from bench.execution.messages import Done, Halt, Order, Ready, Setup
from bench.loop import CHECKPOINT_FILE, HALF_WRITTEN_CHECKPOINT, DivergedError
from bench.machine import origin
from bench.seeding import seed_generators
from bench.stage import Failure
from bench.storage.code_watch import CodeChangedError, require_unedited
from bench.storage.store import DamagedError, Manifest, publish, read_manifest
from bench.work import Runtime, Work
from bench_datasets.dataset import DataError
from bench_datasets.growing_arrays import JOURNAL_FILE

REPORT_SECONDS = 0.5
SECONDS_FILE, HALF_WRITTEN_SECONDS = "seconds", "seconds.tmp"
SCRATCH = CHECKPOINT_FILE, HALF_WRITTEN_CHECKPOINT, JOURNAL_FILE, SECONDS_FILE, HALF_WRITTEN_SECONDS
# Only CUDA's allocator has an error class for it: not the driver, cuBLAS, MPS or the CPU's.
OUT_OF_MEMORY = re.compile("out of memory|_ALLOC_FAILED|can't allocate memory|not enough memory")


def serve(connection: Connection) -> None:
    setup: Setup = connection.recv()
    try:
        own_code = setup.prepare()
    except UsageError as error:
        connection.send(Halt(str(error)))
        return
    place = platform.node()
    if setup.runtime.device == "cuda":
        configure_cuda(setup.slot)
        place += f" {os.environ.get('CUDA_VISIBLE_DEVICES')} {torch.cuda.current_device()}"
    connection.send(Ready(place))
    while True:
        order: Order = connection.recv()
        order = replace(order, code=own_code or order.code)
        connection.send(_carry_out(order, setup.runtime, connection.send))
        if setup.runtime.device == "cuda":
            # Other workers share the card, and trainers hold their graphs in reference cycles.
            gc.collect()
            torch.cuda.empty_cache()


def configure_cuda(slot: int) -> None:
    os.environ["CUBLAS_WORKSPACE_CONFIG"] = ":4096:8"
    torch.cuda.set_device(slot % torch.cuda.device_count())
    # Some layers have no deterministic kernel, which is why GPU records promise no exact repeat.
    torch.use_deterministic_algorithms(True, warn_only=True)
    warnings.filterwarnings("ignore", message=".*deterministic")
    torch.utils.deterministic.fill_uninitialized_memory = False  # type: ignore[attr-defined]


def _carry_out(
    order: Order, runtime: Runtime, report: Callable[[float], None]
) -> Done | Failure | Halt:
    lock = order.folder.with_suffix(".lock")
    try:
        # A worker that was given up for lost may still be writing, or may have finished.
        with FileLock(lock):
            try:
                read_manifest(order.folder)
            except DamagedError:
                run_stage(order, runtime, report)
            with suppress(OSError):
                lock.unlink()
    except Exception as error:
        if is_out_of_space(error):
            return Halt(disk_full(order.folder.parents[1]))
        return Failure(_reason(error), traceback.format_exc(), isinstance(error, DataError))
    return Done()


def _reason(error: Exception) -> str:
    if isinstance(error, MemoryError | torch.OutOfMemoryError) or (
        isinstance(error, RuntimeError) and OUT_OF_MEMORY.search(str(error))
    ):
        return "out of memory: use fewer --workers, or a smaller batch_size or image_size"
    if isinstance(error, DataError | DivergedError | CodeChangedError | UnavailableError):
        return str(error)
    return f"{type(error).__name__}: {error}"


class _Stopwatch:
    """A stage's seconds, those before an interruption included."""

    def __init__(self, folder: Path, report: Callable[[float], None]) -> None:
        self._file = folder / SECONDS_FILE
        self._report = report
        self._start = self._reported = time.monotonic()
        with suppress(FileNotFoundError, ValueError):
            self._start -= float(self._file.read_text())

    def progress(self, share_done: float) -> None:
        if time.monotonic() - self._reported >= REPORT_SECONDS:
            self._reported = time.monotonic()
            unfinished = self._file.with_name(HALF_WRITTEN_SECONDS)
            unfinished.write_text(str(self.seconds))
            unfinished.replace(self._file)
            self._report(float(share_done))

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._start


def _drop_if_damaged(checkpoint: Path) -> None:
    """torch.load does not compare the checksums that torch.save writes."""
    with suppress(FileNotFoundError, zipfile.BadZipFile), zipfile.ZipFile(checkpoint) as archive:
        if archive.testzip() is None:
            return
    checkpoint.unlink(missing_ok=True)


def run_stage(order: Order, runtime: Runtime, report: Callable[[float], None]) -> None:
    function = pkgutil.resolve_name(order.function)
    unfinished = order.folder.with_suffix(".unfinished")
    unfinished.mkdir(parents=True, exist_ok=True)
    _drop_if_damaged(unfinished / CHECKPOINT_FILE)
    # Nothing that an earlier stage or an import left in this process may reach the result.
    torch.set_num_threads(runtime.threads)
    seed_generators(order.folder.name)

    stopwatch = _Stopwatch(unfinished, report)
    # Once a stage is under way it has loaded its code, and an edit need not cost its work.
    check_code_once = cache(lambda: require_unedited(order.code))

    def progress(share_done: float) -> None:
        check_code_once()
        stopwatch.progress(share_done)

    result = function(Work(unfinished, runtime, progress, resume=True), **order.arguments)
    check_code_once()
    manifest = Manifest(result=result, seconds=stopwatch.seconds, origin=origin(runtime))
    publish(unfinished, order.folder, manifest, SCRATCH)
