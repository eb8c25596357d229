"""The cells and blocks of which the layouts build their tables."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from reports.comparison import Board, Comparison, Entry
from reports.ordering import R, RowKey, grouped, key_of, row_key
from reports.records import Row
from reports.rows import group_of, name_of
from reports.scores import decimals_of
from reports.statistics import Judgement
from reports.table import Block, Cell, Line

FEWER_SEEDS_MARK = "†"
ADAPTED_MARK = "‡"
NOT_RUN_MARK = "·"


def label_of(row: Row) -> str:
    return name_of(row) + (ADAPTED_MARK if row.adapted else "")


def distinct_columns(records: Iterable[R]) -> dict[str, list[R]]:
    """One row's records by their labels. Columns that rest on the same work show once."""
    columns = grouped(records, lambda record: record.column.name if record.column else "")
    by_work = grouped(columns, lambda name: tuple(record.key for record in columns[name]))
    labelled = {}
    for names in by_work.values():
        same = columns[names[0]]
        which = f" ({', '.join(names)})" if len(by_work) > 1 else ""
        labelled[label_of(same[0].row) + which] = same
    return labelled


def distinct_of_seed(comparison: Comparison, records: Iterable[R], seed: int) -> dict[str, R]:
    """By their labels, in the tables' order. Variants that rest on the same work show once."""
    by_row = grouped((record for record in records if record.seed == seed), row_key)
    labelled: dict[tuple[str, str], tuple[str, R]] = {}
    for row in comparison.rows:
        for label, (record, *_) in distinct_columns(by_row.get(key_of(row), [])).items():
            labelled.setdefault((row.method, record.key), (label, record))
    return dict(labelled.values())


def title_of(board: Board) -> str:
    return board.task.title + (f", {board.column.name}" if board.column else "")


def by_protocol(boards: Sequence[Board]) -> list[list[Board]]:
    return list(grouped(boards, lambda board: board.task.protocol).values())


def number_cell(mean: float, spread: float | None, decimals: int) -> Cell:
    return Cell(
        typeset(f"{mean:z.{decimals}f}"), "" if spread is None else f"{spread:.{decimals}f}"
    )


def score_cell(entry: Entry, metric: str) -> Cell:
    if score := entry.scores.get(metric):
        mark = FEWER_SEEDS_MARK if entry.fewer_seeds else ""
        cell = number_cell(score.mean, score.spread, decimals_of(metric))
        return replace(cell, mark=mark, best=metric in entry.best_in, behind=entry.cells)
    statuses = {cell.status for cell in entry.cells}
    if "failed" in statuses:
        return Cell("failed", tone="failed")
    return Cell("n/a" if statuses else NOT_RUN_MARK, tone="faint")


def share_cell(entry: Entry) -> Cell:
    if entry.gap_share is None:
        return Cell()
    return Cell(percent(entry.gap_share), tone="faint", behind=entry.cells)


def difference_cell(judgement: Judgement[RowKey], a: RowKey, b: RowKey) -> Cell:
    """`a` less `b`, with its interval if there is one."""
    estimate = typeset(f"{judgement.means[a] - judgement.means[b]:+z.1f}")
    if not (ends := judgement.difference(a, b)):
        return Cell(estimate)
    return Cell(estimate, interval=(typeset(f"{ends.low:.1f}"), typeset(f"{ends.high:.1f}")))


def floor_of(judgement: Judgement[RowKey]) -> RowKey | None:
    return next((key for key, row in judgement.rows.items() if row.anchor == "floor"), None)


def gain_cell(judgement: Judgement[RowKey], entry: Entry) -> Cell:
    """Over the baseline."""
    key, floor = key_of(entry.row), floor_of(judgement)
    if floor is None or key == floor or key not in judgement.means:
        return Cell()
    return replace(difference_cell(judgement, key, floor), behind=entry.cells)


def percent(share: float) -> str:
    return typeset(f"{round(100 * share)}%")


def typeset(number: str) -> str:
    return number.replace("-", "\N{MINUS SIGN}")


def duration_cell(seconds: float) -> Cell:
    if not seconds:
        return Cell("none", value=0)
    if seconds < 60:
        return Cell("<1 s" if seconds < 1 else f"{seconds:.0f} s", value=seconds)
    text = f"{seconds / 60:.1f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"
    return Cell(text, value=seconds)


def blocks_by_group(lines: Iterable[tuple[Row, list[Cell]]]) -> list[Block]:
    """A line for each row, under the heading of its group."""
    return [
        Block([Line([label_of(row)], cells) for row, cells in same], group.value)
        for group, same in grouped(lines, lambda line: group_of(line[0])).items()
    ]
