"""CamVid's masks, as class ids (the SegNet release) or colours (the original), in 11 classes."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from bench_datasets.dataset import DataError
from bench_datasets.masks import renumbered, stored_ids
from bench_datasets.samples import VOID

# The original 32 classes by colour, grouped as in the SegNet release and in the order of its ids.
_COLOURS = {
    "sky": [(128, 128, 128)],
    "building": [(128, 0, 0), (64, 192, 0), (0, 128, 64), (64, 0, 64), (192, 0, 128)],
    "pole": [(192, 192, 128), (0, 0, 64)],
    "road": [(128, 64, 128), (128, 0, 192), (192, 0, 64)],
    "pavement": [(0, 0, 192), (64, 192, 128), (128, 128, 192)],
    "tree": [(128, 128, 0), (192, 192, 0)],
    "sign": [(192, 128, 128), (128, 128, 64), (0, 64, 64)],
    "fence": [(64, 64, 128)],
    "car": [(64, 0, 128), (64, 128, 192), (192, 128, 192), (192, 64, 128), (128, 64, 64)],
    "pedestrian": [(64, 64, 0), (192, 128, 64), (64, 0, 192), (64, 128, 64)],
    "bicyclist": [(0, 128, 192), (192, 0, 192)],
}
CLASSES = tuple(_COLOURS)

_CLASS_OF_COLOUR = {(0, 0, 0): VOID} | {
    colour: index for index, colours in enumerate(_COLOURS.values()) for colour in colours
}
_CLASS_OF_ID = {each: each for each in range(len(CLASSES))} | {11: VOID, VOID: VOID}
_STRAY_SHARE = 0.01  # the original has a few stray pixels; a smoothly resized mask has far more


def classes_from_ids(mask: Image.Image, path: Path) -> NDArray[np.uint8]:
    return renumbered(stored_ids(mask, path), _CLASS_OF_ID, path)


def classes_from_colours(mask: Image.Image, path: Path) -> NDArray[np.uint8]:
    """Colours outside CamVid's table are void."""
    places = np.array([1 << 16, 1 << 8, 1], np.int32)
    pixels = np.asarray(mask.convert("RGB")) @ places
    classes = np.full(pixels.shape, VOID, np.uint8)
    known = 0
    for colour, index in _CLASS_OF_COLOUR.items():
        matches = pixels == int(places @ colour)
        classes[matches] = index
        known += int(np.count_nonzero(matches))
    stray = 1 - known / pixels.size
    if stray > _STRAY_SHARE:
        raise DataError(
            f"{path}: {stray:.0%} of its pixels have none of CamVid's 32 colours; "
            "a mask must be stored losslessly and resized with nearest neighbour"
        )
    return classes
