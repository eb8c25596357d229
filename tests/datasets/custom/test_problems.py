import os

import numpy as np
import pytest
from PIL import Image

from bench_datasets import decoding

ROW = "1 0.5 0.5 0.5 0.5"


def test_all_problems_are_listed_at_once(files):
    rows = {"train/a": f"{ROW}\n\n0 40 20 10 10", "train/b": "7 .5 .5 .1 .1", "train/cut": ROW}
    files.yolo("day", rows)
    cut = files.path("day/train/images/cut.jpg")
    cut.write_bytes(cut.read_bytes()[:-300])
    files.yolo("night", {"test/c": "0 0,5 0,5 0,1 0,1", "test/d": "0 .5 .5 -.1 .1"})
    heading, *lines = files.refusal().splitlines()
    assert heading == "5 problems in the data:"
    for line, start in zip(
        sorted(map(str.strip, lines)),
        [
            "day/train/images/cut.jpg: cannot be decoded: image file is truncated",
            "day/train/labels/a.txt, line 3: 40 looks like pixel coordinates",
            "day/train/labels/b.txt, line 1: unknown class 7",
            "night/test/labels/c.txt, line 1: '0 0,5 0,5 0,1 0,1' is not",
            "night/test/labels/d.txt, line 1: the box has a negative width",
        ],
        strict=True,
    ):
        assert line.startswith(start)


def test_a_fault_in_every_line_does_not_bury_another(files):
    files.yolo("day", {"train/a": "0 40 20 10 10\n" * 500 + "7 .5 .5 .1 .1"})
    message = files.refusal()
    assert "475 more" in message
    assert "line 501: unknown class 7" in message


@pytest.mark.parametrize(
    ("box", "size", "cause"),
    [
        ((200, 5, 300, 20), (80, 40), "lies outside the image"),
        ((10, 5, 300, 20), (80, 40), "far over the image's edge"),
        ((0.1, 0.1, 0.5, 0.5), (80, 40), "fractions"),
        ((1, 1, 9, 9), (40, 80), "labelled before its rotation"),
        ((1, 1, "", 9), (80, 40), "needs a name, and a bndbox"),
    ],
)
def test_a_box_that_cannot_be_right(files, box, size, cause):
    files.image("day/a.jpg")
    files.voc("day/a.xml", [("car", box)], size)
    message = files.refusal()
    assert message.startswith("day/a.xml, line 3: ")
    assert cause in message


def test_faults_in_coco(files):
    files.image("day/a.jpg")
    annotations = [{"id": 4, "image_id": 1, "category_id": 8, "bbox": [1, 1, 5, 5]}]
    files.coco("day/labels.json", {1: "a.jpg", 2: "gone.jpg"}, annotations, {1: "car"})
    message = files.refusal()
    assert "day/labels.json, annotation id 4: unknown class" in message
    assert "lists the image gone.jpg" in message


def test_faults_in_masks(files):
    for name, shape, value in (("a", (40, 80), 9), ("b", (40, 40), 0)):
        files.image(f"day/images/{name}.jpg")
        files.image(f"day/masks/{name}.png", Image.fromarray(np.full(shape, value, np.uint8)))
    files.text("day/classes.txt", "road\nsky")
    message = files.refusal()
    assert "day/masks/a.png: unknown class: none has the value 9" in message
    assert "day/masks/b.png: the mask is 40x40, which does not fit" in message


def test_sets_that_do_not_go_together(files):
    files.yolo("day", {"train/a": ROW})
    files.image("plain/a.jpg")
    day, plain = files.root / "day", files.root / "plain"
    assert "in both the source and the target" in files.refusal(target=day)
    assert "absent: does not exist" in files.refusal(target=files.root / "absent")
    assert "needs --target PATH" in files.refusal(target={})
    assert "swapped" in files.refusal(source=plain, target={"test": day})


def test_limits_are_applied_before_decoding(files, monkeypatch):
    files.image("day/wide.png", files.picture("wide", (2000, 1000)))
    files.text("day/huge.jpg", "")
    os.truncate(files.path("day/huge.jpg"), decoding.LARGEST_IMAGE_FILE + 10**6)
    monkeypatch.setattr(decoding, "MOST_PIXELS", 10**6)
    message = files.refusal()
    assert "day/wide.png: has more than the limit of 1 megapixels" in message
    assert "day/huge.jpg: has 501 MB; the limit is 500 MB" in message


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("result.json", "", "line 1: not valid JSON"),
        ("result.json", '{"categories": [\n{"id": 1, "na', "line 2: not valid JSON"),
        ("a.json", '{"shapes": []}', "a JSON file for each image is not read"),
        ("b.HEIC", "", "save it as JPEG or PNG"),
    ],
)
def test_a_file_that_cannot_be_used_is_not_passed_over(files, name, text, cause):
    files.image("day/a.jpg")
    files.text(f"day/{name}", text)
    message = files.refusal()
    assert message.startswith(f"day/{name}")
    assert cause in message


def test_a_class_needs_a_name(files):
    files.image("day/a.jpg")
    annotations = [{"id": 4, "image_id": 1, "category_id": 1, "bbox": [1, 1, 5, 5]}]
    files.coco("day/labels.json", {1: "a.jpg"}, annotations, {1: None})
    assert "annotation id 4: its class has no name" in files.refusal()


@pytest.mark.parametrize(
    ("listing", "stated", "namesake"),
    [("labels.json", "dusk/3.jpg", "noon/3.jpg"), ("instances_val.json", "3.jpg", "train/3.jpg")],
)
def test_a_namesake_does_not_stand_in_for_a_missing_image(files, listing, stated, namesake):
    for name in (namesake, "dusk/1.jpg", "val/2.jpg"):
        files.image(f"day/{name}")
    annotations = [{"image_id": 1, "category_id": 1, "bbox": [1, 1, 5, 5]}]
    files.coco(f"day/{listing}", {1: stated}, annotations, {1: "car"})
    assert f"lists the image {stated}, which is not" in files.refusal()


@pytest.mark.parametrize("folder", ["labels", "images"])
def test_a_misnamed_label_file_does_not_leave_its_image_empty(files, folder):
    files.yolo("day", {"train/b": None})
    files.image("day/train/images/a.jpg")
    for name in ("a", "b copy"):
        files.text(f"day/train/{folder}/{name}.txt", ROW)
    assert "b copy.txt: fits no image, while day/train/images/b.jpg" in files.refusal()


@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_twelve_bits_in_sixteen_are_refused_but_one_dark_frame_is_not(files, suffix):
    files.image(f"day/a.{suffix}", Image.fromarray(np.full((8, 8), 4000, np.uint16)))
    assert "has a value above 4095" in files.refusal()
    files.image(f"day/b.{suffix}", Image.fromarray(np.full((8, 8), 60000, np.uint16)))
    assert len(files.open().listed("source", "train")) == 2
