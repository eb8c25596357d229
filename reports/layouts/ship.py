"""What to ship: each training set's score on the target, and what it forgets of the source."""

from reports.comparison import Board, Comparison, Entry
from reports.layouts.parts import gain_cell, label_of, score_cell, title_of
from reports.layouts.wording import footnotes, notes, problems, seeds_sentence
from reports.scores import SOURCE_PREFIX, metric_title
from reports.table import Block, Cell, Heading, Line, Table


def ship_table(comparison: Comparison, board: Board, brief: bool = False) -> Table:
    data, metric = comparison.data, board.ranking_metric
    domains = {metric: f"Real {data.target}", SOURCE_PREFIX + metric: f"Held-out {data.source}"}
    domains = {name: span for name, span in domains.items() if name in board.judgements}

    def cells(entry: Entry, name: str) -> list[Cell]:
        change = gain_cell(board.judgements[name], entry)
        return [score_cell(entry, name), Cell(change.text) if brief else change]

    lines = [
        Line([label_of(entry.row)], [cell for name in domains for cell in cells(entry, name)])
        for entry in sorted(board.entries, key=lambda entry: entry.row.position)
    ]
    titles = metric_title(metric), "Change"
    headings = [Heading(title, span) for span in domains.values() for title in titles]
    sentences = [
        f"Scores (%) of {title_of(board)} on {data.title}, by the images that it was trained on. "
        f"Change is from the baseline: a loss on {data.source} images is forgetting.",
        *([] if brief else [seeds_sentence([board]), board.task.description]),
    ]
    below = footnotes([board]) + problems([board]) if brief else notes(comparison, [board])
    return Table(
        " ".join(filter(None, sentences)), ["Training images"], headings, [Block(lines)], below
    )
