"""results.csv: one line for each metric of each cell, the same for two equal runs."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from reports.files import write_atomically
from reports.ordering import in_order
from reports.records import CellRecord

COLUMNS = (
    *("suite", "profile", "dataset", "method", "protocol", "variant", "seed"),
    *("metric", "value", "status", "reason"),
    *("split", "image_size", "target_labels", "column"),
)
FORMULA_STARTS = ("=", "+", "-", "@")

Fields = tuple[str | float | None, ...]


def write_results_csv(out: Path, cells: Sequence[CellRecord]) -> None:
    _write(out, [COLUMNS, *_lines(cells)])


def write_merged_csv(out: Path, sections: Mapping[int, Sequence[CellRecord]]) -> None:
    """Unlike runs may agree in every other column, so each line names its section of the page."""
    lines = [(*line, number) for number, cells in sections.items() for line in _lines(cells)]
    _write(out, [(*COLUMNS, "section"), *lines])


def _write(out: Path, lines: Iterable[Fields]) -> None:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [inert(field) if isinstance(field, str) else field for field in line] for line in lines
    )
    write_atomically(out / "results.csv", text.getvalue())


def _lines(cells: Sequence[CellRecord]) -> Iterator[Fields]:
    for cell in in_order(cells):
        data, row = cell.data, cell.row
        for metric in dict.fromkeys([*cell.task.metrics, *sorted(cell.metrics)]) or [""]:
            yield (
                *(cell.suite, cell.profile, data.name, row.method, cell.task.protocol),
                *(cell.variant, cell.seed, metric, cell.metrics.get(metric)),
                *(cell.status, cell.reason, data.split, data.image_size, row.target_labels),
                cell.column.name if cell.column else "",
            )


def inert(text: str) -> str:
    """On one line, and never a formula in a spreadsheet."""
    line = " ".join(text.split())
    return f"'{line}" if line.startswith(FORMULA_STARTS) else line
