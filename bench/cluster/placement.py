"""A command's stages on the Ray cluster that this process has joined."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from bench.cluster.executor import RayExecutor, cluster_runtime, cluster_workers
from bench.cluster.node import admission_for
from bench.config.experiment import Choices, Experiment, resolve
from bench.execution.executor import LocalExecutor
from bench.execution.scheduler import Scheduler
from bench.machine import default_workers
from bench.planning.planner import Plan
from bench.work import Runtime


@dataclass(frozen=True)
class RayCluster:
    asked_workers: int | None = None

    def resolve(self, choices: Choices) -> Experiment:
        experiment = resolve(replace(choices, device="cpu"))
        settings = experiment.settings
        runtime = cluster_runtime(choices.device, settings.precision, settings.threads)
        return replace(experiment, runtime=runtime)

    def workers(self, runtime: Runtime) -> int:
        return self.asked_workers or cluster_workers(runtime)

    def run(
        self, scheduler: Scheduler, plan: Plan, store: Path, say: Callable[[str], None]
    ) -> None:
        # The user's files are decoded where they were fingerprinted: a node's copy might differ.
        here = LocalExecutor(Runtime(), plan.experiment.plugins, default_workers(Runtime()))
        scheduler.run(here, lambda stage: not stage.inputs)
        with admission_for(plan, store) as admission:
            scheduler.run(RayExecutor(admission, self.workers(admission.runtime), say))
