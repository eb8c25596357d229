"""The narrow tables for the terminal: a line for each row, and the ranking metric only."""

from collections.abc import Sequence
from dataclasses import replace

from reports.comparison import Board, Comparison
from reports.layouts.curve import curve_table
from reports.layouts.diversity import diversity_table
from reports.layouts.parts import blocks_by_group, by_protocol, score_cell
from reports.layouts.ship import ship_table
from reports.layouts.wording import footnotes, problems
from reports.scores import metric_title
from reports.table import Heading, Table


def summary_tables(comparison: Comparison) -> list[Table]:
    scored = comparison.judged
    if comparison.presentation.layout == "curve":
        tables = [
            replace(curve_table(comparison, board, brief=True), caption=f"{board.task.title} (%)")
            for board in scored
        ]
    elif comparison.presentation.layout == "ship":
        tables = [ship_table(comparison, board, brief=True) for board in scored]
    elif comparison.columns:
        tables = [_by_column(comparison, boards) for boards in by_protocol(scored)]
    else:
        tables = [_by_protocol(comparison, scored)] if scored else []
    diverse = (board for board in comparison.boards if board.task.kind == "diversity")
    return tables + [diversity_table(comparison, board) for board in diverse]


def _by_protocol(comparison: Comparison, boards: Sequence[Board]) -> Table:
    headings = [Heading(metric_title(b.ranking_metric), span=b.task.title) for b in boards]
    return _table(comparison, boards, "Scores (%)", headings)


def _by_column(comparison: Comparison, boards: Sequence[Board]) -> Table:
    first, axis = boards[0], comparison.presentation.axis
    caption = f"{first.task.title}, {metric_title(first.ranking_metric)} (%). Columns: {axis}"
    return _table(comparison, boards, caption, [Heading(c.name) for c in comparison.columns])


def _table(
    comparison: Comparison, boards: Sequence[Board], caption: str, headings: list[Heading]
) -> Table:
    blocks = blocks_by_group(
        (row, [score_cell(board.entries[index], board.ranking_metric) for board in boards])
        for index, row in enumerate(comparison.rows)
    )
    return Table(
        caption, ["Training images"], headings, blocks, footnotes(boards) + problems(boards)
    )
