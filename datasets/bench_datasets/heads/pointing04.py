"""Pointing'04 (Gourier, Hall and Crowley, 2004): 15 people, from profile to profile."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from bench_datasets.dataset import DataError, Frame, Split
from bench_datasets.decoding import load_image
from bench_datasets.files import IMAGE_SUFFIXES, files_by_stem, is_visible, read_bytes
from bench_datasets.heads.poses import HALF_CIRCLE, both_ways
from bench_datasets.heads.real import Photo, ToPhotos
from bench_datasets.heads.rendered import Heads, Shot
from bench_datasets.samples import Size

# Person, series, pose number, tilt, pan.
_NAME = re.compile(r"person(?:ne)?(\d\d)(\d)(\d\d)([+-]\d+)([+-]\d+)", re.IGNORECASE)
_FOLDER = re.compile(r"person(?:ne)?\d\d.*", re.IGNORECASE)
_FACE = re.compile(rb"\s+(\d+)" * 4 + rb"\s*$")
_HELD_OUT: dict[int, Split] = {5: "val", 10: "val", 3: "test", 7: "test", 11: "test", 15: "test"}
_PORTRAIT = Shot(
    HALF_CIRCLE, (-55, 55), elevation=(0, 0), centre=(0, -0.1, 0.5), reach=(0.85, 1.05)
)
_INFO = replace(
    Heads.info,
    name="pointing04",
    title="Pointing'04",
    target="photographed",
    map_classes=HALF_CIRCLE.names,
    split_note=(
        "Pans span only 180 degrees, so there are five classes of 45 degrees, not six of 60. Of "
        "the 15 people, 9 are for training, 2 for validation and 4 for the test; every head is "
        "also used mirrored, so counts of images and labels are twice those of photographs."
    ),
    credit=(
        "Pointing'04 was made and labelled by Gourier, Hall and Crowley, INRIA (2004). The "
        "simulated heads are from i2i-bench's procedural renderer."
    ),
)


class Pointing04(ToPhotos):
    def __init__(self, root: Path) -> None:
        super().__init__(_INFO, root, _PORTRAIT, _placed_frames(root))


def _placed_frames(root: Path) -> Iterator[tuple[Split, Frame]]:
    folders = list(_person_folders(root))
    images = files_by_stem(folders, IMAGE_SUFFIXES)
    if not images:
        raise DataError(f"{root}: holds no images such as Person01/person01140+0-90.jpg")
    faces = files_by_stem(folders, (".txt",))
    for stem, image in images.items():
        if not (match := _NAME.fullmatch(stem)) or abs(int(match[5])) > 90:
            raise DataError(
                f"{image}: the person and the pan cannot be told from this name; "
                "Pointing'04's are like person01140+0-90"
            )
        person, series, pose, tilt, pan = map(int, match.groups())
        if abs(tilt) == 90:  # straight up or down, where pan means nothing
            continue
        group = f"person{person:02d}"
        photo = _face(image, faces.get(stem))
        for frame in both_ways(f"{group}-{series}-{pose:02d}", group, photo, pan, HALF_CIRCLE):
            yield _HELD_OUT.get(person, "train"), frame


def _person_folders(folder: Path) -> Iterator[Path]:
    """The outermost ones. This leaves out the folder of frontal views, which repeats names."""
    for child in sorted(folder.iterdir()):
        if child.is_dir() and is_visible(child.name):
            yield from [child] if _FOLDER.fullmatch(child.name) else _person_folders(child)


def _face(image: Path, box_file: Path | None) -> Photo:
    """The square around the face, or all of a picture that is already cut to one."""
    width, height = load_image(image, Size(1, 1))[1]
    if width == height:
        return Photo(image)
    if box_file is None:
        raise DataError(
            f"{image}: is not cut to a square, and no {image.stem}.txt locates the face"
        )
    if not (match := _FACE.search(read_bytes(box_file))):
        raise DataError(
            f"{box_file}: must end with the face's centre x, centre y, width and height"
        )
    x, y, *sides = map(int, match.groups())
    if x >= width or y >= height or not min(sides):
        raise DataError(f"{box_file}: this face is empty or outside its {width}x{height} image")
    return Photo(image, (x, y, max(sides)))
