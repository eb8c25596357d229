"""The cores and memory that this process may really use: in a container, not the machine's."""

import math
import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

import psutil

ROOT = Path("/")


def usable_cores(root: Path = ROOT) -> int:
    pinned = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    quotas = _limits(root, "cpu", "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")
    return min([pinned or 1, *(math.ceil(quota / period) for quota, period in quotas)])


def usable_memory(root: Path = ROOT) -> int:
    limits = _limits(root, "memory", "memory.max", "memory.limit_in_bytes")
    return min([psutil.virtual_memory().available, *(limit for (limit,) in limits)])


def _limits(root: Path, controller: str, *files: str) -> Iterator[list[int]]:
    """The numbers in `files`, for each control group above this process that sets a limit."""
    for line in _text(root / "proc/self/cgroup").splitlines():
        _, controllers, name = line.split(":", 2)
        if controllers and controller not in controllers.split(","):  # version 2 names none
            continue
        group = PurePosixPath(name.lstrip("/"))
        for level in (group, *group.parents):
            folder = root / "sys/fs/cgroup" / controllers / level
            words = [word for file in files for word in _text(folder / file).split()]
            if words and all(word.isdecimal() for word in words):  # "max" and -1 mean no limit
                yield [int(word) for word in words]


def _text(file: Path) -> str:
    return file.read_text() if file.exists() else ""
