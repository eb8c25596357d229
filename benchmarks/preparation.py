"""Time and peak memory of preparing BDD100K-shaped folders of growing size."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import NamedTuple, get_args

import numpy as np
import psutil
from PIL import Image

from bench_datasets.dataset import Domain, Split
from bench_datasets.file_cache import SETTLED_AFTER
from bench_datasets.prepare import fingerprint, prepare
from bench_datasets.registry import open_dataset
from bench_datasets.samples import Size
from benchmarks.timing import Row

PICTURES = 8  # distinct ones; the frames are links to them
BOXES = 18  # BDD100K's mean


class Case(NamedTuple):
    frames: int
    stored: Size
    prepared: Size

    def __str__(self) -> str:
        return f"{self.frames:,} frames, {self.stored} to {self.prepared}"


CASES = (
    Case(1_000, Size(320, 180), Size(160, 96)),
    Case(10_000, Size(320, 180), Size(160, 96)),
    Case(1_000, Size(1280, 720), Size(160, 96)),
    Case(1_000, Size(1280, 720), Size(640, 360)),
)


def rows(rounds: int) -> Iterator[Row]:
    """Each round is a new process that opens, hashes and prepares every split, with no cache."""
    first = None
    for case in CASES:
        with tempfile.TemporaryDirectory() as folder:
            _write_download(Path(folder), case)
            times, peaks = zip(*(_in_new_process(folder, case) for _ in range(rounds)), strict=True)
        seconds = statistics.median(times)
        first = first or seconds
        yield Row(
            f"Preparing {case}",
            f"{seconds:.1f} s of the processor ({min(times):.1f} to {max(times):.1f}), "
            f"{seconds / first:.1f} times the first; {max(peaks):.0f} MB at the peak",
        )


def _write_download(root: Path, case: Case) -> None:
    images, labels = root / "images/100k/val", root / "labels/det_20/det_val.json"
    images.mkdir(parents=True)
    labels.parent.mkdir(parents=True)
    streets = open_dataset("streets", {})
    for number, frame in enumerate(streets.frames("source", "train", PICTURES)):
        Image.fromarray(frame.load(case.stored).image).save(root / f"{number}.jpg")
    random = np.random.default_rng(0)
    entries = []
    for number in range(case.frames):
        name = f"{number:08x}-0.jpg"
        (images / name).hardlink_to(root / f"{number % PICTURES}.jpg")
        corners = np.sort(random.random((BOXES, 2, 2)), axis=1) * case.stored
        boxes = [
            {"category": "car", "box2d": {"x1": x1, "y1": y1, "x2": x2, "y2": y2}}
            for (x1, y1), (x2, y2) in corners.tolist()
        ]
        attributes = {"timeofday": ("daytime", "night")[number % 2]}
        entries.append({"name": name, "attributes": attributes, "labels": boxes})
    labels.write_text(json.dumps(entries))
    time.sleep(SETTLED_AFTER)  # newer files bypass the cache, and so the cost of filling it


def _in_new_process(root: str, case: Case) -> tuple[float, float]:
    call = f"_prepare_all({root!r}, {case.prepared!r})"
    code = f"from benchmarks.preparation import Size, _prepare_all; print({call})"
    peak = 0
    with tempfile.TemporaryDirectory() as cache:
        child = psutil.Popen(
            [sys.executable, "-c", code],
            cwd=Path(__file__).parents[1],
            env=os.environ | {"XDG_CACHE_HOME": cache},
            stdout=subprocess.PIPE,
        )
        # Sampled, as the peak that the system keeps starts from the parent's.
        while child.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, child.memory_info().rss)
            time.sleep(0.005)
    return float(child.communicate()[0]), peak / 1e6


def _prepare_all(root: str, size: Size) -> float:
    began = time.process_time()
    dataset = open_dataset("bdd100k", {"bdd100k": Path(root)})
    for domain, split in product(get_args(Domain), get_args(Split)):
        frames = dataset.frames(domain, split, None)
        fingerprint(frames)
        prepare(frames, dataset.info, size, Path(root, "prepared", domain, split))
    return time.process_time() - began
