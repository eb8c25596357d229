"""Records gathered into comparisons: means over seeds, winners and shares of the gap."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from reports.ordering import comparison_key, grouped, in_order, protocol_rank, row_key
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
from reports.scores import Score, clear_gap, decimals_of


@dataclass
class Entry:
    """One row under one protocol and column, over all seeds."""

    row: Row
    cells: list[CellRecord]
    scores: dict[str, Score]
    fewer_seeds: bool = False
    best_in: set[str] = field(default_factory=set)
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
    gap_is_noise: bool

    @property
    def ranking_metric(self) -> str:
        return self.task.metrics[0]

    @property
    def seeds(self) -> int:
        return max(entry.seeds for entry in self.entries)

    @property
    def has_shares(self) -> bool:
        return any(entry.gap_share is not None for entry in self.entries)

    def winners(self, with_target_labels: bool) -> list[Entry]:
        rivals = _rivals(self.entries, with_target_labels)
        return [entry for entry in rivals if self.ranking_metric in entry.best_in]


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
    cells: list[CellRecord]
    translators: list[TranslatorRecord]
    folders: Sequence[Path]  # the output folders that hold its records
    provenance: str  # among merged folders: where it comes from, and why it stands apart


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
    by_protocol = grouped(cells, lambda cell: cell.task.protocol)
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


def _board(rows: list[Row], column: Column | None, cells: list[CellRecord]) -> Board:
    # A cell that never ran may know less about its task than one that did.
    task = min(cells, key=lambda cell: cell.status != "ok").task
    here = (c for c in cells if not c.column or (column and c.column.name == column.name))
    by_row = grouped(here, row_key)
    entries = [_entry(row, by_row.get((row.method, row.variant), [])) for row in rows]
    most_seeds = max(entry.seeds for entry in entries)
    for entry in entries:
        entry.fewer_seeds = 0 < entry.seeds < most_seeds
    if task.kind == "diversity":  # noise is diverse too, so the highest score is no winner
        return Board(task, column, entries, gap_is_noise=False)
    for metric in task.metrics:
        _mark_best(entries, metric)
    return Board(task, column, entries, _share_gap(entries, task.metrics[0]))


def _entry(row: Row, cells: list[CellRecord]) -> Entry:
    values: dict[str, list[float]] = {}
    for cell in cells:
        for metric, value in cell.metrics.items():
            if math.isfinite(value):
                values.setdefault(metric, []).append(value)
    return Entry(row, cells, {metric: Score.of(seeds) for metric, seeds in values.items()})


def _rivals(entries: list[Entry], with_target_labels: bool) -> list[Entry]:
    return [
        entry
        for entry in entries
        if entry.row.anchor != "ceiling"
        and bool(entry.row.target_labels) == with_target_labels
        and not entry.fewer_seeds  # its mean leaves out the seeds on which it failed
    ]


def _mark_best(entries: list[Entry], metric: str) -> None:
    """Rows that print the same score share the win."""
    for with_target_labels in (False, True):
        rivals = [entry for entry in _rivals(entries, with_target_labels) if metric in entry.scores]
        shown = [round(entry.scores[metric].mean, decimals_of(metric)) for entry in rivals]
        for entry, score in zip(rivals, shown, strict=True):
            if score == max(shown):
                entry.best_in.add(metric)


def _share_gap(entries: list[Entry], metric: str) -> bool:
    """Give each entry its share of the gap. Returns whether the gap is there but within noise."""

    def whole_score(entry: Entry) -> Score | None:
        return None if entry.fewer_seeds else entry.scores.get(metric)

    def score_at(anchor: str) -> Score | None:
        # A curve has many reference rows, of which the largest sets the scale.
        anchors = [entry for entry in entries if entry.row.anchor == anchor]
        return whole_score(max(anchors, key=lambda e: e.row.target_labels)) if anchors else None

    floor, ceiling = score_at("floor"), score_at("ceiling")
    if floor is None or ceiling is None:
        return False
    gap = clear_gap(floor, ceiling)
    if gap is None:
        return True
    for entry in entries:
        if score := whole_score(entry):
            entry.gap_share = (score.mean - floor.mean) / gap
    return False
