"""`--dry-run`: what would run, and how long it would take."""

import shutil
from collections import Counter
from pathlib import Path

from rich.console import Console
from rich.filesize import decimal

from bench.execution.executor import LocalExecutor
from bench.planning.estimate import Estimate, estimate
from bench.planning.planner import Plan
from bench.recording.captions import describe
from bench.stage import Stage
from bench.storage.store import Store


def list_stages(plan: Plan, out: Path, console: Console) -> list[Stage]:
    """Returns those that would run."""
    store = Store(out)
    missing = store.missing(plan.goals)
    stored = [stage for stage in plan.stages if store.manifest(stage)]
    for state, stages in (("stored", stored), ("to run", missing)):
        for stage in stages:
            console.print(f"{state}  {stage.label}")
    for line in dict.fromkeys(
        f"n/a     {cell.row.data.info.name}: {cell.protocol}: {cell.not_applicable}"
        for cell in plan.cells
        if cell.not_applicable
    ):
        console.print(line)
    console.print("\n".join(describe(plan)))
    console.print(f"{len(missing)} stages to run and {len(stored)} stored in {out}.")
    return missing


def print_estimate(
    plan: Plan, stages: list[Stage], workers: int, out: Path, console: Console
) -> None:
    runtime = plan.experiment.runtime
    console.print("Timing a few steps of each kind of stage (--no-estimate skips this).")
    found = estimate(stages, LocalExecutor(runtime, plan.experiment.plugins, workers))
    for kind, count in Counter(stage.kind for stage in stages).items():
        seconds = sum(found.seconds[stage] for stage in stages if stage.kind == kind)
        console.print(f"  {kind:<14}{count:>5} stages  {_duration(seconds):>14} of one worker")
    for reason, count in Counter(found.untimed.values()).items():
        console.print(f"  {count} stages are guessed, as their trial failed: {reason}")
    console.print(
        f"Time: about {_duration(found.wall_seconds(workers))} on this machine "
        f"({runtime.device}, {runtime.precision}, {workers} at a time)."
    )
    console.print(_disk_line(found, workers, out))


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} seconds"
    if seconds < 3600:
        return f"{seconds / 60:.0f} minutes"
    return f"{seconds / 3600:,.{int(seconds < 36_000)}f} hours"


def _disk_line(found: Estimate, workers: int, out: Path) -> str:
    free = shutil.disk_usage(next(place for place in (out, *out.parents) if place.exists())).free
    kept, peak = int(found.kept_bytes()), int(found.peak_bytes(workers))
    verdict = ", which is not enough" if peak > free else ""
    return (
        f"Disk: about {decimal(kept)} kept, and {decimal(peak)} at the peak; "
        f"{decimal(free)} is free{verdict}."
    )
