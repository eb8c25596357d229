"""Turns a comparison into its exhibits, laid out as in the suite's paper."""

from reports.comparison import Board, Comparison
from reports.layouts.confusion import confusion_matrices
from reports.layouts.curve import curve_plots, curve_table
from reports.layouts.diversity import diversity_table
from reports.layouts.scores import score_tables
from reports.layouts.wording import absent_protocols
from reports.ordering import grouped
from reports.published import published_beside
from reports.table import Exhibit, Table


def exhibits_of(comparison: Comparison) -> list[Exhibit]:
    """For each kind of task: our tables, the published ones, and then the details."""
    exhibits: list[Exhibit] = []
    for kind, boards in grouped(comparison.boards, lambda board: board.task.kind).items():
        exhibits += _tables(comparison, boards)
        exhibits += published_beside(comparison.presentation.published, kind, comparison.data.name)
        if comparison.presentation.layout == "curve":
            exhibits += [plot for board in boards for plot in curve_plots(comparison, board)]
        exhibits += confusion_matrices(comparison, boards)
    return exhibits + absent_protocols(comparison)


def _tables(comparison: Comparison, boards: list[Board]) -> list[Table]:
    if boards[0].task.kind == "diversity":
        return [diversity_table(comparison, board) for board in boards]
    if comparison.presentation.layout == "curve":
        return [curve_table(comparison, board) for board in boards]
    return score_tables(comparison, boards)
