import json
import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image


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


@pytest.fixture(scope="session")
def write_image():
    def write(path, pixels, **options):
        path.parent.mkdir(parents=True, exist_ok=True)
        image = pixels if isinstance(pixels, Image.Image) else Image.fromarray(np.asarray(pixels))
        image.save(path, **options)
        return path

    return write


@pytest.fixture(scope="session")
def write_json():
    def write(path, content):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(content, indent=1))
        return path

    return write
