"""How much a method's translations of one image differ, and what raters thought of them."""

from reports.comparison import Board, Comparison, Entry
from reports.layouts.parts import label_of, number_cell, score_cell, title_of
from reports.layouts.wording import footnotes, problems, seeds_sentence
from reports.scores import metric_title
from reports.study.opinions import OPINION_NOTE, opinion_scores, row_key
from reports.table import Block, Cell, Heading, Line, Note, Table

NO_WINNER_NOTE = "Higher is more diverse. No row is marked best, since noise is diverse too."


def diversity_table(comparison: Comparison, board: Board) -> Table:
    """Rows without styles have no line, and without ratings there is no MOS column."""
    entries = [e for e in board.entries if any(cell.status != "n/a" for cell in e.cells)]
    opinions = opinion_scores(comparison.folders, (c for e in entries for c in e.cells))

    def opinion_cells(entry: Entry) -> list[Cell]:
        if opinion := opinions.get(row_key(entry.cells[0])):
            return [number_cell(opinion.mean, opinion.spread, 2), Cell(str(opinion.raters))]
        return [Cell("not rated", tone="faint"), Cell("0", tone="faint")] if opinions else []

    metric, data = board.ranking_metric, comparison.data
    lines = [Line([label_of(e.row)], [*opinion_cells(e), score_cell(e, metric)]) for e in entries]
    headings = [Heading("MOS"), Heading("Raters")] if opinions else []
    headings.append(Heading(metric_title(metric), board.task.title))
    sentences = [
        f"Diversity of {data.title} {data.source} images translated to {data.target}.",
        f"{title_of(board)}: {board.task.description}",
        seeds_sentence([board]),
        OPINION_NOTE if opinions else "",
    ]
    notes = [Note(NO_WINNER_NOTE), *footnotes([board]), *problems([board])]
    return Table(" ".join(filter(None, sentences)), ["Method"], headings, [Block(lines)], notes)
