"""Carries a plan out: runs what is missing, and keeps records, tables and MLflow up to date."""

import time
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from rich.console import Console

from bench.execution.placement import Placement
from bench.execution.progress import ProgressDisplay
from bench.execution.scheduler import Scheduler
from bench.planning.planner import Plan
from bench.recording.awaited_records import AwaitedRecords
from bench.recording.basis import current_basis
from bench.recording.recorder import Recorder
from bench.stage import Failure, Stage
from bench.storage.cleaning import claim
from bench.storage.store import Store
from bench.tracking.background_mirror import BackgroundMirror
from bench.tracking.mlflow_mirror import MirrorError, MlflowMirror
from reports.files import write_atomically
from reports.page import write_report
from reports.record_folder import RecordFolder
from reports.records import AnyRecord
from reports.results_csv import write_results_csv

# While a run goes on, rewriting its tables takes at most this share of the time.
TABLES_SHARE = 0.01
MIRROR_PATIENCE_SECONDS = 2.0  # after Ctrl-C


@dataclass(frozen=True)
class Outcome:
    records: list[AnyRecord]  # of this plan
    failures: list[Failure]


class Runner:
    def __init__(self, plan: Plan, out: Path, console: Console, placement: Placement) -> None:
        self._plan = plan
        self._out = out
        self._console = console
        self._placement = placement
        self._workers = placement.workers(plan.experiment.runtime)
        self._store = Store(out)
        self._missing = self._store.missing(plan.goals)
        self._folder = RecordFolder(out)
        self._outdated = self._folder.outdated(current_basis(plan))
        # A translator trained alone, under other settings, leaves the folder's tables as they are.
        self._keeps_records = bool(plan.cells) or not self._outdated
        self._display = ProgressDisplay(console, self._missing, self._workers)
        self._mirror = MlflowMirror(out)
        self._background = BackgroundMirror(self._mirror)
        self._outcome = Outcome([], [])
        self._tables_are_stale = False
        self._tables_due = 0.0
        self._pending_cells = len(plan.cells) + len(plan.diagnoses)
        self._awaited = AwaitedRecords(plan, Recorder(plan.experiment, self._store), self._missing)

    def run(self) -> Outcome:
        self._announce()
        claimed = claim(self._store, self._plan.stages)
        self._record_what_is_stored()
        needed = {used for stage in self._missing for used in stage.inputs}
        for stage in self._plan.stages:
            if stage.transient and stage not in needed:  # left by a run that was killed
                self._store.remove(stage)
        scheduler = Scheduler(self._missing, self._store, self)
        try:
            with self._display.bars if self._console.is_terminal else nullcontext():
                self._placement.run(scheduler, self._plan, self._store.root, self._console.print)
        except BaseException:
            self._background.stop(MIRROR_PATIENCE_SECONDS)
            raise
        finally:
            if self._tables_are_stale:
                self._write_tables()
        self._background.stop()
        if self._keeps_records and not self._outcome.failures:
            claimed.unlink()
        try:
            self._mirror.sync(
                self._folder.records if self._keeps_records else self._outcome.records
            )
        except MirrorError as error:
            self._console.print(str(error), style="yellow")
        return self._outcome

    def _announce(self) -> None:
        for stage, damage in self._store.damaged.items():
            self._console.print(
                f"{stage.label}: its stored output is damaged ({damage}), and is made again.",
                style="yellow",
            )
        runtime = self._plan.experiment.runtime
        self._console.print(
            f"{len(self._missing)} stages to run on {runtime.device} in {runtime.precision}, "
            f"{self._workers} at a time."
            if self._missing
            else "Everything is stored: nothing to train."
        )

    def _record_what_is_stored(self) -> None:
        if self._outdated and self._keeps_records:
            for file in self._outdated:
                self._folder.retire(file)
            self._console.print(
                f"{len(self._outdated)} earlier results rest on other code, data or settings: "
                f"they leave the tables, and are kept in {self._out / 'records' / 'outdated'}."
            )
        for record in self._awaited.stored():
            self._add(record)
        self._write_tables()

    def advanced(self, stage: Stage, share_done: float) -> None:
        self._display.advanced(stage, share_done)
        if share_done:  # not while stages are being handed out
            self._write_tables_if_due()

    def interrupted(self, stage: Stage, reason: str) -> None:
        self._display.interrupted(stage, reason)

    def ended(self, stage: Stage, failure: Failure | None) -> None:
        self._display.ended(stage, failure)
        if failure and not any(failure is known for known in self._outcome.failures):
            self._outcome.failures.append(failure)
            log = f"{stage.label}\n{failure.trace or failure.reason}\n"
            write_atomically(self._out / "logs" / f"{stage.key}.log", log)
        if records := self._awaited.after(stage, failure):
            for record in records:
                self._add(record)
            self._tables_are_stale = True
            self._write_tables_if_due()
            self._background.send(records)

    def _add(self, record: AnyRecord) -> None:
        if self._keeps_records:
            self._folder.add(record)
        self._outcome.records.append(record)
        self._pending_cells -= record.kind == "cell"

    def _write_tables_if_due(self) -> None:
        if self._tables_are_stale and (began := time.monotonic()) >= self._tables_due:
            spent = time.thread_time()
            self._write_tables()
            self._tables_due = began + (time.thread_time() - spent) / TABLES_SHARE

    def _write_tables(self) -> None:
        self._tables_are_stale = False
        write_results_csv(self._out, self._folder.cells)
        write_report(self._out, self._folder.cells, self._folder.translators, self._pending_cells)
