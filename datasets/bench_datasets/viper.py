"""VIPER (Richter, Hayder and Koltun, ICCV 2017): GTA V by day and night, with masks and boxes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from bench_datasets.dataset import DataError, Dataset, DatasetInfo, Frame
from bench_datasets.decoding import load_image, load_mask, resize_mask, resize_objects
from bench_datasets.files import IMAGE_SUFFIXES, content_hash, dataset_folder, files_by_stem, pair
from bench_datasets.masks import instance_boxes, renumbered, stored_ids
from bench_datasets.samples import VOID, Sample, Size
from bench_datasets.splits import ListedDataset, Placed
from bench_datasets.viper_sequences import Drive, ViperOptions, arrange

# The classes that the makers score.
_IDS = {
    "sky": 2,
    "road": 3,
    "sidewalk": 4,
    "terrain": 6,
    "tree": 7,
    "vegetation": 8,
    "building": 9,
    "infrastructure": 10,
    "fence": 11,
    "billboard": 12,
    "traffic light": 13,
    "traffic sign": 14,
    "mobile barrier": 15,
    "fire hydrant": 16,
    "chair": 17,
    "trash": 18,
    "trash can": 19,
    "person": 20,
    "motorcycle": 23,
    "car": 24,
    "van": 25,
    "bus": 26,
    "truck": 27,
}
_CLASS_OF_ID = dict.fromkeys(range(32), VOID) | {
    stored: index for index, stored in enumerate(_IDS.values())
}
_VEHICLES = ("car", "van", "bus", "truck")
_SCORED = {_IDS[name]: index for index, name in enumerate(_VEHICLES)}
_IGNORED = {28: _VEHICLES.index("truck"), 29: _VEHICLES.index("bus")}  # trailers and trains
_INFO = DatasetInfo(
    name="viper",
    title="GTA (VIPER)",
    source="day",
    target="night",
    map_kind="masks",
    map_classes=tuple(_IDS),
    object_classes=_VEHICLES,
    split_note="",
    credit="VIPER was made by Richter, Hayder and Koltun (ICCV 2017), in Grand Theft Auto V.",
)


@dataclass(frozen=True)
class ViperFrame:
    name: str
    group: str
    image: Path
    classes: Path
    instances: Path

    def image_fingerprint(self) -> str:
        return content_hash(self.image)

    def label_fingerprint(self) -> str:
        return content_hash(self.classes) + content_hash(self.instances)

    def load(self, size: Size) -> Sample:
        image, original = load_image(self.image, size)
        ids = stored_ids(load_mask(self.classes, original), self.classes)
        mask = resize_mask(renumbered(ids, _CLASS_OF_ID, self.classes), size)
        stored = load_mask(self.instances, original)
        red, green, blue = np.asarray(stored.convert("RGB")).transpose(2, 0, 1)
        renumbered(red, _CLASS_OF_ID, self.instances)  # refuses a picture that is only for viewing
        vehicles = instance_boxes(red, green.astype(np.uint16) << 8 | blue, _SCORED, _IGNORED)
        return Sample(image, mask, resize_objects(vehicles, Size(*stored.size), size))


class Viper(ListedDataset):
    Options = ViperOptions

    def __init__(self, root: Path, options: ViperOptions) -> None:
        root = dataset_folder(root, "viper", lambda it: (it / "val/img").is_dir(), "val/img")
        self._arrangement = arrange(options)
        placed = (
            (domain, split, frame)
            for domain, split, drive in self._arrangement.task
            for frame in _frames(root, drive)
        )
        super().__init__(replace(_INFO, split_note=self._arrangement.note), root, placed)

    def for_translator(self) -> Dataset:
        drives = self._arrangement.translator
        if not drives:
            return self
        placed: list[Placed] = [
            (domain, "train", frame)
            for domain, drive in drives
            for frame in _frames(self._root, drive)
        ]
        return ListedDataset(self.info, self._root, placed)


def _frames(root: Path, drive: Drive) -> Iterator[Frame]:
    """Those with an image and both masks: many downloads hold only every tenth frame."""
    folders = [root / drive.part / kind / f"{drive.number:03d}" for kind in ("img", "cls", "inst")]
    for folder in folders:
        if not folder.is_dir():
            raise DataError(
                f"{folder}: is missing. Each sequence needs img, cls and inst; "
                "datasets.viper.day and datasets.viper.night choose the sequences"
            )
    images = files_by_stem(folders[:1], IMAGE_SUFFIXES)
    classes, instances = (files_by_stem([folder], (".png",)) for folder in folders[1:])
    masks = {stem: paths for stem, *paths in pair(classes, instances, folders[2])}
    for stem, image, paths in pair(images, masks, folders[0]):
        yield ViperFrame(f"{drive.part}-{stem}", f"VIPER {drive}", image, *paths)
