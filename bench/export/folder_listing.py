"""The images of a folder that is to be translated, and the labels that some methods need."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bench.errors import UsageError
from bench_datasets.custom.problems import Problems
from bench_datasets.custom.tree import composed
from bench_datasets.dataset import DataError, DatasetInfo
from bench_datasets.decoding import load_mask, resize_mask
from bench_datasets.image_folders import images_in
from bench_datasets.samples import VOID, Size


def by_name(folder: Path, masks_too: bool = False) -> dict[str, Path]:
    """A name is the path below the folder, without its extension."""
    found: dict[str, Path] = {}
    problems = Problems()
    for path in images_in(folder, masks_too):
        name = composed(path.relative_to(folder).with_suffix("").as_posix())
        if found.setdefault(name, path) != path:
            problems.add("names", f"{path}: has the same name as {found[name]}; rename one")
    problems.raise_any()
    return found


@dataclass(frozen=True)
class FolderLabels:
    """A mask of the same name for each image, or else the class that its folder is named after."""

    info: DatasetInfo
    masks: dict[str, Path] | None

    @classmethod
    def open(cls, info: DatasetInfo, folder: Path | None) -> "FolderLabels":
        if folder is None and info.map_kind != "classes":
            raise UsageError(
                "this method translates with each image's labels: give --labels, a folder of PNG "
                f"masks named as the images, with the values {_legend(info)}"
            )
        return cls(info, by_name(folder, masks_too=True) if folder else None)

    def load(self, name: str, image: Path, original: Size, size: Size) -> NDArray[np.uint8]:
        classes = self.info.map_classes
        if self.masks is None:
            if (folder := composed(image.parent.name)) not in classes:
                raise DataError(
                    f"{image}: this method needs the image's class as the name of its folder, "
                    f"one of {', '.join(classes)}"
                )
            return np.full(size[::-1], classes.index(folder), np.uint8)
        if name not in self.masks:
            raise DataError(f"{image}: --labels holds no mask named {name}")
        values = np.asarray(load_mask(self.masks[name], original))
        if values.ndim != 2 or not ((values < len(classes)) | (values == VOID)).all():
            raise DataError(f"{self.masks[name]}: a mask has one channel of {_legend(self.info)}")
        return resize_mask(values.astype(np.uint8), size)


def _legend(info: DatasetInfo) -> str:
    return ", ".join(f"{n} {name}" for n, name in [*enumerate(info.map_classes), (VOID, "void")])
