"""BDD100K's segmentation set: the 10K images with masks, which carry no time of day."""

import logging
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from bench_datasets.bdd100k_labels import DOMAINS, FrameLabels, ride_of
from bench_datasets.dataset import DataError, Domain, Frame
from bench_datasets.decoding import load_image
from bench_datasets.file_cache import remembered
from bench_datasets.files import IMAGE_SUFFIXES, content_hash, files_by_stem, pair
from bench_datasets.masks import MaskedFrame, renumbered, stored_ids
from bench_datasets.samples import VOID, Size

CLASSES = (
    *("road", "sidewalk", "building", "wall", "fence", "pole", "traffic light", "traffic sign"),
    *("vegetation", "terrain", "sky", "person", "rider", "car", "truck", "bus", "train"),
    *("motorcycle", "bicycle"),
)
LAYOUTS = {"images/10k": "labels/sem_seg/masks", "seg/images": "seg/labels"}

_IDS = {each: each for each in (*range(len(CLASSES)), VOID)}
# Released upright beside a wide mask, or with no mask.
_FAULTY = {
    *("3d581db5-2564fb7e", "52e3fd10-c205dec2", "781756b0-61e0a182", "78ac84ba-07bd30c2"),
    *("80a9e37d-e4548ac1", "9342e334-33d167eb"),
}
# Of the top third's mean, out of 255. Frames between the two are left out.
_BRIGHTEST_NIGHT, _DARKEST_DAY = 50, 80

_log = logging.getLogger(__name__)


def segmented_frames(
    root: Path, part: str, tagged: Mapping[str, FrameLabels], by_brightness: bool
) -> Iterator[tuple[Domain, Frame]]:
    """The day and night frames of the official train or val set."""
    layout = next((each for each in LAYOUTS.items() if (root / each[1] / part).is_dir()), None)
    if layout is None:
        wanted = " or ".join(f"{i}/{part} with {m}/{part}" for i, m in LAYOUTS.items())
        raise DataError(f"{root}: this split needs the segmentation set, in {wanted}")
    image_folder, mask_folder = (root / folder / part for folder in layout)
    images = _sound(files_by_stem([image_folder], IMAGE_SUFFIXES))
    stored = files_by_stem([mask_folder], (".png",))
    masks = _sound({stem.removesuffix("_train_id"): path for stem, path in stored.items()})
    unsorted = 0
    for name, image, mask in pair(images, masks, mask_folder):
        time_of_day = tagged[name].time_of_day if name in tagged else "undefined"
        if time_of_day == "undefined" and by_brightness:
            time_of_day = time_of_day_by_brightness(image)
        unsorted += time_of_day == "undefined"
        if domain := DOMAINS.get(time_of_day):
            yield domain, MaskedFrame(name, ride_of(name), image, mask, _classes_from_ids)
    if unsorted:
        _log.warning("%s: frames of no known time of day are left out: %d", image_folder, unsorted)


def time_of_day_by_brightness(image: Path) -> str:
    def of_top_third(path: Path) -> bytes:
        return bytes([round(load_image(path, Size(16, 9))[0][:3].mean())])

    (brightness,) = remembered(f"brightness {content_hash(Path(__file__))}", image, of_top_third)
    if brightness < _BRIGHTEST_NIGHT:
        return "night"
    return "daytime" if brightness > _DARKEST_DAY else "undefined"


def _sound(files: Mapping[str, Path]) -> dict[str, Path]:
    return {name: path for name, path in files.items() if name not in _FAULTY}


def _classes_from_ids(mask: Image.Image, path: Path) -> NDArray[np.uint8]:
    return renumbered(stored_ids(mask, path), _IDS, path)
