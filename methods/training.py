"""The data in which a method says how it is trained."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from torch import Tensor, nn

from bench_datasets.samples import Batch

Losses = dict[str, Tensor]  # named terms, each already weighted; an update minimises their sum
Outputs = dict[str, Tensor]


@dataclass(frozen=True)
class Step:
    """Unpaired batches from both domains, and what the phase's `generate` made of them."""

    source: Batch
    target: Batch
    outputs: Outputs = field(default_factory=dict)


def constant(share_done: float) -> float:
    return 1.0


def linear_second_half(share_done: float) -> float:
    return min(1.0, 2 * (1 - share_done))


def halved_every_tenth(share_done: float) -> float:
    return 0.5 ** int(10 * share_done)


@dataclass(frozen=True)
class Adam:
    learning_rate: float = 2e-4
    betas: tuple[float, float] = (0.5, 0.999)
    weight_decay: float = 0.0
    clip_norm: float | None = None
    decay: Callable[[float], float] = linear_second_half  # share of the phase done -> factor


@dataclass(frozen=True)
class Pool:
    """Outputs that an update sees mixed with those of earlier steps."""

    outputs: tuple[str, ...]
    size: int = 50


@dataclass(frozen=True)
class Update:
    """One optimiser step on `networks` alone.

    A discriminator gets the outputs detached. A judge learns from real images: it gets no outputs,
    and batches of its own, in which every target frame is labelled.
    """

    role: Literal["generator", "discriminator", "judge"]
    networks: Sequence[nn.Module]
    losses: Callable[[Step], Losses]
    optimiser: Adam = Adam()
    pool: Pool | None = None

    def parameters(self) -> list[nn.Parameter]:
        """Each once, however many of the networks share it."""
        return list(nn.ModuleList(self.networks).parameters())


@dataclass(frozen=True)
class Phase:
    """Steps that call `generate` once and then make each update in turn.

    Networks that none of the updates names stay frozen, in evaluation mode.
    """

    name: str
    updates: tuple[Update, ...]
    generate: Callable[[Step], Outputs] | None = None
    steps: int | None = None  # None: the run's, which marks a main phase
    batch_size: int | None = None  # None: the run's


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """The length of training in a method's paper."""

    batch_size: int
    length: int
    unit: Literal["steps", "epochs"]  # an epoch is one pass over the larger domain
