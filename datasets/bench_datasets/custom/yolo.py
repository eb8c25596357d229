"""YOLO text labels, as Ultralytics, Roboflow, CVAT and Label Studio write them."""

import json
import math
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from bench_datasets.custom.listing import Box, BoxLabels, Item
from bench_datasets.custom.pairing import Reading, attach, settle_missing
from bench_datasets.custom.problems import Problems, at_line
from bench_datasets.custom.tree import (
    Key,
    Tree,
    composed,
    in_label_folder,
    is_set_apart,
    pairing_stem,
    read_lines,
    read_names,
    read_text,
    split_named,
)
from bench_datasets.dataset import DataError, Split

_LARGEST_FRACTION = 1.5


def label_files(tree: Tree) -> list[tuple[Path, Key]]:
    """Text files in a folder of labels, and those among images with an image's name or rows."""
    pictures = {(key[:-1], pairing_stem(key[-1])) for _, key in tree.pictures()}
    folders = {folder for folder, _ in pictures}
    return [
        (file, key)
        for file, key in tree.files(".txt")
        if (in_label_folder(key[:-1]) and key[-1] != "classes")
        or (key[:-1], pairing_stem(key[-1])) in pictures
        or (key[:-1] in folders and _starts_with_a_row(file))
    ]


def _starts_with_a_row(file: Path) -> bool:
    with file.open("rb") as content:
        return re.match(rb"\W*\d+([ \t]+[\d.eE+-]+){4}", content.read(200)) is not None


def read_yolo(tree: Tree, given: Path, reading: Reading) -> list[Item]:
    file, config = _configuration(tree, given)
    names = reading.options.names or _names(file, config, tree, reading)
    reading.named.extend(name for _, name in sorted(names.items()))
    items, files = tree.images(), label_files(tree)
    if file and file.parent == tree.root and any(map(split_named, config)):
        items, files = _listed(file, config, tree, reading.problems)
    elif tree.root == tree.home:
        lists = {it.stem: it.name for it in tree.beside(r"(train|val|valid|test)\.txt")}
        if lists:
            items, files = _listed(tree.root / "*.txt", lists, tree, reading.problems)
    keypoints = "kpt_shape" in config
    missing = attach(items, files, lambda it: _labels(it, names, keypoints, reading), tree, reading)
    settle_missing(items, missing, reading, empty_by_custom=True)
    return items


def _configuration(tree: Tree, given: Path) -> tuple[Path | None, dict[str, Any]]:
    files = [given] if given.is_file() else tree.beside(r"data(set)?\.ya?ml", r".*\.ya?ml")
    found = {}
    for file in files:
        try:
            # Every value stays text, as a class may be called `no` or `1`.
            content = yaml.load(read_text(file), yaml.BaseLoader)
        except yaml.YAMLError as error:
            raise DataError(f"{file}: is not valid YAML: {' '.join(str(error).split())}") from error
        if isinstance(content, dict) and {"names", "train"} & content.keys():
            found[file] = content
        elif file == given:
            raise DataError(f"{file}: has neither `names` nor `train`, as a YOLO data file does")
    if len(found) > 1:
        raise DataError(f"{' and '.join(map(str, found))} all describe a set: give one as the path")
    return next(iter(found.items()), (None, {}))


def _names(
    file: Path | None, config: dict[str, Any], tree: Tree, reading: Reading
) -> dict[int, str]:
    if names := config.get("names"):
        pairs = dict(enumerate(names)) if isinstance(names, list) else names
        if not isinstance(pairs, dict) or not all(
            str(key).isdecimal() and isinstance(name, str) for key, name in pairs.items()
        ):
            raise DataError(f"{file}: `names` must be a list of names, or lines such as `0: car`")
        if (count := config.get("nc") or str(len(pairs))) != str(len(pairs)):
            raise DataError(f"{file}: `nc` is {count}, but there are {len(pairs)} names")
        return {int(key): name for key, name in pairs.items()}
    for notes in tree.beside(r"notes\.json"):
        try:
            categories = json.loads(read_text(notes))["categories"]
            return {int(each["id"]): str(each["name"]) for each in categories}
        except (ValueError, LookupError, TypeError) as error:
            raise DataError(f"{notes}: has no `categories` with an `id` and a `name`") from error
    inside = [it for it, key in tree.files(".txt") if key[-1] == "classes"]  # as LabelImg puts it
    for listing in tree.beside(r"classes\.txt", r".*\.names") or inside:
        return read_names(listing)
    raise DataError(
        f"{tree.root}: has YOLO labels, but no data.yaml, classes.txt or obj.names that names "
        f"their classes; add one, or --set {reading.setting('names')}=[car,bus]"
    )


def _listed(
    file: Path, config: dict[str, Any], tree: Tree, problems: Problems
) -> tuple[list[Item], list[tuple[Path, Key]]]:
    """The images that the data file names, and the label files that may belong to them."""
    base = file.parent / str(config.get("path", ""))
    bases = [base, file.parent]  # `path` is often a folder of another machine
    known = {composed(str(item.image)): item for item in tree.images()}
    files = dict(label_files(tree))

    def look_outside(folder: Path) -> None:
        other = Tree(folder)
        home = (other.home.name,)
        for item in other.images():
            item.key = (*home, *item.key)
            known.setdefault(composed(str(item.image)), item)
        files.update({it: (*home, *key) for it, key in label_files(other) if it not in files})

    def images(place: Path) -> Iterator[Item]:
        if place.is_dir():
            if not place.is_relative_to(tree.root):
                look_outside(place)
            prefix = composed(str(place / "_"))[:-1]
            yield from [item for path, item in known.items() if path.startswith(prefix)]
            return
        for number, line in read_lines(place):
            image = _find(line, [place.parent, *bases])
            if image and composed(str(image)) not in known and image.is_file():
                look_outside(image.parent)
            if image and (item := known.get(composed(str(image)))):
                yield item
            else:
                problems.add("lists", f"{at_line(place, number)}: there is no image {line}")

    chosen: dict[Path, Item] = {}
    entries: dict[Split, list[str]] = {}
    for key, value in config.items():
        if (split := split_named(key)) and value and value not in ("null", "~"):
            entries[split] = [str(it) for it in (value if isinstance(value, list) else [value])]
    if entries.get("val") == entries.get("test"):
        entries.pop("val", None)
    # Roboflow's `../train` means the `train` beside the file. What lies above is another set.
    upward = [text for texts in entries.values() for text in texts if text.startswith("../")]
    roboflow = "roboflow" in config or any((file.parent / it[3:]).exists() for it in upward)
    for split, texts in entries.items():
        for text in texts:
            if (place := _find(text.removeprefix("../") if roboflow else text, bases)) is None:
                # Roboflow names all three splits, whether or not it exported them.
                if not roboflow:
                    problems.add("lists", f"{file}: `{split}` names {text}, which does not exist")
                continue
            for item in images(place):
                if item.image in chosen and item.split != split:
                    message = f"{file}: {item.image} is in both {item.split} and {split}"
                    problems.add("images in two splits", message)
                item.split = split
                chosen[item.image] = item
    # Images that the file leaves out of its splits are used only if they lie in `unlabelled`.
    apart = [item for item in tree.images() if is_set_apart(item.key[:-1])]
    return [*chosen.values(), *(it for it in apart if it.image not in chosen)], list(files.items())


def _find(text: str, bases: list[Path]) -> Path | None:
    """Leading folders may be false: CVAT's `data/`, or another machine's path."""
    parts = Path(text.replace("\\", "/")).parts
    for start in (0, 1, *range(2, len(parts) - 1)):
        for base in bases:
            if (start == 0 or parts[start:]) and (path := base.joinpath(*parts[start:])).exists():
                return Path(os.path.normpath(path))
    return None


def _labels(file: Path, names: dict[int, str], keypoints: bool, reading: Reading) -> BoxLabels:
    boxes = []
    for number, line in read_lines(file):
        try:
            class_id, corners = _row(line, keypoints)
            if class_id not in names:
                known = f"the set names {len(names)}, up to {max(names, default=0)}"
                raise ValueError("classes", f"unknown class {class_id}; {known}")
            boxes.append(Box(names[class_id], corners, False, number))
        except ValueError as error:
            kind, cause = error.args
            reading.problems.add(kind, f"{at_line(file, number)}: {cause}")
    return BoxLabels(file, boxes, None, fractions=True)


def _row(line: str, keypoints: bool) -> tuple[int, tuple[float, float, float, float]]:
    """Raises ValueError(kind, cause)."""
    try:
        class_id, *values = map(float, line.split())
    except ValueError:
        class_id, values = math.nan, []
    if not class_id.is_integer() or not math.isfinite(sum(values)):
        cause = "is not a whole class number and decimal numbers, with spaces between them"
        raise ValueError("rows", f"'{line[:60]}' {cause}")
    if keypoints or (len(values) == 5 and values[4].is_integer()):  # a track's number
        values = values[:4]
    if len(values) == 5:
        raise ValueError("rows", "ends in a confidence, so it is a prediction and not a label")
    if len(values) < 4 or len(values) % 2:
        raise ValueError("rows", f"has {len(values)} coordinates; a box has 4, a polygon pairs")
    if max(values) > _LARGEST_FRACTION:
        cause = f"{max(values):g} looks like pixel coordinates; YOLO's are fractions from 0 to 1"
        raise ValueError("pixel coordinates", cause)
    if len(values) > 4:
        xs, ys = values[::2], values[1::2]
        return int(class_id), (min(xs), min(ys), max(xs), max(ys))
    x, y, width, height = values
    return int(class_id), (x - width / 2, y - height / 2, x + width / 2, y + height / 2)
