"""From BDD100K's validation set, makes the copy on which the published tables were measured."""

import csv
import json
import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from PIL import Image

from bench.errors import UsageError
from bench.export.destination import new_folder
from bench_datasets.bdd100k_detection import IMAGES, OFFICIAL_SIZE, DetectionSet
from bench_datasets.bdd100k_labels import ALL_CLASSES, FrameLabels
from bench_datasets.dataset import DataError
from bench_datasets.decoding import opened

SPLIT = Path(__file__).with_name("bdd100k-split.csv")
FACTOR = 4
JPEG_QUALITY = 88


def shrunken_labels(frame: FrameLabels) -> dict[str, Any]:
    objects, labels = frame.objects, []
    for box, kind, ignored in zip(objects.boxes, objects.classes, objects.ignored, strict=True):
        corners = (round(float(corner) / FACTOR, 2) for corner in box)
        box2d = dict(zip(("x1", "y1", "x2", "y2"), corners, strict=True))
        labels.append(
            {"category": ALL_CLASSES[kind], "box2d": box2d, "attributes": {"crowd": bool(ignored)}}
        )
    attributes = {"timeofday": frame.time_of_day}
    return {"name": f"{frame.name}.jpg", "attributes": attributes, "labels": labels}


def shrink_image(full: Path, small: Path) -> None:
    with opened(full) as image:
        if image.size != OFFICIAL_SIZE:
            raise DataError(f"{full} is not of BDD100K's own size, 1280x720")
        size = image.width // FACTOR, image.height // FACTOR
        image.resize(size, Image.Resampling.LANCZOS).save(small, quality=JPEG_QUALITY)


def shrink(root: Path, out: Path, names: list[str]) -> None:
    labels = DetectionSet(root, "val", all_classes=True).labels
    if missing := [name for name in names if name not in labels]:
        raise DataError(f"{root} has no labels for {len(missing):,} frames, such as {missing[0]}")
    with new_folder(out) as folder:
        (folder / IMAGES / "val").mkdir(parents=True)
        for file in (Path(IMAGES, "val", f"{name}.jpg") for name in names):
            shrink_image(root / file, folder / file)
        (folder / "labels/det_20").mkdir(parents=True)
        frames = [shrunken_labels(labels[name]) for name in names]
        (folder / "labels/det_20/det_val.json").write_text(json.dumps(frames))


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path, help="holds images/100k/val and the labels of 2018")
    parser.add_argument("out", type=Path, help="a new folder")
    options = parser.parse_args()
    lines = csv.DictReader(SPLIT.read_text().splitlines())
    try:
        shrink(options.root, options.out, [line["name"] for line in lines])
    except (DataError, UsageError) as error:
        sys.exit(str(error))
