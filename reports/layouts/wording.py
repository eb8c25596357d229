"""What is said above and below a table of scores."""

from collections.abc import Iterable, Sequence

from reports.comparison import Board, Comparison
from reports.layouts.parts import (
    ADAPTED_MARK,
    FEWER_SEEDS_MARK,
    NOT_RUN_MARK,
    title_of,
)
from reports.ordering import grouped, place_of
from reports.records import CellRecord, Row
from reports.rows import REAL_TARGET, name_of
from reports.statistics import GAP_RULE
from reports.table import Note

BOLD_NOTE = "Bold: the highest and those tied with it, separately with and without target labels."
CANNOT_RANK = (
    "The methods cannot be ranked by a task, because no target image is labelled. To rank them, "
    "label some target images and run again."
)
FEWER_SEEDS_NOTE = f"{FEWER_SEEDS_MARK} Fewer seeds than other rows: some failed or have not run."
NOT_RUN_NOTE = f"{NOT_RUN_MARK} Not run, or not yet."
ADAPTED_NOTE = (
    f"{ADAPTED_MARK} Adapted: a mask method run on class maps, which says nothing about its paper."
)


def caption(comparison: Comparison, boards: Sequence[Board]) -> str:
    data = comparison.data
    tasks = {board.task.title: board.task for board in boards}
    axis = comparison.presentation.axis
    has_ceiling = any(row.anchor == "ceiling" for row in comparison.rows)
    reference = f" (the reference: on real {data.target} images)" if has_ceiling else ""
    real = [row for row in comparison.rows if row.method == REAL_TARGET and not row.batches]
    sentences = [
        f"{boards[0].task.kind.capitalize()} scores (%) of {' and '.join(tasks)}, trained with "
        f"{data.source} images of {data.title} as each method translates them to {data.target}"
        f"{reference}, and tested on {data.scored_images:,} real "
        f"{data.target} images of the {'validation' if data.split == 'val' else 'test'} split.",
        _why_no_ceiling(real[0], data.target) if real and not has_ceiling else "",
        f"The minor classes are {', '.join(data.minor_classes)}." if data.minor_classes else "",
        f"{axis}: {boards[0].column.name}." if len(boards) == 1 and boards[0].column else "",
        seeds_sentence(boards),
        *(f"{title}: {task.description}" for title, task in tasks.items()),
    ]
    return " ".join(filter(None, sentences))


def _why_no_ceiling(real: Row, target: str) -> str:
    labelled = f"only {real.target_labels:,}" if real.target_labels else "none"
    return (
        f"There is no reference row and no share of a gap, as {labelled} of the {target} training "
        "images can be used with labels."
    )


def seeds_sentence(boards: Sequence[Board]) -> str:
    fewest, *_, most = sorted(2 * [board.seeds for board in boards])
    if most < 2:
        return ""
    return f"Mean ± sample standard deviation over {'up to ' if fewest < most else ''}{most} seeds."


def notes(comparison: Comparison, boards: Sequence[Board]) -> list[Note]:
    """Everything that stands below a table of these boards on the page."""
    batches = grouped((row for row in comparison.rows if row.batches), lambda row: row.batches)
    noisy = [title_of(board) for board in boards if board.gap_is_noise]
    noise = (
        f"No share of the gap is shown for {'; '.join(noisy)}: the reference is not clearly "
        f"better than the baseline. {GAP_RULE}"
    )
    return [
        *(Note(column.note, f"{column.name}:") for column in comparison.columns if column.note),
        *(
            Note(f"{phrase}.", f"Batches of {'; '.join(map(name_of, rows))}:")
            for phrase, rows in batches.items()
        ),
        *[Note(BOLD_NOTE)] * any(entry.best_in for board in boards for entry in board.entries),
        *footnotes(boards),
        *([Note(noise)] if noisy else []),
        *problems(boards),
    ]


def footnotes(boards: Sequence[Board]) -> list[Note]:
    """What a table of these boards must say about its seeds and marks."""
    entries = [entry for board in boards for entry in board.entries]
    needed = {
        FEWER_SEEDS_NOTE: any(entry.fewer_seeds for entry in entries),
        NOT_RUN_NOTE: any(not entry.cells for entry in entries),
        ADAPTED_NOTE: any(entry.row.adapted for entry in entries),
    }
    return [*caveats(boards), *(Note(note) for note, applies in needed.items() if applies)]


def caveats(boards: Sequence[Board]) -> list[Note]:
    """What the intervals leave out."""
    judgements = (board.judgement for board in boards if board.judgements)
    sentences = dict.fromkeys(judgement.left_out for judgement in judgements if judgement.means)
    return [Note(sentence) for sentence in sentences if sentence]


def problems(boards: Sequence[Board]) -> list[Note]:
    return problems_of(cell for board in boards for entry in board.entries for cell in entry.cells)


def problems_of(cells: Iterable[CellRecord]) -> list[Note]:
    """Why cells have no score. A translator that fails takes every protocol with it: one note."""
    # A row off the axis is on every board.
    unscored = {place_of(cell): cell for cell in cells if cell.status != "ok"}
    titles: dict[tuple[str, str], list[str]] = {}
    by_cause = grouped(unscored.values(), lambda cell: (cell.task.title, cell.status, cell.reason))
    for (title, status, reason), alike in by_cause.items():
        titles.setdefault((status, f"for {_where(alike)}: {reason}"), []).append(title)
    return [
        Note(text, f"{', '.join(same)} {status}", "failed" if status == "failed" else "faint")
        for (status, text), same in titles.items()
    ]


def absent_protocols(comparison: Comparison) -> list[Note]:
    """One line for each protocol that cannot exist on this data."""
    shown = {board.task.protocol for board in comparison.boards}
    if not comparison.data.scored_images:
        return [Note(CANNOT_RANK)]
    absent = (cell for cell in comparison.task_cells if cell.task.protocol not in shown)
    return [
        Note(f"{title} is n/a: {'; '.join(dict.fromkeys(cell.reason for cell in cells))}")
        for title, cells in grouped(absent, lambda cell: cell.task.title).items()
    ]


def _where(cells: list[CellRecord]) -> str:
    """Such as "UNIT (seed 0); MUNIT (uni, multi; seeds 0, 1)"."""
    places = []
    for name, own in grouped(cells, lambda cell: name_of(cell.row)).items():
        columns: dict[str, list[str]] = {}
        for column, same in grouped(own, lambda c: c.column.name if c.column else "").items():
            seeds = ", ".join(str(cell.seed) for cell in same)
            columns.setdefault(f"seed{'s' * (len(same) > 1)} {seeds}", []).append(column)
        for seeds, names in columns.items():
            places.append(f"{name} ({'; '.join(filter(None, [', '.join(names), seeds]))})")
    return "; ".join(places)
