"""The stage that measures LPIPS between the crops of each pair."""

from pathlib import Path
from typing import Any

import numpy as np
import torch

from bench.diversity.network import load_lpips
from bench.diversity.protocol import DiversitySettings
from bench.diversity.variations import CROPS_FILE
from bench.translator.batches import to_floats
from bench.work import Work

PAIRS_AT_ONCE = 8


def measure_diversity(work: Work, settings: DiversitySettings, variations: Path) -> dict[str, Any]:
    """In float32 whatever the run's precision: rounding noise would count as diversity."""
    device = work.runtime.device
    network = load_lpips(settings.backbone, settings.weights).to(device)
    pairs = np.load(variations / CROPS_FILE, mmap_mode="r")
    total = 0.0
    for first in range(0, len(pairs), PAIRS_AT_ONCE):
        batch = pairs[first : first + PAIRS_AT_ONCE]
        with torch.no_grad():
            distances = network(to_floats(batch[:, 0], device), to_floats(batch[:, 1], device))
        total += distances.sum().item()
        work.progress((first + len(batch)) / len(pairs))
    return {"metrics": {"lpips": total / len(pairs)}}
