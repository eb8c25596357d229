"""results.csv: one line for each metric of each cell, the same for two equal runs."""

import csv
import io
from collections.abc import Iterator, Sequence
from pathlib import Path

from reports.files import write_atomically
from reports.ordering import in_order
from reports.records import CellRecord

COLUMNS = (
    *("suite", "profile", "dataset", "method", "protocol", "variant", "seed"),
    *("metric", "value", "status", "reason"),
    *("split", "image_size", "target_labels"),
)
FORMULA_STARTS = ("=", "+", "-", "@")


def write_results_csv(out: Path, cells: Sequence[CellRecord]) -> None:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(COLUMNS)
    for cell in in_order(cells):
        for line in _lines(cell):
            writer.writerow(_inert(field) if isinstance(field, str) else field for field in line)
    write_atomically(out / "results.csv", text.getvalue())


def _lines(cell: CellRecord) -> Iterator[tuple[str | float | None, ...]]:
    data, row = cell.data, cell.row
    for metric in dict.fromkeys([*cell.task.metrics, *sorted(cell.metrics)]) or [""]:
        yield (
            *(cell.suite, cell.profile, data.name, row.method, cell.task.protocol, row.variant),
            *(cell.seed, metric, cell.metrics.get(metric), cell.status, cell.reason),
            *(data.split, data.image_size, row.target_labels),
        )


def _inert(text: str) -> str:
    """On one line, and never a formula in a spreadsheet."""
    line = " ".join(text.split())
    return f"'{line}" if line.startswith(FORMULA_STARTS) else line
