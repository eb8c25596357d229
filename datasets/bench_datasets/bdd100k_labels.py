"""BDD100K's label files, in all three forms, reduced to times of day and vehicle boxes."""

import json
import logging
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bench_datasets.dataset import DataError
from bench_datasets.files import IMAGE_SUFFIXES, files_by_stem, read_bytes
from bench_datasets.samples import Objects

CLASSES = ("car", "truck", "bus")

_SCORED = {"car": "car", "van": "car", "caravan": "car", "truck": "truck", "bus": "bus"}
# The first two are the makers' ignore regions. Trains are too rare to learn or score as a class,
# and too like buses to count as background.
_IGNORED = {"other vehicle": "car", "trailer": "truck", "train": "bus"}
_CLASS_IDS = {category: CLASSES.index(name) for category, name in (_SCORED | _IGNORED).items()}
_BACKGROUND = {
    *("pedestrian", "person", "other person", "rider", "motorcycle", "motor", "bicycle", "bike"),
    *("traffic light", "traffic sign"),
}
_TIMES_OF_DAY = ("daytime", "night", "dawn/dusk", "undefined")
_CORNERS = ("x1", "y1", "x2", "y2")
_LARGEST_COORDINATE = 1e6

_log = logging.getLogger(__name__)


class FrameLabels(NamedTuple):
    name: str  # without the image's extension
    time_of_day: str
    objects: Objects  # as stored: x2 and y2 name the last pixel inside
    left_out: list[str]  # what was not understood, for one warning about all frames


def read_labels(source: Path) -> dict[str, FrameLabels]:
    """`source` is a file with a list of frames, or a folder with a file for each frame."""
    paths = files_by_stem([source], (".json",)).values() if source.is_dir() else [source]
    frames: dict[str, FrameLabels] = {}
    for path in paths:
        for frame in _read_file(path):
            if frame.name in frames:
                raise DataError(f"{path}: frame {frame.name} is labelled twice")
            frames[frame.name] = frame
    left_out = Counter(what for frame in frames.values() for what in frame.left_out)
    for what, count in left_out.most_common():
        _log.warning("%s: %s are left out: %d", source, what, count)
    return frames


def _read_file(path: Path) -> list[FrameLabels]:
    try:
        # Reducing each frame as it is parsed keeps a gigabyte of lanes and signs out of memory.
        content = json.loads(read_bytes(path), object_hook=_reduce_if_frame)
    except (json.JSONDecodeError, UnicodeDecodeError) as error:
        raise DataError(f"{path}: not valid JSON: {error}") from error
    except ValueError as error:
        raise DataError(f"{path}: {error}") from error
    frames = content if isinstance(content, list) else [content]
    if not all(isinstance(frame, FrameLabels) for frame in frames):
        raise DataError(f'{path}: not BDD100K labels: expected frames that each have a "name"')
    return frames


def _reduce_if_frame(entry: dict[str, Any]) -> dict[str, Any] | FrameLabels:
    name = entry.get("name")
    if not isinstance(name, str):
        return entry
    stem = name.rpartition(".")[0] if name.lower().endswith(IMAGE_SUFFIXES) else name
    try:
        labels = entry["frames"][0].get("objects") if entry.get("frames") else entry.get("labels")
        time_of_day = (entry.get("attributes") or {}).get("timeofday") or "undefined"
        time_of_day = time_of_day.strip().lower()
        objects, left_out = _vehicles(labels or [])
    except KeyError as error:
        raise ValueError(f"frame {name}: {error} is missing") from error
    except (AttributeError, TypeError, ValueError) as error:
        raise ValueError(f"frame {name}: malformed labels: {error}") from error
    if time_of_day not in _TIMES_OF_DAY:
        left_out.append(f"frames with the unknown time of day {time_of_day!r}")
    return FrameLabels(stem, time_of_day, objects, left_out)


def _vehicles(labels: list[dict[str, Any]]) -> tuple[Objects, list[str]]:
    corners, classes, ignored, left_out = [], [], [], []
    for label in labels:
        if not (box := label.get("box2d")):
            continue
        if not isinstance(label["category"], str):
            raise ValueError(f"a box has the category {label['category']!r}")
        category = label["category"].strip().lower()
        if category in _CLASS_IDS:
            corners.append([box[corner] for corner in _CORNERS])
            classes.append(_CLASS_IDS[category])
            ignored.append(category in _IGNORED or _is_crowd(label.get("attributes") or {}))
        elif category not in _BACKGROUND:
            left_out.append(f"boxes of the unknown category {category!r}")
    boxes = np.array(corners, np.float64).reshape(len(corners), 4)
    numbers = (np.abs(boxes) < _LARGEST_COORDINATE).all(axis=1)  # false for null and NaN too
    if not numbers.all():
        raise ValueError(f"the corners {corners[numbers.argmin()]} are not pixel positions")
    kept = (boxes[:, 2:] >= boxes[:, :2]).all(axis=1)
    left_out += ["boxes that end before they start"] * int((~kept).sum())
    objects = Objects(
        boxes[kept].astype(np.float32),
        np.array(classes, np.int64)[kept],
        np.array(ignored, np.bool_)[kept],
    )
    return objects, left_out


def _is_crowd(attributes: dict[str, Any]) -> bool:
    # Attributes vary in spelling and type from release to release.
    return str(attributes.get("crowd", attributes.get("Crowd"))).lower() in ("true", "1")
