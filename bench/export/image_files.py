"""Writes images, and never over a file that is there."""

import errno
import os
import zlib
from pathlib import Path
from typing import Literal
from uuid import uuid4

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from PIL.PngImagePlugin import PngInfo

ImageFormat = Literal["png", "jpg"]


def save_image(pixels: NDArray[np.uint8], file: Path, stamp: str = "") -> None:
    """The file appears whole or not at all. `stamp_of` reads its stamp back."""
    file.parent.mkdir(parents=True, exist_ok=True)
    unfinished = file.with_name(f".{uuid4().hex}.unfinished")
    try:
        if file.suffix == ".jpg":
            Image.fromarray(pixels).save(
                unfinished, "JPEG", quality=95, subsampling=0, comment=stamp
            )
        else:
            text = PngInfo()
            if stamp:
                text.add_text("comment", stamp)
            # On photographs, zlib's search for repeats takes twice the time and saves nothing.
            Image.fromarray(pixels).save(unfinished, "PNG", compress_type=zlib.Z_RLE, pnginfo=text)
        publish_file(unfinished, file)
    finally:
        unfinished.unlink(missing_ok=True)


def publish_file(unfinished: Path, file: Path) -> None:
    if os.path.lexists(file):
        raise FileExistsError(errno.EEXIST, "bench overwrites nothing, and this exists", str(file))
    unfinished.rename(file)


def stamp_of(file: Path) -> str:
    try:
        with Image.open(file) as image:
            return os.fsdecode(image.info.get("comment", ""))
    except (OSError, ValueError, ImportError, Image.DecompressionBombError):
        return ""
