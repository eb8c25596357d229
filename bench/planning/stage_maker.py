"""Gives the stages of one row their keys."""

from dataclasses import dataclass
from typing import Any

from bench.machine import library_version
from bench.stage import Stage
from bench.storage.code_watch import edit_times
from bench.storage.fingerprints import class_modules, code_digest, digest
from bench.work import Runtime

# First guesses at the seconds for one image, which the progress display corrects as it goes.
TRANSLATOR_EFFORT, TASK_EFFORT, INFERENCE_EFFORT = 0.07, 0.006, 0.003


@dataclass(frozen=True)
class StageMaker:
    """No key holds the suite, the row or the column: equal work is one stage wherever it is."""

    runtime: Runtime
    dataset: str
    seed: int
    rank: tuple[float, ...]
    by_key: dict[str, Stage]

    def __call__(
        self,
        kind: str,
        function: str,
        actor: type,
        facts: object,
        label: str,
        **rest: Any,
    ) -> Stage:
        """`actor` is the method or protocol whose code `function` runs."""
        modules = function.partition(":")[0], *class_modules(actor)
        shared = self.runtime, library_version("torch"), self.seed
        key = digest(function, code_digest(*modules), shared, facts)
        stage = Stage(
            kind=kind,
            key=key,
            label=f"{self.dataset}, seed {self.seed}: {label}",
            function=function,
            code=edit_times(*modules),
            rank=self.rank,
            **rest,
        )
        return self.by_key.setdefault(key, stage)
