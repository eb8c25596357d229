"""COCO JSON, as COCO itself, Roboflow, CVAT and Label Studio lay it out."""

import json
import math
from collections import defaultdict
from pathlib import Path, PureWindowsPath
from typing import Any

from bench_datasets.custom.listing import Box, BoxLabels, Item
from bench_datasets.custom.pairing import Reading
from bench_datasets.custom.problems import at_line
from bench_datasets.custom.tree import (
    Tree,
    composed,
    read_text,
    split_in,
    split_named,
    telling_folders,
)
from bench_datasets.dataset import DataError, Split
from bench_datasets.samples import Size

LARGEST_COCO_FILE = 2_000_000_000  # bytes
_NOT_BOXES = ("captions_", "person_keypoints_", "stuff_", "panoptic_", "image_info_", "notes")


def annotation_files(tree: Tree) -> list[Path]:
    files = [file for file, key in tree.files(".json") if not key[-1].startswith(_NOT_BOXES)]
    return [file for file in files if not _is_other_json(file)]


def read_coco(tree: Tree, given: Path, reading: Reading) -> list[Item]:
    """An image that no file lists is unlabelled. One listed without annotations is empty."""
    items, problems = tree.images(), reading.problems
    by_name = defaultdict(list)
    for item in items:
        by_name[item.key[-1]].append(item)
    for file in [given] if given.is_file() else annotation_files(tree):
        folders = file.relative_to(tree.home).parts[:-1]
        words = file.stem.replace("-", "_").replace(".", "_").split("_")
        split = split_in(folders) or next(filter(None, map(split_named, words)), None)
        with problems.noting("label files"):
            for name, labels in _read(file, reading):
                with problems.noting("images that are missing"):
                    item = _image(name, file, split, by_name, tree)
                    if item.labels is not None:
                        raise DataError(f"{file}: {name} is listed in {item.labels.file} too")
                    item.labels, item.split = labels, split or item.split
    return [item for item in items if item.labels] if given.is_file() else items


def _is_other_json(file: Path) -> bool:
    """Tells by the file's ends, which in COCO's form name one of its lists."""
    with file.open("rb") as content:
        ends = content.read(1 << 16)
        content.seek(max(file.stat().st_size - (1 << 16), 0))
        ends += content.read()
    cut_off = not ends.rstrip().endswith((b"}", b"]"))  # reading it will say so
    keys = b'"annotations"', b'"file_name"', b'"image_id"'
    return not cut_off and not any(key in ends for key in keys)


def _image(
    name: str, file: Path, split: Split | None, by_name: dict[str, list[Item]], tree: Tree
) -> Item:
    """The name may carry folders of another machine, and may recur in other splits."""
    stated = PureWindowsPath(composed(name))  # which takes both kinds of slash
    found = by_name.get(stated.stem, [])
    # Where the stated folder or split is here, a namesake from another one is not the image.
    if (folder := stated.parent.name) in tree.folder_names and telling_folders((folder,)):
        found = [item for item in found if folder in item.key[:-1]]
    elif split in tree.splits:
        found = [item for item in found if item.split in (split, None)]
    found = [item for item in found if item.split in (split, None)] or found
    if len(found) > 1:

        def likeness(item: Item) -> tuple[int, bool, bool]:
            folders = zip(reversed(item.key[:-1]), reversed(stated.parts[:-1]), strict=False)
            near = item.image.is_relative_to(file.parent)
            return sum(a == b for a, b in folders), near, item.image.suffix == stated.suffix

        best = max(map(likeness, found))
        found = [item for item in found if likeness(item) == best]
    if not found:
        raise DataError(f"{file}: lists the image {name}, which is not in the set's folder")
    if len(found) > 1:
        raise DataError(f"{file}: {name} could be {found[0].image} or {found[1].image}")
    return found[0]


def _read(file: Path, reading: Reading) -> list[tuple[str, BoxLabels]]:
    problems = reading.problems
    try:
        content = json.loads(read_text(file, LARGEST_COCO_FILE))
    except json.JSONDecodeError as error:
        raise DataError(f"{at_line(file, error.lineno)}: not valid JSON: {error.msg}") from error
    if isinstance(content, list):
        raise DataError(f"{file}: is a bare list, as predictions are, and not COCO labels")
    try:
        names = {
            str(each["id"]): "" if each["name"] is None else str(each["name"])
            for each in content["categories"]
        }
        images = {
            str(each["id"]): (str(each["file_name"]), BoxLabels(file, [], _stated_size(each)))
            for each in content["images"]
        }
        annotations = list(content["annotations"])
        parents = {each.get("supercategory") for each in content["categories"]}
    except (KeyError, TypeError, ValueError) as error:
        raise DataError(
            f"{file}: COCO labels need `images` (id, file_name), `categories` (id, name) "
            f"and `annotations`; this is missing or wrong: {error}"
        ) from error
    if len(images) < len(content["images"]) or len(names) < len(content["categories"]):
        raise DataError(f"{file}: two images, or two categories, have the same id")
    # Roboflow lists the parent of its classes as one more.
    reading.named.extend(name for name in names.values() if name not in parents)
    for number, annotation in enumerate(annotations, start=1):
        place = f"annotation number {number}"
        try:
            place = f"annotation id {annotation['id']}" if "id" in annotation else place
            image, category = str(annotation["image_id"]), str(annotation["category_id"])
            crowd = bool(int(annotation.get("iscrowd") or 0))
            corners = _corners(annotation)
        except (LookupError, TypeError, ValueError):
            cause = "needs an image_id, a category_id and a bbox of four numbers"
            problems.add("annotations", f"{file}, {place}: {cause}")
            continue
        if image not in images:
            problems.add("annotations", f"{file}, {place}: no image has the id {image}")
        elif category not in names:
            problems.add(
                "classes", f"{file}, {place}: unknown class: no category has id {category}"
            )
        else:
            images[image][1].boxes.append(Box(names[category], corners, crowd, place))
    # A file without any annotation lists images that are yet to be labelled.
    return list(images.values()) if annotations else []


def _stated_size(image: dict[str, Any]) -> Size | None:
    size = Size(int(image.get("width") or 0), int(image.get("height") or 0))
    return size if min(size) > 0 else None


def _corners(annotation: dict[str, Any]) -> tuple[float, float, float, float]:
    if annotation.get("bbox"):
        x, y, width, height = map(float, annotation["bbox"])
        corners = x, y, x + width, y + height
    else:
        points = [float(value) for polygon in annotation["segmentation"] for value in polygon]
        corners = min(points[::2]), min(points[1::2]), max(points[::2]), max(points[1::2])
    if not math.isfinite(sum(corners)):
        raise ValueError(corners)
    return corners
