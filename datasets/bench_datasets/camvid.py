"""CamVid (Brostow, Fauqueur and Cipolla, 2009): day to dusk, with masks of 11 classes."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from bench_datasets.camvid_masks import CLASSES, classes_from_colours, classes_from_ids
from bench_datasets.dataset import DataError, DatasetInfo, Split
from bench_datasets.files import IMAGE_SUFFIXES, dataset_folder, files_by_stem, pair
from bench_datasets.masks import MaskedFrame
from bench_datasets.splits import ListedDataset, Placed


class _Layout(NamedTuple):
    image_folders: tuple[str, ...]
    mask_folders: tuple[str, ...]
    coloured: bool

    def is_in(self, root: Path) -> bool:
        return any((root / folder).is_dir() for folder in self.mask_folders)


_LAYOUTS = (
    _Layout(("train", "val", "test"), ("trainannot", "valannot", "testannot"), coloured=False),
    _Layout(("701_StillsRaw_full",), ("LabeledApproved_full",), coloured=True),
    _Layout(("train", "val", "test"), ("train_labels", "val_labels", "test_labels"), coloured=True),
)
_NAME = re.compile(r"(0001TP|0006R0|0016E5|Seq05VD)_f?(\d+)")
_DUSK = "0001TP"
# The video's own frame numbers, 30 to the second, of which every 30th is labelled. Each gap drops
# five frames where the car is moving: in its two long stops, no gap would change the view.
_DUSK_BLOCKS: dict[Split, range] = {
    "val": range(6690, 7051),
    "train": range(7230, 8521),
    "test": range(8700, 10381),
}
_INFO = DatasetInfo(
    name="camvid",
    title="CamVid",
    source="day",
    target="dusk",
    map_kind="masks",
    map_classes=CLASSES,
    split_note=(
        "Dusk is a single drive, cut into validation, training and test blocks in time with six "
        "seconds between them; every day frame is used for training."
    ),
    credit="CamVid was made and labelled by Brostow, Fauqueur and Cipolla, Cambridge (2009).",
)


class CamVid(ListedDataset):
    def __init__(self, root: Path) -> None:
        root = dataset_folder(
            root,
            "CamVid",
            lambda folder: any(layout.is_in(folder) for layout in _LAYOUTS),
            f"masks in {' or '.join(layout.mask_folders[0] for layout in _LAYOUTS)}",
        )
        layout = next(layout for layout in _LAYOUTS if layout.is_in(root))
        super().__init__(_INFO, root, _placed_frames(root, layout))


def _placed_frames(root: Path, layout: _Layout) -> Iterator[Placed]:
    """Names decide the splits. The releases' own folders cut sequences with no gap."""
    images = files_by_stem([root / folder for folder in layout.image_folders], IMAGE_SUFFIXES)
    masks = files_by_stem([root / folder for folder in layout.mask_folders], (".png",))
    masks = {stem.removesuffix("_L"): path for stem, path in masks.items()}
    to_classes = classes_from_colours if layout.coloured else classes_from_ids
    for name, image, mask in pair(images, masks, root):
        if not (match := _NAME.fullmatch(name)):
            raise DataError(
                f"{image}: day or dusk cannot be told from this name; "
                "CamVid's give the sequence and frame, as in 0001TP_006690"
            )
        sequence, number = match[1], int(match[2])
        if sequence != _DUSK:
            yield "source", "train", MaskedFrame(name, sequence, image, mask, to_classes)
            continue
        for split, block in _DUSK_BLOCKS.items():
            if number in block:
                group = f"{sequence} from {block.start}"
                yield "target", split, MaskedFrame(name, group, image, mask, to_classes)
