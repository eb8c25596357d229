import os
from pathlib import Path

import pytest

from bench.offline import keep_libraries_offline

keep_libraries_offline()
# The test processes already fill the cores; their OpenMP threads would spin waiting for each other.
os.environ["OMP_NUM_THREADS"] = "1"


@pytest.fixture(scope="session")
def real_data():
    """Gives a real dataset's folder by name, or skips the test."""

    def folder(name):
        if not os.environ.get("I2I_BENCH_DATA"):
            pytest.skip("I2I_BENCH_DATA does not name a folder of real datasets")
        path = Path(os.environ["I2I_BENCH_DATA"]) / name
        if not path.is_dir():
            pytest.skip(f"I2I_BENCH_DATA holds no {name}")
        return path

    return folder
