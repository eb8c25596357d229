"""Image files to upright pixels of the wanted size, and their labels along with them."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageFile, ImageOps, UnidentifiedImageError

from bench_datasets.dataset import DataError
from bench_datasets.files import read_bytes
from bench_datasets.samples import Objects, Size

MOST_PIXELS = 80_000_000
LARGEST_IMAGE_FILE = 500_000_000  # bytes

_QUARTER_TURNS = (5, 6, 7, 8)  # the EXIF orientations that swap width and height
_JPEG_BLOCK = 8


def load_image(path: Path, size: Size) -> tuple[NDArray[np.uint8], Size]:
    """RGB pixels stretched to `size`, and the upright size of the file, which labels refer to."""
    with opened(path) as image:
        step = _turn(image)
        original = Size(*image.size[::step])
        # A JPEG decodes faster at a half, quarter or eighth. Sides that do not divide evenly would
        # shift against their labels, and stopping at twice the size leaves the filtering to resize.
        if original.width % _JPEG_BLOCK == original.height % _JPEG_BLOCK == 0:
            width, height = size[::step]
            image.draft(None, (2 * width, 2 * height))
        upright = ImageOps.exif_transpose(image)
        if upright.mode.startswith("I;16"):  # convert() would clip these to white
            upright = Image.fromarray((np.asarray(upright) >> 8).astype(np.uint8))
        elif upright.mode in ("I", "F"):
            raise DataError(f"{path}: has 32-bit values of no known range; save it with 8 or 16")
        resized = upright.convert("RGB").resize(size, Image.Resampling.BICUBIC)
    return np.array(resized), original


def upright_size(path: Path) -> Size:
    with opened(path) as image:
        return Size(*image.size[:: _turn(image)])


def _turn(image: Image.Image) -> int:
    """The step that puts the stored width and height in their upright order."""
    return -1 if image.getexif().get(ExifTags.Base.Orientation) in _QUARTER_TURNS else 1


def upright_mask(path: Path) -> Image.Image:
    with opened(path) as image:
        return ImageOps.exif_transpose(image)


def load_mask(path: Path, image_size: Size) -> Image.Image:
    """The upright mask as stored. It may be at another scale than its image, but not cropped."""
    mask = upright_mask(path)
    require_fitting_mask(path, Size(*mask.size), image_size)
    return mask


def require_fitting_mask(path: Path, stored: Size, image_size: Size) -> None:
    if not same_shape(stored, image_size):
        raise DataError(f"{path}: the mask is {stored}, which does not fit its {image_size} image")


def same_shape(one: Size, other: Size) -> bool:
    """Whether one is the other at another scale, but for a pixel of rounding."""
    return abs(one.width * other.height - one.height * other.width) <= max(*one, *other)


def read_at_most(path: Path, limit: int) -> bytes:
    """Refuses a larger file before reading any of it."""
    if path.is_file() and (size := path.stat().st_size) > limit:
        raise DataError(f"{path}: has {size / 1e6:,.0f} MB; the limit is {limit / 1e6:,.0f} MB")
    return read_bytes(path)


def resize_mask(mask: NDArray[np.uint8], size: Size) -> NDArray[np.uint8]:
    return np.array(Image.fromarray(mask).resize(size, Image.Resampling.NEAREST))


def resize_objects(objects: Objects, original: Size, size: Size) -> Objects:
    """Scales boxes with their image, clips them to it and drops those left without area."""
    corner = np.tile(size, 2)
    boxes = (objects.boxes * corner / np.tile(original, 2)).clip(0, corner).astype(np.float32)
    kept = (boxes[:, 2:] > boxes[:, :2]).all(axis=1)
    return Objects(boxes[kept], objects.classes[kept], objects.ignored[kept])


@contextmanager
def opened(path: Path) -> Iterator[ImageFile.ImageFile]:
    """Decoding is lazy, so errors in the caller's block are the file's too."""
    content = io.BytesIO(read_at_most(path, LARGEST_IMAGE_FILE))
    too_large = f"{path}: has more than the limit of {MOST_PIXELS // 10**6} megapixels"
    try:
        with Image.open(content) as image:
            if image.width * image.height > MOST_PIXELS:
                raise DataError(too_large)
            yield image
    except Image.DecompressionBombError as error:
        raise DataError(too_large) from error
    # Ultralytics replaces Image.open with one that tries to import a HEIF plug-in on any failure.
    except (UnidentifiedImageError, ImportError) as error:
        raise DataError(f"{path}: not an image, or damaged at its start") from error
    except (OSError, SyntaxError, ValueError) as error:
        raise DataError(f"{path}: cannot be decoded: {error}") from error
