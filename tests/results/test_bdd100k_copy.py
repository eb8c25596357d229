import csv
import json

import numpy as np
import pytest
from PIL import Image

from bench_datasets.bdd100k_detection import DetectionSet
from bench_datasets.dataset import DataError
from bench_datasets.registry import open_dataset
from bench_datasets.samples import Size
from results.shrink_bdd100k import SPLIT, shrink


@pytest.fixture
def full(tmp_path):
    root = tmp_path / "full"
    (root / "images/100k/val").mkdir(parents=True)
    (root / "labels").mkdir()
    box = {"x1": 205.879417, "y1": 338.141346, "x2": 281.992413, "y2": 388.051507}
    labels = [{"category": name, "box2d": box} for name in ("car", "person", "trailer")]
    frames = [
        {"name": name, "attributes": {"timeofday": "night"}, "labels": labels}
        for name in ("a-1.jpg", "b-1.jpg")
    ]
    (root / "labels/bdd100k_labels_images_val.json").write_text(json.dumps(frames))
    for frame in frames:
        Image.new("RGB", (1280, 720), "grey").save(root / "images/100k/val" / frame["name"])
    return root


def test_the_copy_holds_the_listed_frames_and_reads_as_the_original_does(full, tmp_path):
    shrink(full, tmp_path / "small", ["a-1"])
    ((_, small),) = DetectionSet(tmp_path / "small", "val", False).frames()
    _, original = next(DetectionSet(full, "val", False).frames())
    assert Image.open(small.image).size == (320, 180)
    ours, theirs = (frame.load(Size(160, 96)).objects for frame in (small, original))
    assert ours.ignored.tolist() == theirs.ignored.tolist() == [False, True]
    np.testing.assert_allclose(ours.boxes, theirs.boxes, atol=0.01)


def test_missing_frames_and_a_second_shrinking_are_refused(full, tmp_path):
    with pytest.raises(DataError, match="no labels for 1 frames, such as c-1"):
        shrink(full, tmp_path / "small", ["a-1", "c-1"])
    shrink(full, tmp_path / "small", ["a-1"])
    with pytest.raises(DataError, match="1280x720"):
        shrink(tmp_path / "small", tmp_path / "smaller", ["a-1"])
    assert not (tmp_path / "smaller").exists()


def test_the_published_split_is_the_readers(real_data):
    dataset = open_dataset("bdd100k", {"bdd100k": real_data("bdd100k")})
    read = [
        [frame.name, time, split]
        for domain, time in (("source", "day"), ("target", "night"))
        for split in ("train", "val", "test")
        for frame in dataset.frames(domain, split, None)
    ]
    assert list(csv.reader(SPLIT.read_text().splitlines()))[1:] == sorted(read)
