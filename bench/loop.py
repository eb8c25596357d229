"""The one training loop: seeding, checkpoints, loss curves and the check for divergence."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

import torch
from torch import Tensor

from bench.seeding import seed_generators
from bench.work import Work

CHECKPOINT_SECONDS = 45.0
CHECKPOINT_FILE, HALF_WRITTEN_CHECKPOINT = "checkpoint.pt", "checkpoint.tmp"
CURVE_POINTS = 100
LONGEST_WINDOW = 50

Curves = dict[str, list[tuple[int, float]]]


class DivergedError(Exception):
    """A loss or an output stopped being finite."""


class Stateful(Protocol):
    def state_dict(self) -> Any: ...

    def load_state_dict(self, state: Any, /) -> Any: ...


def run_steps(
    work: Work,
    steps: int,
    take_step: Callable[[int], Mapping[str, Tensor]],
    state: Mapping[str, Stateful],
    seed: int,
    phase_starts: Sequence[int] = (),
) -> Curves:
    """Call `take_step(0 .. steps - 1)`, going on from a checkpoint if one is there.

    `state` must hold everything that a step changes. Randomness is seeded anew before each step.
    Losses are read once a window, so that a GPU is not made to wait at every step.
    The checkpoint stays until the stage is stored, which may yet be interrupted.
    """
    checkpoint = work.folder / CHECKPOINT_FILE
    first = 0
    curves: Curves = {}
    recent: dict[str, list[Tensor]] = {}
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location="cpu")
        first, curves = saved["step"], saved["curves"]
        for name, losses in saved["recent"].items():
            recent[name] = [loss.to(work.runtime.device) for loss in losses]
        for name, part in state.items():
            part.load_state_dict(saved["state"][name])

    window = min(LONGEST_WINDOW, math.ceil(steps / CURVE_POINTS))
    saved_at = time.monotonic()
    for step in work.choose_steps(range(first, steps), phase_starts):
        seed_generators(seed, "step", step)
        for name, loss in take_step(step).items():
            recent.setdefault(name, []).append(loss.detach())
        done = step + 1
        if done % window == 0 or done == steps:
            for name, losses in recent.items():
                curves.setdefault(name, []).append((done, _finite_mean(name, losses, done)))
            recent.clear()
        work.progress(done / steps)
        if time.monotonic() - saved_at >= CHECKPOINT_SECONDS:
            for name, losses in recent.items():  # or every later attempt would begin diverged
                _finite_mean(name, losses, done)
            parts = {name: part.state_dict() for name, part in state.items()}
            unfinished = work.folder / HALF_WRITTEN_CHECKPOINT
            torch.save(
                {"step": done, "curves": curves, "recent": recent, "state": parts}, unfinished
            )
            unfinished.replace(checkpoint)
            saved_at = time.monotonic()
    return {
        name: points[:: -math.ceil(len(points) / CURVE_POINTS)][::-1]
        for name, points in curves.items()
    }


def _finite_mean(name: str, losses: list[Tensor], step: int) -> float:
    mean = torch.stack(losses).float().mean().item()
    if not math.isfinite(mean):
        raise DivergedError(f"diverged: the loss '{name}' was {mean} by step {step}")
    return mean
