"""Estimates a run's hours and disk from one short trial of each kind of stage in it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

from bench.diversity.protocol import DiversitySettings
from bench.execution.agenda import chain_lengths
from bench.execution.executor import Executor
from bench.execution.scheduler import Scheduler
from bench.protocols.job import TaskJob
from bench.stage import Failure, Stage
from bench.storage.fingerprints import digest
from bench.storage.store import Store

# Three batches of the stages that walk through a set.
TRIAL_PIXELS = 750_000
FEWEST_IMAGES, MOST_IMAGES = 4, 256
SMALLEST_BATCH = 6
VARIED_IMAGES = 2  # diversity translates each many times


@dataclass
class Estimate:
    seconds: dict[Stage, float] = field(default_factory=dict)
    sizes: dict[Stage, float] = field(default_factory=dict)  # in bytes
    untimed: dict[Stage, str] = field(default_factory=dict)  # why; their seconds are guessed

    def wall_seconds(self, workers: int) -> float:
        return max([sum(self.seconds.values()) / workers, *chain_lengths(self.seconds).values()])

    def kept_bytes(self) -> float:
        return sum(size for stage, size in self.sizes.items() if not stage.transient)

    def peak_bytes(self, workers: int) -> float:
        passing = sorted(size for stage, size in self.sizes.items() if stage.transient)
        return self.kept_bytes() + sum(passing[-workers - 1 :])


class _Trials:
    """Small twins of stages. Those that differ only in seed or pixels share one."""

    def __init__(self, device: str) -> None:
        self._device = device
        self.by_kind: dict[object, Stage] = {}
        self.failures: dict[Stage, Failure] = {}

    def of(self, stage: Stage) -> Stage:
        arguments = dict(stage.arguments)
        if "frames" in arguments:
            kind: object = stage.key
            count = min(max(_fitting(stage), FEWEST_IMAGES), MOST_IMAGES)
            arguments["frames"] = arguments["frames"][:count]
        else:
            images = _walked_set(stage)
            if "job" in arguments:
                arguments["job"] = self._alike(arguments["job"], images)
            if isinstance(settings := arguments.get("settings"), DiversitySettings):
                arguments["settings"] = settings.model_copy(update={"images": VARIED_IMAGES})
            kind = stage.function, repr(arguments.get("job")), images and images.arguments["size"]
        if kind not in self.by_kind:
            arguments = {n: self.of(v) if isinstance(v, Stage) else v for n, v in arguments.items()}
            self.by_kind[kind] = replace(
                stage,
                key=digest(stage.key, "trial"),
                function="bench.planning.trial:time_stage",
                arguments=arguments | {"timed_function": stage.function},
                transient=False,
            )
        return self.by_kind[kind]

    def _alike(self, job: Any, images: Stage | None) -> Any:
        if isinstance(job, TaskJob):
            settings = dict(job.settings)
            if settings.get("pretrained"):  # weights change no speed, and a dry run downloads none
                settings["pretrained"] = False
            # On a CPU a step of large frames takes minutes, and its time is in proportion to them.
            if self._device == "cpu" and images and "crop_size" not in settings:
                largest = max(_fitting(images), SMALLEST_BATCH)
                settings["batch_size"] = min(settings["batch_size"], largest)
            job = replace(job, settings=settings)
        return replace(job, seed=0)

    def advanced(self, stage: Stage, share_done: float) -> None: ...

    def interrupted(self, stage: Stage, reason: str) -> None: ...

    def ended(self, stage: Stage, failure: Failure | None) -> None:
        if failure:
            self.failures[stage] = failure


def _fitting(images: Stage) -> int:
    width, height = images.arguments["size"]
    return TRIAL_PIXELS // (width * height)


def _batch(stage: Stage) -> int:
    job = stage.arguments.get("job")
    return job.settings["batch_size"] if isinstance(job, TaskJob) else 1


def _walked_set(stage: Stage) -> Stage | None:
    return next((each for each in (stage, *stage.inputs) if "frames" in each.arguments), None)


def _images(stage: Stage) -> int:
    images = _walked_set(stage)
    counts = [len(images.arguments["frames"])] if images else []
    if isinstance(settings := stage.arguments.get("settings"), DiversitySettings):
        counts.append(settings.images)
    return min(counts, default=1)


def estimate(stages: Sequence[Stage], executor: Executor) -> Estimate:
    """The trials share the machine as the stages would, in a temporary folder."""
    trials, found = _Trials(executor.runtime.device), Estimate()
    twins = {stage: trials.of(stage) for stage in stages}
    with TemporaryDirectory(prefix="bench-trial-") as folder:
        store = Store(Path(folder))
        with patch.dict(os.environ, HF_HUB_OFFLINE="1"):
            Scheduler(list(trials.by_kind.values()), store, trials).run(executor)
        for stage, twin in twins.items():
            if manifest := store.manifest(twin):
                scale, timed = _images(stage) / _images(twin), manifest.result
                steps = timed["steps"] * _batch(stage) / _batch(twin)
                found.seconds[stage] = timed["set_up"] + steps + timed["walking"] * scale
                holds_images = stage.kind in ("data", "translations", "variations")
                found.sizes[stage] = manifest.size * (scale if holds_images else 1)
            else:
                found.untimed[stage] = trials.failures[twin].reason
    guessed = sum(stage.effort for stage in found.seconds)
    pace = sum(found.seconds.values()) / guessed if guessed else 1.0
    found.seconds |= {stage: stage.effort * pace for stage in found.untimed}
    return found
