"""Records gathered into comparisons: means over seeds, winners and shares of the gap."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from reports.ordering import (
    RowKey,
    comparison_key,
    grouped,
    in_order,
    key_of,
    protocol_rank,
    row_key,
)
from reports.records import (
    AnyRecord,
    CellRecord,
    Column,
    Data,
    Presentation,
    Row,
    Task,
    TranslatorRecord,
)
from reports.rows import Group, group_of
from reports.scores import SOURCE_PREFIX, Score
from reports.statistics import Judgement, judge

DIAGNOSES = ("survival", "realism")


@dataclass
class Entry:
    """One row under one protocol and column, over all seeds."""

    row: Row
    cells: list[CellRecord]
    scores: dict[str, Score]
    fewer_seeds: bool = False
    best_in: set[str] = field(default_factory=set)  # or tied with the best
    gap_share: float | None = None  # of the ranking metric; 1 is the whole gap

    @property
    def seeds(self) -> int:
        """How many succeeded."""
        return sum(cell.status == "ok" for cell in self.cells)


@dataclass(frozen=True)
class Board:
    """The results of one protocol and column, with an entry for every row of the comparison."""

    task: Task
    column: Column | None
    entries: list[Entry]
    judgements: dict[str, Judgement[RowKey]]  # by metric; none under `diversity`

    @property
    def ranking_metric(self) -> str:
        return self.task.metrics[0]

    @property
    def seeds(self) -> int:
        return max(entry.seeds for entry in self.entries)

    @property
    def has_shares(self) -> bool:
        return any(entry.gap_share is not None for entry in self.entries)

    @property
    def judgement(self) -> Judgement[RowKey]:
        return self.judgements[self.ranking_metric]

    @property
    def gap_is_noise(self) -> bool:
        """The baseline and the reference are both there, and cannot be told apart."""
        anchors = {row.anchor for row in self.judgement.rows.values()}
        return anchors >= {"floor", "ceiling"} and not self.has_shares


@dataclass(frozen=True)
class Comparison:
    """Everything measured by one suite and profile on the same data."""

    suite: str
    profile: str
    notice: str
    presentation: Presentation
    data: Data
    rows: list[Row]
    columns: list[Column]
    boards: list[Board]  # of the protocols that can exist on this data
    cells: list[CellRecord]  # the diagnoses too
    translators: list[TranslatorRecord]
    folders: Sequence[Path]  # the output folders that hold its records
    provenance: str  # among merged folders: where it comes from, and why it stands apart

    @property
    def task_cells(self) -> list[CellRecord]:
        return [cell for cell in self.cells if cell.task.kind not in DIAGNOSES]

    @property
    def judged(self) -> list[Board]:
        """The boards of task models."""
        return [board for board in self.boards if board.judgements]


def compare(
    records: Sequence[AnyRecord], folders: Sequence[Path] = (), provenance: str = ""
) -> list[Comparison]:
    return [
        _comparison(same, folders, provenance)
        for same in grouped(in_order(records), comparison_key).values()
    ]


def _comparison(records: list[AnyRecord], folders: Sequence[Path], provenance: str) -> Comparison:
    first = records[0]
    if first.presentation.layout == "curve":
        records = [_with_column_as_row(record) for record in records]
    # A row that reads target labels in any column competes with those that do.
    rows = [
        max((record.row for record in same), key=lambda row: row.target_labels)
        for same in grouped(records, row_key).values()
    ]
    rows.sort(key=lambda row: list(Group).index(group_of(row)))
    cells = [record for record in records if isinstance(record, CellRecord)]
    named = {record.column.name: record.column for record in records if record.column}
    columns = sorted(named.values(), key=lambda column: column.position)
    places: Sequence[Column | None] = columns or [None]
    by_protocol = grouped(
        (cell for cell in cells if cell.task.kind not in DIAGNOSES), lambda cell: cell.task.protocol
    )
    return Comparison(
        suite=first.suite,
        profile=first.profile,
        notice=first.notice,
        presentation=first.presentation,
        data=first.data,
        rows=rows,
        columns=columns,
        boards=[
            _board(rows, column, by_protocol[name])
            for name in sorted(by_protocol, key=protocol_rank)
            if any(cell.status != "n/a" for cell in by_protocol[name])
            for column in places
        ],
        cells=cells,
        translators=[record for record in records if isinstance(record, TranslatorRecord)],
        folders=folders,
        provenance=provenance,
    )


def _with_column_as_row(record: AnyRecord) -> AnyRecord:
    """Each point of a curve is a reference row."""
    if record.column is None:
        return record
    row = record.row.model_copy(update={"variant": f"{record.variant} images", "anchor": "ceiling"})
    return record.model_copy(update={"row": row, "column": None})


def holds_in(column: Column | None, cell: CellRecord) -> bool:
    """A row off the axis holds in every column."""
    return cell.column is None or (column is not None and cell.column.name == column.name)


def task_of(cells: Sequence[CellRecord]) -> Task:
    """A cell that never ran may know less about its task than one that did."""
    return min(cells, key=lambda cell: cell.status != "ok").task


def _board(rows: list[Row], column: Column | None, cells: list[CellRecord]) -> Board:
    task = task_of(cells)
    by_row = grouped((cell for cell in cells if holds_in(column, cell)), row_key)
    entries = [entry_of(row, by_row.get(key_of(row), [])) for row in rows]
    scored = {key_of(e.row): [c for c in e.cells if c.status == "ok"] for e in entries}
    # Noise is diverse too, so under `diversity` the highest score is no winner.
    metrics = list(task.metrics) if task.kind != "diversity" else []
    measured = {metric for entry in entries for metric in entry.scores}
    metrics += [SOURCE_PREFIX + metric for metric in metrics if SOURCE_PREFIX + metric in measured]
    judgements = {metric: judge(scored, metric) for metric in metrics}
    board = Board(task, column, entries, judgements)
    for entry in entries:
        key = key_of(entry.row)
        entry.fewer_seeds = 0 < entry.seeds < board.seeds
        entry.best_in = {metric for metric in metrics if key in judgements[metric].bold}
        if judgements:
            entry.fewer_seeds = bool(entry.seeds) and key not in board.judgement.means
            entry.gap_share = board.judgement.gap_shares.get(key)
    return board


def entry_of(row: Row, cells: list[CellRecord]) -> Entry:
    values: dict[str, list[float]] = {}
    for cell in cells:
        for metric, value in cell.metrics.items():
            if math.isfinite(value):
                values.setdefault(metric, []).append(value)
    return Entry(row, cells, {metric: Score.of(seeds) for metric, seeds in values.items()})
