"""What this machine offers, and the note of it that goes into every result."""

import platform
import subprocess
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch

from bench.cores import usable_cores, usable_memory
from bench.errors import UsageError
from bench.work import Runtime
from reports.records import Origin

WORKER_BYTES = 2 * 2**30
WORKERS_PER_CARD = 4
LIBRARIES = ("torch", "torchvision", "torchmetrics", "ultralytics", "numpy", "pillow")


def choose_runtime(device: Any, precision: Any, threads: int) -> Runtime:
    available: dict[str, Callable[[], bool]] = {
        "cuda": torch.cuda.is_available,
        "mps": torch.backends.mps.is_available,
        "cpu": lambda: True,
    }
    if device == "auto":
        device = next(name for name, is_there in available.items() if is_there())
    if not available[device]():
        raise UsageError(f"--device {device}: torch finds no such device on this machine")
    if precision == "auto":
        precision = "bfloat16" if _has_fast_bfloat16(device) else "float32"
    return Runtime(device, precision, threads)


def _has_fast_bfloat16(device: str) -> bool:
    if device == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    # Without these instructions bfloat16 is slower than float32.
    features = torch.cpu.get_capabilities() if device == "cpu" else {}
    return bool(features.get("avx512_bf16") or features.get("amx_bf16"))


def default_workers(runtime: Runtime) -> int:
    limits = [usable_cores() // runtime.threads, usable_memory() // WORKER_BYTES]
    if runtime.device != "cpu":
        limits.append(WORKERS_PER_CARD * max(1, torch.cuda.device_count()))
    return max(1, min(limits))


@cache
def library_version(distribution: str) -> str:
    return version(distribution)


def _code_version() -> str:
    release = library_version("i2i-bench")
    checkout = Path(__file__).parents[1]
    if not (checkout / ".git").exists():
        return release
    describe = ["git", "-C", str(checkout), "describe", "--always", "--dirty"]
    try:
        commit = subprocess.check_output(describe, text=True, stderr=subprocess.DEVNULL)
        return f"{release}+{commit.strip()}"
    except (OSError, subprocess.CalledProcessError):
        return release


@cache
def origin(runtime: Runtime) -> Origin:
    on_cuda = runtime.device == "cuda" and torch.cuda.is_available()  # a cluster's head has no card
    processor = torch.cpu.get_capabilities().get("cpu_name") or platform.machine()
    return Origin(
        code_version=_code_version(),
        versions={"python": platform.python_version()}
        | {name: library_version(name) for name in LIBRARIES},
        hardware=torch.cuda.get_device_name() if on_cuda else processor,
        device=runtime.device,
        precision=runtime.precision,
        threads=runtime.threads,
        repeats_exactly=runtime.device == "cpu",
    )
