import subprocess
import sys
from dataclasses import dataclass, replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bench_datasets.dataset import DataError, DatasetInfo
from bench_datasets.image_set import ImageSet
from bench_datasets.label_maps import filled_boxes
from bench_datasets.prepare import fingerprint, prepare
from bench_datasets.samples import VOID, Objects, Sample, Size

SIZE = Size(6, 4)
INFO = DatasetInfo(
    name="toy",
    title="Toy",
    source="day",
    target="night",
    map_kind="boxes",
    map_classes=("background", "car", "truck"),
    split_note="",
    credit="",
)


def objects(*rows):
    """Rows of x1, y1, x2, y2, class, ignored."""
    table = np.array(rows, np.float32).reshape(-1, 6)
    return Objects(table[:, :4], table[:, 4].astype(np.int64), table[:, 5].astype(bool))


@dataclass(frozen=True)
class ToyFrame:
    name: str
    shade: int = 0
    objects: Objects | None = None
    mask: np.ndarray | None = None
    group: str = "ride"

    def image_fingerprint(self):
        return str(self.shade)

    def label_fingerprint(self):
        return repr(self.objects)

    def load(self, size):
        return Sample(np.full((4, 6, 3), self.shade, np.uint8), self.mask, self.objects)


def test_an_image_set_gives_back_what_was_prepared(tmp_path):
    frames = [
        ToyFrame("b", 10, objects((0, 0, 2, 2, 0, 0), (2, 1, 5, 3, 1, 1))),
        ToyFrame("empty", 20, objects()),
        ToyFrame("é", 30, objects((1, 1, 3, 4, 1, 0)), group="other"),
    ]
    shares = []
    prepare(frames, INFO, SIZE, tmp_path / "new" / "set", shares.append)
    prepared = ImageSet(tmp_path / "new" / "set")
    assert (prepared.names, prepared.groups) == (["b", "empty", "é"], ["ride", "ride", "other"])
    assert prepared.size == SIZE
    assert prepared.images.mean(axis=(1, 2, 3)).tolist() == [10, 20, 30]
    assert prepared.objects(0).ignored.tolist() == [False, True]
    assert prepared.objects(1).boxes.shape == (0, 4)
    assert prepared.objects(2).boxes.tolist() == [[1, 1, 3, 4]]
    assert prepared.objects(2).classes.tolist() == [1]
    assert prepared.label_maps[0, 1].tolist() == [1, 1, VOID, VOID, VOID, 0]
    assert not prepared.label_maps[1].any()
    assert shares == pytest.approx([1 / 3, 2 / 3, 1])


def test_a_mask_comes_before_boxes_and_no_labels_are_void(tmp_path):
    masked = ToyFrame("a", 0, objects((0, 0, 2, 2, 0, 0)), np.full((4, 6), 7, np.uint8))
    prepare([masked, ToyFrame("b")], INFO, SIZE, tmp_path)
    prepared = ImageSet(tmp_path)
    assert [np.unique(each).tolist() for each in prepared.label_maps] == [[7], [VOID]]
    assert [len(prepared.objects(index).boxes) for index in (0, 1)] == [1, 0]


def test_no_frames_and_wrongly_sized_frames_are_refused(tmp_path):
    with pytest.raises(DataError, match="toy: there are no images"):
        prepare([], INFO, SIZE, tmp_path)
    with pytest.raises(ValueError, match="a was loaded as"):
        prepare([ToyFrame("a")], INFO, Size(4, 6), tmp_path)


QUARTERS = st.integers(0, 32).map(lambda quarters: quarters / 4)
ROWS = st.tuples(QUARTERS, QUARTERS, QUARTERS, QUARTERS, st.integers(0, 2), st.booleans()).map(
    lambda row: (row[0], row[1], row[0] + row[2], row[1] + row[3], *row[4:])
)


def area(row):
    return (row[2] - row[0]) * (row[3] - row[1])


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(ROWS, max_size=5, unique_by=area))
def test_each_pixel_shows_the_smallest_box_over_its_centre(rows):
    filled = filled_boxes(objects(*rows), (8, 10))
    for (y, x), value in np.ndenumerate(filled):
        over = [row for row in rows if row[0] <= x + 0.5 < row[2] and row[1] <= y + 0.5 < row[3]]
        top = min(over, key=area, default=None)
        assert value == (0 if top is None else VOID if top[5] else top[4] + 1)


def test_fingerprints_keep_images_and_labels_apart():
    a, b = ToyFrame("a", 1, objects()), ToyFrame("b", 2, objects())

    def changed(frames):
        return [
            new != old for new, old in zip(fingerprint(frames), fingerprint([a, b]), strict=True)
        ]

    assert changed([a, b]) == [False, False]
    assert changed([a, replace(b, shade=3)]) == [True, False]
    assert changed([a, replace(b, objects=objects((0, 0, 1, 1, 0, 0)))]) == [False, True]
    assert changed([b, a]) == changed([a, replace(b, name="c")]) == [True, True]


@pytest.mark.parametrize("module", ["prepare", "registry", "bdd100k", "camvid", "synthia", "viper"])
def test_a_module_loads_neither_torch_nor_another_reader(module):
    code = f"import sys, bench_datasets.{module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    others = {f"bench_datasets.{name}" for name in {"streets", "bdd100k", "camvid"} - {module}}
    assert not {"torch", *others} & set(loaded)
