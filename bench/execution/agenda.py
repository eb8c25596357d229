"""Which stages may start, and which of them should start first."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from graphlib import TopologicalSorter

from bench.stage import Stage

# Efforts are guesses, so a long chain starts this many times earlier than it would have to.
CAUTION = 2.0


def users_of(stages: Sequence[Stage]) -> dict[Stage, list[Stage]]:
    users: dict[Stage, list[Stage]] = defaultdict(list)
    for stage in stages:
        for used in stage.inputs:
            users[used].append(stage)
    return users


def chain_lengths(seconds: Mapping[Stage, float]) -> dict[Stage, float]:
    """From each stage's start to the end of the longest line of stages that wait for it."""
    users = users_of(list(seconds))
    lengths: dict[Stage, float] = {}
    for stage in TopologicalSorter({stage: users[stage] for stage in seconds}).static_order():
        lengths[stage] = seconds[stage] + max((lengths[user] for user in users[stage]), default=0)
    return lengths


class Agenda:
    """Stages start in the order of their ranks, so that rows arrive early and one after another.

    But within a table, a long chain goes first as soon as it would otherwise end up running alone.
    """

    def __init__(self, stages: Sequence[Stage]) -> None:
        self.unfinished = set(stages)
        self._users = users_of(stages)
        self._chain = chain_lengths({stage: stage.effort for stage in stages})
        self._position = {stage: position for position, stage in enumerate(stages)}
        self._ready = {stage for stage in stages if self.unfinished.isdisjoint(stage.inputs)}
        self._effort_left: dict[object, float] = defaultdict(float)
        for stage in stages:
            self._effort_left[_table(stage)] += stage.effort

    def take(self, workers: int, wanted: Callable[[Stage], bool]) -> Stage | None:
        def priority(stage: Stage) -> tuple[object, ...]:
            chain = self._chain[stage]
            urgent = CAUTION * chain * (workers - 1) >= self._effort_left[_table(stage)] - chain
            return _table(stage), -chain if urgent else 0, self._position[stage]

        if stage := min(filter(wanted, self._ready), key=priority, default=None):
            self._ready.remove(stage)
            self._effort_left[_table(stage)] -= stage.effort
        return stage

    def put_back(self, stage: Stage) -> None:
        self._ready.add(stage)
        self._effort_left[_table(stage)] += stage.effort

    def finish(self, stage: Stage) -> None:
        self.unfinished.remove(stage)
        for user in self._users[stage]:
            if user in self.unfinished and self.unfinished.isdisjoint(user.inputs):
                self._ready.add(user)

    def fail(self, stage: Stage) -> list[Stage]:
        """Returns it, and the stages that cannot run without it."""
        self.unfinished.remove(stage)
        ended = [stage]
        for user in self._users[stage]:
            if user in self.unfinished:
                self._effort_left[_table(user)] -= user.effort
                ended += self.fail(user)
        return ended

    def needs(self, stage: Stage) -> bool:
        return not self.unfinished.isdisjoint(self._users[stage])


def _table(stage: Stage) -> tuple[float, ...]:
    return stage.rank[:1]
