import csv
import shutil

import numpy as np
import pytest
from PIL import Image
from pydantic import ValidationError

from bench_datasets.dataset import DataError
from bench_datasets.registry import open_dataset
from bench_datasets.samples import VOID, Size
from bench_datasets.viper_sequences import ViperOptions, arrange

SIZE = Size(32, 4)
DAY, NIGHT = (*range(1, 5), *range(29, 33), *range(41, 45)), (5, 6, 7, *range(33, 37), 45, 46, 47)
SIX = {"day": "val/1-3", "night": "val/5-7"}


@pytest.fixture
def download(tmp_path, write_image):
    """Each mask has one column for each id. Car 1 and car 257 differ only in green."""
    classes = Image.fromarray(np.tile(np.arange(32, dtype=np.uint8), (4, 1)))
    classes.putpalette([0, 80, 100] * 32)
    instances = np.zeros((4, 32, 3), np.uint8)
    instances[:2, 0:3], instances[:2, 3:5] = (24, 0, 1), (24, 1, 1)
    instances[1:, 8], instances[:, 9], instances[:, 10] = (27, 0, 1), (28, 0, 2), (20, 0, 3)

    def write(numbers, part="val"):
        for number in numbers:
            name = f"{number:03d}/{number:03d}_00010"
            write_image(tmp_path / f"{part}/img/{name}.jpg", Image.new("RGB", SIZE))
            write_image(tmp_path / f"{part}/cls/{name}.png", classes)
            write_image(tmp_path / f"{part}/inst/{name}.png", instances)
        return tmp_path

    return write


def opened(root, **options):
    return open_dataset("viper", {"viper": root}, ViperOptions(**options))


def drives(dataset, domain, split):
    return sorted(f.group.removeprefix("VIPER ") for f in dataset.frames(domain, split, None))


def test_vehicles_come_from_instances_and_trailers_are_ignored(download):
    dataset = opened(download(range(1, 8)), **SIX)
    objects = dataset.frames("source", "train", 1)[0].load(SIZE).objects
    assert objects.boxes.tolist() == [[0, 0, 3, 2], [3, 0, 5, 2], [8, 1, 9, 4], [9, 0, 10, 4]]
    read = [dataset.info.object_classes[each] for each in objects.classes]
    assert read == ["car", "car", "truck", "truck"]
    assert objects.ignored.tolist() == [False, False, False, True]


def test_classes_agree_with_the_makers_table(download, real_data):
    with (real_data("format-samples") / "viper/classes.csv").open() as file:
        rows = list(csv.DictReader(file))
    dataset = opened(download(range(1, 8)), **SIX)
    mask = dataset.frames("source", "train", 1)[0].load(SIZE).mask
    assert mask[0].tolist() == [int(row["trainid"]) for row in rows]
    assert [name.replace(" ", "") for name in dataset.info.map_classes] == [
        row["classname"] for row in rows if int(row["trainid"]) != VOID
    ]


def test_by_default_each_known_run_of_val_sequences_has_one_split(download):
    dataset = opened(download((*DAY, *NIGHT)))
    assert drives(dataset, "source", "train") == [f"val/{n:03d}" for n in range(29, 33)]
    assert drives(dataset, "target", "val") == ["val/005", "val/006", "val/007"]
    assert drives(dataset, "target", "test") == ["val/045", "val/046", "val/047"]
    assert dataset.for_translator() is dataset


def test_named_train_sequences_give_the_papers_split(download):
    download(range(1, 7), "train")
    dataset = opened(download((*DAY, *NIGHT)), day="train/1-3", night=["train/004", "train/5-6"])
    assert len(drives(dataset, "source", "train")) == len(DAY)
    assert len(drives(dataset, "target", "test")) == len(NIGHT)
    assert drives(dataset, "target", "val") == ["train/006"]
    translator = dataset.for_translator()
    assert drives(translator, "source", "train") == ["train/001", "train/002"]
    assert drives(translator, "target", "train") == ["train/004", "train/005"]


def test_only_frames_with_both_masks_are_used(download, write_image, caplog):
    root = download(range(1, 8))
    write_image(root / "val/img/002/002_00011.png", Image.new("RGB", SIZE))
    assert len(opened(root, **SIX).frames("source", "train", None)) == 1
    assert "images without labels are left out: 1, such as 002_00011" in caplog.text
    shutil.rmtree(root / "val/inst/002")
    with pytest.raises(DataError, match="inst/002: is missing"):
        opened(root, **SIX)


def test_colour_pictures_in_place_of_masks_are_refused(download, write_image):
    root = download(range(1, 8))
    frame = opened(root, **SIX).frames("source", "train", 1)[0]
    write_image(frame.instances, Image.new("RGB", SIZE, (128, 64, 128)))
    with pytest.raises(DataError, match="holds the id 128"):
        frame.load(SIZE)
    write_image(frame.classes, Image.new("RGB", SIZE, (0, 0, 142)))
    with pytest.raises(DataError, match="holds colours"):
        frame.load(SIZE)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"day": "001"}, "write sequences like"),
        ({"day": "train/9-3"}, "write sequences like"),
        ({"day": "val/4-6"}, "val/005 would be both day and night"),
        ({"day": "train/1-3"}, "two or more train sequences"),
        ({"night": "val/5,val/6"}, "three or more val sequences"),
    ],
)
def test_impossible_sequences_are_explained(options, message):
    with pytest.raises((ValidationError, DataError), match=message):
        arrange(ViperOptions(**options))
