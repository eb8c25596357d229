"""Finding, pairing and reading the files of a dataset on disk."""

import hashlib
import logging
import os
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import NoReturn, TypeVar

from bench_datasets.dataset import DataError
from bench_datasets.file_cache import remembered

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff")

Labels = TypeVar("Labels")
_log = logging.getLogger(__name__)


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        unreadable(error)


def content_hash(path: Path) -> str:
    return remembered("sha256", path, read_digest).hex()


def read_digest(path: Path) -> bytes:
    return hashlib.sha256(read_bytes(path)).digest()


def dataset_folder(root: Path, name: str, holds_data: Callable[[Path], bool], wanted: str) -> Path:
    """`root` itself, or the folder called `name` (in any case) that an archive unpacked into it."""
    inside = sorted(child for child in root.iterdir() if child.name.lower() == name.lower())
    for folder in (root, *inside):
        if holds_data(folder):
            return folder
    raise DataError(f"{root}: neither this folder nor a {name} folder in it holds {wanted}")


def files_by_stem(folders: Collection[Path], suffixes: tuple[str, ...]) -> dict[str, Path]:
    """The files at any depth below those folders that exist, without hidden and system files."""
    found: dict[str, Path] = {}
    for folder in filter(Path.is_dir, folders):
        for parent, subfolders, names in os.walk(folder, onerror=unreadable):
            subfolders[:] = sorted(filter(is_visible, subfolders))
            directory = Path(parent)
            for name in sorted(filter(is_visible, names)):
                if not name.lower().endswith(suffixes):
                    continue
                stem, path = name.rpartition(".")[0], directory / name
                if stem in found:
                    raise DataError(f"{path}: has the same name as {found[stem]}; remove one")
                found[stem] = path
    return found


def pair(
    images: Mapping[str, Path], labels: Mapping[str, Labels], where: Path
) -> list[tuple[str, Path, Labels]]:
    """The name, image and labels of each frame that has both. The others are left out, aloud."""
    names = sorted(images.keys() & labels.keys())
    if not names:
        raise DataError(
            f"{where}: no image has labels of the same name "
            f"(images: {_count(images)}; labels: {_count(labels)})"
        )
    for unpaired, what in (
        (images.keys() - labels.keys(), "images without labels"),
        (labels.keys() - images.keys(), "labels without an image"),
    ):
        if unpaired:
            _log.warning("%s: %s are left out: %s", where, what, _count(unpaired))
    return [(name, images[name], labels[name]) for name in names]


def _count(names: Collection[str]) -> str:
    return f"{len(names):,}, such as {min(names)}" if names else "none"


def is_visible(name: str) -> bool:
    return not name.startswith(".") and name != "__MACOSX"


def unreadable(error: OSError) -> NoReturn:
    raise DataError(f"{error.filename}: {error.strerror}") from error
