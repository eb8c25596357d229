"""Hands stages to an executor's workers, and decides what each of their messages means."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Protocol

from bench.errors import UsageError, disk_full
from bench.execution.agenda import Agenda
from bench.execution.executor import Executor
from bench.execution.messages import Died, Done, Halt, Message, Order, Ready
from bench.stage import Failure, Stage
from bench.storage.store import Store

# A stage that loses its node this often may be what brings the nodes down.
ATTEMPTS = 4


class Observer(Protocol):
    def advanced(self, stage: Stage, share_done: float) -> None: ...

    def interrupted(self, stage: Stage, reason: str) -> None: ...

    def ended(self, stage: Stage, failure: Failure | None) -> None: ...


class Scheduler:
    """A failure ends the stages that depend on it, and no others."""

    def __init__(self, stages: Sequence[Stage], store: Store, observer: Observer) -> None:
        self._agenda = Agenda(stages)
        self._store = store
        self._observer = observer
        self._losses: Counter[Stage] = Counter()
        self._slots: set[int] = set()
        self._barren: set[int] = set()  # slots whose worker died as it started
        self._places: dict[int, str] = {}  # of the workers that are ready
        self._running: dict[int, Stage] = {}

    def run(self, executor: Executor, wanted: Callable[[Stage], bool] = lambda stage: True) -> None:
        """Run the wanted stages, whose inputs must be wanted too. The rest can follow later."""
        self._barren.clear()
        try:
            while left := sum(map(wanted, self._agenda.unfinished)):
                for slot in sorted(set(range(executor.workers)) - self._slots - self._barren):
                    if len(self._slots) < left:
                        executor.start(slot)
                        self._slots.add(slot)
                ended = []
                for slot, message in executor.listen():
                    ended += self._hear(executor, slot, message)
                # Workers get their next stages before the observer takes its time over reports.
                self._start_stages(executor, wanted)
                for stage, failure in ended:
                    self._observer.ended(stage, failure)
                    for used in stage.inputs:
                        if used.transient and self._is_spent(used):
                            self._store.remove(used)
        finally:
            for slot in list(self._slots):
                self._dismiss(executor, slot)

    def _is_spent(self, stage: Stage) -> bool:
        return stage not in self._agenda.unfinished and not self._agenda.needs(stage)

    def _hear(
        self, executor: Executor, slot: int, message: Message
    ) -> list[tuple[Stage, Failure | None]]:
        """Returns the stages that have ended."""
        # torch.save does not say why a write failed, and a memory map just kills its process.
        if isinstance(message, Failure | Died) and self._store.is_full():
            message = Halt(disk_full(self._store.root))
        match message:
            case Ready(place):
                self._places[slot] = place
            case float():
                self._observer.advanced(self._running[slot], message)
            case Halt(reason):
                raise UsageError(reason)
            case Done():
                stage = self._running.pop(slot)
                self._agenda.finish(stage)
                return [(stage, None)]
            case Failure():
                if executor.runtime.device != "cpu":  # an error can spoil a process's GPU context
                    self._dismiss(executor, slot)
                return [(stage, message) for stage in self._agenda.fail(self._running.pop(slot))]
            case Died():
                return self._mourn(executor, slot, message)
        return []

    def _mourn(
        self, executor: Executor, slot: int, death: Died
    ) -> list[tuple[Stage, Failure | None]]:
        if slot not in self._places and not death.with_its_node:
            self._barren.add(slot)  # as when a full card has no room for another process
            if self._slots <= self._barren:
                raise UsageError(f"no worker could start: {death.reason}")
        self._dismiss(executor, slot)
        if (stage := self._running.pop(slot, None)) is None:
            return []
        self._losses[stage] += 1
        if death.with_its_node and self._losses[stage] < ATTEMPTS:
            self._agenda.put_back(stage)
            self._observer.interrupted(stage, death.reason)
            return []
        failure = Failure(death.reason)
        return [(ended, failure) for ended in self._agenda.fail(stage)]

    def _dismiss(self, executor: Executor, slot: int) -> None:
        self._slots.remove(slot)
        self._places.pop(slot, None)
        executor.stop(slot)

    def _start_stages(self, executor: Executor, wanted: Callable[[Stage], bool]) -> None:
        while idle := self._places.keys() - self._running.keys():
            if (stage := self._agenda.take(len(self._slots), wanted)) is None:
                return
            load = Counter(self._places[slot] for slot in self._running)
            slot = min(idle, key=lambda slot: (load[self._places[slot]], slot))
            self._running[slot] = stage
            arguments = {
                name: self._store.folder(value) if isinstance(value, Stage) else value
                for name, value in stage.arguments.items()
            }
            folder = self._store.folder(stage)
            executor.send(slot, Order(stage.function, arguments, folder, stage.code))
            self._observer.advanced(stage, 0.0)
