"""What a running stage is given, whichever executor runs it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import torch


@dataclass(frozen=True)
class Runtime:
    """What changes rounding. It is fixed with the plan and is part of every trained stage's key."""

    device: Literal["cpu", "cuda", "mps"] = "cpu"
    precision: Literal["float32", "bfloat16"] = "float32"
    threads: int = 1

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device, torch.bfloat16, enabled=self.precision == "bfloat16")


@dataclass(frozen=True)
class Work:
    folder: Path  # becomes the stored output when the stage returns; survives an interruption
    runtime: Runtime = Runtime()
    progress: Callable[[float], None] = lambda share_done: None
    resume: bool = False  # whatever is in the folder was left by this same stage
    # Which steps are taken, given all of them and where phases begin. A time estimate takes a few.
    choose_steps: Callable[[range, Sequence[int]], Iterable[int]] = lambda steps, starts: steps
