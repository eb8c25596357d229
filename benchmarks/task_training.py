"""Images a second in training the task models of `standard`, on all of the processor's cores.

Ours uses them as `bench run` does, with a process a core. The stock trainer is timed both as one
process with all threads, which is how people run it, and with a process a core.
"""

import multiprocessing
import statistics
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib.resources import files
from pathlib import Path
from threading import Barrier

import torch
import yaml

from bench.protocols.fit import warm_start
from bench.protocols.job import TaskJob
from bench.work import Runtime, Work
from bench_datasets.image_set import ImageSet
from bench_datasets.samples import Size
from bench_datasets.streets import Streets
from benchmarks.stock_tasks import TRAINERS
from benchmarks.timing import Row, speed_ups, spread, street_images, take_turns

WARM_UP_STEPS, STEPS = 8, 48
AS_USUAL, A_PROCESS_A_CORE = "stock", "stock with a process a core"


def _seconds_a_step(kind: str, job: TaskJob, data: Path, threads: int, together: Barrier) -> float:
    torch.set_num_threads(threads)
    times: list[float] = []

    def tick(share_done: float = 0) -> None:
        if len(times) == WARM_UP_STEPS - 1:
            together.wait()
        times.append(time.perf_counter())

    if kind in (AS_USUAL, A_PROCESS_A_CORE):
        TRAINERS[job.protocol](job, ImageSet(data), tick)
    else:
        runtime = Runtime(precision="bfloat16" if kind == "bfloat16" else "float32")
        with tempfile.TemporaryDirectory() as folder:
            warm_start(Work(Path(folder), runtime, tick), job, data)
    return (times[-1] - times[WARM_UP_STEPS - 1]) / (STEPS - WARM_UP_STEPS)


def rows(runtime: Runtime, rounds: int) -> Iterator[Row]:
    profile = yaml.safe_load((files("bench") / "profiles/standard.yaml").read_bytes())
    cores, size = runtime.threads, Size(*map(int, profile["image_size"].split("x")))
    precisions = list(dict.fromkeys(("float32", runtime.precision)))
    spawn = multiprocessing.get_context("spawn")
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(cores, spawn) as pool,
        spawn.Manager() as manager,
    ):
        most = max(profile["protocols"][name]["batch_size"] for name in TRAINERS)
        data = street_images(Path(folder), "source", STEPS * most, size).folder

        def seconds_an_image(kind: str, job: TaskJob) -> float:
            processes = 1 if kind == AS_USUAL else cores
            arguments = kind, job, data, cores // processes, manager.Barrier(processes)
            running = [pool.submit(_seconds_a_step, *arguments) for _ in range(processes)]
            return 1 / sum(job.settings["batch_size"] / each.result() for each in running)

        for name in TRAINERS:
            settings = profile["protocols"][name] | {"warm_steps": STEPS}
            job = TaskJob(name, settings, Streets().info, 0)
            kinds = (AS_USUAL, A_PROCESS_A_CORE, *precisions)
            seconds = take_turns({k: partial(seconds_an_image, k, job) for k in kinds}, rounds)
            for stock in (AS_USUAL, A_PROCESS_A_CORE):
                results = [f"stock {1 / statistics.median(seconds[stock]):.0f} images/s"] + [
                    f"{kind} {spread(speed_ups(seconds[stock], seconds[kind]))}"
                    for kind in precisions
                ]
                yield Row(f"Training {name} at {size}, against {stock}", "; ".join(results))
