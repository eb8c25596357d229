"""What each row consumed: labels, outside weights, training aids and time."""

from collections.abc import Sequence
from statistics import fmean

from reports.comparison import Comparison
from reports.layouts.parts import blocks_by_group, duration_cell
from reports.ordering import grouped, key_of, row_key
from reports.records import CellRecord, Row, TranslatorRecord
from reports.rows import name_of
from reports.table import Cell, Heading, Note, Table

HEADINGS = [
    Heading("Source labels", prose=True),
    Heading("Target labels"),
    Heading("Label map", prose=True),
    Heading("Translator pretraining", prose=True),
    Heading("Translator"),
    Heading("Task models"),
]
CAPTION = (
    "What each row consumed. Source labels are those that the translator read, apart from the task "
    "model; target labels are counted in images. Training times are per seed; the last column sums "
    "the task models that finished."
)


def consumption_table(comparison: Comparison) -> Table:
    cells = grouped(comparison.task_cells, row_key)
    translators = grouped(comparison.translators, row_key)
    lines = []
    for row in comparison.rows:
        key = key_of(row)
        own = cells.get(key, []), translators.get(key, [])
        lines.append((row, _cells(row, *own)))
    caption = CAPTION
    if len(comparison.columns) > 1:
        names = " / ".join(column.name for column in comparison.columns)
        caption += f" Times are means over {names}; entries that differ are given in that order."
    aids = [
        Note(f"{'; '.join(phrases)}.", f"Training aids for {users}:")
        for users, phrases in _aids(comparison.rows).items()
    ]
    notes = aids or [Note("No training aids were used.")]
    notes += [
        Note(f"{'; '.join(row.tuned)}.", f"Settings of {name_of(row)} that are not its defaults:")
        for row in comparison.rows
        if row.tuned
    ]
    # Where columns choose the translators' data, their own notes name it.
    elsewhere = dict.fromkeys(t.row.learnt_on for t in comparison.translators if not t.column)
    notes += [Note(f"Translators learnt on {images}.") for images in elsewhere if images]
    return Table(caption, ["Training images"], HEADINGS, blocks_by_group(lines), notes)


def _cells(row: Row, cells: list[CellRecord], translators: list[TranslatorRecord]) -> list[Cell]:
    finished = [cell for cell in cells if cell.status == "ok"]
    translator_seconds = {(c.variant, c.seed): c.translator_seconds for c in finished} | {
        (t.variant, t.seed): t.seconds for t in translators if t.status == "ok"
    }
    by_protocol = grouped(finished, lambda cell: cell.task.protocol).values()
    own = _by_column(cells or translators) or [row]
    texts = [
        "yes" if row.reads_source_labels else "no",
        _each([_target_labels(each) for each in own]),
        _each([each.map_kind or "none" for each in own]) + (", adapted" if row.adapted else ""),
        row.pretraining or "none",
    ]
    return [
        *map(Cell, texts),
        duration_cell(fmean(translator_seconds.values()) if translator_seconds else 0),
        duration_cell(sum(fmean(cell.seconds for cell in same) for same in by_protocol)),
    ]


def _by_column(records: Sequence[CellRecord | TranslatorRecord]) -> list[Row]:
    return list({record.variant: record.row for record in records}.values())


def _target_labels(row: Row) -> str:
    others = f" (+{row.other_labels:,} of other data)" if row.other_labels else ""
    return f"{row.target_labels:,}{others}"


def _each(texts: list[str]) -> str:
    return " / ".join(texts) if len(set(texts)) > 1 else texts[0]


def _aids(rows: list[Row]) -> dict[str, list[str]]:
    """The training aids, listed under a phrase for the rows that had them."""
    users: dict[str, list[str]] = {}
    for row in rows:
        for aid in row.aids:
            users.setdefault(aid, []).append(name_of(row))
    methods = [name_of(row) for row in rows if not row.control]
    aids: dict[str, list[str]] = {}
    for aid, names in users.items():
        aids.setdefault("every method" if names == methods else ", ".join(names), []).append(aid)
    return aids
