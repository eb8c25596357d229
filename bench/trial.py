"""Times a stage's real function on a few images and a few steps."""

import pkgutil
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import median
from typing import Any

import torch

from bench.work import Work

SECONDS_A_PHASE = 0.5
WARMING_STEPS = 2
MOST_STEPS = 12
# So slow a step hides what a first one costs extra, and is not taken twice.
SLOW_STEP_SECONDS = 3.0
# More than this went to imports, which a worker pays only once.
LONGEST_SET_UP = 0.5


class _Timer:
    def __init__(self) -> None:
        self.all_steps = 0.0  # the seconds that they would take
        self.taken_steps = 0.0
        self.marks: list[tuple[float, float]] = []  # share done, time

    def progress(self, share_done: float) -> None:
        self.marks.append((share_done, _now()))

    def choose_steps(self, steps: range, phase_starts: Sequence[int]) -> Iterator[int]:
        for start, stop in pairwise(sorted({steps.start, *phase_starts, steps.stop})):
            times: list[float] = []
            for step in range(start, stop)[:MOST_STEPS]:
                began = _now()
                yield step
                times.append(_now() - began)
                if sum(times[1:]) > SECONDS_A_PHASE or times[0] > SLOW_STEP_SECONDS:
                    break
            self.taken_steps += sum(times)
            self.all_steps += median(times[WARMING_STEPS:] or times[-1:]) * (stop - start)


def _now() -> float:
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    elif torch.backends.mps.is_available():
        torch.mps.synchronize()
    return time.perf_counter()


def time_stage(work: Work, timed_function: str, **arguments: Any) -> dict[str, Any]:
    """The seconds that do not depend on the number of images, and those that these images took."""
    function, timer = pkgutil.resolve_name(timed_function), _Timer()
    began = _now()
    function(replace(work, progress=timer.progress, choose_steps=timer.choose_steps), **arguments)
    whole = _now() - began
    fixed, walking = timer.all_steps, 0.0
    if fixed:
        whole -= timer.taken_steps
    elif len(timer.marks) > 1:
        (first_share, first), (last_share, last) = timer.marks[0], timer.marks[-1]
        walking = (last - first) / ((last_share - first_share) or 1)
    return {"fixed": fixed + min(max(whole - walking, 0), LONGEST_SET_UP), "walking": walking}
