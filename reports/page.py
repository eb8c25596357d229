"""report/index.html: one file that needs no script and no network."""

from collections.abc import Sequence
from functools import cache, partial
from itertools import groupby
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from reports.comparison import Comparison, compare
from reports.files import write_atomically
from reports.gallery import data_uri, gallery_of
from reports.layouts import exhibits_of
from reports.layouts.consumption import consumption_table
from reports.records import CellRecord, Origin, TranslatorRecord
from reports.table import Heading


def write_report(
    out: Path,
    cells: Sequence[CellRecord],
    translators: Sequence[TranslatorRecord],
    pending: int = 0,
) -> None:
    """Write the page of one output folder; `pending` cells are still to come."""
    write_page(out, compare([*cells, *translators], [out]), pending)


def write_page(out: Path, comparisons: Sequence[Comparison], pending: int = 0) -> None:
    page = _template().render(
        comparisons=comparisons, pending=pending, gallery_of=partial(gallery_of, out)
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
        consumption_table=consumption_table, exhibits_of=exhibits_of, origins_of=_origins_of
    )
    environment.filters.update(
        spans=_spans,
        svg_uri=lambda svg: data_uri("svg+xml", svg.encode()),
        thousands="{:,}".format,
        type_name=lambda exhibit: type(exhibit).__name__,
    )
    return environment.get_template("report.html.j2")


def _spans(headings: list[Heading]) -> list[tuple[str, int]]:
    """Each span and its width in columns, or nothing if there is none."""
    spans = [heading.span for heading in headings]
    return [(span, len(list(same))) for span, same in groupby(spans)] if any(spans) else []


def _origins_of(comparison: Comparison) -> list[Origin]:
    origins = [record.origin for record in (*comparison.cells, *comparison.translators)]
    return list({origin.model_dump_json(): origin for origin in origins}.values())
