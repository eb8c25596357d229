"""A run's records with nothing of its images or their labels, so that they can be published."""

from pathlib import Path

from bench.export.destination import new_folder
from bench.export.rows import records_of
from reports.record_folder import RecordFolder
from reports.records import AnyRecord

PICTURES = {"samples", "inputs", "input_labels", "references", "sheets", "pictures"}
NEED_THE_STORE = {"recipe", "stages"}
CURVE_DIGITS = 4  # in full, losses are most of a record's size


def numbers_only(record: AnyRecord) -> AnyRecord:
    curves = {
        name: [(step, float(f"{loss:.{CURVE_DIGITS}g}")) for step, loss in points]
        for name, points in record.curves.items()
    }
    return type(record)(**record.model_dump(exclude=PICTURES | NEED_THE_STORE) | {"curves": curves})


def export_records(run: Path, out: Path) -> int:
    records = records_of(run).records
    with new_folder(out) as folder:
        published = RecordFolder(folder)
        for record in records:
            published.add(numbers_only(record))
    return len(records)
