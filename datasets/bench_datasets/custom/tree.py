"""The files of one set, and what the names of their folders say about them."""

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from pathlib import Path

from bench_datasets.custom.listing import Item
from bench_datasets.dataset import DataError, Split
from bench_datasets.decoding import read_at_most
from bench_datasets.files import IMAGE_SUFFIXES, is_visible, unreadable

LARGEST_TEXT_FILE = 50_000_000  # bytes
IMAGE_FOLDERS = frozenset({"images", "image", "imgs", "img", "jpegimages"})
LABEL_FOLDERS = frozenset(
    {"labels", "label", "annotations", "masks", "mask", "segmentationclass", "segmentationobject"}
)
_SPLIT_FOLDER = re.compile(
    r"(?:obj_|instances_)?(train|val|test)(?:ing|id|idation)?(?:_?\d{4}|[_ ]?set|_data|_images)?"
    r"(?P<labels>annot|_labels|_masks)?"
)
_SPLITS: dict[str, Split] = {"train": "train", "val": "val", "test": "test"}
_UNLABELLED_FOLDERS = ("unlabelled", "unlabeled")
_OUTPUT_OF_A_RUN = {"records", "store"}  # a run started in the data's folder leaves pictures there

Key = tuple[str, ...]


class Tree:
    """The visible files below a folder, each under its key: its folders there, then its stem."""

    def __init__(self, root: Path) -> None:
        self.root = root
        # `set/train/images` has its labels and its class names further up, in `set`.
        self.home = _home(root)
        self._by_suffix: dict[str, list[tuple[Path, Key]]] = {}
        self.folder_names: set[str] = set()
        for folder in (root, *_label_folders_beside(root, self.home)):
            self._walk(folder, folder.relative_to(self.home).parts, ())

    def _walk(self, folder: Path, parts: Key, above: tuple[str, ...]) -> None:
        if (real := os.path.realpath(folder)) in above:
            return  # a link to a folder that holds it
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError as error:
            unreadable(error)
        if {entry.name for entry in entries} >= _OUTPUT_OF_A_RUN:
            return
        for entry in entries:
            if not is_visible(entry.name):
                continue
            if entry.is_dir():
                self.folder_names.add(composed(entry.name))
                self._walk(folder / entry.name, (*parts, composed(entry.name)), (*above, real))
            else:
                stem, _, suffix = composed(entry.name).rpartition(".")
                files = self._by_suffix.setdefault(f".{suffix.lower()}", [])
                files.append((folder / entry.name, (*parts, stem)))

    def files(self, *suffixes: str) -> list[tuple[Path, Key]]:
        return [file for suffix in suffixes for file in self._by_suffix.get(suffix, [])]

    def pictures(self) -> list[tuple[Path, Key]]:
        return self.files(*IMAGE_SUFFIXES)

    def images(self) -> list[Item]:
        """The pictures that are no masks, as yet without labels."""
        pictures = (each for each in self.pictures() if not in_label_folder(each[1][:-1]))
        return [Item(path, key, split_in(key[:-1]), None) for path, key in pictures]

    @cached_property
    def splits(self) -> set[Split]:
        """Those that have a folder of images."""
        return {item.split for item in self.images() if item.split}

    def beside(self, *patterns: str) -> list[Path]:
        """The files of the first pattern that has any, in the nearest folder from root to home."""
        folders = [self.root, *(it for it in self.root.parents if it.is_relative_to(self.home))]
        for folder in folders:
            files = sorted(it for it in folder.iterdir() if is_visible(it.name) and it.is_file())
            for pattern in patterns:
                if found := [file for file in files if re.fullmatch(pattern, file.name.lower())]:
                    return found
        return []


def composed(name: str) -> str:
    """macOS stores an accent apart from its letter, and label files rarely do."""
    return unicodedata.normalize("NFC", name)


def split_named(name: str) -> Split | None:
    match = _SPLIT_FOLDER.fullmatch(name.lower())
    return _SPLITS[match[1]] if match else None


@cache
def split_in(folders: Key) -> Split | None:
    return next(filter(None, map(split_named, folders)), None)


@cache
def in_label_folder(folders: Key) -> bool:
    """The innermost folder that says what it holds decides."""
    for name in map(str.lower, reversed(folders)):
        if name in IMAGE_FOLDERS:
            return False
        if name in LABEL_FOLDERS or ((match := _SPLIT_FOLDER.fullmatch(name)) and match["labels"]):
            return True
    return False


@cache
def is_set_apart(folders: Key) -> bool:
    return any(name.lower() in _UNLABELLED_FOLDERS for name in folders)


@cache
def telling_folders(folders: Key) -> Key:
    """Without those that only say what kind of file, or which split, they hold."""
    return tuple(name for name in folders if not _is_structural(name))


def pairing_key(key: Key) -> tuple[Split | None, Key, str]:
    """The same for an image and its label file, in any of the usual layouts."""
    return split_in(key[:-1]), telling_folders(key[:-1]), pairing_stem(key[-1])


def pairing_stem(stem: str) -> str:
    """IMG_1.JPG may have its labels in img_1.txt or in IMG_1.JPG.txt."""
    stem = stem.casefold()
    return stem.rpartition(".")[0] if stem.endswith(IMAGE_SUFFIXES) else stem


def read_text(path: Path, limit: int = LARGEST_TEXT_FILE) -> str:
    try:
        return read_at_most(path, limit).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise DataError(f"{path}: is not UTF-8 text; save it as UTF-8") from error


def read_lines(path: Path) -> Iterable[tuple[int, str]]:
    """The lines that are not blank, with their numbers."""
    lines = enumerate(map(str.strip, read_text(path).splitlines()), start=1)
    return [(number, line) for number, line in lines if line]


def read_names(path: Path) -> dict[int, str]:
    """A list of classes, one on each line."""
    if names := dict(enumerate(name for _, name in read_lines(path))):
        return names
    raise DataError(f"{path}: is empty; it should name one class on each line")


def _is_structural(name: str) -> bool:
    return name.lower() in IMAGE_FOLDERS | LABEL_FOLDERS or split_named(name) is not None


def _home(root: Path) -> Path:
    home = root.parent if root.parent.name.lower() == "images" else root
    while _is_structural(home.name) and len(root.parts) - len(home.parts) < 2:
        home = home.parent
    return home


def _label_folders_beside(root: Path, home: Path) -> Iterator[Path]:
    """For `images/train`, `labels/train`; for `train`, `trainannot`."""
    parts = root.relative_to(home).parts
    for depth, name in enumerate(parts):
        if name.lower() in IMAGE_FOLDERS or split_named(name):
            for other in sorted(home.joinpath(*parts[:depth]).iterdir()):
                twin = in_label_folder((other.name,)) and other.name != name
                folder = other.joinpath(*parts[depth + 1 :])
                if twin and split_named(other.name) == split_named(name) and folder.is_dir():
                    yield folder
