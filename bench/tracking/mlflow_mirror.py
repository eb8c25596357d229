"""MLflow as a mirror of the records: it can be deleted, and the next sync rebuilds it."""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from bench.tracking import mlflow_run
from bench.tracking.mlflow_run import slot_of, stamp_of
from bench.tracking.mlflow_store import LocalStore, RemoteStore, prepare_environment
from reports.mlflow_names import EXPERIMENT_PREFIX, experiment_name, run_name
from reports.ordering import grouped
from reports.records import AnyRecord

if TYPE_CHECKING:
    from mlflow.entities import Run

SLOT_TAG = "bench.slot"
STAMP_TAG = "bench.stamp"
WRITER_TAG = "bench.writer"
OUTDATED_TAG = "outdated"
END_STATUS = {"ok": "FINISHED", "failed": "FAILED"}


class MirrorError(Exception):
    """MLflow could not be written. The records are unharmed, and a later sync catches up."""


class MlflowMirror:
    """For one thread at a time."""

    def __init__(self, out: Path) -> None:
        prepare_environment()
        self._out = out.resolve()
        uri = os.environ.get("MLFLOW_TRACKING_URI")
        self._store = RemoteStore(uri, self._out) if uri else LocalStore(self._out)
        self._sent: set[str] = set()

    def sync(self, records: Sequence[AnyRecord]) -> None:
        """Give each record its run, unless it has one or is n/a."""
        latest = {(slot_of(r), r.key): r for r in records if r.status != "n/a"}
        store = self._store
        known = store.tag_values(STAMP_TAG) if isinstance(store, LocalStore) else self._sent
        new = [record for record in latest.values() if stamp_of(record) not in known]
        if not new:
            return
        try:
            writer = _Writer(store, self._out)
            writer.discard_half_written()
            for name, same in grouped(new, experiment_name).items():
                experiment_id = writer.open_experiment(name)
                # One request, where asking a server about each record would take seconds.
                finished = writer.finished_stamps(experiment_id) if len(same) > 1 else set()
                for record in same:
                    if stamp_of(record) not in finished:
                        writer.mirror(experiment_id, record)
                    self._sent.add(stamp_of(record))
        except Exception as error:
            # Not chained: the errors of MLflow and its libraries may quote a password.
            raise MirrorError(store.explain(_root_cause(error))) from None


class _Writer:
    def __init__(self, store: LocalStore | RemoteStore, out: Path) -> None:
        self._store = store
        self._client = store.connect()
        self._out = out

    def discard_half_written(self) -> None:
        """Only this folder's: on a shared server, others may be writing theirs."""
        ours = f"name LIKE '{EXPERIMENT_PREFIX}%'"
        ids = [found.experiment_id for found in self._client.search_experiments(filter_string=ours)]
        condition = f"tags.`{WRITER_TAG}` = '{self._store.writer}' AND status = 'RUNNING'"
        for run in self._search(ids, condition) if ids else []:
            self._discard(run.info.run_id)

    def open_experiment(self, name: str) -> str:
        location = self._store.artifact_location
        experiment = self._client.get_experiment_by_name(name)
        if experiment and experiment.lifecycle_stage != "active":
            raise MirrorError(f"the experiment '{name}' was deleted: restore it or run `mlflow gc`")
        if experiment and location not in (None, experiment.artifact_location):
            # The output folder was moved or copied, and MLflow would write into the old one.
            retired = f"{name}, before move {experiment.experiment_id}"
            self._client.rename_experiment(experiment.experiment_id, retired)
            experiment = None
        if experiment:
            return experiment.experiment_id
        return self._client.create_experiment(name, location)

    def finished_stamps(self, experiment_id: str) -> set[str | None]:
        runs = self._search([experiment_id], "status = 'FINISHED'")
        return {run.data.tags.get(STAMP_TAG) for run in runs}

    def mirror(self, experiment_id: str, record: AnyRecord) -> None:
        """A finished run under another key stays, as history; all else in the slot gives way."""
        mirrored = False
        for run in self._search([experiment_id], f"tags.`{SLOT_TAG}` = '{slot_of(record)}'"):
            tags, status = run.data.tags, run.info.status
            if tags.get(STAMP_TAG) == stamp_of(record) and status == END_STATUS[record.status]:
                mirrored = True
            elif status != "FINISHED" or tags.get("key") == record.key:
                self._discard(run.info.run_id)
            elif tags.get(OUTDATED_TAG) != "true":
                self._client.set_tag(run.info.run_id, OUTDATED_TAG, "true")
                # Without its stamp, the record is mirrored anew if it becomes current again.
                self._client.delete_tag(run.info.run_id, STAMP_TAG)
        if not mirrored:
            self._write(experiment_id, record)

    def _search(self, experiment_ids: list[str], condition: str) -> list["Run"]:
        page = self._client.search_runs(experiment_ids, condition)
        runs = list(page)
        while page.token:
            page = self._client.search_runs(experiment_ids, condition, page_token=page.token)
            runs += page
        return runs

    def _write(self, experiment_id: str, record: AnyRecord) -> None:
        from mlflow.entities import Metric, Param

        now = int(time.time() * 1000)
        tags = mlflow_run.tags_of(record) | {
            SLOT_TAG: slot_of(record),
            STAMP_TAG: stamp_of(record),
            WRITER_TAG: self._store.writer,
            OUTDATED_TAG: "false",
        }
        client = self._client
        run_id = client.create_run(experiment_id, now, tags, run_name(record)).info.run_id
        try:
            client.log_batch(
                run_id,
                metrics=[Metric(name, y, now, x) for name, x, y in mlflow_run.metrics_of(record)],
                params=[Param(*param) for param in mlflow_run.params_of(record).items()],
                synchronous=True,
            )
            with TemporaryDirectory() as folder:
                mlflow_run.write_artifacts(record, self._out, Path(folder))
                client.log_artifacts(run_id, folder)
            # Last, so that a run with its end status is known to be whole.
            client.set_terminated(run_id, END_STATUS[record.status])
        except Exception:
            with suppress(Exception):
                self._discard(run_id)
            raise

    def _discard(self, run_id: str) -> None:
        self._client.set_terminated(run_id, "KILLED")
        self._client.delete_run(run_id)


def _root_cause(error: BaseException) -> str:
    while inner := error.__cause__ or (None if error.__suppress_context__ else error.__context__):
        error = inner
    return str(error).partition("\n")[0].rstrip(".") or type(error).__name__
