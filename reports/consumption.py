"""What each row consumed: labels, outside weights, training aids and time."""

from dataclasses import dataclass
from statistics import fmean

from reports.ordering import grouped, row_key
from reports.records import Row
from reports.rows import REAL_TARGET, name_of
from reports.tables import Comparison


@dataclass(frozen=True)
class Consumption:
    row: Row
    label_map: str  # empty unless its translator reads labels
    translator_seconds: float  # a seed
    task_seconds: float  # a seed, all protocols together


def consumption_of(comparison: Comparison) -> list[Consumption]:
    cells = grouped((cell for cell in comparison.cells if cell.status == "ok"), row_key)
    translators = grouped((t for t in comparison.translators if t.status == "ok"), row_key)
    table = []
    for row in comparison.rows:
        own_cells = cells.get((row.method, row.variant), [])
        seconds_by_seed = {cell.seed: cell.translator_seconds for cell in own_cells} | {
            translator.seed: translator.seconds
            for translator in translators.get((row.method, row.variant), [])
        }
        by_protocol = grouped(own_cells, lambda cell: cell.task.protocol).values()
        reads_maps = row.method != REAL_TARGET and (row.reads_source_labels or row.target_labels)
        table.append(
            Consumption(
                row=row,
                label_map=comparison.data.map_kind if reads_maps else "",
                translator_seconds=fmean(seconds_by_seed.values()) if seconds_by_seed else 0.0,
                task_seconds=sum(fmean(cell.seconds for cell in same) for same in by_protocol),
            )
        )
    return table


def aids_of(comparison: Comparison) -> dict[str, list[str]]:
    """The training aids, listed under a phrase for the rows that had them."""
    users: dict[str, list[str]] = {}
    for row in comparison.rows:
        for aid in row.aids:
            users.setdefault(aid, []).append(name_of(row))
    methods = [name_of(row) for row in comparison.rows if not row.control]
    aids: dict[str, list[str]] = {}
    for aid, names in users.items():
        aids.setdefault("every method" if names == methods else ", ".join(names), []).append(aid)
    return aids


def duration_text(seconds: float) -> str:
    if seconds < 1:
        return "<1 s"
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.1f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"
