"""A sensor's 10 or 12 bits, stored as they are in 16-bit files, would be read as black."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from bench_datasets.custom.problems import Problems
from bench_datasets.decoding import opened

MOST_SENSOR_BITS = 14


def bits_used(path: Path) -> int:
    """Of a 16-bit file; 0 for any other."""
    with opened(path) as image:
        if not any(";16" in str(tile.args) for tile in image.tile):
            return 0
        values = np.asarray(image)
    if values.ndim == 3:  # of colours, Pillow keeps the high byte
        return 8 + int(values[..., :3].max()).bit_length()
    return max(int(values.max()).bit_length(), 1)


def require_full_range(files: Iterable[tuple[Path, int]], problems: Problems) -> None:
    """Takes one set's files with their `bits_used`, and stops at the first that proves it sound."""
    deep = {}
    for path, bits in files:
        if bits > MOST_SENSOR_BITS:
            return
        if bits:
            deep[path] = bits
    if deep:
        problems.add(
            "unreadable images",
            f"{min(deep)}: is a 16-bit image, but none of its set's {len(deep):,} has a value "
            f"above {2 ** max(deep.values()) - 1}, so they would be nearly black; "
            "scale them to 8 or 16 bits",
        )
