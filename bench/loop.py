"""The one training loop: seeding, checkpoints, loss curves and the check for divergence."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any, Protocol

import torch
from torch import Tensor

from bench.seeding import seed_generators
from bench.work import Work

CHECKPOINT_SECONDS = 45.0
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
) -> Curves:
    """Call `take_step(0 .. steps - 1)`, going on from a checkpoint if one is there.

    `state` must hold everything that a step changes. Randomness is seeded anew before each step.
    Losses are read once a window, so that a GPU is not made to wait at every step.
    """
    checkpoint = work.folder / "checkpoint.pt"
    first = 0
    curves: Curves = {}
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location="cpu")
        first, curves = saved["step"], saved["curves"]
        for name, part in state.items():
            part.load_state_dict(saved["state"][name])

    window = min(LONGEST_WINDOW, math.ceil(steps / CURVE_POINTS))
    recent: dict[str, list[Tensor]] = defaultdict(list)
    saved_at = time.monotonic()
    for step in range(first, steps):
        seed_generators(seed, "step", step)
        for name, loss in take_step(step).items():
            recent[name].append(loss.detach())
        done = step + 1
        if done % window and done < steps:
            continue
        for name, losses in recent.items():
            mean = torch.stack(losses).float().mean().item()
            if not math.isfinite(mean):
                raise DivergedError(f"diverged: the loss '{name}' was {mean} by step {done}")
            curves.setdefault(name, []).append((done, mean))
        recent.clear()
        work.progress(done / steps)
        if time.monotonic() - saved_at >= CHECKPOINT_SECONDS:
            parts = {name: part.state_dict() for name, part in state.items()}
            unfinished = checkpoint.with_suffix(".tmp")
            torch.save({"step": done, "curves": curves, "state": parts}, unfinished)
            unfinished.replace(checkpoint)
            saved_at = time.monotonic()
    checkpoint.unlink(missing_ok=True)
    return {
        name: points[:: -math.ceil(len(points) / CURVE_POINTS)][::-1]
        for name, points in curves.items()
    }
