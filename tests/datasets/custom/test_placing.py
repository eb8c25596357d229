import shutil
from itertools import product

import pytest

from bench_datasets import decoding, file_cache
from bench_datasets.dataset import NoImages
from bench_datasets.prepare import fingerprint

ROW = "1 0.5 0.5 0.5 0.5"


def _names(frames):
    return sorted(frame.name for frame in frames)


def test_a_target_frame_without_a_label_file_is_never_taken_for_empty(files):
    files.yolo("day", {"train/a": ROW})
    files.yolo("night", {"train/b": ROW, "train/bare": None, "test/c": ROW})
    assert "bare.jpg: has no label file" in files.refusal()
    night = files.root / "night"
    empty = files.open(target={"path": night, "missing_labels": "empty"})
    assert _names(empty.frames("target", "train", None)) == ["b", "bare"]

    files.yolo("night", {"train/empty": ""})  # so this set says "no objects" in another way
    dataset = files.open()
    assert _names(dataset.frames("target", "train", None)) == ["b", "empty"]
    assert _names(dataset.unlabelled("target", "train", None)) == ["bare"]


def test_a_few_labelled_frames_beside_unlabelled_ones_are_the_test_set(files):
    files.yolo("day", {"train/a": ROW})
    files.yolo("night", {"b": ROW})
    assert "no test split" in files.refusal()
    files.image("video/c.jpg")
    dataset = files.open(target={"path": files.root / "night", "unlabelled": files.root / "video"})
    assert _names(dataset.frames("target", "test", None)) == ["b"]
    assert _names(dataset.unlabelled("target", "train", None)) == ["c"]
    with pytest.raises(NoImages):
        dataset.frames("target", "train", None)


def test_a_group_has_one_split_across_domains_and_unlabelled_frames(files):
    for folder in ("day", "night"):
        files.yolo(folder, {f"r{ride}_{folder}{n}": ROW for ride in range(12) for n in range(2)})
    for ride in range(14):
        files.image(f"night/unlabelled/r{ride}_x.jpg")
    dataset = files.open(groups="^[^_]+", shares={"train": 0.5, "test": 0.5})
    splits = {}
    for domain, split in product(("source", "target"), ("train", "val", "test")):
        for frame in dataset.listed(domain, split):
            splits.setdefault(frame.group, []).append(split)
    assert sum(map(len, splits.values())) == 62
    assert {frozenset(its) for its in splits.values()} == {
        frozenset({it}) for it in ("train", "test")
    }
    assert splits["r12"] == splits["r13"] == ["train"]
    assert "the group pattern ^x does not match 'r0_day0'" in files.refusal(groups="^x")


def test_groups_may_be_folders_and_follow_the_other_set(files):
    for ride in range(6):
        files.image(f"day/images/r{ride}/0.jpg")
        files.text(f"day/labels/r{ride}/0.txt", ROW)
        files.image(f"night/images/test/r{ride // 2}/{ride}.jpg")
    files.text("day/classes.txt", "car\nbus")
    dataset = files.open(groups=r"(r\d)/", shares={"train": 1})
    assert {it.group for it in dataset.frames("source", "train", None)} == {"r3", "r4", "r5"}


def test_fingerprints_follow_content_and_never_paths(files, monkeypatch):
    monkeypatch.setattr(file_cache, "SETTLED_AFTER", 0)
    files.yolo("day", {"train/a": ROW})

    def prints(**options):
        return fingerprint(files.open(**options).frames("source", "train", None))

    first = prints()
    assert prints(source=shutil.copytree(files.root / "day", files.root / "moved")) == first
    with monkeypatch.context() as patch:
        patch.delattr(decoding, "load_image")  # an unchanged image is not decoded again
        files.text("day/train/labels/a.txt", "0 .5 .5 .5 .5")
        relabelled = prints()
    assert (relabelled.images, relabelled.labels != first.labels) == (first.images, True)
    files.image("day/train/images/a.jpg", files.picture("another"))
    assert prints().images != first.images
