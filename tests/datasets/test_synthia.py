import pickle
import shutil

import cv2
import numpy as np
import pytest
from PIL import Image

from bench_datasets.dataset import DataError
from bench_datasets.registry import open_dataset
from bench_datasets.samples import VOID, Size

SIZE = Size(16, 8)
LABELS = "GT/LABELS/Stereo_Left/Omni_F"


def street():
    """Class and instance: a car in two pieces, one that touches it, a pedestrian and some void."""
    labels = np.zeros((8, 16, 3), np.uint16)
    labels[1:, :, 0] = 3
    labels[2:4, 1:3, :2] = labels[2:5, 5:7, :2] = (8, 300)
    labels[2:6, 7:10, :2] = (8, 44)  # the same as 300 in its low byte
    labels[2:7, 12, :2] = (10, 44)
    return labels


def write_labels(path, labels):
    path.parent.mkdir(parents=True, exist_ok=True)
    assert cv2.imwrite(str(path), labels[..., ::-1])


@pytest.fixture
def record(tmp_path, write_image):
    def write(name, count=1, view="Stereo_Left/Omni_F", below=""):
        folder = tmp_path / below / f"SYNTHIA-SEQS-{name}"
        for number in range(count):
            write_image(folder / f"RGB/{view}/{number:06d}.png", Image.new("RGB", SIZE))
            write_labels(folder / f"GT/LABELS/{view}/{number:06d}.png", street())
        return folder

    return write


def opened(root):
    return open_dataset("synthia", {"synthia": root})


def first(root):
    return opened(root).frames("source", "train", 1)[0]


def test_each_car_has_one_box_round_all_its_pieces(record):
    root = record("01-SPRING").parent
    sample = pickle.loads(pickle.dumps(first(root))).load(Size(32, 8))
    assert sample.objects.boxes.tolist() == [[14, 2, 20, 6], [2, 2, 14, 5]]
    assert not sample.objects.ignored.any()
    classes = opened(root).info.map_classes
    assert [classes[sample.mask[2, x]] for x in (0, 2, 24)] == ["road", "car", "pedestrian"]
    assert (sample.mask[0] == VOID).all()


def test_the_first_sequence_is_cut_into_blocks_and_the_others_teach_the_translator(record):
    for name in ("01-SPRING", "01-NIGHT"):
        record(name, 41)
    record("02-SPRING", below="SYNTHIA-SEQS-02-SPRING")
    record("04-NIGHT")
    record("04-NIGHT", view="Stereo_Left/Omni_B")
    record("04-NIGHT", view="Stereo_Right/Omni_F")
    dataset = opened(record("05-RAINNIGHT").parent)
    for domain in ("source", "target"):
        for split, block in {
            "train": range(21),
            "val": range(22, 27),
            "test": range(28, 41),
        }.items():
            frames = dataset.frames(domain, split, None)
            assert sorted(int(frame.name[-6:]) for frame in frames) == list(block)
    translator = dataset.for_translator()
    assert len(translator.frames("source", "train", None)) == 1
    night = translator.frames("target", "train", None)
    assert sorted(frame.name for frame in night) == [
        f"SYNTHIA-SEQS-04-NIGHT-Omni_{camera}-000000" for camera in "BF"
    ]


def test_missing_sequences_are_named(record, tmp_path):
    with pytest.raises(DataError, match="folders named like SYNTHIA-SEQS-01-SPRING"):
        opened(tmp_path)
    record("01-SPRING")
    with pytest.raises(DataError, match="add the SPRING and NIGHT folders of 02"):
        opened(tmp_path).for_translator()
    with pytest.raises(DataError, match=r"no night images.*Sequence 01"):
        opened(tmp_path).frames("target", "test", None)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: Image.open(path).save(path), "holds no classes"),
        (lambda path: path.write_bytes(path.read_bytes()[:60]), "cannot be decoded"),
        (lambda path: path.write_bytes(b""), "cannot be decoded"),
        (lambda path: write_labels(path, street()[:4]), "the labels are 16x4"),
        (lambda path: write_labels(path, street() * 100), "holds the id 300"),
    ],
)
def test_spoilt_labels_are_refused(record, spoil, message):
    folder = record("01-SPRING")
    spoil(folder / LABELS / "000000.png")
    with pytest.raises(DataError, match=rf"000000\.png: {message}"):
        first(folder.parent).load(SIZE)


def test_the_makers_own_frame(real_data, tmp_path):
    sample = real_data("format-samples") / "synthia/SYNTHIA-SEQS-05-SPRING"
    shutil.copytree(sample, tmp_path / "SYNTHIA-SEQS-01-SPRING")
    loaded = first(tmp_path).load(Size(1280, 760))
    assert len(loaded.objects.boxes) == 8
    assert loaded.objects.boxes[[0, 1, 3]].tolist() == [
        [491, 327, 578, 380],
        [742, 317, 758, 321],
        [0, 332, 482, 592],
    ]
    car = opened(tmp_path).info.map_classes.index("car")
    assert np.bincount(loaded.mask.ravel())[[car, VOID]].tolist() == [105039, 63876]
