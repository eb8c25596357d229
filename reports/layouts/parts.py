"""The cells and blocks of which the layouts build their tables."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from reports.comparison import Board, Entry
from reports.ordering import grouped
from reports.records import Row
from reports.rows import group_of, name_of
from reports.scores import decimals_of
from reports.table import Block, Cell, Line

FEWER_SEEDS_MARK = "†"
ADAPTED_MARK = "‡"
NOT_RUN_MARK = "·"


def label_of(row: Row) -> str:
    return name_of(row) + (ADAPTED_MARK if row.adapted else "")


def title_of(board: Board) -> str:
    return board.task.title + (f", {board.column.name}" if board.column else "")


def by_protocol(boards: Sequence[Board]) -> list[list[Board]]:
    return list(grouped(boards, lambda board: board.task.protocol).values())


def number_cell(mean: float, spread: float | None, decimals: int) -> Cell:
    return Cell(f"{mean:.{decimals}f}", "" if spread is None else f"±{spread:.{decimals}f}")


def score_cell(entry: Entry, metric: str) -> Cell:
    if score := entry.scores.get(metric):
        mark = FEWER_SEEDS_MARK if entry.fewer_seeds else ""
        cell = number_cell(score.mean, score.spread, decimals_of(metric))
        return replace(cell, mark=mark, best=metric in entry.best_in)
    statuses = {cell.status for cell in entry.cells}
    if "failed" in statuses:
        return Cell("failed", tone="failed")
    return Cell("n/a" if statuses else NOT_RUN_MARK, tone="faint")


def share_cell(entry: Entry) -> Cell:
    if entry.gap_share is None:
        return Cell()
    return Cell(f"{round(100 * entry.gap_share)}%".replace("-", "\N{MINUS SIGN}"), tone="faint")


def blocks_by_group(lines: Iterable[tuple[Row, list[Cell]]]) -> list[Block]:
    """A line for each row, under the heading of its group."""
    return [
        Block([Line([label_of(row)], cells) for row, cells in same], group.value)
        for group, same in grouped(lines, lambda line: group_of(line[0])).items()
    ]
