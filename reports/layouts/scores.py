"""The tables of downstream scores, in the two shapes that the papers use."""

from collections.abc import Sequence

from reports.comparison import Board, Comparison
from reports.layouts.parts import blocks_by_group, by_protocol, label_of, score_cell, share_cell
from reports.layouts.wording import caption, notes
from reports.rows import group_of
from reports.scores import metric_title
from reports.table import Block, Heading, Line, Table


def score_tables(comparison: Comparison, boards: Sequence[Board]) -> list[Table]:
    """For boards of one kind of task."""
    if boards[0].task.kind == "detection":
        return [_detectors(comparison, boards)]
    return [
        _across_the_axis(comparison, same) if len(same) > 1 else methods_as_rows(comparison, *same)
        for same in by_protocol(boards)
    ]


def methods_as_rows(comparison: Comparison, board: Board) -> Table:
    metrics, shares = board.task.metrics, board.has_shares
    headings = [Heading(metric_title(metric)) for metric in metrics]
    headings += [Heading(f"Gap closed ({metric_title(board.ranking_metric)})")] * shares
    blocks = blocks_by_group(
        (
            entry.row,
            [score_cell(entry, metric) for metric in metrics] + [share_cell(entry)] * shares,
        )
        for entry in board.entries
    )
    above, below = caption(comparison, [board]), notes(comparison, [board])
    return Table(above, ["Training images"], headings, blocks, below)


def _detectors(comparison: Comparison, boards: Sequence[Board]) -> Table:
    """Along an axis, only the ranking metric is shown, so that the lines compare at a glance."""
    axis = [comparison.presentation.axis] if comparison.columns else []
    blocks = [
        Block(
            [
                line
                for board in same
                for line in _lines(
                    board,
                    [board.task.title, *_column_name(board)],
                    board.task.metrics[:1] if axis else board.task.metrics,
                )
            ]
        )
        for same in by_protocol(boards)
    ]
    return _methods_as_columns(comparison, boards, ["Detector", *axis], blocks)


def _across_the_axis(comparison: Comparison, boards: Sequence[Board]) -> Table:
    blocks = [Block(_lines(board, _column_name(board), board.task.metrics)) for board in boards]
    return _methods_as_columns(comparison, boards, [comparison.presentation.axis], blocks)


def _methods_as_columns(
    comparison: Comparison, boards: Sequence[Board], stub_titles: list[str], blocks: list[Block]
) -> Table:
    headings = [Heading(label_of(row), span=group_of(row).value) for row in comparison.rows]
    above, below = caption(comparison, boards), notes(comparison, boards)
    return Table(above, [*stub_titles, "Metric"], headings, blocks, below, shape="wide")


def _column_name(board: Board) -> list[str]:
    return [board.column.name] if board.column else []


def _lines(board: Board, stubs: list[str], metrics: list[str]) -> list[Line]:
    lines = [
        Line([*stubs, metric_title(metric)], [score_cell(entry, metric) for entry in board.entries])
        for metric in metrics
    ]
    if board.has_shares:
        lines.insert(1, Line([*stubs, "gap closed"], list(map(share_cell, board.entries))))
    return lines
