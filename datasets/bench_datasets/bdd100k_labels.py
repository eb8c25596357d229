"""BDD100K's label files, in all three forms, reduced to times of day and vehicle boxes."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bench_datasets.dataset import DataError
from bench_datasets.files import IMAGE_SUFFIXES, read_bytes
from bench_datasets.samples import Objects

CLASSES = ("car", "truck", "bus")

_SCORED = {"car": "car", "van": "car", "caravan": "car", "truck": "truck", "bus": "bus"}
# The first two are the makers' ignore regions. Trains are too rare to learn or score as a class,
# and too like buses to count as background.
_IGNORED = {"other vehicle": "car", "trailer": "truck", "train": "bus"}
_CLASS_IDS = {category: CLASSES.index(name) for category, name in (_SCORED | _IGNORED).items()}
_CORNERS = ("x1", "y1", "x2", "y2")
_LARGEST_COORDINATE = 1e6


class FrameLabels(NamedTuple):
    name: str  # without the image's extension
    time_of_day: str
    objects: Objects  # as stored: x2 and y2 name the last pixel inside


def read_labels(paths: Iterable[Path]) -> dict[str, FrameLabels]:
    """Each file holds a list of frames or a single frame."""
    frames: dict[str, FrameLabels] = {}
    for path in paths:
        for frame in _read_file(path):
            if frame.name in frames:
                raise DataError(f"{path}: frame {frame.name} is labelled twice")
            frames[frame.name] = frame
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
        return FrameLabels(stem, time_of_day.strip().lower(), _vehicles(labels or []))
    except KeyError as error:
        raise ValueError(f"frame {name}: {error} is missing") from error
    except (AttributeError, TypeError, ValueError) as error:
        raise ValueError(f"frame {name}: malformed labels: {error}") from error


def _vehicles(labels: list[dict[str, Any]]) -> Objects:
    corners, classes, ignored = [], [], []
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
    boxes = np.array(corners, np.float64).reshape(len(corners), 4)
    numbers = (np.abs(boxes) < _LARGEST_COORDINATE).all(axis=1)  # false for null and NaN too
    if not numbers.all():
        raise ValueError(f"the corners {corners[numbers.argmin()]} are not pixel positions")
    return Objects(boxes.astype(np.float32), np.array(classes, np.int64), np.array(ignored, bool))


def _is_crowd(attributes: dict[str, Any]) -> bool:
    # Attributes vary in spelling and type from release to release.
    return str(attributes.get("crowd", attributes.get("Crowd"))).lower() in ("true", "1")
