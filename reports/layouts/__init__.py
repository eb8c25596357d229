"""Turns a comparison into its exhibits, laid out as in the suite's paper."""

from reports.comparison import Board, Comparison
from reports.figures import Exhibit, Plot
from reports.layouts import charts, galleries
from reports.layouts.confusion import confusion_matrices
from reports.layouts.consumption import consumption_table
from reports.layouts.curve import curve_plots, curve_table
from reports.layouts.diagnosis import diagnoses
from reports.layouts.diversity import diversity_table
from reports.layouts.scores import score_tables
from reports.layouts.ship import ship_table
from reports.layouts.wording import absent_protocols
from reports.ordering import grouped
from reports.published import published_beside
from reports.table import Table


def parts_of(comparison: Comparison, plots: bool = True) -> dict[str, list[Exhibit]]:
    """The parts of its section that have anything to show, by their titles."""
    parts: dict[str, list[Exhibit]] = {
        "Scores": score_exhibits(comparison),
        "Pictures": [*galleries.translations(comparison), *galleries.detections(comparison)],
        "Why a method wins or loses": diagnoses(comparison),
        "Scores in detail": [
            *charts.precision_recall(comparison),
            *charts.iou_by_class(comparison),
        ],
        "Training": [
            consumption_table(comparison),
            *charts.score_against_time(comparison),
            *charts.loss_curves(comparison),
        ],
    }
    return {
        title: shown
        for title, exhibits in parts.items()
        if (shown := [exhibit for exhibit in exhibits if plots or not isinstance(exhibit, Plot)])
    }


def score_exhibits(comparison: Comparison) -> list[Exhibit]:
    """For each kind of task: our tables, the published ones, and then the details."""
    exhibits: list[Exhibit] = []
    for kind, boards in grouped(comparison.boards, lambda board: board.task.kind).items():
        exhibits += _tables(comparison, boards)
        exhibits += published_beside(comparison.presentation.published, kind, comparison.data.name)
        if comparison.presentation.layout == "curve" and kind != "diversity":
            exhibits += curve_plots(comparison, boards)
        exhibits += confusion_matrices(comparison, boards)
    return exhibits + absent_protocols(comparison)


def _tables(comparison: Comparison, boards: list[Board]) -> list[Table]:
    if boards[0].task.kind == "diversity":
        return [diversity_table(comparison, board) for board in boards]
    if comparison.presentation.layout == "curve":
        return [curve_table(comparison, board) for board in boards]
    if comparison.presentation.layout == "ship":
        return [ship_table(comparison, board) for board in boards]
    return score_tables(comparison, boards)
