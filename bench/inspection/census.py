"""Counts a dataset's images and labels, by split and class."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import product
from typing import get_args

import numpy as np

from bench.config.settings import MaxImages
from bench.protocols.frames import large_enough
from bench_datasets.custom.dataset import Custom
from bench_datasets.custom.frame import CustomFrame, Mask
from bench_datasets.dataset import Dataset, Domain, Frame, NoImages, Split
from bench_datasets.decoding import resize_objects
from bench_datasets.samples import VOID, Objects, Size

Part = tuple[Domain, Split]


@dataclass
class Counts:
    labelled: int = 0
    unlabelled: int = 0
    empty: int = 0  # labelled, and without objects
    ignored: int = 0  # crowd and difficult boxes
    too_small: int = 0
    groups: int = 0
    by_class: Counter[int] = field(default_factory=Counter)  # boxes, or else images that show it


def list_parts(dataset: Dataset, limits: MaxImages) -> dict[Part, Sequence[Frame]]:
    """All of the user's own data. Other sets must be decoded to be counted, so `limits` apply."""
    parts: dict[Part, Sequence[Frame]] = {}
    for domain, split in product(get_args(Domain), get_args(Split)):
        if isinstance(dataset, Custom):
            parts[domain, split] = dataset.listed(domain, split)
        else:
            with suppress(NoImages):
                limit = limits.train if split == "train" else limits.scored
                parts[domain, split] = dataset.frames(domain, split, limit)
    return {part: frames for part, frames in parts.items() if frames}


def count(frames: Sequence[Frame], size: Size, min_box: float, boxes: bool) -> Counts:
    counts = Counts(groups=len({frame.group for frame in frames}))
    for frame in frames:
        labels = _labels(frame, size, boxes)
        if labels is None:
            counts.unlabelled += 1
            continue
        counts.labelled += 1
        if isinstance(labels, Objects):
            counted = ~labels.ignored
            counts.empty += not len(labels.boxes)
            counts.ignored += int(labels.ignored.sum())
            counts.by_class.update(labels.classes[counted].tolist())
            counts.too_small += int((counted & ~large_enough(labels.boxes, min_box)).sum())
        else:
            counts.by_class.update(labels - {VOID})
    return counts


def _labels(frame: Frame, size: Size, boxes: bool) -> Objects | set[int] | None:
    """Its boxes at `size`, or the classes that it shows."""
    if isinstance(frame, CustomFrame):
        if isinstance(labels := frame.labels, Objects):
            return resize_objects(labels, frame.size, size)
        if isinstance(labels, Mask):
            return set(labels.classes.values())
        return None if labels is None else {labels}
    sample = frame.load(size)
    if boxes:
        return sample.objects
    if sample.mask is not None:
        return set(np.unique(sample.mask).tolist())
    return None if sample.image_class is None else {sample.image_class}
