"""Decodes and resizes frames once, into the files that `ImageSet` reads."""

import hashlib
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from bench_datasets.dataset import DataError, DatasetInfo, Frame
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
) -> None:
    """Writes the frames to `folder` at `size`, holding one image in memory at a time."""
    if not frames:
        raise DataError(f"{info.name}: there are no images to prepare")
    folder.mkdir(parents=True, exist_ok=True)
    shape = (len(frames), size.height, size.width)
    objects = []
    with (
        (folder / "images.npy").open("wb") as images,
        (folder / "label_maps.npy").open("wb") as label_maps,
    ):
        _start_byte_array(images, (*shape, 3))
        _start_byte_array(label_maps, shape)
        for done, frame in enumerate(frames, start=1):
            sample = frame.load(size)
            labels = label_map(sample)
            for file, array, wanted in (
                (images, sample.image, (*shape[1:], 3)),
                (label_maps, labels, shape[1:]),
            ):
                if array.shape != wanted or array.dtype != np.uint8:
                    raise ValueError(
                        f"{info.name}: {frame.name} was loaded as {array.dtype} {array.shape}, "
                        f"not as uint8 {wanted}"
                    )
                file.write(array.tobytes())
            objects.append(sample.objects or _NO_OBJECTS)
            progress(done / len(frames))
    _save_objects(objects, folder / "objects.npz")
    index = {"names": [f.name for f in frames], "groups": [f.group for f in frames]}
    (folder / "index.json").write_text(json.dumps(index), encoding="utf-8")


def _digest(rows: object) -> str:
    return hashlib.sha256(json.dumps(rows).encode()).hexdigest()


def _start_byte_array(file: BinaryIO, shape: tuple[int, ...]) -> None:
    # Appending to a plain file, unlike filling a memory map, reports a full disk as an error.
    header = {"descr": "|u1", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(file, header)


def _save_objects(objects: list[Objects], path: Path) -> None:
    np.savez(
        path,
        offsets=np.cumsum([0, *(len(each.boxes) for each in objects)]),
        boxes=np.concatenate([each.boxes for each in objects], dtype=np.float32),
        classes=np.concatenate([each.classes for each in objects], dtype=np.int64),
        ignored=np.concatenate([each.ignored for each in objects], dtype=np.bool_),
    )
