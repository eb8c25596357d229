"""Pascal VOC XML, in VOC's own folders or beside the images."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from xml.parsers import expat

from bench_datasets.custom.listing import Box, BoxLabels, Item
from bench_datasets.custom.pairing import Reading, attach, settle_missing
from bench_datasets.custom.problems import Problems, at_line
from bench_datasets.custom.tree import LARGEST_TEXT_FILE, Tree, composed, read_lines, split_named
from bench_datasets.dataset import DataError
from bench_datasets.decoding import read_at_most
from bench_datasets.samples import Size

_CORNERS = ("xmin", "ymin", "xmax", "ymax")


def read_voc(tree: Tree, given: Path, reading: Reading) -> list[Item]:
    items = listed_in_image_sets(tree, "main", reading.problems)
    missing = attach(
        items, tree.files(".xml"), lambda it: _labels(it, reading.problems), tree, reading
    )
    settle_missing(items, missing, reading, empty_by_custom=False)
    return items


def listed_in_image_sets(tree: Tree, task: str, problems: Problems) -> list[Item]:
    """The images in the splits of `ImageSets/<task>`, or all where there are no such lists."""
    lists = {
        key[-1].lower(): file
        for file, key in tree.files(".txt")
        if [name.lower() for name in key[-3:-1]] == ["imagesets", task]
    }
    splits = {file: split for name, file in lists.items() if (split := split_named(name))}
    if "trainval" in lists and "train" not in splits.values():
        splits = {file: split for file, split in splits.items() if split != "val"}
        splits[lists["trainval"]] = "train"
    if not splits:
        return tree.images()
    images = {item.key[-1]: item for item in tree.images()}
    images |= {"/".join(item.key[1:]): item for item in tree.images()}
    chosen: dict[Path, Item] = {}
    for file, split in splits.items():
        for number, line in read_lines(file):
            if (item := images.get(composed(line))) is None:
                problems.add("lists", f"{at_line(file, number)}: there is no image {line}")
            elif (first := chosen.setdefault(item.image, item)) is item and not item.split:
                item.split = split
            elif first.split != split:
                message = f"{at_line(file, number)}: {line} is in both {first.split} and {split}"
                problems.add("images in two splits", message)
    return list(chosen.values())


@dataclass
class _Element:
    tag: str
    line: int
    text: str = ""
    children: list["_Element"] = field(default_factory=list)

    def value(self, tag: str, *inner: str) -> str:
        for child in self.children:
            if child.tag == tag:
                return child.value(*inner) if inner else child.text.strip()
        return ""


def _parse(file: Path) -> _Element:
    """ElementTree would lose the line numbers."""
    parser, open_elements = expat.ParserCreate(), [_Element("", 0)]

    def start(tag: str, attributes: object) -> None:
        element = _Element(tag, parser.CurrentLineNumber)
        open_elements[-1].children.append(element)
        open_elements.append(element)

    def add_text(text: str) -> None:
        open_elements[-1].text += text

    parser.buffer_text = True
    parser.StartElementHandler, parser.CharacterDataHandler = start, add_text
    parser.EndElementHandler = lambda tag: open_elements.pop()
    try:
        parser.Parse(read_at_most(file, LARGEST_TEXT_FILE), True)
    except (expat.ExpatError, LookupError, ValueError) as error:  # the last two: its encoding
        raise DataError(f"{file}: not valid XML: {error}") from error
    return open_elements[0].children[0]


def _labels(file: Path, problems: Problems) -> BoxLabels:
    root = _parse(file)
    if root.tag != "annotation":
        raise DataError(f"{file}: holds <{root.tag}>, where Pascal VOC has <annotation>")
    boxes = []
    for element in (child for child in root.children if child.tag == "object"):
        left, top, right, bottom = (_number(element.value("bndbox", tag)) for tag in _CORNERS)
        if not element.value("name") or not math.isfinite(left + top + right + bottom):
            cause = f"an object needs a name, and a bndbox with numbers in {', '.join(_CORNERS)}"
            problems.add("objects", f"{at_line(file, element.line)}: {cause}")
        elif (left, top) != (right, bottom):  # a point is a stray click
            difficult = element.value("difficult").lower() in ("1", "true")
            corners = left - 1, top - 1, right, bottom  # VOC counts pixels from 1
            boxes.append(Box(element.value("name"), corners, difficult, element.line))
    sides = [_number(root.value("size", side)) for side in ("width", "height")]
    stated = all(1 <= side < math.inf for side in sides)
    return BoxLabels(file, boxes, Size(*map(round, sides)) if stated else None)


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan
