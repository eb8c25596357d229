"""BDD100K (Yu et al., CVPR 2020): day to night, in four ways to split it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from bench_datasets import bdd100k_segmentation as segmentation
from bench_datasets.bdd100k_detection import IMAGES, DetectionSet
from bench_datasets.bdd100k_labels import ALL_CLASSES, VEHICLES
from bench_datasets.dataset import Dataset, DatasetInfo, DatasetOptions, Domain, Frame, Split
from bench_datasets.files import dataset_folder
from bench_datasets.splits import ListedDataset, Placed, split_of

_SHARES_OF_OFFICIAL_VAL: dict[Split, float] = {"train": 0.55, "val": 0.10, "test": 0.35}
_SHARES_OF_OFFICIAL_TRAIN: dict[Split, float] = {"train": 0.95, "val": 0.05}
_SHARES_OF_SEGMENTED_TRAIN: dict[Split, float] = {"train": 0.85, "val": 0.15}

_RIDES = DatasetInfo(
    name="bdd100k",
    title="BDD100K",
    source="day",
    target="night",
    map_kind="boxes",
    map_classes=("background", *VEHICLES),
    object_classes=VEHICLES,
    split_note=(
        "The official val set is split by ride, about 55/10/35 into training, validation and test."
    ),
    credit="BDD100K was made and labelled by Yu et al., UC Berkeley (CVPR 2020).",
)
_USUAL = replace(
    _RIDES,
    split_note=(
        "The official val set is the test set; the official train set, less any ride that is in "
        "both, is split by ride, about 95/5 into training and validation."
    ),
)
_PAPER = replace(
    _RIDES,
    split_note=(
        "Task models train on the official val set's day frames and are tested on its night "
        "frames; real night frames for training and validation come from the official train set, "
        "and translators learn on the segmentation set. No tested ride is trained on."
    ),
)
_SEGMENTATION = replace(
    _RIDES,
    map_kind="masks",
    map_classes=segmentation.CLASSES,
    object_classes=(),
    split_note=(
        "The segmentation set's val frames are the test set; its train frames, less any ride that "
        "is in both, are split by ride, about 85/15 into training and validation."
    ),
)
_UNTAGGED_NOTES = {
    "brightness": " Segmentation frames with no tag for day or night are sorted by brightness.",
    "skip": " Segmentation frames with no tag for day or night are left out.",
}


class Bdd100kOptions(DatasetOptions):
    split: Literal["rides", "usual", "paper", "segmentation"] = "rides"
    objects: Literal["vehicles", "all"] = "vehicles"
    untagged: Literal["brightness", "skip"] = "brightness"  # in the segmentation set


class Bdd100k(ListedDataset):
    Options = Bdd100kOptions

    def __init__(self, root: Path, options: Bdd100kOptions) -> None:
        folders = (IMAGES, *segmentation.LAYOUTS)
        self._root = dataset_folder(
            root, "bdd100k", lambda it: any((it / each).is_dir() for each in folders), IMAGES
        )
        self._options = options
        info, place = {
            "rides": (_RIDES, self._by_ride),
            "usual": (_USUAL, self._as_usual),
            "paper": (_PAPER, self._as_in_paper),
            "segmentation": (_SEGMENTATION, self._for_segmentation),
        }[options.split]
        if options.split in ("paper", "segmentation"):
            info = replace(info, split_note=info.split_note + _UNTAGGED_NOTES[options.untagged])
        if options.objects == "all" and info.object_classes:
            classes = ("background", *ALL_CLASSES)
            info = replace(
                info, object_classes=ALL_CLASSES, map_classes=classes, detect_each_class=True
            )
        super().__init__(info, self._root, place())

    def for_translator(self) -> Dataset:
        if self._options.split != "paper":
            return self
        held_out = self._val.rides | self.held_out_groups()
        return ListedDataset(
            replace(_SEGMENTATION, split_note=self.info.split_note),
            self._root,
            [(d, "train", f) for d, f in self._segmented("train") if f.group not in held_out],
        )

    @cached_property
    def _train(self) -> DetectionSet:
        return DetectionSet(self._root, "train", self._options.objects == "all")

    @cached_property
    def _val(self) -> DetectionSet:
        return DetectionSet(self._root, "val", self._options.objects == "all")

    def _segmented(self, part: str) -> Iterator[tuple[Domain, Frame]]:
        tagged = self._train.labels | self._val.labels
        by_brightness = self._options.untagged == "brightness"
        return segmentation.segmented_frames(self._root, part, tagged, by_brightness)

    def _by_ride(self) -> Iterator[Placed]:
        return _drawn(self._val.frames(), _SHARES_OF_OFFICIAL_VAL, set())

    def _as_usual(self) -> Iterator[Placed]:
        yield from ((domain, "test", frame) for domain, frame in self._val.frames())
        yield from _drawn(self._train.frames(), _SHARES_OF_OFFICIAL_TRAIN, self._val.rides)

    def _as_in_paper(self) -> Iterator[Placed]:
        frames = list(self._val.frames())
        tested = {frame.group for domain, frame in frames if domain == "target"}
        for domain, frame in frames:
            yield domain, "test" if frame.group in tested else "train", frame
        train = _drawn(self._train.frames(), _SHARES_OF_OFFICIAL_TRAIN, self._val.rides)
        yield from (placed for placed in train if placed[:2] != ("source", "train"))

    def _for_segmentation(self) -> Iterator[Placed]:
        frames = list(self._segmented("val"))
        yield from ((domain, "test", frame) for domain, frame in frames)
        tested = {frame.group for _, frame in frames}
        yield from _drawn(self._segmented("train"), _SHARES_OF_SEGMENTED_TRAIN, tested)


def _drawn(
    frames: Iterable[tuple[Domain, Frame]], shares: dict[Split, float], left_out: set[str]
) -> Iterator[Placed]:
    """Each frame in the split that its ride draws."""
    for domain, frame in frames:
        if frame.group not in left_out:
            yield domain, split_of(frame.group, shares), frame
