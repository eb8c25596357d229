"""The rating page: one file that needs no server, and holds no word of any method."""

import base64
import hashlib
import io
from collections.abc import Iterable
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image

from reports.files import write_atomically
from reports.record_folder import RecordError
from reports.records import CellRecord
from reports.study import STYLES
from reports.study.opinions import cells_by_row
from reports.study.ratings import FORMAT, FORMAT_VERSION

SCALE = ("very low", "relatively low", "medium", "relatively high", "very high")


def choose_sheets(out: Path, cells: Iterable[CellRecord]) -> dict[Path, str]:
    """One sheet for each row and image, with the seeds taking turns, and its target domain.

    They are sorted by name, a digest, so that their order says nothing.
    """
    chosen = {}
    for seeds in cells_by_row(cells).values():
        for image in range(min(len(cell.sheets) for cell in seeds)):
            sheet = out / seeds[image % len(seeds)].sheets[image]
            chosen[sheet.stem] = sheet, seeds[0].data.target
    return dict(chosen[name] for name in sorted(chosen))


def page_file(out: Path, page: str) -> Path:
    return out / "study" / f"rate-{page}.html"


def write_page(out: Path, sheets: dict[Path, str]) -> Path:
    """The page is named after its sheets, so an earlier study's page stays beside it."""
    page = hashlib.sha256(" ".join(sheet.stem for sheet in sheets).encode()).hexdigest()[:8]
    environment = Environment(
        loader=PackageLoader("reports.study"), autoescape=True, undefined=StrictUndefined
    )
    text = environment.get_template("rate.html.j2").render(
        scale=SCALE,
        header={"format": FORMAT, "format_version": FORMAT_VERSION, "page": page},
        sheets={sheet.stem: _pictures(sheet) for sheet in sheets},
        aims={sheet.stem: target for sheet, target in sheets.items()},
    )
    write_atomically(page_file(out, page), text)
    return page_file(out, page)


def _pictures(sheet: Path) -> list[str]:
    if not sheet.is_file():
        raise RecordError(f"{sheet} has gone from the store: run the suite again")
    with Image.open(sheet) as image:
        width, height = image.width, image.height // (1 + STYLES)
        tops = range(0, image.height, height)
        return [_address(image.crop((0, top, width, top + height))) for top in tops]


def _address(picture: Image.Image) -> str:
    """JPEG with colour at full resolution: as PNG, a page of large images is too big to mail."""
    encoded = io.BytesIO()
    picture.save(encoded, "JPEG", quality=95, subsampling=0, optimize=True)
    return f"data:image/jpeg;base64,{base64.b64encode(encoded.getvalue()).decode()}"
