"""A unit of stored work, and how it ended."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from bench.storage.code_watch import EditTimes


@dataclass(frozen=True, eq=False, kw_only=True)
class Stage:
    kind: str  # its folder in the store
    key: str
    label: str
    function: str  # "module:name", called as function(work, **arguments)
    arguments: dict[str, Any] = field(repr=False)  # a Stage here is handed over as its folder
    code: EditTimes = field(default_factory=dict, repr=False)  # as of the making of its key
    family: str  # stages of one family cost about the same for each unit of `effort`
    effort: float  # a first guess at its seconds
    rank: tuple[float, ...]  # ready stages start in this order
    transient: bool = False  # large and cheap to make again: deleted once nothing needs it

    @property
    def inputs(self) -> list["Stage"]:
        return [value for value in self.arguments.values() if isinstance(value, Stage)]


def reachable(
    goals: Iterable[Stage], wanted: Callable[[Stage], bool] = lambda stage: True
) -> list[Stage]:
    """The wanted goals, their wanted inputs and so on, in the order of their ranks."""
    verdicts: dict[Stage, bool] = {}
    waiting = list(goals)
    while waiting:
        if (stage := waiting.pop()) not in verdicts:
            verdicts[stage] = wanted(stage)
            if verdicts[stage]:
                waiting.extend(stage.inputs)
    found = (stage for stage, verdict in verdicts.items() if verdict)
    return sorted(found, key=lambda stage: (stage.rank, stage.label))


@dataclass(frozen=True)
class Failure:
    reason: str
    trace: str = ""
    bad_input: bool = False
