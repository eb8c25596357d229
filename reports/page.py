"""report/index.html: one file that needs no script and no network."""

from collections.abc import Iterable, Sequence
from functools import cache, partial
from itertools import groupby
from pathlib import Path
from typing import Protocol, TypeVar

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from reports.consumption import aids_of, consumption_of, duration_text
from reports.files import write_atomically
from reports.gallery import gallery_of
from reports.records import CellRecord, Origin, Row, TranslatorRecord
from reports.rows import Group, group_of
from reports.scores import NOISE_RULE
from reports.tables import Comparison, compare, footnotes, label_of, metric_title


class HasRow(Protocol):
    @property
    def row(self) -> Row: ...


T = TypeVar("T", bound=HasRow)


def write_report(
    out: Path,
    cells: Sequence[CellRecord],
    translators: Sequence[TranslatorRecord],
    pending: int = 0,
) -> None:
    """Write the page; `pending` is the number of cells that are still to come."""
    page = _template().render(
        comparisons=compare(cells, translators),
        pending=pending,
        gallery_of=partial(gallery_of, out),
    )
    write_atomically(out / "report" / "index.html", page)


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader("reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        aids_of=aids_of,
        consumption_of=consumption_of,
        footnotes=footnotes,
        origins_of=_origins_of,
        noise_rule=NOISE_RULE,
    )
    environment.filters.update(
        by_group=_by_group,
        duration=duration_text,
        label=label_of,
        metric_title=metric_title,
        percent=lambda share: f"{round(100 * share)}%".replace("-", "\N{MINUS SIGN}"),
        thousands="{:,}".format,
    )
    return environment.get_template("report.html.j2")


def _by_group(items: Iterable[T]) -> list[tuple[Group, list[T]]]:
    return [(group, list(same)) for group, same in groupby(items, lambda item: group_of(item.row))]


def _origins_of(comparison: Comparison) -> list[Origin]:
    origins = [record.origin for record in (*comparison.cells, *comparison.translators)]
    return list({origin.model_dump_json(): origin for origin in origins}.values())
