"""Times `bench translate` beside a loop like the test script of CycleGAN's authors."""

import shutil
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from importlib.resources import files
from pathlib import Path

import numpy as np
import torch
import yaml
from PIL import Image
from torchvision import transforms

from bench.api import Translator
from bench.translator.build import WEIGHTS_FILE, build_for_size
from bench.translator.card import Card
from bench.translator.job import TranslatorJob
from bench.translator.settings import Aids, TranslatorSettings
from bench.work import Runtime
from bench_datasets.samples import Batch, Size
from bench_datasets.streets import Streets
from benchmarks.stock import stock_layers
from benchmarks.timing import Row, speed_ups, spread, street_images, take_turns
from methods import Method

FILE_SIZE = Size(1280, 720)
SCENES = 4
IMAGES = {"paper": 12, "standard": 200}


def stock_loop(method: Method, size: Size, images: Path, out: Path) -> None:
    """One image after another, in float32, with torch's own layers on all cores."""
    prepare = transforms.Compose(
        [
            transforms.Resize(size[::-1], transforms.InterpolationMode.BICUBIC),
            transforms.ToTensor(),
            transforms.Normalize((0.5,) * 3, (0.5,) * 3),
        ]
    )
    out.mkdir()
    with stock_layers(), torch.no_grad():
        for file in sorted(images.iterdir()):
            batch = Batch(prepare(Image.open(file).convert("RGB"))[None])
            made = method.translate(batch, torch.zeros(1, 0))[0].permute(1, 2, 0).numpy()
            pixels = ((made + 1) / 2 * 255).astype(np.uint8)
            Image.fromarray(pixels).save(out / f"{file.stem}.png")


def untrained_cyclegan(profile_name: str, folder: Path) -> tuple[Method, Size]:
    """Stores it in `folder` too. Its weights' values do not change its speed."""
    profile = yaml.safe_load((files("bench") / f"profiles/{profile_name}.yaml").read_bytes())
    size = Size(*map(int, profile["image_size"].split("x")))
    shared = TranslatorSettings(aids=Aids(**profile["translator"].get("aids", {})))
    own = profile["methods"].get("cyclegan", {})
    job = TranslatorJob("cyclegan", own, shared, Streets().info, 0, None)
    method = build_for_size(job, size, (), "cpu")
    folder.mkdir()
    torch.save(method.state_dict(), folder / WEIGHTS_FILE)
    Card(job=job, size=size).save(folder)
    return method.to(memory_format=torch.contiguous_format).eval(), size


def timings(
    profile: str, precisions: list[str], rounds: int, clock: Callable[[], float] = time.perf_counter
) -> tuple[Size, dict[str, list[float]]]:
    """The seconds an image in each round, of "stock" and of ours in each precision."""
    with tempfile.TemporaryDirectory() as name:
        folder, count = Path(name), IMAGES[profile]
        images, out = folder / "images", folder / "out"
        images.mkdir()
        for number, scene in enumerate(street_images(folder, "source", SCENES, FILE_SIZE).images):
            Image.fromarray(scene).save(images / f"{number}.jpg", quality=90)
        for number in range(SCENES, count):
            shutil.copy(images / f"{number % SCENES}.jpg", images / f"{number}.jpg")
        method, size = untrained_cyclegan(profile, folder / "translator")

        def seconds(translate: Callable[[Path, Path], object]) -> float:
            began = clock()
            translate(images, out)
            spent = clock() - began
            assert len(list(out.iterdir())) == count
            shutil.rmtree(out)
            return spent / count

        loops: dict[str, Callable[[Path, Path], object]] = {
            "stock": partial(stock_loop, method, size)
        }
        for precision in precisions:
            ours = Translator(folder / "translator", device="cpu", precision=precision)  # type: ignore[arg-type]
            loops[precision] = ours.translate_folder
        times = take_turns({kind: partial(seconds, run) for kind, run in loops.items()}, rounds + 1)
    return size, {kind: each[1:] for kind, each in times.items()}  # the first turn warms up


def rows(runtime: Runtime, rounds: int) -> Iterator[Row]:
    precisions: list[str] = list(dict.fromkeys(("float32", runtime.precision)))
    for profile in IMAGES:
        size, seconds = timings(profile, precisions, rounds)
        results = [f"stock {1 / statistics.median(seconds['stock']):.1f} images/s"] + [
            f"{kind} {spread(speed_ups(seconds['stock'], seconds[kind]))}" for kind in precisions
        ]
        what = f"Translating {FILE_SIZE} JPEGs at {size}, by the CycleGAN of `{profile}`"
        yield Row(what, "; ".join(results))
