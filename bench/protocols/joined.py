"""Several image sets, read as one."""

from collections.abc import Callable, Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from bench_datasets.image_set import ImageSet
from bench_datasets.samples import Objects, Size


class _Rows:
    def __init__(self, read: Callable[[int], NDArray[np.uint8]]) -> None:
        self._read = read

    def __getitem__(self, index: Any) -> NDArray[np.uint8]:
        return np.stack(list(map(self._read, index))) if np.ndim(index) else self._read(index)


def rows(read: Callable[[int], NDArray[np.uint8]]) -> NDArray[np.uint8]:
    """Stands in for an array that is indexed by one frame or by a list of them."""
    return cast(NDArray[np.uint8], _Rows(read))


class JoinedSet(ImageSet):
    """The frames of `sets`, numbered one after another. Nothing is copied."""

    def __init__(self, sets: Sequence[ImageSet]) -> None:
        self._sets = sets
        self.starts = np.cumsum([0, *map(len, sets)])[:-1]
        self.folder = sets[0].folder
        self.names = [name for each in sets for name in each.names]
        self.label_maps = self.join([each.label_maps for each in sets])

    @property
    def size(self) -> Size:
        return self._sets[0].size

    def _locate(self, index: int) -> tuple[int, int]:
        which = int(np.searchsorted(self.starts, index, side="right")) - 1
        return which, index - self.starts[which]

    def join(self, arrays: Sequence[NDArray[np.uint8]]) -> NDArray[np.uint8]:
        """One array for each set, under the joined numbering."""

        def read(index: int) -> NDArray[np.uint8]:
            which, place = self._locate(index)
            return arrays[which][place]

        return rows(read)

    def objects(self, index: int) -> Objects:
        which, place = self._locate(index)
        return self._sets[which].objects(place)
