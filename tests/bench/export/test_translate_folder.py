import shutil
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import ExifTags, Image

from bench.api import DataError, Translator, UsageError
from bench.export import folder as folder_module
from benchmarks.folder_translation import stock_loop, untrained_cyclegan
from methods.registry import GANS

NOISY = """
import torch
from methods import Method, register

@register("noisy")
class Noisy(Method):
    def translate(self, batch, style):
        return torch.rand_like(batch.images)
"""


def load(folder, **options):
    return Translator(folder, device="cpu", precision="float32", **options)


def differ_by(one, other):
    return np.abs(one.astype(int) - other).max()


def test_the_command_keeps_names_and_folders_at_the_trained_size(
    bench, stored_translator, write_images, read_images, tmp_path
):
    images = write_images("a.1.JPG", "été 2/a.1.png", ".hidden.png", "masks/a.1.png")
    (images / "._a.1.JPG").write_bytes(b"\0\5")
    weights = stored_translator() / "translator.pt"
    assert "Wrote 2 images" in bench("translate", weights, images, "--out", tmp_path / "out")
    shapes = {name: pixels.shape for name, pixels in read_images(tmp_path / "out").items()}
    assert shapes == {"a.1.png": (32, 48, 3), "été 2/a.1.png": (32, 48, 3)}


def test_twelve_bits_in_sixteen_are_refused_rather_than_read_as_black(stored_translator, tmp_path):
    images, translator = tmp_path / "images", load(stored_translator())
    images.mkdir()
    Image.fromarray(np.full((40, 40), 4095, np.uint16)).save(images / "dark.png")
    with pytest.raises(DataError, match="nearly black"):
        translator.translate_folder(images, tmp_path / "out")
    Image.fromarray(np.full((40, 40), 40_000, np.uint16)).save(images / "light.png")
    assert translator.translate_folder(images, tmp_path / "out").written == 2


def test_it_gives_the_pixels_of_a_stock_loop(write_images, read_images, tmp_path):
    method, size = untrained_cyclegan("smoke", tmp_path / "translator")
    images = write_images(*(f"{number}.png" for number in range(5)))
    stock_loop(method, size, images, tmp_path / "stock")
    load(tmp_path / "translator").translate_folder(images, tmp_path / "ours")
    ours, stock = read_images(tmp_path / "ours"), read_images(tmp_path / "stock")
    assert differ_by(ours["0.png"], ours["1.png"]) > 50
    assert max(differ_by(ours[name], stock[name]) for name in stock) <= 1


@pytest.mark.parametrize("method", [name for name in GANS if name != "label-cyclegan"])
def test_every_gan_translates_without_labels_at_any_size(method, stored_translator):
    image = np.random.default_rng(0).integers(256, size=(35, 41, 3)).astype(np.uint8)
    translator = load(stored_translator(method))
    assert translator.translate(image).shape == (32, 48, 3)
    assert translator.translate(image, size="original").shape == image.shape


@pytest.mark.parametrize(
    ("options", "size"),
    [
        ({"size": "64x40"}, (64, 40)),
        ({"size": "original"}, (97, 61)),
        ({"resize_back": True, "format": "jpg"}, (97, 61)),
    ],
)
def test_other_sizes(options, size, stored_translator, write_images, tmp_path):
    images, out = write_images("a.png", size=(97, 61)), tmp_path / "out"
    translator = load(stored_translator())
    translator.translate_folder(images, out, **options)
    assert [Image.open(file).size for file in out.iterdir()] == [size]
    assert translator.translate_folder(images, out, **options).kept == 1


def test_images_as_people_have_them_give_the_clean_result(stored_translator, read_images, tmp_path):
    grey = np.random.default_rng(0).integers(256, size=(40, 56)).astype(np.uint8)
    clean, images = Image.fromarray(grey).convert("RGB"), tmp_path / "images"
    images.mkdir()
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    clean.save(images / "clean.png")
    clean.transpose(Image.Transpose.ROTATE_90).save(images / "turned.png", exif=exif)
    clean.convert("RGBA").save(images / "alpha.PNG")
    clean.convert("CMYK").save(images / "print.tif")
    Image.fromarray(grey).save(images / "grey.bmp")
    Image.fromarray(grey).convert("P").save(images / "palette.png")
    Image.fromarray(grey.astype(np.uint16) * 257).save(images / "deep.png")
    load(stored_translator()).translate_folder(images, tmp_path / "out", size="original")
    made = read_images(tmp_path / "out")
    assert len(made) == 7
    assert all(np.array_equal(pixels, made["clean.png"]) for pixels in made.values())


def test_styles_differ_and_do_not_depend_on_the_rest_of_the_folder(
    stored_translator, write_images, read_images, tmp_path
):
    translator, images = (
        load(stored_translator("augcgan")),
        write_images(*(f"{n}.png" for n in "abcdef")),
    )
    assert translator.translate_folder(images, tmp_path / "all", styles=2).written == 12
    (tmp_path / "one").mkdir()
    shutil.copy(images / "d.png", tmp_path / "one")
    translator.translate_folder(tmp_path / "one", tmp_path / "alone", styles=2)
    translator.translate_folder(tmp_path / "one", tmp_path / "other", styles=1, style_seed=1)
    every, alone, other = (read_images(tmp_path / name) for name in ("all", "alone", "other"))
    assert list(alone) == ["style1/d.png", "style2/d.png"]
    assert max(differ_by(every[name], alone[name]) for name in alone) <= 1
    assert differ_by(*alone.values()) > 5
    assert differ_by(alone["style1/d.png"], other["style1/d.png"]) > 5


def test_a_random_plug_in_repeats_and_is_never_loaded_unasked(
    own_registry, stored_translator, write_images, read_images, tmp_path
):
    plugin, stored = tmp_path / "noisy.py", stored_translator()
    plugin.write_text(NOISY)
    card = (stored / "translator.json").read_text().replace('"cyclegan"', '"noisy"')
    start, end = card.index('"method_settings"'), card.index('"settings"')
    (stored / "translator.json").write_text(f'{card[:start]}"method_settings": {{}}, {card[end:]}')
    with pytest.raises(UsageError, match="give its file with --plugin"):
        load(stored)
    images = write_images(*(f"{number}.png" for number in range(12)))
    for out in ("one", "two"):
        load(stored, plugins=[plugin]).translate_folder(images, tmp_path / out)
    one, two = read_images(tmp_path / "one"), read_images(tmp_path / "two")
    assert all(np.array_equal(one[name], two[name]) for name in one)
    assert differ_by(one["0.png"], one["1.png"]) > 50

    plugin.write_text(NOISY.replace("return ", "return -"))
    own_registry()
    with pytest.raises(DataError, match="is not this translation"):
        load(stored, plugins=[plugin]).translate_folder(images, tmp_path / "one")


def test_damaged_images_are_listed_together_and_the_same_command_goes_on(
    bench, stored_translator, write_images, tmp_path
):
    images, out = write_images("a.png", "b.jpg", "c.png"), tmp_path / "out"
    whole = (images / "b.jpg").read_bytes()
    (images / "b.jpg").write_bytes(whole[:900])
    (images / "d.png").write_text("no image")
    command = "translate", stored_translator(), images, "--out", out
    printed = bench(*command, status=2)
    assert "b.jpg: cannot be decoded" in printed and "d.png: not an image" in printed
    before = {file.name: file.stat().st_mtime_ns for file in out.iterdir()}
    assert set(before) == {"a.png", "c.png"}
    (images / "b.jpg").write_bytes(whole)
    (images / "d.png").unlink()
    assert "beside 2 from before" in bench(*command)
    assert before.items() < {(file.name, file.stat().st_mtime_ns) for file in out.iterdir()}


@pytest.mark.parametrize("change", ["the user's file", "input", "weights", "size"])
def test_nothing_is_overwritten_or_taken_for_done(
    change, stored_translator, write_images, tmp_path
):
    translator, images, out = load(stored_translator()), write_images("a.png"), tmp_path / "out"
    translator.translate_folder(images, out)
    if change == "the user's file":
        shutil.copy(images / "a.png", out)
    write_images(*(["b.png", "a.png"] if change == "input" else ["b.png"]))
    translator = load(stored_translator(seed=1)) if change == "weights" else translator
    before = (out / "a.png").read_bytes()
    with pytest.raises(DataError, match="nothing is overwritten"):
        translator.translate_folder(images, out, size="64x64" if change == "size" else None)
    assert {file.name: file.read_bytes() for file in out.iterdir()} == {"a.png": before}


def test_bad_usage_is_explained(bench, stored_translator, write_images, tmp_path):
    stored, images, out = stored_translator(), write_images("a.png"), tmp_path / "out"
    twins = write_images("a.png", "a.jpg", folder="twins")
    for arguments, message in [
        ((stored, images, "--out", images), "lies in the folder of images"),
        ((stored, images, "--out", out, "--styles", 2), "has no style code"),
        ((stored, images, "--out", out, "--size", "big"), "WIDTHxHEIGHT"),
        ((stored, images, "--out", out, "--method", "unit"), "no row to choose"),
        ((stored, twins, "--out", out), "has the same name as"),
        ((stored, stored, "--out", out), "holds no images"),
        ((images, images, "--out", out), "holds no translator.pt"),
    ]:
        assert message in bench("translate", *arguments, status=2)
    assert not out.exists()


class Trap:
    def __init__(self, file):
        self.file = file

    def __reduce__(self):
        return Path.touch, (self.file,)


def test_a_checkpoint_runs_no_code_and_a_damaged_one_is_named(stored_translator, tmp_path):
    weights = stored_translator() / "translator.pt"
    whole = weights.read_bytes()
    torch.save({"weight": Trap(tmp_path / "ran")}, weights)
    with pytest.raises(UsageError, match="more than tensors"):
        load(weights)
    assert not (tmp_path / "ran").exists()
    for damaged in (whole[: len(whole) // 2], b"", b"some text"):
        weights.write_bytes(damaged)
        with pytest.raises(UsageError, match=r"translator\.pt is damaged"):
            load(weights)


def test_a_method_that_reads_labels_gets_masks_or_class_folders(
    stored_translator, write_images, read_images, tmp_path
):
    images, masks = write_images("road/a.png"), tmp_path / "masks"
    shutil.copytree(images / "road", images / "car")
    by_class = load(stored_translator("label-cyclegan", "classes"))
    by_class.translate_folder(images, tmp_path / "classes")
    expected = read_images(tmp_path / "classes")
    assert differ_by(*expected.values()) > 5

    by_mask = load(stored_translator("label-cyclegan"))
    with pytest.raises(UsageError, match="0 road, 1 car, 255 void"):
        by_mask.translate_folder(images, tmp_path / "out")
    for value, name in enumerate(("road", "car")):
        (masks / name).mkdir(parents=True)
        Image.new("L", (96, 64), value).save(masks / name / "a.png")
    by_mask.translate_folder(images, tmp_path / "out", labels=masks)
    made = read_images(tmp_path / "out")
    assert all(np.array_equal(made[name], expected[name]) for name in expected)


def test_the_pixels_in_memory_do_not_grow_with_the_folder(
    stored_translator, write_images, monkeypatch, tmp_path
):
    monkeypatch.setattr(folder_module, "usable_cores", lambda: 1)
    translator, peaks = load(stored_translator()), []
    for count in (4, 40):
        images = write_images(*(f"{n}.png" for n in range(count)), folder=f"{count} images")
        tracemalloc.start()
        translator.translate_folder(images, tmp_path / f"{count} out", size="256x128")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] - peaks[0] < 10 * 256 * 128 * 3
