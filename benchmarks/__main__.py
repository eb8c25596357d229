"""Times the harness beside stock implementations. Run it on an otherwise idle machine."""

import argparse
from collections.abc import Callable, Iterable

import torch

from bench.cores import usable_cores
from bench.execution.worker import configure_cuda
from bench.machine import choose_runtime, origin
from bench.offline import keep_libraries_offline
from benchmarks import (
    folder_translation,
    harness,
    preparation,
    report_time,
    task_training,
    translator_step,
)
from benchmarks.timing import Row

METHODS = "cyclegan,unit,auggan,cycada,augcgan,munit,multimodal-auggan,label-cyclegan"


def main() -> None:
    parts: dict[str, Callable[[], Iterable[Row]]] = {
        "translators": lambda: translator_step.rows(
            runtime, options.rounds, options.methods.split(",")
        ),
        "tasks": lambda: task_training.rows(processor, options.rounds),
        "folder": lambda: folder_translation.rows(processor, options.rounds),
        "report": lambda: report_time.rows(options.rounds),
        "preparation": lambda: preparation.rows(options.rounds),
        "harness": harness.rows,
    }
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)} (default: all)")
    parser.add_argument("--device", default="cpu", choices=["cpu", "cuda"], help="of translators")
    parser.add_argument("--methods", default=METHODS)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"there is no part {', '.join(sorted(unknown))}")

    keep_libraries_offline()
    torch.set_num_threads(usable_cores())
    processor = choose_runtime("cpu", "auto", usable_cores())
    runtime = choose_runtime(options.device, "auto", usable_cores())
    if runtime.device == "cuda":
        configure_cuda(0)
    print(f"{origin(runtime).hardware}, {runtime.threads} cores, torch {torch.__version__}.")
    print(f"Ratios: stock time over ours, the median of {options.rounds} rounds, and their range.")
    print("Nothing is compiled.\n\n| What | Result |\n|---|---|")
    for name in options.parts or parts:
        for row in parts[name]():
            print(f"| {row.what} | {row.result} |", flush=True)


if __name__ == "__main__":
    main()
