"""Joins the user's Ray cluster, or starts a private one that talks to nobody."""

import logging
import os
import re
import secrets
import site
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

from bench.cores import usable_cores
from bench.errors import UsageError

# Ray reads these as it is imported.
SILENT = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # A head started by `ray start` reports even that its reports are off, unless it has no address.
    "RAY_USAGE_STATS_REPORT_URL": "",
    "RAY_gcs_server_request_timeout_seconds": "10",
}
# Despite its name it applies on Linux too. Without it Ray listens on every interface, and opens a
# socket towards 8.8.8.8 to learn its own address.
LOOPBACK_ONLY = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
LOOPBACK_HOSTS = ("127.0.0.1", "localhost", "[::1]")
OBJECT_STORE_BYTES = 100 * 2**20  # only orders and messages pass through it


@contextmanager
def connected(address: str | None) -> Iterator[None]:
    if find_spec("ray") is None:
        raise UsageError("--executor ray needs Ray: pip install ray")
    with _joined(address) if address else private_ray():
        yield


@contextmanager
def _joined(address: str) -> Iterator[None]:
    if address == "auto":
        address = os.environ.get("RAY_ADDRESS") or address
    # Given "local", Ray would start a cluster with its own defaults.
    if not re.fullmatch(r"auto|[^/\s]+:\d+", address):
        raise UsageError(
            f"--ray-address {address}: give the head's HOST:PORT, and run bench on a cluster node"
        )
    os.environ.update(SILENT)
    if address.rpartition(":")[0] in LOOPBACK_HOSTS:
        os.environ.update(LOOPBACK_ONLY)
    import ray

    try:
        ray.init(address, logging_level=logging.ERROR)
    except (ConnectionError, ValueError, ray.exceptions.RayError) as error:
        raise UsageError(f"--ray-address {address}: {error}") from None
    try:
        yield
    finally:
        ray.shutdown()


@contextmanager
def private_ray(**options: Any) -> Iterator[str]:
    """Yields its address."""
    os.environ.update(SILENT | LOOPBACK_ONLY)
    os.environ.update(RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=secrets.token_hex(32))
    imported_before = "ray" in sys.modules
    import ray

    if imported_before and ray._private.ray_constants.ENABLE_RAY_CLUSTER:
        raise UsageError("Ray was imported too early to keep it on loopback: give --ray-address")
    for_workers = {"HOME": str(Path.home())}  # where downloaded weights are kept
    short = "/tmp" if os.name == "posix" else None  # a socket's path is at most 103 bytes
    with TemporaryDirectory(prefix="bench-ray-", dir=short, ignore_cleanup_errors=True) as home:
        # Only this file keeps the head from asking the metadata addresses which cloud it is in.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        try:
            with patch.dict(os.environ, HOME=home, PYTHONUSERBASE=site.getuserbase()):
                context = ray.init(
                    "local",
                    include_dashboard=False,
                    logging_level=logging.ERROR,
                    object_store_memory=OBJECT_STORE_BYTES,
                    resources={"TPU": 0},  # a TPU's details come from the metadata address too
                    runtime_env={"env_vars": for_workers},
                    _temp_dir=home,
                    **{"num_cpus": usable_cores()} | options,
                )
            yield context.address_info["gcs_address"]
        finally:
            ray.shutdown()
