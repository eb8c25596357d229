"""What the MLflow run of one record holds. Nothing here imports MLflow."""

import hashlib
import json
import re
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

from pydantic import JsonValue

from reports.ordering import place_of
from reports.records import AnyRecord, CellRecord

LONGEST_NAME = 250
LONGEST_VALUE = 5000


def slot_of(record: AnyRecord) -> str:
    """The record's place in the tables. Its runs differ in their keys."""
    return digest(*place_of(record))


def stamp_of(record: AnyRecord) -> str:
    """Equal for two records if the run of one serves for the other."""
    return digest(slot_of(record), record.key, record.status, record.reason)


def digest(*parts: str | int) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:20]


def tags_of(record: AnyRecord) -> dict[str, str]:
    origin = record.origin
    return _as_text(
        {
            "kind": record.kind,
            "key": record.key,
            "code_version": origin.code_version,
            "data_fingerprint": record.data.fingerprint,
            "hardware": origin.hardware,
            "versions": dict(origin.versions),
            "basis": dict(record.basis),
            **({"reason": record.reason} if record.reason else {}),
            **({"mlflow.note.content": record.notice} if record.notice else {}),
        }
    )


def params_of(record: AnyRecord) -> dict[str, str]:
    return _as_text(
        {
            "suite": record.suite,
            "profile": record.profile,
            "dataset": record.data.name,
            "method": record.row.method,
            "variant": record.variant,
            **({"column": record.column.name} if record.column else {}),
            **({"protocol": record.task.protocol} if isinstance(record, CellRecord) else {}),
            "seed": record.seed,
            "split": record.data.split,
            "image_size": record.data.image_size,
            "target_labels": record.row.target_labels,
            "device": record.origin.device,
            "precision": record.origin.precision,
            "threads": record.origin.threads,
            "settings": record.settings,
        }
    )


def metrics_of(record: AnyRecord) -> Iterator[tuple[str, int, float]]:
    """Each point as (name, step, value)."""
    yield "seconds", 0, record.seconds
    for loss, points in record.curves.items():
        name = f"loss/{_legal(loss)}"
        yield from ((name, step, value) for step, value in points)
    if isinstance(record, CellRecord):
        yield "translator_seconds", 0, record.translator_seconds
        for metric, value in record.metrics.items():
            yield _legal(metric), 0, value
        for metric, classes in record.per_class.items():
            for name, value in classes.items():
                yield f"per_class/{_legal(f'{metric}.{name}')}", 0, value


def write_artifacts(record: AnyRecord, out: Path, folder: Path) -> None:
    """Put the record and those of its images that still exist into `folder`."""
    (folder / "record.json").write_text(record.model_dump_json(indent=2), encoding="utf-8")
    if isinstance(record, CellRecord):
        return
    images = {f"{n}-input": file for n, file in enumerate(record.inputs)}
    images |= {f"real-target-{n}": file for n, file in enumerate(record.references)}
    for n, versions in enumerate(record.samples):
        for style, file in enumerate(versions):
            images[f"{n}-output-style-{style}" if style else f"{n}-output"] = file
    for name, file in images.items():
        if (out / file).is_file():
            (folder / "samples").mkdir(exist_ok=True)
            shutil.copyfile(out / file, folder / "samples" / f"{name}.png")


def _as_text(values: Mapping[str, JsonValue], prefix: str = "") -> dict[str, str]:
    """Nested values under dotted names, within MLflow's limits."""
    flat: dict[str, str] = {}
    for name, value in values.items():
        if isinstance(value, dict):
            flat |= _as_text(value, f"{prefix}{name}.")
        else:
            text = value if isinstance(value, str) else json.dumps(value)
            flat[_legal(prefix + name)] = text[:LONGEST_VALUE]
    return flat


def _legal(name: str) -> str:
    """MLflow refuses most punctuation, and names that look like relative paths."""
    return re.sub(r"[^\w\-. ]|^\.|^$", "_", name)[: LONGEST_NAME - len("per_class/")]
