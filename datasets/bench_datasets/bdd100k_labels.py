"""BDD100K's label files, in all three forms, reduced to times of day and boxes."""

import io
import json
import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import ijson
import numpy as np

from bench_datasets.dataset import DataError, Domain
from bench_datasets.file_cache import remembered
from bench_datasets.files import IMAGE_SUFFIXES, content_hash, files_by_stem, unreadable
from bench_datasets.samples import Objects

DOMAINS: dict[str, Domain] = {"daytime": "source", "night": "target"}
VEHICLES = ("car", "truck", "bus")
ALL_CLASSES = (
    *VEHICLES,
    *("train", "pedestrian", "rider", "motorcycle", "bicycle", "traffic light", "traffic sign"),
)

_OTHER_NAMES = {
    "van": "car",
    "caravan": "car",
    "person": "pedestrian",
    "motor": "motorcycle",
    "bike": "bicycle",
}
_IGNORED = {"other vehicle": "car", "trailer": "truck", "other person": "pedestrian"}
_CLASS_IDS = {name: index for index, name in enumerate(ALL_CLASSES)}
_CLASS_IDS |= {category: _CLASS_IDS[name] for category, name in (_OTHER_NAMES | _IGNORED).items()}
_TIMES_OF_DAY = (*DOMAINS, "dawn/dusk", "undefined")
_CORNERS = ("x1", "y1", "x2", "y2")
_LARGEST_COORDINATE = 1e6

_log = logging.getLogger(__name__)


class FrameLabels(NamedTuple):
    name: str  # without the image's extension
    time_of_day: str
    objects: Objects  # of ALL_CLASSES, as stored: x2 and y2 name the last pixel inside
    left_out: list[str]  # what was not understood, for one warning about all frames


def ride_of(name: str) -> str:
    return name.partition("-")[0]


def vehicles(objects: Objects) -> Objects:
    """Trains are ignored: too rare to be a class, and too like buses to count as background."""
    kept = objects.classes <= _CLASS_IDS["train"]
    classes = objects.classes[kept]
    is_train = classes == _CLASS_IDS["train"]
    classes[is_train] = _CLASS_IDS["bus"]
    return Objects(objects.boxes[kept], classes, objects.ignored[kept] | is_train)


def read_labels(source: Path) -> dict[str, FrameLabels]:
    """`source` is a file with a list of frames, or a folder with a file for each frame."""
    paths = files_by_stem([source], (".json",)).values() if source.is_dir() else [source]
    kind = f"labels {content_hash(Path(__file__))}"
    frames: dict[str, FrameLabels] = {}
    for path in paths:
        for frame in _unpack(remembered(kind, path, lambda it: _pack(_read_file(it)))):
            if frame.name in frames:
                raise DataError(f"{path}: frame {frame.name} is labelled twice")
            frames[frame.name] = frame
    left_out = Counter(what for frame in frames.values() for what in frame.left_out)
    for what, count in left_out.most_common():
        _log.warning("%s: %s are left out: %d", source, what, count)
    return frames


def _pack(frames: Iterable[FrameLabels]) -> bytes:
    """A row of six numbers for each box, then a line of JSON that lists the frames."""
    index, packed = [], io.BytesIO()
    for name, time_of_day, objects, left_out in frames:
        index.append((name, time_of_day, left_out, len(objects.boxes)))
        rows = np.column_stack([objects.boxes, objects.classes, objects.ignored])
        packed.write(rows.astype(np.float32).tobytes())
    packed.write(b"\n" + json.dumps(index).encode())
    return packed.getvalue()


def _unpack(packed: bytes) -> Iterator[FrameLabels]:
    end = packed.rindex(b"\n")
    index = json.loads(packed[end:])
    table = np.frombuffer(memoryview(packed)[:end], np.float32).reshape(-1, 6)
    boxes, classes, ignored = table[:, :4], table[:, 4].astype(np.int64), table[:, 5] > 0
    spans = pairwise(np.cumsum([0, *(count for *_, count in index)]).tolist())
    for (name, time_of_day, left_out, _), (start, stop) in zip(index, spans, strict=True):
        objects = Objects(boxes[start:stop], classes[start:stop], ignored[start:stop])
        yield FrameLabels(name, time_of_day, objects, left_out)


def _read_file(path: Path) -> Iterator[FrameLabels]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            is_list = file.read(1024).lstrip().startswith("[")
            file.seek(0)
            # Frame by frame, as a file can be larger than a gigabyte.
            text = SimpleNamespace(read=lambda count: file.read(count).encode())
            yield from map(_frame, ijson.items(text, "item" if is_list else "", use_float=True))
    except OSError as error:
        unreadable(error)
    except (ijson.JSONError, UnicodeError) as error:
        raise DataError(f"{path}: not valid JSON: {str(error).splitlines()[0]}") from error
    except ValueError as error:
        raise DataError(f"{path}: {error}") from error


def _frame(entry: object) -> FrameLabels:
    if not isinstance(entry, dict) or not isinstance(name := entry.get("name"), str):
        raise ValueError('not BDD100K labels: expected frames that each have a "name"')
    stem = name.rpartition(".")[0] if name.lower().endswith(IMAGE_SUFFIXES) else name
    try:
        labels = entry["frames"][0].get("objects") if entry.get("frames") else entry.get("labels")
        time_of_day = (entry.get("attributes") or {}).get("timeofday") or "undefined"
        time_of_day = time_of_day.strip().lower()
        objects, left_out = _objects(labels or [])
    except KeyError as error:
        raise ValueError(f"frame {name}: {error} is missing") from error
    except (AttributeError, TypeError, ValueError) as error:
        raise ValueError(f"frame {name}: malformed labels: {error}") from error
    if time_of_day not in _TIMES_OF_DAY:
        left_out.append(f"frames with the unknown time of day {time_of_day!r}")
    return FrameLabels(stem, time_of_day, objects, left_out)


def _objects(labels: list[dict[str, Any]]) -> tuple[Objects, list[str]]:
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
        else:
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
