"""Times a training step of each GAN at its paper's size, beside a plain PyTorch loop."""

import statistics
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch

from bench.translator.batches import Sampler
from bench.translator.build import build_method, layout_of
from bench.translator.job import TranslatorJob
from bench.translator.replay import PLAIN_STEPS
from bench.translator.settings import TranslatorSettings
from bench.translator.trainer import PhaseTrainer
from bench.work import Runtime
from bench_datasets.image_set import ImageSet
from bench_datasets.samples import Size
from bench_datasets.streets import Streets
from benchmarks.stock import main_phase, stock_learner
from benchmarks.timing import Row, speed_ups, spread, street_images, take_turns
from methods import Step

SIZE = Size(256, 152)
FRAMES = 8
STOCK = "stock"


def _stepper(
    name: str, kind: str, sets: Sequence[ImageSet], runtime: Runtime
) -> Callable[[int], object]:
    job = TranslatorJob(name, {}, TranslatorSettings(), Streets().info, 0, None)
    method = build_method(job, sets[0], sets[1], runtime.device)
    batch_size = method.smallest_batch(method.settings)
    layout = torch.contiguous_format if kind == STOCK else layout_of(method)
    source, target = (
        Sampler(images, np.arange(FRAMES), SIZE, True, runtime.device, 0, layout) for images in sets
    )
    if kind == STOCK:
        learn = stock_learner(method)
        return lambda step: learn(
            Step(source.draw(kind, step, batch_size), target.draw(kind, step, batch_size))
        )
    runtime = replace(runtime, precision="bfloat16" if kind == "bfloat16" else "float32")
    trainer = PhaseTrainer(main_phase(method), (1000, batch_size), (source, target), runtime)
    trainer.enter(method)
    return trainer.take_step


def _seconds_a_step(stepper: Callable[[int], object], steps: int, ours: bool, cuda: bool) -> float:
    torch.use_deterministic_algorithms(cuda and ours, warn_only=True)
    torch.backends.cudnn.benchmark = not ours  # as the authors' code sets it
    began = time.perf_counter()
    for step in range(steps):
        stepper(step)
    if cuda:
        torch.cuda.synchronize()
    return (time.perf_counter() - began) / steps


def rows(runtime: Runtime, rounds: int, methods: Sequence[str]) -> Iterator[Row]:
    cuda = runtime.device == "cuda"
    warm_up, steps = (PLAIN_STEPS + 1, 10) if cuda else (1, 1)
    medians: dict[str, list[float]] = {"float32": [], runtime.precision: []}
    with tempfile.TemporaryDirectory() as folder:
        sets = [street_images(Path(folder), each, FRAMES, SIZE) for each in ("source", "target")]
        for name in methods:
            contenders = {}
            for kind in (STOCK, *medians):
                stepper = _stepper(name, kind, sets, runtime)
                _seconds_a_step(stepper, warm_up, kind != STOCK, cuda)
                contenders[kind] = partial(_seconds_a_step, stepper, steps, kind != STOCK, cuda)
            seconds = take_turns(contenders, rounds)
            results = [f"stock {statistics.median(seconds[STOCK]):.3g} s"]
            for kind, so_far in medians.items():
                ratios = speed_ups(seconds[STOCK], seconds[kind])
                so_far.append(statistics.median(ratios))
                results.append(f"{kind} {spread(ratios)}")
            yield Row(f"Translator step at {SIZE}, {name}", "; ".join(results))
    means = (f"{kind} {statistics.mean(ratios):.2f}x" for kind, ratios in medians.items())
    yield Row("Translator step, mean over these methods", "; ".join(means))
