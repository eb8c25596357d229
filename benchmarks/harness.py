"""Watches one `bench run`: python -m benchmarks.harness --suite day2night --profile quick"""

import argparse
import hashlib
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from bench.cores import usable_cores
from bench.storage.store import MANIFEST
from benchmarks.timing import BENCH, Row, time_command

QUICK = ("--suite", "day2night", "--profile", "quick")
SAMPLE_SECONDS = 0.5
SAMPLES_A_WEIGHING = 4  # adding up shared pages is slow
IDLE_CORES_ALLOWED = 0.25


@dataclass(frozen=True)
class Figures:
    wall_seconds: float
    peak_bytes: int  # of all its processes together, shared pages counted once
    all_busy: float  # the share of the time in which it used every core
    first_row_seconds: float
    starting: float  # seconds before the first stage
    closing: float  # seconds after the last
    alongside: float  # processor seconds of the main process and of hashing meanwhile, per core

    @property
    def overhead(self) -> float:
        return (self.starting + self.closing + self.alongside) / self.wall_seconds


@dataclass(frozen=True)
class _Sample:
    time: float
    used: float  # processor seconds so far, of all its processes and the watch
    used_by_main: float
    started: bool
    has_row: bool


class _Watch:
    def __init__(self, pid: int, out: Path) -> None:
        self.samples = [_Sample(time.time(), 0, 0, started=False, has_row=False)]
        self.peak_bytes = 0
        self.stored: dict[Path, tuple[float, int]] = {}  # when, and how many bytes
        self._main, self._out = psutil.Process(pid), out
        self._used, self._used_before = {pid: 0.0}, time.process_time()

    def look(self) -> None:
        weigh, memory = len(self.samples) % SAMPLES_A_WEIGHING == 1, 0
        for process in (self._main, *self._main.children(recursive=True)):
            with suppress(psutil.Error):
                self._used[process.pid] = sum(process.cpu_times()[:2])
                if weigh:
                    info = process.memory_full_info()
                    memory += getattr(info, "pss", info.rss)
        self.peak_bytes = max(self.peak_bytes, memory)
        # Watching takes a core from a worker that was ready to use it.
        self._used[os.getpid()] = time.process_time() - self._used_before
        self.note_stored()
        started = any(self._out.glob("store/data/*"))
        has_row = any(file.parts[-3] == "score" for file in self.stored)
        used = sum(self._used.values()), self._used[self._main.pid]
        self.samples.append(_Sample(time.time(), *used, started, has_row))

    def note_stored(self) -> None:
        with suppress(FileNotFoundError):  # translations are deleted as the run goes
            for file in set(self._out.glob(f"store/*/*/{MANIFEST}")) - self.stored.keys():
                if not file.parent.suffix:
                    self.stored[file] = file.stat().st_mtime, json.loads(file.read_bytes())["size"]


def measure(arguments: Sequence[str], out: Path) -> Figures:
    """`arguments` are those of `bench run`, and `out` is a new folder."""
    if out.exists():
        raise FileExistsError(f"{out} exists, and stored stages would shorten the run")
    command = [*BENCH, "run", *arguments, "--out", str(out)]
    with subprocess.Popen(command, stdout=sys.stderr) as process:
        watch = _Watch(process.pid, out)
        while process.returncode is None:
            watch.look()
            with suppress(subprocess.TimeoutExpired):
                process.wait(SAMPLE_SECONDS)
    ended, cores, samples = time.time(), usable_cores(), watch.samples
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    watch.note_stored()
    began, last_stored = samples[0].time, max(when for when, _ in watch.stored.values())
    first = next(sample for sample in samples if sample.started)
    last = [sample for sample in samples if sample.time <= last_stored][-1]
    hashing = sum(size for _, size in watch.stored.values()) / _bytes_hashed_a_second()
    busy = sum(
        after.time - before.time
        for before, after in pairwise(samples)
        if (after.used - before.used) / (after.time - before.time) >= cores - IDLE_CORES_ALLOWED
    )
    return Figures(
        wall_seconds=ended - began,
        peak_bytes=watch.peak_bytes,
        all_busy=busy / (ended - began),
        first_row_seconds=next((each.time for each in samples if each.has_row), ended) - began,
        starting=first.time - began,
        closing=ended - last_stored,
        alongside=(last.used_by_main - first.used_by_main + hashing) / cores,
    )


def _bytes_hashed_a_second() -> float:
    block, began = bytes(2**26), time.process_time()
    hashlib.sha256(block)
    return len(block) / (time.process_time() - began)


def rows(arguments: Sequence[str] = QUICK, out: Path | None = None) -> Iterator[Row]:
    """The run's output is kept only if `out` is given."""
    yield Row("`bench --help`", time_command(["--help"], rounds=9))
    with TemporaryDirectory() as folder:
        run = measure(arguments, out or Path(folder, "out"))
    yield Row(
        f"`bench run {' '.join(arguments)}`",
        f"{run.wall_seconds:.0f} s, the first score after {run.first_row_seconds:.0f} s; "
        f"{run.peak_bytes / 1e9:.1f} GB of memory at the peak",
    )
    yield Row(f"All {usable_cores()} cores busy", f"{run.all_busy:.1%} of the time")
    yield Row(
        "Harness overhead",
        f"{run.overhead:.1%}: {run.starting:.1f} s to start, {run.alongside:.1f} s beside the "
        f"stages, {run.closing:.1f} s to close",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--out", type=Path, help="a new folder, to keep the run's output")
    options, arguments = parser.parse_known_args()
    for row in rows(arguments or QUICK, options.out):
        print(f"| {row.what} | {row.result} |", flush=True)


if __name__ == "__main__":
    main()
