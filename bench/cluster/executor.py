"""Keeps each worker process on a Ray node, behind an actor that passes its messages on."""

import math
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from bench.cluster.node import Admission
from bench.errors import UsageError
from bench.execution.executor import unpack
from bench.execution.messages import Died, Done, Message, Order, Ready, Setup
from bench.execution.worker_process import WorkerProcess
from bench.machine import WORKER_BYTES, WORKERS_PER_CARD, choose_runtime
from bench.storage.store import MANIFEST
from bench.work import Runtime

PATIENCE_SECONDS = 60.0


def _nodes(device: str = "cpu") -> list[dict[str, Any]]:
    resource = "GPU" if device == "cuda" else "CPU"
    return [node for node in ray.nodes() if node["Alive"] and node["Resources"].get(resource)]


def cluster_runtime(device: str, precision: str, threads: int) -> Runtime:
    """The machine that plans may have no card, so the nodes that have one are asked."""
    if device == "mps":
        raise UsageError("--device mps: Ray does not manage Apple GPUs, so use the local executor")
    if device == "cuda" and not _nodes("cuda"):
        raise UsageError("--device cuda: no node of the Ray cluster has a GPU")
    if device == "cpu" or not _nodes("cuda"):
        return choose_runtime("cpu", precision, threads)
    runtimes = []
    for node in _nodes("cuda"):
        ask = ray.remote(max_calls=1)(choose_runtime).options(
            num_cpus=0,
            scheduling_strategy=NodeAffinitySchedulingStrategy(node["NodeID"], soft=False),
            runtime_env={"env_vars": {"RAY_EXPERIMENTAL_NOSET_CUDA_VISIBLE_DEVICES": "1"}},
        )
        try:
            runtimes.append(ray.get(ask.remote("cuda", precision, threads)))
        except ray.exceptions.RayError as error:
            raise _unfit(node["NodeManagerHostname"], error) from None
    return min(runtimes, key=lambda runtime: runtime.precision == "bfloat16")


def _unfit(node: str, error: Exception) -> UsageError:
    cause = getattr(error, "cause", None) or str(error).strip().rpartition("\n")[2]
    return UsageError(f"the node {node} cannot take part: {cause}")


def cluster_workers(runtime: Runtime) -> int:
    """As many as the nodes hold now."""

    def room(resources: dict[str, float]) -> int:
        limits = [resources.get("CPU", 0) // runtime.threads]
        limits.append(max(1, resources.get("memory", 0) // WORKER_BYTES))
        if runtime.device == "cuda":
            limits.append(resources["GPU"] * WORKERS_PER_CARD)
        return int(min(limits))

    if workers := sum(room(node["Resources"]) for node in _nodes(runtime.device)):
        return workers
    raise UsageError(
        f"no node of the Ray cluster has {runtime.threads} CPUs for a worker: "
        "add one, or give --workers to wait for an autoscaler"
    )


class RayExecutor:
    def __init__(self, admission: Admission, workers: int, say: Callable[[str], None]) -> None:
        self.runtime = admission.runtime
        self.workers = workers
        self._admission = admission
        self._say = say
        share = 0.0
        if self.runtime.device == "cuda":
            # Ray fills one card before the next, so a few workers each claim a larger share.
            cards = sum(node["Resources"]["GPU"] for node in _nodes("cuda"))
            share = math.floor(100 / min(WORKERS_PER_CARD, math.ceil(workers / cards))) / 100
        self._actor = ray.remote(WorkerProcess).options(
            num_cpus=self.runtime.threads,
            num_gpus=share,
            max_concurrency=2,  # `send` goes through while `receive` waits
            scheduling_strategy="SPREAD",
        )
        self._actors: dict[int, Any] = {}
        self._awaited: dict[int, ray.ObjectRef] = {}
        self._ready: set[int] = set()
        self._folders: dict[int, Path] = {}

    def start(self, slot: int) -> None:
        actor = self._actors[slot] = self._actor.remote()
        actor.send.remote(pickle.dumps(Setup(self.runtime, slot, self._admission)))
        self._awaited[slot] = actor.receive.remote()

    def send(self, slot: int, order: Order) -> None:
        self._folders[slot] = order.folder
        self._actors[slot].send.remote(pickle.dumps(order))

    def listen(self) -> list[tuple[int, Message]]:
        awaited = list(self._awaited.values())
        if not ray.wait(awaited, timeout=PATIENCE_SECONDS)[0] and not self._ready:
            self._say("Waiting for the Ray cluster to have room for a worker.")
        heard, _ = ray.wait(awaited, num_returns=len(awaited), timeout=0)
        return [(slot, self._read(slot)) for slot, ref in self._awaited.items() if ref in heard]

    def _read(self, slot: int) -> Message:
        try:
            message = unpack(ray.get(self._awaited[slot]))
        except ray.exceptions.RayError as error:
            if getattr(error, "actor_init_failed", False):
                raise _unfit("that Ray chose (is i2i-bench installed there?)", error) from None
            if isinstance(error, ray.exceptions.OutOfMemoryError):
                return Died("its node ran out of memory: use fewer --workers", with_its_node=True)
            return Died("its node was lost", with_its_node=True)
        self._awaited[slot] = self._actors[slot].receive.remote()
        if isinstance(message, Ready):
            self._ready.add(slot)
        if isinstance(message, Done):
            _require_visible(self._folders[slot])
        return message

    def stop(self, slot: int) -> None:
        self._ready.discard(slot)
        del self._awaited[slot]
        ray.kill(self._actors.pop(slot))


def _require_visible(folder: Path) -> None:
    # Listing a folder makes NFS forget that a name was missing from it a moment ago.
    for path in (folder.parent, folder, folder / MANIFEST):
        if path not in path.parent.iterdir():
            raise UsageError(
                f"a node stored {folder}, but this machine does not see it: "
                "--out must be on storage that every node mounts at the same path"
            )
