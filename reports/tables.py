"""The table model that the page and the terminal share."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from reports.ordering import comparison_key, grouped, in_order, protocol_rank, row_key
from reports.records import CellRecord, Data, Record, Row, Task, TranslatorRecord
from reports.rows import REAL_TARGET, SOURCE_ONLY, Group, group_of, name_of
from reports.scores import DECIMALS, Score, clear_gap

METRIC_TITLES = {
    "ap50": "AP50",
    "map": "mAP",
    "class_acc": "Per-class acc.",
    "miou": "mIoU",
    "fwiou": "fwIoU",
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced acc.",
    "minor_accuracy": "Minor-class acc.",
}
ONE_SEED_WARNING = "One seed cannot rank close rows: another seed may move a score by some points."
FEWER_SEEDS_MARK = "†"
FEWER_SEEDS_NOTE = f"{FEWER_SEEDS_MARK} Fewer seeds than other rows: some failed or have not run."
NOT_RUN_MARK = "·"
NOT_RUN_NOTE = f"{NOT_RUN_MARK} No result yet."
ADAPTED_MARK = "‡"
ADAPTED_NOTE = (
    f"{ADAPTED_MARK} Adapted: a mask method run on class maps, which says nothing about its paper."
)


def metric_title(metric: str) -> str:
    return METRIC_TITLES.get(metric, metric)


def label_of(row: Row) -> str:
    return name_of(row) + (ADAPTED_MARK if row.adapted else "")


@dataclass
class Entry:
    """One row under one protocol, over all seeds."""

    row: Row
    scores: dict[str, Score]
    seeds: int  # that succeeded
    placeholder: str  # shown where there is no score
    fewer_seeds: bool = False
    best_in: set[str] = field(default_factory=set)
    gap_share: float | None = None  # of the ranking metric; 1 is the whole gap

    @property
    def mark(self) -> str:
        return FEWER_SEEDS_MARK if self.fewer_seeds else ""


@dataclass(frozen=True)
class Problem:
    """The cells of one protocol that have no score for the same reason."""

    status: str
    reason: str
    where: str  # "UNIT (seed 0); MUNIT (seeds 0, 1)"


@dataclass(frozen=True)
class Board:
    """One protocol's results, with an entry for every row of the comparison."""

    task: Task
    entries: list[Entry]
    problems: list[Problem]
    applicable: bool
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
    data: Data
    rows: list[Row]
    boards: list[Board]
    cells: list[CellRecord]
    translators: list[TranslatorRecord]

    @property
    def applicable_boards(self) -> list[Board]:
        return [board for board in self.boards if board.applicable]

    @property
    def inapplicable_lines(self) -> list[str]:
        return [
            f"{board.task.title} is n/a: {'; '.join(p.reason for p in board.problems)}"
            for board in self.boards
            if not board.applicable
        ]


def compare(
    cells: Sequence[CellRecord], translators: Sequence[TranslatorRecord] = ()
) -> list[Comparison]:
    records: list[Record] = [*cells, *translators]
    return [_comparison(same) for same in grouped(in_order(records), comparison_key).values()]


def footnotes(boards: Sequence[Board]) -> list[str]:
    """What a table of these boards must say about its seeds and marks."""
    entries = [entry for board in boards for entry in board.entries]
    needed = {
        ONE_SEED_WARNING: any(board.seeds == 1 for board in boards),
        FEWER_SEEDS_NOTE: any(entry.fewer_seeds for entry in entries),
        NOT_RUN_NOTE: any(e.placeholder == NOT_RUN_MARK and not e.seeds for e in entries),
        ADAPTED_NOTE: any(entry.row.adapted for entry in entries),
    }
    return [note for note, applies in needed.items() if applies]


def _comparison(records: list[Record]) -> Comparison:
    rows = [same[0].row for same in grouped(records, row_key).values()]
    rows.sort(key=lambda row: list(Group).index(group_of(row)))
    cells = [record for record in records if isinstance(record, CellRecord)]
    by_protocol = grouped(cells, lambda cell: cell.task.protocol)
    first = records[0]
    return Comparison(
        suite=first.suite,
        profile=first.profile,
        notice=first.notice,
        data=first.data,
        rows=rows,
        boards=[_board(rows, by_protocol[name]) for name in sorted(by_protocol, key=protocol_rank)],
        cells=cells,
        translators=[record for record in records if isinstance(record, TranslatorRecord)],
    )


def _board(rows: list[Row], cells: list[CellRecord]) -> Board:
    # A cell that never ran may know less about its task than one that did.
    task = min(cells, key=lambda cell: cell.status != "ok").task
    by_row = grouped(cells, row_key)
    entries = [_entry(row, by_row.get((row.method, row.variant), [])) for row in rows]
    most_seeds = max(entry.seeds for entry in entries)
    for entry in entries:
        entry.fewer_seeds = 0 < entry.seeds < most_seeds
    for metric in task.metrics:
        _mark_best(entries, metric)
    applicable = any(cell.status != "n/a" for cell in cells)
    gap_is_noise = applicable and _share_gap(entries, task.metrics[0])
    return Board(task, entries, _problems(cells), applicable, gap_is_noise)


def _entry(row: Row, cells: list[CellRecord]) -> Entry:
    values: dict[str, list[float]] = {}
    for cell in cells:
        for metric, value in cell.metrics.items():
            if math.isfinite(value):
                values.setdefault(metric, []).append(value)
    statuses = [cell.status for cell in cells]
    return Entry(
        row=row,
        scores={metric: Score.of(over_seeds) for metric, over_seeds in values.items()},
        seeds=statuses.count("ok"),
        placeholder=next(
            (status for status in ("failed", "n/a") if status in statuses), NOT_RUN_MARK
        ),
    )


def _rivals(entries: list[Entry], with_target_labels: bool) -> list[Entry]:
    return [
        entry
        for entry in entries
        if entry.row.method != REAL_TARGET
        and bool(entry.row.target_labels) == with_target_labels
        and not entry.fewer_seeds  # its mean leaves out the seeds on which it failed
    ]


def _mark_best(entries: list[Entry], metric: str) -> None:
    """Rows that print the same score share the win."""
    for with_target_labels in (False, True):
        rivals = [entry for entry in _rivals(entries, with_target_labels) if metric in entry.scores]
        shown = [round(entry.scores[metric].mean, DECIMALS) for entry in rivals]
        for entry, score in zip(rivals, shown, strict=True):
            if score == max(shown):
                entry.best_in.add(metric)


def _share_gap(entries: list[Entry], metric: str) -> bool:
    """Give each entry its share of the gap. Returns whether the gap is there but within noise."""
    scored = [entry for entry in entries if metric in entry.scores and not entry.fewer_seeds]
    # Of several variants of a control, the plain one sets the scale.
    plain_first = sorted(scored, key=lambda entry: bool(entry.row.variant))
    floor, ceiling = (
        next((entry.scores[metric] for entry in plain_first if entry.row.method == method), None)
        for method in (SOURCE_ONLY, REAL_TARGET)
    )
    if floor is None or ceiling is None:
        return False
    gap = clear_gap(floor, ceiling)
    if gap is None:
        return True
    for entry in scored:
        entry.gap_share = (entry.scores[metric].mean - floor.mean) / gap
    return False


def _problems(cells: list[CellRecord]) -> list[Problem]:
    unscored = [cell for cell in cells if cell.status != "ok"]
    return [
        Problem(status, reason, "; ".join(map(_row_and_seeds, grouped(same, row_key).values())))
        for (status, reason), same in grouped(unscored, lambda c: (c.status, c.reason)).items()
    ]


def _row_and_seeds(cells: list[CellRecord]) -> str:
    seeds = ", ".join(str(cell.seed) for cell in cells)
    return f"{name_of(cells[0].row)} ({'seeds' if len(cells) > 1 else 'seed'} {seeds})"
