"""Why a row wins or loses: the objects that survive translation, realism, and flags."""

from collections.abc import Iterator
from dataclasses import replace

from reports.comparison import DIAGNOSES, Board, Comparison, Entry, entry_of, holds_in, task_of
from reports.figures import LINEAR_WITHIN, LOG_RANGE, Exhibit, Plot
from reports.layouts.charts import score_panels
from reports.layouts.galleries import worst_cases
from reports.layouts.looks import HOLLOW_RULE
from reports.layouts.parts import distinct_columns, number_cell, score_cell
from reports.layouts.wording import problems_of
from reports.ordering import grouped, key_of, protocol_rank, row_key
from reports.records import CellRecord
from reports.rows import group_of
from reports.scores import metric_title
from reports.table import Block, Cell, Heading, Line, Note, Table

SURVIVAL_SPAN = "Objects found (%), by size"
KID_FACTOR = 1000
KID_TITLE = f"KID \N{MULTIPLICATION SIGN} {KID_FACTOR}"


def diagnoses(comparison: Comparison) -> list[Exhibit]:
    exhibits: list[Exhibit] = []
    for kind in DIAGNOSES:
        of_kind = (cell for cell in comparison.cells if cell.task.kind == kind)
        judges = grouped(of_kind, lambda cell: cell.task.protocol.removeprefix("survival-"))
        by_judge = [judges[name] for name in sorted(judges, key=protocol_rank)]
        measured = [cells for cells in by_judge if any(cell.status != "n/a" for cell in cells)]
        exhibits += [_table(comparison, cells) for cells in measured]
        if measured:
            figures = worst_cases if kind == "survival" else _realism_plots
            exhibits += figures(comparison, measured[0])
        elif by_judge:
            reasons = "; ".join(dict.fromkeys(cell.reason for cell in by_judge[0]))
            exhibits.append(Note(f"{kind.capitalize()} is n/a: {reasons}"))
    return exhibits


def _table(comparison: Comparison, cells: list[CellRecord]) -> Table:
    task = task_of(cells)
    measured = {metric for cell in cells for metric in cell.metrics}
    metrics = [metric for metric in task.metrics if metric in measured] or task.metrics[:1]
    headings = [
        Heading(
            KID_TITLE if metric == "kid" else metric_title(metric),
            SURVIVAL_SPAN * metric.startswith("survival"),
        )
        for metric in metrics
    ]
    flagged = task.kind == "realism"
    lines = [
        (
            group_of(entry.row),
            Line([label], [_cell(entry, m) for m in metrics] + [_flags(entry)] * flagged),
        )
        for label, entry in _entries(comparison, cells)
    ]
    blocks = [
        Block([line for _, line in same], group.value)
        for group, same in grouped(lines, lambda line: line[0]).items()
    ]
    hint = " Lower is closer." * flagged
    spread = " Mean ± sample standard deviation over seeds." * (len({c.seed for c in cells}) > 1)
    caption = f"{task.title}. {task.description}{hint}{spread}"
    headings += [Heading("Flags", prose=True)] * flagged
    return Table(caption, ["Images"], headings, blocks, problems_of(cells))


def _entries(comparison: Comparison, cells: list[CellRecord]) -> Iterator[tuple[str, Entry]]:
    by_row = grouped(cells, row_key)
    for row in comparison.rows:
        for label, seeds in distinct_columns(by_row.get(key_of(row), [])).items():
            yield label, entry_of(row, seeds)


def _cell(entry: Entry, metric: str) -> Cell:
    if metric == "kid" and (kid := entry.scores.get(metric)):
        spread = None if kid.spread is None else KID_FACTOR * kid.spread
        return replace(number_cell(KID_FACTOR * kid.mean, spread, 2), behind=entry.cells)
    return score_cell(entry, metric)


def _flags(entry: Entry) -> Cell:
    if entry.row.control:
        return Cell()
    raised = grouped(((f, c.seed) for c in entry.cells for f in c.flags), lambda pair: pair[0])
    phrases = [
        flag + f" ({len(seeds)} of {entry.seeds} seeds)" * (len(seeds) < entry.seeds)
        for flag, seeds in raised.items()
    ]
    if phrases:
        return Cell("; ".join(phrases), tone="failed")
    return Cell("none" if entry.seeds else "", tone="faint")


def _realism_plots(comparison: Comparison, cells: list[CellRecord]) -> list[Plot]:
    by_row = grouped(cells, row_key)

    def kid(board: Board, entry: Entry) -> float | None:
        own = by_row.get(key_of(entry.row), [])
        here = [cell for cell in own if holds_in(board.column, cell)]
        score = entry_of(entry.row, here).scores.get("kid")
        return KID_FACTOR * score.mean if score else None

    panels = score_panels(comparison, KID_TITLE, kid)
    kids = [x for panel in panels for series in panel.series for x, _ in series.points]
    if kids and max(kids) > LOG_RANGE * max(min(kids), LINEAR_WITHIN):
        panels = [replace(panel, x_scale="symlog") for panel in panels]
    network = task_of(cells).title
    caption = (
        f"{network} against each score. If looking real were enough, scores would fall from "
        f"left to right. {HOLLOW_RULE}"
    )
    return [Plot(caption, panels)] if panels else []
