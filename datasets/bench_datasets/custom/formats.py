"""Tells the format of a set, and reads its parts with that format's reader."""

from collections.abc import Callable
from pathlib import Path

from bench_datasets.custom.class_folders import read_class_folders
from bench_datasets.custom.coco import annotation_files, read_coco
from bench_datasets.custom.listing import BoxLabels, ClassLabel, Item
from bench_datasets.custom.masks import mask_files, read_masks
from bench_datasets.custom.options import Format
from bench_datasets.custom.pairing import Reading
from bench_datasets.custom.tree import (
    Tree,
    in_label_folder,
    pairing_key,
)
from bench_datasets.custom.voc import read_voc
from bench_datasets.custom.yolo import label_files, read_yolo
from bench_datasets.dataset import DataError, Split
from bench_datasets.files import IMAGE_SUFFIXES

_FILE_FORMATS: dict[str, Format] = {".yaml": "yolo", ".yml": "yolo", ".json": "coco"}
_UNREAD_SUFFIXES = (".heic", ".heif", ".avif", ".jfif", ".jp2", ".dng", ".ppm", ".pgm")
_FEWEST_TO_DOUBT = 10  # images without a single object among them


def read_set(reading: Reading, class_folders: bool) -> list[Item]:
    """`class_folders`: whether subfolders without label files are taken for classes."""
    options = reading.options
    parts: list[tuple[Path | None, Split | None]] = [
        (options.path, None),
        (options.train, "train"),
        (options.val, "val"),
        (options.test, "test"),
    ]
    items: dict[Path, Item] = {}
    for path, split in parts:
        if path is None:
            continue
        with reading.problems.noting("sets"):
            for item in _read_part(path, reading, class_folders):
                item.split = split or item.split
                if (first := items.setdefault(item.image, item)).split != item.split:
                    message = f"{item.image}: is in both {first.split or 'path'} and {item.split}"
                    reading.problems.add("images in two splits", message)
    if options.unlabelled:
        with reading.problems.noting("sets"):
            for item in _required(Tree(_existing(options.unlabelled)).images(), options.unlabelled):
                item.split = None
                items.setdefault(item.image, item)
    if not reading.problems:  # else faulty rows may be why there are no objects
        _doubt_empty_splits(list(items.values()), reading)
    return list(items.values())


def _read_part(path: Path, reading: Reading, class_folders: bool) -> list[Item]:
    stated = reading.options.format
    if _existing(path).is_file():
        if (stated := _FILE_FORMATS.get(path.suffix.lower())) is None:
            raise DataError(
                f"{path}: give a folder, a YOLO data.yaml or a COCO .json (unpack an archive first)"
            )
        above = stated == "coco" and in_label_folder((path.parent.name,))
        tree = Tree(path.parent.parent if above else path.parent)
    elif sides := _cyclegan_folders(path, "a" if reading.domain == "source" else "b"):
        return _required(_cyclegan_images(sides), path)
    else:
        tree = Tree(path)
    for file, _ in tree.files(*_UNREAD_SUFFIXES):
        reading.problems.add("unreadable images", f"{file}: is not read; save it as JPEG or PNG")
    reader = _READERS[stated or _format_of(tree, reading, class_folders)]
    return _required(reader(tree, path, reading), path)


def _existing(path: Path) -> Path:
    if not path.exists():
        raise DataError(f"{path}: does not exist")
    return path


def _required(items: list[Item], path: Path) -> list[Item]:
    if not items:
        raise DataError(f"{path}: holds no images ({', '.join(IMAGE_SUFFIXES)})")
    return items


def _format_of(tree: Tree, reading: Reading, class_folders: bool) -> Format:
    pictures = {pairing_key(key)[2] for _, key in tree.pictures()}
    as_classes = read_class_folders(tree) if class_folders else []
    signs: dict[Format, object] = {
        "yolo": label_files(tree),
        "coco": annotation_files(tree),
        "voc": any(pairing_key(key)[2] in pictures for _, key in tree.files(".xml")),
        "masks": _has_masks(tree, as_classes),
    }
    found = [name for name, sign in signs.items() if sign]
    if len(found) > 1:
        raise DataError(
            f"{tree.root}: holds labels of several formats; choose one with "
            f"--set {reading.setting('format')}={' or '.join(found)}"
        )
    if found or tree.beside(r"data\.ya?ml"):
        return found[0] if found else "yolo"
    for file in (file for file, key in tree.files(".json") if pairing_key(key)[2] in pictures):
        raise DataError(
            f"{file}: a JSON file for each image is not read; export the labels as YOLO, COCO or "
            f"Pascal VOC, or do without them: --set {reading.setting('format')}=images"
        )
    names = {item.labels.name for item in as_classes if isinstance(item.labels, ClassLabel)}
    return "folders" if len(names) > 1 or names & set(reading.named) else "images"


def _has_masks(tree: Tree, as_classes: list[Item]) -> bool:
    """A folder `mask` among class folders is a class, unless its files have the images' names."""
    masks = mask_files(tree)
    if not {file for file, _ in masks} <= {item.image for item in as_classes if item.labels}:
        return True
    stems = {item.key[-1] for item in tree.images()}
    return 2 * sum(key[-1] in stems for _, key in masks) > len(masks)


def _cyclegan_folders(path: Path, side: str) -> dict[Split, Path]:
    """`path` is the folder that holds trainA and trainB, or either of these."""
    if path.name.lower() in ("traina", "trainb"):
        path, side = path.parent, path.name[-1].lower()
    inside = {child.name.lower(): child for child in path.iterdir() if child.is_dir()}
    splits: tuple[Split, ...] = ("train", "val", "test")
    found = {split: inside[split + side] for split in splits if split + side in inside}
    return found if "train" in found else {}


def _cyclegan_images(folders: dict[Split, Path]) -> list[Item]:
    return [
        Item(item.image, (split, *item.key), split, None)
        for split, folder in folders.items()
        for item in Tree(folder).images()
    ]


def _doubt_empty_splits(items: list[Item], reading: Reading) -> None:
    """Some tools export an empty label file for each image that nobody labelled."""
    for split in dict.fromkeys(item.split for item in items):
        labels = [it.labels for it in items if it.split == split]
        boxed = [each for each in labels if isinstance(each, BoxLabels)]
        if len(boxed) >= _FEWEST_TO_DOUBT and not any(each.boxes for each in boxed):
            reading.problems.add(
                "sets",
                f"{boxed[0].file}: has no object, nor has any of the {len(boxed):,} images of its "
                f"split; if nobody labelled them, give them as {reading.setting('unlabelled')}",
            )


_READERS: dict[Format, Callable[[Tree, Path, Reading], list[Item]]] = {
    "yolo": read_yolo,
    "coco": read_coco,
    "voc": read_voc,
    "masks": read_masks,
    "folders": lambda tree, given, reading: read_class_folders(tree),
    "images": lambda tree, given, reading: tree.images(),
}
