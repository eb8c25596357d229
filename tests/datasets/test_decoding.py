import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image

from bench_datasets.dataset import DataError
from bench_datasets.decoding import load_image, resize_objects
from bench_datasets.samples import Objects, Size

SMALL = Size(16, 8)


def scene(width, height):
    """Black, with a white top left quarter."""
    pixels = np.zeros((height, width, 3), np.uint8)
    pixels[: height // 2, : width // 2] = 255
    return Image.fromarray(pixels)


def difference(first, second):
    return np.abs(np.asarray(first, int) - np.asarray(second, int))


@pytest.mark.parametrize(
    ("mode", "name"),
    [("L", "a.JPG"), ("CMYK", "a.jpeg"), ("P", "a.png"), ("RGBA", "a.png"), ("LA", "a.png")],
)
def test_any_colour_mode_becomes_rgb(tmp_path, write_image, mode, name):
    path = write_image(tmp_path / name, Image.new("RGB", (32, 16), (102,) * 3).convert(mode))
    pixels, original = load_image(path, SMALL)
    assert (pixels.shape, pixels.dtype, original) == ((8, 16, 3), np.uint8, (32, 16))
    assert difference(pixels, 102).max() <= 1


def test_16_bit_grey_is_scaled_and_not_clipped(tmp_path, write_image):
    path = write_image(tmp_path / "a.png", np.full((16, 32), 100 * 257, np.uint16))
    assert (load_image(path, SMALL)[0] == 100).all()


@pytest.mark.parametrize(
    ("orientation", "stored_as"),
    [
        (2, Image.Transpose.FLIP_LEFT_RIGHT),
        (3, Image.Transpose.ROTATE_180),
        (6, Image.Transpose.ROTATE_90),
        (8, Image.Transpose.ROTATE_270),
    ],
)
def test_exif_rotation_is_applied(tmp_path, write_image, orientation, stored_as):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    path = write_image(tmp_path / "a.jpg", scene(256, 128).transpose(stored_as), exif=exif)
    pixels, original = load_image(path, SMALL)
    assert original == (256, 128)
    assert difference(pixels, scene(256, 128).resize(SMALL)).max() < 16


@pytest.mark.parametrize("stored", [(1280, 720), (1281, 721)])
def test_fast_jpeg_decoding_does_not_move_edges(tmp_path, write_image, stored):
    path = write_image(tmp_path / "a.jpg", scene(*stored))
    size = Size(80, 44)
    with Image.open(path) as whole:
        assert difference(load_image(path, size)[0], whole.resize(size)).max() < 16


def test_a_truncated_image_is_named(tmp_path, write_image):
    noise = np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)
    for name in ("cut.jpg", "cut.png"):
        path = write_image(tmp_path / name, noise)
        path.write_bytes(path.read_bytes()[:1500])
        with pytest.raises(DataError, match=f"{name}: cannot be decoded.*truncated"):
            load_image(path, SMALL)


def test_a_file_that_is_no_image_is_named_with_or_without_ultralytics(tmp_path, monkeypatch):
    def open_as_ultralytics_does(file):
        raise ModuleNotFoundError("No module named 'pi_heif'")

    path = tmp_path / "page.jpg"
    path.write_text("<html>")
    for image_open in (Image.open, open_as_ultralytics_does):
        monkeypatch.setattr(Image, "open", image_open)
        with pytest.raises(DataError, match=r"page\.jpg: not an image"):
            load_image(path, SMALL)


def test_a_vanished_file_is_named(tmp_path):
    with pytest.raises(DataError, match=r"gone\.jpg: No such file"):
        load_image(tmp_path / "gone.jpg", SMALL)


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(*[st.integers(-20, 84)] * 4), max_size=6))
def test_resized_boxes_are_the_parts_inside_the_image(rows):
    boxes = np.array(rows, np.float32).reshape(-1, 4)
    ids = np.arange(len(rows))
    resized = resize_objects(Objects(boxes, ids, ids % 2 == 1), Size(64, 64), SMALL)
    inside = {
        index: [max(x1, 0) / 4, max(y1, 0) / 8, min(x2, 64) / 4, min(y2, 64) / 8]
        for index, (x1, y1, x2, y2) in enumerate(rows)
        if max(x1, 0) < min(x2, 64) and max(y1, 0) < min(y2, 64)
    }
    assert dict(zip(resized.classes.tolist(), resized.boxes.tolist(), strict=True)) == inside
    assert resized.ignored.tolist() == [index % 2 == 1 for index in inside]
