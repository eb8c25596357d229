"""Decodes and resizes frames once, into the files that `ImageSet` reads."""

import hashlib
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bench_datasets.dataset import DataError, DatasetInfo, Frame
from bench_datasets.growing_arrays import growing_arrays
from bench_datasets.label_maps import label_map
from bench_datasets.samples import Objects, Size

_NO_OBJECTS = Objects(np.zeros((0, 4), np.float32), np.zeros(0, np.int64), np.zeros(0, np.bool_))


class Fingerprints(NamedTuple):
    """Separate, so that mending a label does not repeat the work that read only images."""

    images: str
    labels: str


def fingerprint(frames: Sequence[Frame]) -> Fingerprints:
    """Covers the frames' names, order and content, and never where they are stored."""
    return Fingerprints(
        images=_digest([(frame.name, frame.group, frame.image_fingerprint()) for frame in frames]),
        labels=_digest([(frame.name, frame.label_fingerprint()) for frame in frames]),
    )


def prepare(
    frames: Sequence[Frame],
    info: DatasetInfo,
    size: Size,
    folder: Path,
    progress: Callable[[float], None] = lambda share: None,
    resume: bool = False,
) -> None:
    """Writes the frames to `folder` at `size`, holding one image in memory at a time.

    With `resume`, what the folder holds is the start of these same frames.
    """
    if not frames:
        raise DataError(f"{info.name}: there are no images to prepare")
    folder.mkdir(parents=True, exist_ok=True)
    shape = (len(frames), size.height, size.width)
    shapes = {"images.npy": (*shape, 3), "label_maps.npy": shape}
    with growing_arrays(folder, shapes, resume) as written:
        objects = [_objects_from(*note) for note in written.notes]
        for frame in frames[written.rows :]:
            sample = frame.load(size)
            arrays = sample.image, label_map(sample)
            for array, whole in zip(arrays, shapes.values(), strict=True):
                if array.shape != whole[1:] or array.dtype != np.uint8:
                    raise ValueError(
                        f"{info.name}: {frame.name} was loaded as {array.dtype} {array.shape}, "
                        f"not as uint8 {whole[1:]}"
                    )
            progress((written.rows + 1) / len(frames))
            objects.append(found := sample.objects or _NO_OBJECTS)
            note = [found.boxes.tolist(), found.classes.tolist(), found.ignored.tolist()]
            written.append([array[None] for array in arrays], note)
    _save_objects(objects, folder / "objects.npz")
    index = {"names": [f.name for f in frames], "groups": [f.group for f in frames]}
    (folder / "index.json").write_text(json.dumps(index), encoding="utf-8")


def _digest(rows: object) -> str:
    return hashlib.sha256(json.dumps(rows).encode()).hexdigest()


def _objects_from(boxes: list[list[float]], classes: list[int], ignored: list[bool]) -> Objects:
    corners = np.array(boxes, np.float32).reshape(-1, 4)
    return Objects(corners, np.array(classes, np.int64), np.array(ignored, np.bool_))


def _save_objects(objects: list[Objects], path: Path) -> None:
    np.savez(
        path,
        offsets=np.cumsum([0, *(len(each.boxes) for each in objects)]),
        boxes=np.concatenate([each.boxes for each in objects], dtype=np.float32),
        classes=np.concatenate([each.classes for each in objects], dtype=np.int64),
        ignored=np.concatenate([each.ignored for each in objects], dtype=np.bool_),
    )
