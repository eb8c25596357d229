"""Images with masks of class ids or of colours."""

import csv
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bench_datasets.custom.listing import Item, Legend, MaskLabels
from bench_datasets.custom.pairing import Reading, attach
from bench_datasets.custom.problems import at_line
from bench_datasets.custom.tree import Key, Tree, in_label_folder, read_lines, read_names
from bench_datasets.custom.voc import listed_in_image_sets
from bench_datasets.dataset import DataError
from bench_datasets.decoding import upright_mask
from bench_datasets.masks import stored_ids

_ENDINGS = ("_mask", "_label", "_L")
_PLACES = np.array([1 << 16, 1 << 8, 1], np.int32)


def mask_files(tree: Tree) -> list[tuple[Path, Key]]:
    """Each under the key of its image. A mask lies in a folder of labels, or has an ending."""
    pictures = tree.pictures()
    stems = {key[-1] for _, key in pictures if not in_label_folder(key[:-1])}
    found = []
    for file, key in pictures:
        *folders, stem = key
        apart = in_label_folder(key[:-1])
        bare = next((stem.removesuffix(it) for it in _ENDINGS if stem.endswith(it)), None)
        if "segmentationobject" in map(str.lower, folders):
            continue  # instances, not classes
        if bare in stems and (apart or not stem.endswith("_L")):  # beside an image, L is "left"
            found.append((file, (*folders, bare)))
        elif apart:
            found.append((file, key))
    return found


def read_masks(tree: Tree, given: Path, reading: Reading) -> list[Item]:
    """An image without a mask is unlabelled."""
    files = mask_files(tree)
    masks = {file for file, _ in files}
    items = listed_in_image_sets(tree, "segmentation", reading.problems)
    items = [item for item in items if item.image not in masks]
    legend = Legend(reading.options.names) if reading.options.names else _legend(tree)
    attach(items, files, lambda file: MaskLabels(file, legend), tree, reading)
    return items


def mask_values(file: Path, coloured: bool) -> NDArray[np.int32]:
    """A palette's indices are ids, and so are the values of a grey picture saved as RGB."""
    if file.suffix.lower() in (".jpg", ".jpeg"):
        raise DataError(f"{file}: JPEG blurs a mask's values; export the masks as PNG")
    mask = upright_mask(file)
    if coloured:
        return np.asarray(mask.convert("RGB")) @ _PLACES
    try:
        return stored_ids(mask, file).astype(np.int32)
    except DataError as error:
        raise DataError(f"{error}, unless a labelmap.txt or class_dict.csv names them") from error


def _legend(tree: Tree) -> Legend:
    inside = [file for file, key in tree.files(".csv") if key[-1] == "_classes"]  # Roboflow's
    tables = tree.beside(r"labelmap\.txt", r"class_dict\.csv", r"_classes\.csv") or inside
    if not tables:
        for file in tree.beside(r"classes\.txt"):
            return Legend(read_names(file))
        return Legend(None)
    file, names = tables[0], {}
    coloured = file.name.lower() != "_classes.csv"
    lines = [(number, line) for number, line in read_lines(file) if not line.startswith("#")]
    for position, (number, line) in enumerate(lines):
        if file.suffix.lower() == ".txt":  # name:r,g,b:parts:actions
            name, _, rest = line.partition(":")
            cells = [name, *rest.partition(":")[0].split(",")]
        else:
            cells = list(filter(None, next(csv.reader([line], skipinitialspace=True))))
        if not cells:
            continue
        try:
            if coloured:
                name, red, green, blue = cells
                names[int(red) << 16 | int(green) << 8 | int(blue)] = name
            else:
                value, name = cells
                names[int(value)] = name
        except ValueError as error:
            if position or file.suffix.lower() == ".txt":  # else it is the heading
                wanted = "a name, then red, green and blue" if coloured else "a value, then a name"
                cause = f"'{line[:60]}' should be {wanted}, with commas between the values"
                raise DataError(f"{at_line(file, number)}: {cause}") from error
    if not names:
        raise DataError(f"{file}: names no class")
    return Legend(names, coloured)
