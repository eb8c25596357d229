"""What the benchmarks share: data to work on, taking turns, and ratios with their spread."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

from bench_datasets.dataset import Domain
from bench_datasets.image_set import ImageSet
from bench_datasets.prepare import prepare
from bench_datasets.samples import Size
from bench_datasets.streets import Streets

BENCH = [sys.executable, "-m", "bench"]

Kind = TypeVar("Kind")


class Row(NamedTuple):
    what: str
    result: str


def street_images(folder: Path, domain: Domain, count: int, size: Size) -> ImageSet:
    streets = Streets()
    prepare(streets.frames(domain, "train", count), streets.info, size, folder / domain)
    return ImageSet(folder / domain)


def take_turns(
    contenders: Mapping[Kind, Callable[[], float]], rounds: int
) -> dict[Kind, list[float]]:
    """Each one's seconds in each round. By turns, so that a drift of the machine hits all alike."""
    turns = [{kind: run() for kind, run in contenders.items()} for _ in range(rounds)]
    return {kind: [turn[kind] for turn in turns] for kind in contenders}


def time_command(arguments: Sequence[str], rounds: int) -> str:
    """The wall time of a whole `bench` command, start-up included."""
    times = []
    for _ in range(rounds):
        began = time.perf_counter()
        subprocess.run([*BENCH, *arguments], check=True, stdout=subprocess.DEVNULL)
        times.append(time.perf_counter() - began)
    return f"{statistics.median(times):.2f} s ({min(times):.2f} to {max(times):.2f})"


def speed_ups(stock: Sequence[float], ours: Sequence[float]) -> list[float]:
    return [theirs / own for theirs, own in zip(stock, ours, strict=True)]


def spread(ratios: Sequence[float]) -> str:
    return f"{statistics.median(ratios):.2f}x ({min(ratios):.2f} to {max(ratios):.2f})"
