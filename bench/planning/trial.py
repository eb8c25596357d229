"""Times a stage's real function on a few images and a few steps."""

import pkgutil
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import median
from typing import Any
from unittest.mock import patch

import torch

from bench.errors import UnavailableError
from bench.work import Work

SECONDS_A_PHASE = 0.5
MOST_STEPS = 12
# On a CPU so slow a step hides what a first one costs extra, and is not taken twice.
SLOW_STEP_SECONDS = 4.0
# More than this went to imports, which a worker pays only once.
LONGEST_SET_UP = 0.5


class _Timer:
    def __init__(self, device: str) -> None:
        # A GPU's first steps go to choosing kernels, so it always takes the most.
        self._may_stop_early = device == "cpu"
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
                enough = sum(times[1:]) > SECONDS_A_PHASE or times[0] > SLOW_STEP_SECONDS
                if enough and self._may_stop_early:
                    break
            self.taken_steps += sum(times)
            self.all_steps += median(times[len(times) // 2 :]) * (stop - start)


def _now() -> float:
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    elif torch.backends.mps.is_available():
        torch.mps.synchronize()
    return time.perf_counter()


def time_stage(work: Work, timed_function: str, **arguments: Any) -> dict[str, Any]:
    """The seconds of setting up, of all its training steps, and of walking these few images."""
    function, timer = pkgutil.resolve_name(timed_function), _Timer(work.runtime.device)
    timed = replace(work, progress=timer.progress, choose_steps=timer.choose_steps)
    refusal = UnavailableError("a dry run downloads nothing")
    began = _now()
    with patch("torch.hub.download_url_to_file", side_effect=refusal):
        function(timed, **arguments)
    whole = _now() - began
    walking = 0.0
    if timer.all_steps:
        whole -= timer.taken_steps
    elif len(timer.marks) > 1:
        (first_share, first), (last_share, last) = timer.marks[0], timer.marks[-1]
        walking = (last - first) / ((last_share - first_share) or 1)
    set_up = min(max(whole - walking, 0), LONGEST_SET_UP)
    return {"set_up": set_up, "steps": timer.all_steps, "walking": walking}
