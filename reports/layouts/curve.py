"""Task models trained on growing numbers of real images, and each row's worth in such images."""

from collections.abc import Sequence

from reports.comparison import Board, Comparison, Entry
from reports.figures import Look, Panel, Plot, Series
from reports.layouts.looks import ANCHOR_COLOUR, HOLLOW_RULE, looks_of
from reports.layouts.parts import blocks_by_group, label_of, score_cell, share_cell
from reports.layouts.wording import caption, footnotes, notes, problems
from reports.ordering import key_of
from reports.scores import metric_title
from reports.statistics import GAP_RULE
from reports.table import Cell, Heading, Note, Table
from reports.worth import WORTH_RULE, worth_of

FLAT_CURVE_NOTE = f"No worth is shown: the curve does not clearly rise. {GAP_RULE}"


def curve_table(comparison: Comparison, board: Board, brief: bool = False) -> Table:
    metric, curve = board.ranking_metric, _curve(board)
    judgement = board.judgement
    rises = len(curve) > 1 and bool(judgement.gap(key_of(curve[0].row), key_of(curve[-1].row)))
    points = [(entry.row.target_labels, entry.scores[metric].mean) for entry in curve]

    def cells(entry: Entry) -> list[Cell]:
        valued = rises and entry.row.anchor != "ceiling" and key_of(entry.row) in judgement.means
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


def curve_plots(comparison: Comparison, boards: Sequence[Board]) -> list[Plot]:
    """One plot, or none before a curve has two points."""
    panels = [_panel(comparison, board) for board in boards if len(_curve(board)) > 1]
    caption = (
        f"Scores by the number of real labelled {comparison.data.target} images that the task "
        "model was trained on; bars are standard deviations over seeds. Each other row is a level "
        f"line, and its worth is where it meets the curve. {HOLLOW_RULE}"
    )
    return [Plot(caption, panels)] if panels else []


def _panel(comparison: Comparison, board: Board) -> Panel:
    metric, means, looks = board.ranking_metric, board.judgement.means, looks_of(comparison)
    curve = _curve(board)
    counts = tuple(entry.row.target_labels for entry in curve)
    real = Series(
        "Real images",
        Look(ANCHOR_COLOUR, "o", hollow=True),
        tuple(zip(counts, (entry.scores[metric].mean for entry in curve), strict=True)),
        tuple(entry.scores[metric].spread or 0 for entry in curve),
        joined=True,
    )
    levels = (
        Series(
            label_of(row),
            looks[key],
            tuple((n, means[key]) for n in (counts[0], counts[-1])),
            joined=True,
        )
        for key, row in board.judgement.rows.items()
        if row.anchor != "ceiling"
    )
    titles = f"Real labelled {comparison.data.target} images", f"{metric_title(metric)} (%)"
    return Panel(board.task.title, *titles, (real, *levels), x_scale="log", x_ticks=counts)


def _curve(board: Board) -> list[Entry]:
    points = [
        entry
        for entry in board.entries
        if entry.row.anchor == "ceiling"
        and entry.row.target_labels
        and key_of(entry.row) in board.judgement.means
    ]
    return sorted(points, key=lambda entry: entry.row.target_labels)
