"""report/index.html: one file that needs no network, and shows its tables without its script."""

import hashlib
from base64 import b64encode
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from reports.comparison import Comparison, compare
from reports.copies import FORMATS
from reports.files import write_atomically
from reports.layouts import parts_of
from reports.layouts.findings import findings_of, runs_of
from reports.layouts.ranking import ranking_tables
from reports.pictures import Album, data_uri
from reports.plots import svg_of
from reports.provenance import Ledger, hardware_of, versions_of
from reports.records import CellRecord, Origin, TranslatorRecord
from reports.statistics import INTERVAL_RULE

PAGE_BYTES = 9_500_000  # pictures get what the rest leaves of it
LEAST_PICTURE_BYTES = 2_000_000
GLYPHS = {"": "━╍", "o": "●○", "s": "■□", "^": "▲△", "D": "◆◇", "v": "▼▽"}  # filled, hollow


def write_report(
    out: Path,
    cells: Sequence[CellRecord],
    translators: Sequence[TranslatorRecord],
    pending: int = 0,
) -> None:
    """Write the page of one output folder; `pending` cells are still to come."""
    write_page(out, compare([*cells, *translators], [out]), pending)


def write_page(out: Path, comparisons: Sequence[Comparison], pending: int = 0) -> None:
    """An unfinished page leaves out the plots, which take longer than all the rest."""
    album, templates = Album(out), _templates()
    body = templates.get_template("sections.html.j2").render(
        comparisons=comparisons, pending=pending, album=album, ledger=Ledger()
    )
    images, cut_to = album.embedded(max(PAGE_BYTES - len(body.encode()), LEAST_PICTURE_BYTES))
    script = files("reports").joinpath("templates/report.js").read_text(encoding="utf-8")
    page = templates.get_template("report.html.j2").render(
        body=Markup(body),
        images=images,
        cut_to=cut_to,
        script=Markup(script),
        script_hash=Markup(b64encode(hashlib.sha256(script.encode()).digest()).decode()),
    )
    write_atomically(out / "report" / "index.html", page)


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        findings_of=findings_of,
        formats=FORMATS,
        glyphs=GLYPHS,
        interval_rule=INTERVAL_RULE,
        origins_of=_origins_of,
        parts_of=parts_of,
        ranking_tables=ranking_tables,
        runs_of=runs_of,
    )
    environment.filters.update(
        drawn=lambda panel: data_uri("svg+xml", svg_of(panel).encode()),
        hardware=hardware_of,
        thousands="{:,}".format,
        type_name=lambda exhibit: type(exhibit).__name__,
        versions=versions_of,
    )
    return environment


def _origins_of(comparison: Comparison) -> list[Origin]:
    origins = [record.origin for record in (*comparison.cells, *comparison.translators)]
    return list({origin.model_dump_json(): origin for origin in origins}.values())
