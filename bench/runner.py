"""Carries a plan out: runs what is missing, and keeps records, tables and MLflow up to date."""

from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from rich.console import Console

from bench.basis import current_basis
from bench.executor import LocalExecutor
from bench.mlflow_mirror import MirrorError, MlflowMirror
from bench.planner import Plan
from bench.progress import ProgressDisplay
from bench.recording import Recorder
from bench.stage import Failure, Stage
from bench.store import Store
from reports.files import write_atomically
from reports.page import write_report
from reports.record_folder import RecordFolder
from reports.records import AnyRecord
from reports.results_csv import write_results_csv


@dataclass(frozen=True)
class Outcome:
    records: list[AnyRecord]  # of this plan
    failures: list[Failure]


class Runner:
    def __init__(self, plan: Plan, out: Path, console: Console, workers: int) -> None:
        self._plan = plan
        self._out = out
        self._console = console
        self._workers = workers
        self._store = Store(out)
        self.missing = self._store.missing(plan.goals)
        self._folder = RecordFolder(out)
        self._outdated = self._folder.outdated(current_basis(plan))
        # A translator trained alone, under other settings, leaves the folder's tables as they are.
        self._keeps_records = bool(plan.cells) or not self._outdated
        self._display = ProgressDisplay(console, self.missing, workers)
        self._mirror = MlflowMirror(out)
        self._mirror_thread = ThreadPoolExecutor(1)
        self._outcome = Outcome([], [])
        self._pending_cells = len(plan.cells)
        self._awaited: dict[Stage, list[Callable[[Failure | None], AnyRecord]]] = defaultdict(list)

    def run(self) -> Outcome:
        experiment = self._plan.experiment
        self._record_what_is_stored()
        executor = LocalExecutor(self._store, experiment.runtime, experiment.plugins, self._workers)
        try:
            with self._display.bars if self._console.is_terminal else nullcontext():
                executor.run(self.missing, self)
        finally:
            self._mirror_thread.shutdown(cancel_futures=True)
        try:
            self._mirror.sync(
                self._folder.records if self._keeps_records else self._outcome.records
            )
        except MirrorError as error:
            self._console.print(str(error), style="yellow")
        return self._outcome

    def _record_what_is_stored(self) -> None:
        if self._outdated and self._keeps_records:
            for file in self._outdated:
                self._folder.retire(file)
            self._console.print(
                f"{len(self._outdated)} earlier results rest on other code, data or settings: "
                f"they leave the tables, and are kept in {self._out / 'records' / 'outdated'}."
            )
        recorder = Recorder(self._plan.experiment, self._store)
        wanted: list[tuple[Stage | None, Callable[[Failure | None], AnyRecord]]] = [
            (cell.score, partial(recorder.cell, cell)) for cell in self._plan.cells
        ]
        wanted += [
            (row.samples, partial(recorder.translator, row, row.samples))
            for row in self._plan.rows
            if row.samples
        ]
        missing = set(self.missing)
        for stage, make_record in wanted:
            if stage is not None and stage in missing:
                self._awaited[stage].append(make_record)
            else:
                self._add(make_record(None))
        self._write_tables()

    def advanced(self, stage: Stage, share_done: float) -> None:
        self._display.advanced(stage, share_done)

    def ended(self, stage: Stage, failure: Failure | None) -> None:
        self._display.ended(stage, failure)
        if failure and not any(failure is known for known in self._outcome.failures):
            self._outcome.failures.append(failure)
            log = f"{stage.label}\n{failure.trace or failure.reason}\n"
            write_atomically(self._out / "logs" / f"{stage.key}.log", log)
        if records := [make_record(failure) for make_record in self._awaited.pop(stage, [])]:
            for record in records:
                self._add(record)
            self._write_tables()
            # A failure here is dropped, as the closing sync tries again and reports it.
            self._mirror_thread.submit(self._mirror.sync, records)

    def _add(self, record: AnyRecord) -> None:
        if self._keeps_records:
            self._folder.add(record)
        self._outcome.records.append(record)
        self._pending_cells -= record.kind == "cell"

    def _write_tables(self) -> None:
        write_results_csv(self._out, self._folder.cells)
        write_report(self._out, self._folder.cells, self._folder.translators, self._pending_cells)
