import itertools
import pickle

import numpy as np
import pytest
from PIL import Image

from bench_datasets.dataset import DataError
from bench_datasets.registry import open_dataset
from bench_datasets.samples import VOID, Size

DAY = "0016E5_07959"
SIZE = Size(24, 18)
SEGNET = ("val/{}.png", "valannot/{}.png")
ORIGINAL = ("701_StillsRaw_full/{}.png", "LabeledApproved_full/{}_L.png")
REPACKAGED = ("test/{}.JPG", "test_labels/{}_L.PNG")


def stripes(*values):
    """A 24x18 mask of equally wide upright stripes."""
    row = np.repeat(np.array(values, np.uint8), 24 // len(values), axis=0)
    return np.stack([row] * 18)


@pytest.fixture
def download(tmp_path, write_image):
    def write(mask, layout=SEGNET, names=(DAY,)):
        root = tmp_path / "CamVid"
        for name in names:
            write_image(root / layout[0].format(name), Image.new("RGB", SIZE))
            write_image(root / layout[1].format(name), mask)
        return root

    return write


def day_frame(root):
    (frame,) = open_dataset("camvid", {"camvid": root}).frames("source", "train", None)
    return pickle.loads(pickle.dumps(frame))


@pytest.mark.parametrize("mode", ["L", "P", "RGB", "I;16"])
def test_ids_are_read_from_any_kind_of_png_and_11_is_void(download, mode):
    mask = Image.fromarray(stripes(0, 8, 10, 11)).convert(mode)
    if mode == "P":
        mask.putpalette(list(range(255, -1, -1)) * 3)
    sample = day_frame(download(mask).parent).load(Size(4, 2))
    assert sample.mask.tolist() == [[0, 8, 10, VOID]] * 2
    assert sample.objects is None


@pytest.mark.parametrize("layout", [ORIGINAL, REPACKAGED])
def test_colours_are_grouped_and_stray_ones_are_void(download, layout):
    sky, wall, lane, truck, child = (
        (128, 128, 128),
        (64, 192, 0),
        (128, 0, 192),
        (192, 128, 192),
        (192, 128, 64),
    )
    colours = stripes(sky, wall, lane, truck, child, (0, 0, 0))
    colours[0, 0] = (1, 2, 3)
    expected = stripes(0, 1, 3, 8, 9, VOID)
    expected[0, 0] = VOID
    assert (day_frame(download(colours, layout)).load(SIZE).mask == expected).all()


def test_a_mask_at_another_scale_is_resized_without_blending(download):
    larger = stripes(0, 10).repeat(2, axis=0).repeat(2, axis=1)
    assert day_frame(download(larger)).load(Size(6, 1)).mask.tolist() == [[0, 0, 0, 10, 10, 10]]


@pytest.mark.parametrize(
    ("mask", "layout", "message"),
    [
        (stripes(1)[:12], SEGNET, "the mask is 24x12, which does not fit its 24x18 image"),
        (stripes(1, 30), SEGNET, "holds the id 30"),
        (stripes((128, 0, 0)), SEGNET, "holds colours"),
        (stripes((128, 0, 0), (127, 1, 0)), ORIGINAL, "50% of its pixels"),
    ],
)
def test_a_bad_mask_is_named(download, mask, layout, message):
    with pytest.raises(DataError, match=f"{DAY}(_L)?.png: {message}"):
        day_frame(download(mask, layout)).load(SIZE)


def test_a_changed_mask_changes_only_the_label_fingerprint(download):
    frame = day_frame(download(stripes(1)))
    image, label = frame.image_fingerprint(), frame.label_fingerprint()
    download(stripes(2))
    assert frame.image_fingerprint() == image and frame.label_fingerprint() != label


def test_dusk_is_cut_by_frame_number_with_gaps(download):
    def numbers(names):
        dataset = open_dataset("camvid", {"camvid": download(stripes(1), names=names)})
        return {
            split: sorted(int(frame.name[7:]) for frame in dataset.frames("target", split, None))
            for split in ("val", "train", "test")
        }

    few = numbers(["0001TP_006690", "0001TP_007140", "0001TP_008010", "0001TP_010380"])
    assert few == {"val": [6690], "train": [8010], "test": [10380]}
    blocks = numbers([f"0001TP_{number:06}" for number in range(6690, 10381, 30)])
    assert [len(block) for block in blocks.values()] == [13, 44, 57]
    for earlier, later in itertools.pairwise(blocks.values()):
        assert later[0] - earlier[-1] == 6 * 30


def test_a_renamed_frame_is_refused(download):
    with pytest.raises(DataError, match=r"frame7\.png: day or dusk cannot be told"):
        open_dataset("camvid", {"camvid": download(stripes(1), names=["frame7"])})


def test_an_image_without_its_mask_is_reported(download, caplog):
    root = download(stripes(1), names=[DAY, "Seq05VD_f00000"])
    (root / "valannot/Seq05VD_f00000.png").unlink()
    assert day_frame(root).name == DAY
    assert "images without labels are left out: 1, such as Seq05VD_f00000" in caplog.text


def test_a_pair_from_the_segnet_release(real_data):
    mask = day_frame(real_data("format-samples") / "camvid-segnet").load(Size(480, 360)).mask
    counts = [int((mask == value).sum()) for value in (*range(11), VOID)]
    assert counts == [15008, 52841, 383, 49063, 15252, 25472, 716, 4141, 6054, 912, 2279, 679]


def test_the_real_frames(real_data):
    dataset = open_dataset("camvid", {"camvid": real_data("camvid")})
    assert len(dataset.frames("source", "train", None)) == 577
    val, train, test = (dataset.frames("target", split, None) for split in ("val", "train", "test"))
    assert [len(val), len(train), len(test)] == [13, 44, 57]
    assert len({frame.group for frame in (*val, *train, *test)}) == 3
    for frames in (train, test):
        masks = [frame.load(Size(160, 96)).mask for frame in frames]
        assert np.unique(masks).tolist() == [*range(11), VOID]
