"""Decoded frames on disk, as memory-mapped arrays that worker processes share."""

import json
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bench_datasets.samples import Objects, Size


class ImageSet:
    """One split of one domain at one size, as `prepare` wrote it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        index = json.loads((folder / "index.json").read_bytes())
        self.names: list[str] = index["names"]
        self.groups: list[str] = index["groups"]
        self.images: NDArray[np.uint8] = np.load(folder / "images.npy", mmap_mode="r")  # N,H,W,3

    def __len__(self) -> int:
        return len(self.names)

    @property
    def size(self) -> Size:
        return Size(self.images.shape[2], self.images.shape[1])

    @cached_property
    def label_maps(self) -> NDArray[np.uint8]:
        """N x H x W indices into `DatasetInfo.map_classes`, or VOID."""
        return np.load(self.folder / "label_maps.npy", mmap_mode="r")

    @cached_property
    def classes(self) -> NDArray[np.int64]:
        """Each image's class, in a dataset whose `map_kind` is "classes"."""
        return np.array(self.label_maps[:, 0, 0], np.int64)

    @cached_property
    def _objects(self) -> dict[str, np.ndarray]:
        with np.load(self.folder / "objects.npz") as arrays:
            return dict(arrays)

    def objects(self, index: int) -> Objects:
        table = self._objects
        rows = slice(table["offsets"][index], table["offsets"][index + 1])
        return Objects(table["boxes"][rows], table["classes"][rows], table["ignored"][rows])
