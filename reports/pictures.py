"""The page's images, each embedded once, and together within a number of bytes."""

import io
from base64 import b64encode
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from markupsafe import Markup
from PIL import Image

JPEG_QUALITY = 90
WIDTHS = (640, 480, 320, 240, 160, 96)  # tried in turn where the stored files are too large


@dataclass(frozen=True)
class Stored:
    number: int
    width: int
    height: int
    png: bytes


class Album:
    """Numbers the images as the page asks for them. Equal files are one image."""

    def __init__(self, out: Path) -> None:
        self._out = out
        self._by_file: dict[str, Stored | None] = {}
        self._by_content: dict[bytes, Stored] = {}

    def find(self, file: str) -> Stored | None:
        """None for a file that cannot be read."""
        if file not in self._by_file:
            self._by_file[file] = self._read(file)
        return self._by_file[file]

    def embedded(self, budget: int) -> tuple[list[tuple[Stored, Markup]], int | None]:
        """Each image's data URI, and the width to which they were cut, if they had to be."""
        images, width = list(self._by_content.values()), None
        contents = [("png", image.png) for image in images]
        for smaller in WIDTHS:
            if sum(len(content) for _, content in contents) * 4 / 3 <= budget:
                break
            contents, width = [_shrunk(image.png, smaller) for image in images], smaller
        return [(i, data_uri(*c)) for i, c in zip(images, contents, strict=True)], width

    def _read(self, file: str) -> Stored | None:
        try:
            png = (self._out / file).read_bytes()
            if png not in self._by_content:
                image = Image.open(io.BytesIO(png), formats=["PNG"])
                image.verify()
                self._by_content[png] = Stored(len(self._by_content), *image.size, png)
        except (OSError, SyntaxError):  # Pillow's error for a wrong checksum
            return None
        return self._by_content[png]


def data_uri(image_type: str, content: bytes) -> Markup:
    """Marked as safe, which spares megabytes a search for characters that base64 never has."""
    return Markup(f"data:image/{image_type};base64,{b64encode(content).decode()}")


@lru_cache(maxsize=4096)  # the page is rewritten while a run goes on
def _shrunk(png: bytes, width: int) -> tuple[str, bytes]:
    image, content = Image.open(io.BytesIO(png)), io.BytesIO()
    overlay = image.has_transparency_data
    image.thumbnail((width, width), Image.Resampling.NEAREST if overlay else Image.Resampling.BOX)
    if overlay:
        image.save(content, "png")
    else:
        image.convert("RGB").save(content, "jpeg", quality=JPEG_QUALITY, subsampling=0)
    smaller = "png" if overlay else "jpeg", content.getvalue()
    return smaller if len(smaller[1]) < len(png) else ("png", png)
