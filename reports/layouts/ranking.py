"""The overall ranking of one run, with each row's supervision and cost beside it."""

from collections.abc import Sequence
from statistics import fmean

from reports.comparison import Board, Comparison, Entry
from reports.layouts.parts import duration_cell, gain_cell, label_of, percent, title_of
from reports.layouts.wording import ADAPTED_NOTE
from reports.ordering import RowKey, key_of
from reports.records import CellRecord
from reports.scores import metric_title
from reports.statistics import RANKING_RULE, Standing, overall_ranking
from reports.table import Block, Cell, Heading, Line, Note, Table

MOST_GAIN_COLUMNS = 4
PARTIAL_MARK = "§"
PARTIAL_NOTE = f"{PARTIAL_MARK} Not ranked on every score above."


def ranking_tables(run: Sequence[Comparison]) -> list[Table]:
    """One table, or none before two rows can be compared."""
    boards = [board for comparison in run for board in comparison.judged]
    standings = overall_ranking([board.judgement for board in boards])
    if not standings:
        return []
    # Scores of different data share no table.
    gains = boards if len(run) == 1 and len(boards) <= MOST_GAIN_COLUMNS else []
    lines = {standing.key: _line(standing, boards, gains) for standing in standings}
    shown = [h for h in next(iter(lines.values())) if any(c[h].text for c in lines.values())]
    rows = {key_of(row): row for comparison in run for row in comparison.rows}
    block = Block([Line([label_of(rows[key])], [c[h] for h in shown]) for key, c in lines.items()])
    caption = f"Overall ranking. {RANKING_RULE} Training time is for one seed and dataset."
    if any(standing.gap_share is not None for standing in standings):
        caption += " Gap closed is the mean over the scores whose gap is clear."
    if gains:
        metrics = dict.fromkeys(metric_title(board.ranking_metric) for board in gains)
        caption += f" Gains are over the baseline, in points ({', '.join(metrics)})."
    notes = [Note(ADAPTED_NOTE)] * any(row.adapted for row in rows.values())
    notes += [Note(PARTIAL_NOTE)] * any(not standing.complete for standing in standings)
    return [Table(caption, ["Training images"], shown, [block], notes)]


def _line(
    standing: Standing[RowKey], boards: list[Board], gains: list[Board]
) -> dict[Heading, Cell]:
    def own(board: Board) -> list[Entry]:
        return [entry for entry in board.entries if key_of(entry.row) == standing.key]

    def tally(count: int) -> Cell:
        counted = any(board.judgement.covers_seeds for board in boards)
        return Cell(f"{count} of {standing.boards}" if counted else "")

    cells = [c for b in boards for entry in own(b) for c in entry.cells if c.status == "ok"]
    share = standing.gap_share
    return {
        Heading("Mean rank"): Cell(
            f"{standing.mean_rank:.1f}", mark=PARTIAL_MARK * (not standing.complete)
        ),
        Heading("Best or tied"): tally(standing.best_on),
        Heading("Beats controls"): Cell()
        if cells[0].row.control
        else tally(standing.beats_controls_on),
        Heading("Gap closed"): Cell("" if share is None else percent(share)),
        **{
            Heading(title_of(board), "Gain"): gain_cell(board.judgement, *own(board))
            for board in gains
        },
        Heading("Supervision", prose=True): Cell(_supervision(cells)),
        Heading("Translator training"): duration_cell(fmean(c.translator_seconds for c in cells)),
    }


def _supervision(cells: list[CellRecord]) -> str:
    row, counts = cells[0].row, {cell.row.target_labels for cell in cells}
    labels = f"{'up to ' * (len(counts) > 1)}{max(counts):,} target labels"
    phrases = ["source labels"] * row.reads_source_labels + [labels] * any(counts)
    return ", ".join(phrases + [f"pretrained: {row.pretraining}"] * bool(row.pretraining)) or "none"
