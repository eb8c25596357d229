"""The leak check's hits and false alarms on BDD100K, and the time to open 70,000 own frames."""

import argparse
import atexit
import os
import resource
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from bench_datasets import file_cache
from bench_datasets.custom import likeness
from bench_datasets.custom.dataset import HELD_OUT_PARTS, Custom
from bench_datasets.custom.options import CustomOptions, SetOptions
from bench_datasets.custom.problems import Problems
from bench_datasets.custom.survey import survey_images
from bench_datasets.samples import Size

COPIES = {  # size, filter and JPEG quality
    "JPEG quality 30": (Size(320, 180), Image.Resampling.BILINEAR, 30),
    "stretched to 416x416": (Size(416, 416), Image.Resampling.BICUBIC, 75),
    "160x90, quality 30": (Size(160, 90), Image.Resampling.BILINEAR, 30),
    "213x120 by nearest neighbour": (Size(213, 120), Image.Resampling.NEAREST, 90),
}
FRAMES = {"day/train": 45_000, "day/test": 5_000, "night/unlabelled": 19_700, "night/test": 300}


def accuracy(paths: list[Path], scratch: Path) -> Iterator[str]:
    originals, picked = _thumbnails(paths), range(7, len(paths), 10)
    for title, (size, resampling, quality) in COPIES.items():
        files = [scratch / f"{title} {index}.jpg" for index in picked]
        for index, file in zip(picked, files, strict=True):
            Image.open(paths[index]).resize(size, resampling).save(file, quality=quality)
        pairs = likeness.copies(originals, _thumbnails(files))
        found = sum(picked[copy] == original for original, copy in pairs)
        yield f"{title}: {found} of {len(files)} copies found"
    alarms: set[tuple[str, ...]] = set()
    for bit in range(len(paths).bit_length()):  # any two frames are on opposite sides at some bit
        one, other = ([it for it in range(len(paths)) if it >> bit & 1 == side] for side in (0, 1))
        pairs = likeness.copies([originals[it] for it in one], [originals[it] for it in other])
        alarms |= {tuple(sorted((paths[one[a]].stem, paths[other[b]].stem))) for a, b in pairs}
    yield f"Pairs called copies among {len(paths):,} frames: {sorted(alarms)}"


def speed(paths: list[Path], scratch: Path) -> Iterator[str]:
    """Only the first reading depends on the images' size, so the large set has tiny ones."""
    random = np.random.default_rng(0)
    large = [scratch / f"{number}.jpg" for number in range(100)]
    for path, file in zip(paths, large, strict=False):
        pixels = np.asarray(Image.open(path).resize((1920, 1080)))
        grain = random.integers(0, 8, (1080, 1920, 1), np.uint8)
        Image.fromarray(pixels.clip(max=247) + grain).save(file, quality=90)
    megabytes = np.mean([file.stat().st_size for file in large]) / 1e6
    each = _seconds(lambda: _thumbnails(large)) / len(large)
    yield f"First reading of a 1920x1080 JPEG of {megabytes:.2f} MB: {1000 * each:.1f} ms"

    for name, count in FRAMES.items():
        (folder := scratch / name).mkdir(parents=True)
        (folder.parent / "classes.txt").write_text("car")
        for number in range(count):
            Image.fromarray(random.integers(0, 256, (8, 8), np.uint8)).save(
                folder / f"{number}.bmp"
            )
            if folder.name != "unlabelled":
                rows = (f"0 {x:.6f} {y:.6f} 0.1 0.1" for x, y in random.random((12, 2)).tolist())
                (folder / f"{number}.txt").write_text("\n".join(rows))
    time.sleep(file_cache.SETTLED_AFTER)
    source, target = (SetOptions(path=scratch / name) for name in ("day", "night"))
    for turn in ("First", "Repeated"):
        began = time.process_time()
        dataset = Custom(CustomOptions(source=source, target=target))
        opened = time.process_time() - began
        search = _seconds(lambda it=dataset: [it.leaks(*part) for part in HELD_OUT_PARTS])
        yield f"{turn}, {sum(FRAMES.values()):,} frames: {opened:.1f} s, leak search {search:.1f} s"
        del dataset
    yield f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.1f} GB"


def _thumbnails(paths: list[Path]) -> list[bytes]:
    pictures = survey_images(paths, Problems())
    return [pictures[path].thumbnail for path in paths]


def _seconds(work: Callable[..., object]) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began


def main() -> None:
    parts = {"accuracy": accuracy, "speed": speed}
    parser = argparse.ArgumentParser("python -m benchmarks.own_data", description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("images", type=Path, help="BDD100K's images/100k/val")
    options = parser.parse_args()
    os.environ["XDG_CACHE_HOME"] = scratch = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, scratch)  # after the cache's own last write
    for line in parts[options.part](sorted(options.images.glob("*.jpg")), Path(scratch)):
        print(line, flush=True)


if __name__ == "__main__":
    main()
