"""MLflow as a mirror of the records: it can be deleted, and the next sync rebuilds it."""

import os
import platform
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from bench import mlflow_run
from bench.mlflow_run import AnyRecord, slot_of, stamp_of
from bench.mlflow_store import LocalStore, RemoteStore, prepare_environment
from reports.ordering import grouped

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run

SLOT_TAG = "bench.slot"
STAMP_TAG = "bench.stamp"
WRITER_TAG = "bench.writer"
END_STATUS = {"ok": "FINISHED", "failed": "FAILED"}


class MirrorError(Exception):
    """MLflow could not be written. The records are unharmed, and a later sync catches up."""


class MlflowMirror:
    """For one thread at a time."""

    def __init__(self, out: Path) -> None:
        prepare_environment()
        self._out = out.resolve()
        uri = os.environ.get("MLFLOW_TRACKING_URI")
        self._store = RemoteStore(uri) if uri else LocalStore(self._out)
        self._sent: set[str] = set()

    def sync(self, records: Sequence[AnyRecord]) -> None:
        """Give each record its run, unless it has one or is n/a."""
        latest = {(slot_of(r), r.key): r for r in records if r.status != "n/a"}
        store = self._store
        known = store.tag_values(STAMP_TAG) if isinstance(store, LocalStore) else self._sent
        new = [record for record in latest.values() if stamp_of(record) not in (known or ())]
        if not latest or (known is not None and not new):
            return
        try:
            client = store.connect()
            # With no new record, what is left to do is to clear away half-written runs.
            by_experiment = grouped(new or latest.values(), mlflow_run.experiment_name)
            for name, same in by_experiment.items():
                experiment = _Experiment(client, name, store.artifact_location, self._out)
                experiment.discard_half_written()
                for record in same:
                    experiment.mirror(record)
                    self._sent.add(stamp_of(record))
        except Exception as error:
            # Not chained: the errors of MLflow and its libraries may quote a password.
            message = " ".join(store.explain(_root_cause(error)).split())
            raise MirrorError(message) from None


class _Experiment:
    def __init__(
        self, client: "MlflowClient", name: str, artifact_location: str | None, out: Path
    ) -> None:
        self._client = client
        self._out = out
        self._writer = mlflow_run.digest(platform.node(), str(out))
        self._id = self._open(name, artifact_location)

    def discard_half_written(self) -> None:
        """Only this folder's: on a shared server, others may be writing theirs."""
        for run in self._search(f"tags.`{WRITER_TAG}` = '{self._writer}' AND status = 'RUNNING'"):
            self._discard(run.info.run_id)

    def mirror(self, record: AnyRecord) -> None:
        """A finished run under another key stays, as history; all else in the slot gives way."""
        mirrored = False
        for run in list(self._search(f"tags.`{SLOT_TAG}` = '{slot_of(record)}'")):
            tags, status = run.data.tags, run.info.status
            if tags.get(STAMP_TAG) == stamp_of(record) and status == END_STATUS[record.status]:
                mirrored = True
            elif status != "FINISHED" or tags.get("key") == record.key:
                self._discard(run.info.run_id)
        if not mirrored:
            self._write(record)

    def _open(self, name: str, artifact_location: str | None) -> str:
        experiment = self._client.get_experiment_by_name(name)
        if experiment and experiment.lifecycle_stage != "active":
            raise MirrorError(f"the experiment '{name}' was deleted: restore it or run `mlflow gc`")
        if experiment and artifact_location not in (None, experiment.artifact_location):
            # The output folder was moved or copied, and MLflow would write into the old one.
            retired = f"{name}, before move {experiment.experiment_id}"
            self._client.rename_experiment(experiment.experiment_id, retired)
            experiment = None
        if experiment:
            return experiment.experiment_id
        # Without the tag, the UI opens an experiment on its page for language-model traces.
        tags = {"mlflow.experimentKind": "custom_model_development"}
        return self._client.create_experiment(name, artifact_location, tags)

    def _search(self, condition: str) -> Iterator["Run"]:
        page = self._client.search_runs([self._id], condition)
        yield from page
        while page.token:
            page = self._client.search_runs([self._id], condition, page_token=page.token)
            yield from page

    def _write(self, record: AnyRecord) -> None:
        from mlflow.entities import Metric, Param

        now = int(time.time() * 1000)
        tags = mlflow_run.tags_of(record) | {
            SLOT_TAG: slot_of(record),
            STAMP_TAG: stamp_of(record),
            WRITER_TAG: self._writer,
        }
        client = self._client
        run_id = client.create_run(self._id, now, tags, mlflow_run.run_name(record)).info.run_id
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
