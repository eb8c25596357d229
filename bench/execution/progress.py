"""Shows what is running and how long the rest should take."""

import time
from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TaskProgressColumn, TextColumn

from bench.stage import Failure, Stage

# A stage's first moments go to imports and set-up, and say little about its pace.
TELLING_SHARE = 0.1
# The guesses count as this much measured work, so that one odd stage does not set the pace of all.
TRUST_SECONDS = 60.0


class Forecast:
    """Scales each stage's guessed effort by the pace measured so far in its family."""

    def __init__(self, stages: Sequence[Stage], workers: int) -> None:
        self._workers = workers
        self._share = dict.fromkeys(stages, 0.0)
        self._seconds: dict[Stage, float] = {}

    def update(self, stage: Stage, share_done: float, seconds: float | None) -> None:
        self._share[stage] = share_done
        if seconds is None:
            self._seconds.pop(stage, None)
        elif share_done >= TELLING_SHARE:
            self._seconds[stage] = seconds

    def seconds_left(self) -> float:
        spent: dict[str, float] = defaultdict(float)
        effort: dict[str, float] = defaultdict(float)
        for stage, seconds in self._seconds.items():
            spent[stage.family] += seconds
            effort[stage.family] += stage.effort * self._share[stage]
        overall = (sum(spent.values()) + TRUST_SECONDS) / (sum(effort.values()) + TRUST_SECONDS)
        pace = {family: spent[family] / effort[family] for family in spent if effort[family]}
        left = [
            stage.effort * (1 - share) * pace.get(stage.family, overall)
            for stage, share in self._share.items()
        ]
        return max(sum(left) / self._workers, *left, 0.0)


def clock(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))


class ProgressDisplay:
    """Live bars on a terminal; elsewhere a line for each stage that ends."""

    def __init__(self, console: Console, stages: Sequence[Stage], workers: int) -> None:
        self.bars = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TaskProgressColumn(),
            console=console,
            transient=True,
            refresh_per_second=2,
            disable=not console.is_terminal,
        )
        self._console = console
        self._forecast = Forecast(stages, workers)
        self._total = len(stages)
        self._ended = 0
        self._began = time.monotonic()
        self._overall = self.bars.add_task("starting", total=1)
        self._running: dict[Stage, tuple[TaskID, float]] = {}

    def advanced(self, stage: Stage, share_done: float) -> None:
        if stage not in self._running:
            self._running[stage] = self.bars.add_task(f"  {stage.label}", total=1), time.monotonic()
        bar, began = self._running[stage]
        self.bars.update(bar, completed=share_done)
        self._forecast.update(stage, share_done, time.monotonic() - began)
        self._summarise()

    def interrupted(self, stage: Stage, reason: str) -> None:
        self.bars.remove_task(self._running.pop(stage)[0])
        self._console.print(f"{stage.label} will go on elsewhere: {reason}", style="yellow")

    def ended(self, stage: Stage, failure: Failure | None) -> None:
        self._ended += 1
        if stage not in self._running:  # one of its inputs failed, which has been said
            self._forecast.update(stage, 1.0, None)
            return
        bar, began = self._running.pop(stage)
        self.bars.remove_task(bar)
        seconds = time.monotonic() - began
        self._forecast.update(stage, 1.0, None if failure else seconds)
        summary = self._summarise()
        if failure:
            self._console.print(f"{stage.label} failed: {failure.reason}", style="red")
        elif self.bars.disable:
            self._console.print(f"[{summary}] {stage.label}: {seconds:.1f} s")

    def _summarise(self) -> str:
        elapsed, left = time.monotonic() - self._began, self._forecast.seconds_left()
        summary = f"{self._ended}/{self._total} stages, about {clock(left)} left"
        self.bars.update(self._overall, description=summary, completed=elapsed / (elapsed + left))
        return summary
