"""Times a training step of each GAN at its paper's size, beside a plain PyTorch loop."""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import torch
from torch import Tensor, nn
from torch.nn import functional

from bench.machine import choose_runtime, origin
from bench.translator.batches import Sampler
from bench.translator.build import build_method
from bench.translator.job import TranslatorJob
from bench.translator.settings import TranslatorSettings
from bench.translator.trainer import PhaseTrainer
from bench.work import Runtime
from bench.worker import configure_cuda
from bench_datasets.image_set import ImageSet
from bench_datasets.prepare import prepare
from bench_datasets.samples import Batch, Size
from bench_datasets.streets import Streets
from methods import Method, Phase, Step
from methods.registry import GANS

SIZE = Size(256, 152)
FRAMES = 8
Stepper = Callable[[int], object]


def stock_instance_norm(
    maps: Tensor, scale: Tensor | None = None, shift: Tensor | None = None
) -> Tensor:
    if scale is None or shift is None:
        return functional.instance_norm(maps)
    flat = maps.reshape(1, -1, *maps.shape[2:])
    return functional.instance_norm(flat, weight=scale.flatten(), bias=shift.flatten()).view_as(
        maps
    )


def main_phase(method: Method) -> Phase:
    return next(phase for phase in method.phases() if phase.steps is None)


def stock_stepper(method: Method, samplers: tuple[Sampler, Sampler], batch_size: int) -> Stepper:
    """The same networks and losses in float32, with PyTorch's own layout, norm and Adam."""
    method.to(memory_format=torch.contiguous_format)
    phase = main_phase(method)
    optimisers = [torch.optim.Adam(update.parameters(), 2e-4) for update in phase.updates]
    method.eval().requires_grad_(False)
    for update in phase.updates:
        nn.ModuleList(update.networks).train().requires_grad_()
    discriminators = nn.ModuleList(
        network for u in phase.updates if u.role == "discriminator" for network in u.networks
    )

    def draw(sampler: Sampler, number: int) -> Batch:
        batch = sampler.draw("stock", number, batch_size)
        return replace(batch, images=batch.images.contiguous())

    @patch("methods.norms.instance_norm", stock_instance_norm)
    def take_step(number: int) -> None:
        step = Step(*(draw(sampler, number) for sampler in samplers))  # type: ignore[arg-type]
        outputs = phase.generate(step) if phase.generate else {}
        for update, optimiser in zip(phase.updates, optimisers, strict=True):
            judging = update.role == "discriminator"
            discriminators.requires_grad_(judging)
            seen = {name: made.detach() if judging else made for name, made in outputs.items()}
            optimiser.zero_grad()
            torch.stack(list(update.losses(replace(step, outputs=seen)).values())).sum().backward()
            optimiser.step()

    return take_step


def seconds_a_step(stepper: Stepper, steps: int, runtime: Runtime, ours: bool) -> float:
    on_cuda = runtime.device == "cuda"
    torch.use_deterministic_algorithms(on_cuda and ours, warn_only=True)
    torch.backends.cudnn.benchmark = not ours  # as the authors' code sets it
    began = time.perf_counter()
    for number in range(steps):
        stepper(number)
    if on_cuda:
        torch.cuda.synchronize()
    return (time.perf_counter() - began) / steps


def time_method(
    name: str, sets: list[ImageSet], runtime: Runtime, rounds: int, steps: int
) -> dict[str, list[float]]:
    job = TranslatorJob(name, {}, TranslatorSettings(), Streets().info, 0, None)
    steppers: dict[str, Stepper] = {}
    for kind in dict.fromkeys(("stock", "float32", runtime.precision)):
        method = build_method(job, sets[0], sets[1], runtime.device)
        batch_size = method.smallest_batch(method.settings)
        source, target = (
            Sampler(images, torch.arange(FRAMES).numpy(), SIZE, True, runtime.device, 0)
            for images in sets
        )
        if kind == "stock":
            steppers[kind] = stock_stepper(method, (source, target), batch_size)
            continue
        precise = choose_runtime(runtime.device, kind, runtime.threads)
        trainer = PhaseTrainer(main_phase(method), (1000, batch_size), (source, target), precise)
        trainer.enter(method)
        steppers[kind] = trainer.take_step
    # The kinds take turns, so that a drift of the machine hits all alike. The first turn warms up.
    times: dict[str, list[float]] = {kind: [] for kind in steppers}
    for _ in range(rounds + 1):
        for kind, stepper in steppers.items():
            times[kind].append(seconds_a_step(stepper, steps, runtime, ours=kind != "stock"))
    return {kind: seconds[1:] for kind, seconds in times.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", default=GANS)
    parser.add_argument("--device", default="auto", choices=["auto", "cpu", "cuda"])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--steps", type=int, default=1, help="in each round")
    options = parser.parse_args()
    runtime = choose_runtime(options.device, "auto", torch.get_num_threads())
    if runtime.device == "cuda":
        configure_cuda(0)
    print(
        f"{origin(runtime).hardware}, torch {torch.__version__}, {runtime.threads} threads, {SIZE}"
    )

    with tempfile.TemporaryDirectory() as folder:
        streets, sets = Streets(), []
        for domain in ("source", "target"):
            frames = streets.frames(domain, "train", FRAMES)
            prepare(frames, streets.info, SIZE, Path(folder, domain))
            sets.append(ImageSet(Path(folder, domain)))
        for name in options.methods:
            times = time_method(name, sets, runtime, options.rounds, options.steps)
            stock = times.pop("stock")
            line = f"{name:<18} stock {statistics.median(stock):.3f} s"
            for kind, seconds in times.items():
                ratios = [theirs / ours for theirs, ours in zip(stock, seconds, strict=True)]
                spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
                line += f"   {kind} {statistics.median(ratios):.2f}x ({spread})"
            print(line, flush=True)


if __name__ == "__main__":
    main()
