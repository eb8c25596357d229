"""Task models trained on growing numbers of real images, and each row's worth in such images."""

from reports.comparison import Board, Comparison, Entry
from reports.layouts.parts import blocks_by_group, label_of, score_cell, share_cell
from reports.layouts.wording import caption, footnotes, notes, problems
from reports.plots import Level, curve_svg
from reports.scores import NOISE_RULE, Score, clear_gap, metric_title
from reports.table import Cell, Heading, Note, Plot, Table
from reports.worth import WORTH_RULE, worth_of

FLAT_CURVE_NOTE = f"No worth is shown: the curve does not clearly rise. {NOISE_RULE}"


def curve_table(comparison: Comparison, board: Board, brief: bool = False) -> Table:
    metric, curve = board.ranking_metric, _curve(board)
    rises = len(curve) > 1 and clear_gap(curve[0][1], curve[-1][1]) is not None
    points = [(images, score.mean) for images, score in curve]

    def cells(entry: Entry) -> list[Cell]:
        valued = rises and entry.row.anchor != "ceiling" and _is_whole(entry, metric)
        return [
            score_cell(entry, metric),
            *[share_cell(entry)] * board.has_shares,
            Cell(str(worth_of(entry.scores[metric].mean, points)) if valued else ""),
            Cell(f"{entry.row.target_labels:,}"),
        ]

    headings = [
        Heading(metric_title(metric)),
        *[Heading("Gap closed")] * board.has_shares,
        Heading("Worth in real images"),
        Heading("Target labels read"),
    ]
    # The real images come first, as in the paper.
    entries = sorted(board.entries, key=lambda entry: entry.row.anchor != "ceiling")
    blocks = blocks_by_group((entry.row, cells(entry)) for entry in entries)
    below = [Note(WORTH_RULE if rises else FLAT_CURVE_NOTE)]
    below += footnotes([board]) + problems([board]) if brief else notes(comparison, [board])
    return Table(caption(comparison, [board]), ["Training images"], headings, blocks, below)


def curve_plots(comparison: Comparison, board: Board) -> list[Plot]:
    """One plot, or none before the curve has two points."""
    metric, curve, target = board.ranking_metric, _curve(board), comparison.data.target
    if len(curve) < 2:
        return []
    levels = tuple(
        Level(label_of(entry.row), entry.scores[metric].mean, bool(entry.row.target_labels))
        for entry in board.entries
        if entry.row.anchor != "ceiling" and _is_whole(entry, metric)
    )
    bars = ", with the standard deviation over seeds" if board.seeds > 1 else ""
    text = (
        f"{metric_title(metric)} of {board.task.title} by the number of real labelled {target} "
        f"images that it was trained on{bars}. Each other row is a level line, dashed if it read "
        "target labels; its worth is where it meets the curve."
    )
    titles = f"Real labelled {target} images", f"{metric_title(metric)} (%)"
    return [Plot(text, curve_svg(tuple(curve), levels, *titles))]


def _is_whole(entry: Entry, metric: str) -> bool:
    return metric in entry.scores and not entry.fewer_seeds


def _curve(board: Board) -> list[tuple[int, Score]]:
    metric = board.ranking_metric
    points = [
        (entry.row.target_labels, entry.scores[metric])
        for entry in board.entries
        if entry.row.anchor == "ceiling" and entry.row.target_labels and _is_whole(entry, metric)
    ]
    return sorted(points, key=lambda point: point[0])
