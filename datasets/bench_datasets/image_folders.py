"""Plain folders of images, which are named after frames."""

import re
from pathlib import Path

from bench_datasets.custom.tree import Tree, composed
from bench_datasets.dataset import DataError
from bench_datasets.files import IMAGE_SUFFIXES


def file_stem(name: str) -> str:
    """A frame's name as that of a visible file, on any system."""
    return re.sub(r'[/\\:*?"<>|\x00-\x1f]|^\.', "_", composed(name))


def images_in(folder: Path, masks_too: bool = False) -> list[Path]:
    """At any depth, without hidden files and, unless asked for, folders of masks."""
    if not folder.is_dir():
        raise DataError(f"{folder}: there is no such folder")
    tree = Tree(folder)
    found = [path for path, _ in tree.pictures()] if masks_too else [i.image for i in tree.images()]
    if not (inside := sorted(path for path in found if path.is_relative_to(folder))):
        raise DataError(f"{folder}: holds no images ({', '.join(IMAGE_SUFFIXES)})")
    return inside
