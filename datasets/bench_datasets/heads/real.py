"""Translation from rendered heads to photographed ones."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from bench_datasets.dataset import DatasetInfo, Domain, Frame, Split
from bench_datasets.decoding import load_image
from bench_datasets.files import content_hash
from bench_datasets.heads.rendered import Shot, rendered_frames
from bench_datasets.samples import Size
from bench_datasets.splits import ListedDataset


@dataclass(frozen=True)
class Photo:
    path: Path
    square: tuple[float, float, float] | None = None  # the part to show: centre x, centre y, side

    def fingerprint(self) -> str:
        return f"{content_hash(self.path)}:{self.square}"

    def pixels(self, size: Size) -> NDArray[np.uint8]:
        pixels, original = load_image(self.path, size)
        if self.square is None:
            return pixels
        x, y, side = self.square
        side = min(side, *original)
        left, top = np.clip((x - side / 2, y - side / 2), 0, np.subtract(original, side))
        whole = Image.fromarray(load_image(self.path, original)[0])
        return np.array(
            whole.resize(size, Image.Resampling.BICUBIC, (left, top, left + side, top + side))
        )


class ToPhotos(ListedDataset):
    def __init__(
        self, info: DatasetInfo, root: Path, shot: Shot, photos: Iterable[tuple[Split, Frame]]
    ) -> None:
        super().__init__(info, root, (("target", split, frame) for split, frame in photos))
        self._shot = shot

    def frames(self, domain: Domain, split: Split, limit: int | None) -> list[Frame]:
        if domain == "source":
            return rendered_frames(self._shot, domain, split, limit)
        return super().frames(domain, split, limit)
