from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from bench_datasets.dataset import DataError
from bench_datasets.masks import instance_boxes
from bench_datasets.mixture import Mixture
from bench_datasets.prepare import fingerprint
from bench_datasets.samples import VOID, Objects, Sample, Size
from bench_datasets.splits import ListedDataset
from bench_datasets.streets import Streets
from bench_datasets.streets.simulator import SimulatorStreets

SIZE = Size(4, 1)
MASKS = replace(
    Streets.info, name="m", map_classes=("sidewalk", "truck", "chair"), object_classes=()
)
BOXES = replace(Streets.info, name="b", map_kind="boxes", object_classes=("rider", "bus"))


@dataclass(frozen=True)
class Toy:
    name: str
    group: str
    masked: bool

    def image_fingerprint(self):
        return self.name

    label_fingerprint = image_fingerprint

    def load(self, size):
        image = np.zeros((1, 4, 3), np.uint8)
        if self.masked:
            return Sample(image, np.array([[0, 1, 2, VOID]], np.uint8))
        boxes = np.array([[0, 0, 1, 1], [2, 0, 4, 1]], np.float32)
        return Sample(image, objects=Objects(boxes, np.array([0, 1]), np.zeros(2, bool)))


def toy(info, train="abc", test="z"):
    placed = [
        (domain, split, Toy(f"{domain}-{group}", group, info.map_kind == "masks"))
        for domain in ("source", "target")
        for split, groups in (("train", train), ("test", test))
        for group in groups
    ]
    return ListedDataset(info, Path(), placed)


def read(mixture, frame):
    return [mixture.info.map_classes[i] if i != VOID else None for i in frame.load(SIZE).mask[0]]


def test_masks_are_renamed_to_common_classes():
    mixture = Mixture([toy(MASKS)], Streets())
    assert read(mixture, mixture.frames("source", "train", 1)[0]) == [
        "pavement",
        "vehicle",
        None,
        None,
    ]


def test_one_part_without_masks_reduces_all_to_vehicle_and_background():
    mixture = Mixture([toy(MASKS), toy(BOXES)], Streets())
    masked, boxed = mixture.frames("source", "train", 1)
    assert read(mixture, masked) == ["background", "vehicle", "background", None]
    assert read(mixture, boxed) == ["background", "background", "vehicle", "vehicle"]
    alone = Mixture([toy(MASKS)], Streets()).frames("source", "train", 1)
    assert fingerprint(alone).labels != fingerprint([masked]).labels


def test_parts_take_turns_and_groups_that_the_task_scores_are_left_out():
    mixture = Mixture([toy(MASKS), toy(BOXES, "defg")], toy(BOXES, test="ab"))
    frames = mixture.frames("target", "train", None)
    assert [frame.name[0] for frame in frames] == list("mbbbb")
    assert {frame.group for frame in frames} == set("cdefg")
    assert mixture.frames("target", "train", 1) == frames[:2]
    with pytest.raises(DataError, match="m: all of its target images are held out"):
        Mixture([toy(MASKS)], toy(BOXES, test="abc")).frames("target", "train", None)


def test_the_rendered_sets_mix_without_losing_a_class():
    mixture = Mixture([Streets(), SimulatorStreets()], Streets())
    for mixed in mixture.frames("source", "train", 1):
        own = mixed.frame.load(Size(64, 40)).mask
        assert ((mixed.load(Size(64, 40)).mask == VOID) == (own == VOID)).all()


def test_a_dataset_without_vehicles_is_refused():
    with pytest.raises(DataError, match="m cannot be a translator's road scenes"):
        Mixture([toy(replace(MASKS, map_classes=("cell",)))], Streets())


@settings(derandomize=True, deadline=None, database=None, max_examples=40)
@given(arrays(np.uint16, (2, 4, 5), elements=st.integers(0, 2)))
def test_instance_boxes_are_the_bounds_of_each_class_and_instance(planes):
    ids, instances = planes
    wanted = []
    for kind, instance in np.ndindex(3, 3):
        ys, xs = np.nonzero((ids == kind) & (instances == instance))
        if kind and len(ys):
            box = [xs.min(), ys.min(), xs.max() + 1, ys.max() + 1]
            wanted.append((box, kind + 4, kind == 2 or instance == 0))
    found = instance_boxes(ids, instances, {1: 5}, {2: 6})
    assert list(zip(found.boxes.tolist(), found.classes, found.ignored, strict=True)) == wanted
