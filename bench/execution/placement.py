"""Where a command's stages run: on this machine, or on a Ray cluster."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from bench.config.experiment import Choices, Experiment, resolve
from bench.execution.executor import LocalExecutor
from bench.execution.scheduler import Scheduler
from bench.machine import default_workers
from bench.planning.planner import Plan
from bench.work import Runtime


class Placement(Protocol):
    def resolve(self, choices: Choices) -> Experiment: ...

    def workers(self, runtime: Runtime) -> int: ...

    def run(
        self, scheduler: Scheduler, plan: Plan, store: Path, say: Callable[[str], None]
    ) -> None: ...


@dataclass(frozen=True)
class ThisMachine:
    asked_workers: int | None = None

    def resolve(self, choices: Choices) -> Experiment:
        return resolve(choices)

    def workers(self, runtime: Runtime) -> int:
        return self.asked_workers or default_workers(runtime)

    def run(
        self, scheduler: Scheduler, plan: Plan, store: Path, say: Callable[[str], None]
    ) -> None:
        runtime = plan.experiment.runtime
        scheduler.run(LocalExecutor(runtime, plan.experiment.plugins, self.workers(runtime)))
