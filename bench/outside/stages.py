"""The stages that take the place of a translator's, with outputs of the same form."""

from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from bench.outside.matching import content_of, match
from bench.seeding import derive_seed
from bench.translator.outputs import SAMPLE_IMAGES, SAMPLE_STYLES, write_samples, write_sets
from bench.work import Work
from bench_datasets.custom.problems import Problems
from bench_datasets.dataset import DataError
from bench_datasets.decoding import load_image
from bench_datasets.image_set import ImageSet


@dataclass(frozen=True)
class OutsideJob:
    folder: Path
    suffix: str
    content: str  # the fingerprint of its files when the run was planned
    seed: int

    def files(self, source: ImageSet) -> list[list[Path]]:
        files = match(self.folder, source.names, self.suffix)
        if content_of(files) != self.content:
            raise DataError(f"{self.folder}: has changed since the run began; run it again")
        return files


def read_set(work: Work, outside: OutsideJob, source: Path) -> dict[str, Any]:
    """An image's first style stands for z = 0, and one drawn from all of them for a sampled z."""
    frames = ImageSet(source)
    files = outside.files(frames)
    chosen = {"plain": [styles[0] for styles in files]}
    if (count := len(files[0])) > 1:
        drawn = np.random.default_rng(derive_seed(outside.seed, "styles")).integers(
            count, size=len(files)
        )
        chosen["sampled"] = [styles[index] for styles, index in zip(files, drawn, strict=True)]

    def read(kind: str, part: slice) -> np.ndarray:
        return np.stack([load_image(file, frames.size)[0] for file in chosen[kind][part]])

    try:
        return write_sets(work, frames, list(chosen), read)
    except DataError:
        problems = Problems()  # to name every damaged file, not only the first
        for file in chain.from_iterable(files):
            with problems.noting("images"):
                load_image(file, frames.size)
        problems.raise_any()
        raise


def read_samples(work: Work, outside: OutsideJob, source: Path, target: Path) -> dict[str, Any]:
    frames = ImageSet(source)
    shown = [styles[: 1 + SAMPLE_STYLES] for styles in outside.files(frames)[:SAMPLE_IMAGES]]
    columns = [
        np.stack([load_image(file, frames.size)[0] for file in files])
        for files in zip(*shown, strict=True)
    ]
    return write_samples(work, frames, ImageSet(target), columns)
