"""Finds the record that the user means in the output folder of a run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter

from bench.errors import UsageError
from bench.protocols.fit import START_FILE
from bench.protocols.job import TaskJob
from bench.protocols.protocol import Protocol
from bench.recording.recipe import stored_folder
from reports.record_folder import RecordFolder
from reports.records import AnyRecord, CellRecord

R = TypeVar("R", bound=AnyRecord)

# Each is also an option's name. The values are those of results.csv.
_TRAITS: dict[str, Callable[[AnyRecord], object]] = {
    "dataset": lambda record: record.data.name,
    "method": lambda record: record.row.method,
    "variant": lambda record: record.variant,
    "protocol": lambda record: record.task.protocol if isinstance(record, CellRecord) else "",
    "seed": lambda record: record.seed,
}


@dataclass(frozen=True, kw_only=True)
class RowChoice:
    """Whatever is None must be clear from the rest, or have a usual value."""

    dataset: str | None = None
    method: str | None = None
    variant: str | None = None  # usually none
    protocol: str | None = None  # usually yolo
    seed: int | None = None  # usually the lowest

    def among(self, records: Sequence[R], what: str, run: Path) -> R:
        if not records:
            raise UsageError(f"{run} holds no {what}")
        for name, trait in _TRAITS.items():
            values = sorted({trait(record) for record in records}, key=lambda v: (len(str(v)), v))
            wanted = getattr(self, name)
            if wanted is None:
                usual = {"variant": "", "protocol": "yolo", "seed": values[0]}.get(name)
                wanted = values[0] if len(values) == 1 else usual
            if wanted not in values:
                given = getattr(self, name) is not None
                problem = f"no {name} '{wanted}'" if given else f"several {name}s"
                there = ", ".join(map(repr, values))
                raise UsageError(
                    f"{run} has {problem} to take a {what} from: give --{name}, one of {there}"
                )
            records = [record for record in records if trait(record) == wanted]
        if len({record.key for record in records}) > 1:
            runs = ", ".join(sorted({f"{record.suite} at {record.profile}" for record in records}))
            raise UsageError(
                f"{run} holds that row from several runs ({runs}): give each its own --out"
            )
        if (record := records[0]).status == "failed":
            raise UsageError(f"{name_of(record)} failed: {record.reason}")
        return record


def records_of(run: Path) -> RecordFolder:
    if not (run / "records").is_dir():
        raise UsageError(f"{run} is not the output folder of a `bench run` or `bench train`")
    folder = RecordFolder(run)
    if folder.records and not any(record.recipe for record in folder.records):
        raise UsageError(f"{run} holds numbers only: give the output folder of the run itself")
    return folder


def protocol_of(run: Path, record: AnyRecord) -> Protocol[Any]:
    job = TypeAdapter(TaskJob).validate_python(record.recipe["job"])
    if job.settings.get("weights"):
        job.settings["weights"] = stored_folder(run, record.recipe["model"]) / START_FILE
    return job.open_protocol()


def name_of(record: AnyRecord) -> str:
    variant = f" ({record.variant})" if record.variant else ""
    return f"{record.row.method}{variant} on {record.data.name}, seed {record.seed}"
