import json
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bench.errors import UsageError
from bench.export.destination import new_folder
from bench.export.label_formats import Group, TrainingSet, write_coco, write_folders, write_yolo
from bench_datasets.samples import Objects, Size

SIZE = Size(40, 20)


def group(name, count, share=1.0):
    frames = SimpleNamespace(names=[f"{n}/x" for n in range(count)], size=SIZE, classes=[1] * count)
    return Group(name, frames, np.zeros((count, 20, 40, 3), np.uint8), np.arange(count), share)


def with_boxes(groups, boxes):
    corners = np.array(boxes, np.float32).reshape(-1, 4)
    objects = Objects(corners, np.arange(len(corners)) % 2, np.zeros(len(corners), np.bool_))
    return TrainingSet(groups, ("a", "b"), ("no", "é: x"), lambda frames, index: objects)


corners = st.tuples(st.floats(0, 19), st.floats(0, 9), st.floats(20, 40), st.floats(10, 20))


@settings(max_examples=25, derandomize=True, deadline=None)
@given(boxes=st.lists(corners, max_size=4))
def test_both_forms_hold_the_same_boxes(tmp_path_factory, boxes):
    yolo, coco = tmp_path_factory.mktemp("yolo"), tmp_path_factory.mktemp("coco")
    training = with_boxes([group("source", 1)], boxes)
    write_yolo(training, yolo)
    write_coco(training, coco)
    lines = (yolo / "labels/source/0_x.txt").read_text().splitlines()
    content = json.loads((coco / "annotations.json").read_text())
    assert (coco / "images" / content["images"][0]["file_name"]).exists()
    for n, (box, line, entry) in enumerate(zip(boxes, lines, content["annotations"], strict=True)):
        kind, x, y, w, h = map(float, line.split())
        seen = 40 * (x - w / 2), 20 * (y - h / 2), 40 * (x + w / 2), 20 * (y + h / 2)
        left, top, width, height = entry["bbox"]
        assert seen == pytest.approx(box, abs=2e-3)
        assert (left, top, left + width, top + height) == pytest.approx(box, abs=2e-3)
        assert kind == entry["category_id"] - 1 == n % 2


def test_a_small_group_is_listed_until_it_has_its_share(tmp_path):
    write_yolo(with_boxes([group("source", 12, 0.5), group("target", 2, 0.5)], []), tmp_path)
    listed = (tmp_path / "train.txt").read_text().splitlines()
    assert Counter(line.split("/")[2] for line in listed) == {"source": 12, "target": 12}
    assert "train: train.txt" in (tmp_path / "data.yaml").read_text(encoding="utf-8")


def test_class_folders(tmp_path):
    write_folders(with_boxes([group("source", 1), group("target", 1)], []), tmp_path)
    assert sorted(f.name for f in (tmp_path / "b").iterdir()) == [
        "source-0_x.png",
        "target-0_x.png",
    ]


def test_a_failed_export_leaves_nothing_and_a_used_folder_is_refused(tmp_path):
    with pytest.raises(KeyboardInterrupt), new_folder(tmp_path / "out") as unfinished:
        (unfinished / "half").touch()
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())
    (tmp_path / "mine.txt").touch()
    for out in (tmp_path, tmp_path / "mine.txt"):
        with pytest.raises(UsageError, match="nothing is overwritten"), new_folder(out):
            pass
