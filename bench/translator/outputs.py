"""The files in which a row's translations are stored, whoever made them."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from bench.work import Work
from bench_datasets.growing_arrays import growing_arrays
from bench_datasets.image_set import ImageSet

PIXELS_AT_ONCE = 250_000
SAMPLE_IMAGES = 6
SAMPLE_STYLES = 3


def write_sets(
    work: Work,
    source: ImageSet,
    kinds: Sequence[str],
    translate: Callable[[str, slice], NDArray[np.uint8]],
) -> dict[str, Any]:
    """Write KIND.npy for each kind, a few frames at a time."""
    count, (width, height) = len(source), source.size
    chunk = max(1, PIXELS_AT_ONCE // (width * height))
    shapes = {f"{kind}.npy": (count, height, width, 3) for kind in kinds}
    with growing_arrays(work.folder, shapes, work.resume) as written:
        for first in range(written.rows, count, chunk):
            made = [translate(kind, slice(first, first + chunk)) for kind in kinds]
            work.progress(min(1, (first + chunk) / count))  # first: it refuses edited code
            written.append(made)
    return {"images": count, "files": list(shapes)}


def write_samples(
    work: Work, source: ImageSet, target: ImageSet, columns: Sequence[NDArray[np.uint8]]
) -> dict[str, Any]:
    """`columns` are translations of the first source images: the plain ones, then any styles."""

    def save(stem: str, images: NDArray[np.uint8]) -> list[str]:
        names = [f"{stem}-{index}.png" for index in range(len(images))]
        for name, pixels in zip(names, images, strict=True):
            Image.fromarray(pixels).save(work.folder / name)
        return names

    count = len(columns[0])
    files = [save(f"style{n}" if n else "plain", images) for n, images in enumerate(columns)]
    return {
        "inputs": save("input", source.images[:count]),
        "references": save("reference", target.images[np.arange(count) % len(target)]),
        "samples": [list(row) for row in zip(*files, strict=True)],
    }
