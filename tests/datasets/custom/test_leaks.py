import numpy as np
import pytest
from PIL import Image

from bench_datasets.custom import likeness
from bench_datasets.dataset import DataError
from bench_datasets.decoding import load_image

ROW = "1 0.5 0.5 0.5 0.5"


def _thumbnail(path):
    return likeness.thumbnail(load_image(path, likeness.THUMBNAIL)[0])


@pytest.mark.parametrize("copy", ["night/unlabelled/copy.webp", "day/train/images/b.jpg"])
def test_a_resized_copy_in_training_is_refused_or_dropped(files, copy):
    files.yolo("day", {"train/a": ROW, "train/b": ROW})
    files.yolo("night", {"train/c": ROW, "valid/d": ROW, "test/e": ROW})
    with Image.open(files.path("night/test/images/e.jpg")) as original:
        files.image(copy, original.resize((120, 100)), quality=80)
    dataset = files.open()
    assert dataset.frames("target", "val", None)
    with pytest.raises(DataError, match=f"e.jpg: is the same picture as the training .*{copy}"):
        dataset.frames("target", "test", None)

    dropped = files.open(leaks="drop")
    assert dropped.frames("target", "test", None)
    training = [it.image for each in ("source", "target") for it in dropped.listed(each, "train")]
    assert files.path(copy) not in training
    assert {"a", "c"} <= {image.stem for image in training}


def test_a_group_on_both_sides_of_the_users_splits_is_a_leak(files):
    files.yolo("day", {"train/r1_a": ROW, "test/r2_a": ROW})
    files.yolo("night", {"test/r1_b": ROW})
    assert files.open().frames("target", "test", None)
    with pytest.raises(DataError, match="shares the group 'r1'"):
        files.open(groups="^[^_]+").frames("target", "test", None)


def test_every_copy_is_found_and_nothing_else():
    random = np.random.default_rng(0)
    pictures = random.integers(20, 200, (1500, 32, 32))
    picked = random.integers(0, 50, 30)
    noisy = pictures[picked] * 1.1 + random.integers(-3, 4, (30, 32, 32))
    wanted, among = (
        [picture.astype(np.uint8).tobytes() for picture in its]
        for its in (pictures[:50], [*pictures[50:], *noisy])
    )
    expected = [(original, 1450 + index) for index, original in enumerate(picked)]
    assert sorted(likeness.copies(wanted, among)) == sorted(expected)


def test_a_fixed_cameras_frames_and_blank_frames_are_no_copies(files):
    scene = np.array(files.picture("yard", (640, 360)))
    scene[200:] = 30
    files.image("empty.png", Image.fromarray(scene))
    scene[260:290, 300:330] = 70
    files.image("visitor.png", Image.fromarray(scene))
    empty, visitor = (_thumbnail(files.path(it)) for it in ("empty.png", "visitor.png"))
    black = bytes(len(empty))
    assert likeness.copies([empty, black], [visitor, black, empty]) == [(0, 2)]


def test_real_night_frames(files, real_data):
    paths = sorted((real_data("bdd100k") / "images/100k/val").iterdir())[:400]
    thumbnails = {path: _thumbnail(path) for path in paths}
    dark = sorted(paths, key=lambda path: sum(thumbnails[path]))[:120]
    copies = []
    for path in dark[:40]:
        with Image.open(path) as image:
            files.image("copy.jpg", image.resize((160, 90)), quality=40)
        copies.append(_thumbnail(files.path("copy.jpg")))
    wanted, others = ([thumbnails[path] for path in its] for its in (dark[:40], dark[40:]))
    assert sorted(likeness.copies(wanted, copies + others)) == [(it, it) for it in range(40)]


def test_roboflows_copies_of_one_photo_are_a_leak_and_plain_namesakes_are_not(files):
    files.yolo("day", {"train/a": ROW})
    files.yolo("night", {"train/1": ROW, "test/1": ROW})
    assert files.open().frames("target", "test", None)
    files.yolo("night", {"train/f1_jpg.rf.aa": ROW, "test/f1_jpg.rf.bb": ROW})
    with pytest.raises(DataError, match="shares the group 'target/f1'"):
        files.open().frames("target", "test", None)
