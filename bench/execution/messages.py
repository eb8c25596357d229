"""What the scheduler and a worker say to each other, whichever executor carries it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.stage import Failure
from bench.storage.code_watch import EditTimes
from bench.work import Runtime


@dataclass(frozen=True)
class Setup:
    """The first thing that a worker is told."""

    runtime: Runtime
    slot: int
    # Loads the plug-ins, and raises UsageError where the worker is unfit. On another machine it
    # returns the edit times of that machine's code, which then stand for those of each order.
    prepare: Callable[[], EditTimes | None]


@dataclass(frozen=True)
class Order:
    function: str
    arguments: dict[str, Any]
    folder: Path
    code: EditTimes


@dataclass(frozen=True)
class Ready:
    place: str  # workers in one place share a card, or else a machine's cores


@dataclass(frozen=True)
class Done:
    """The stage is stored."""


@dataclass(frozen=True)
class Halt:
    """No stage is to blame and none can go on, so the run ends."""

    reason: str


@dataclass(frozen=True)
class Died:
    reason: str
    with_its_node: bool = False  # then the stage is not to blame


Message = Ready | float | Done | Failure | Halt | Died  # a float is the share done
