"""Moves batches to the run's device without making it wait."""

import numpy as np
import torch
from torch import Tensor


def to_device(values: np.ndarray | Tensor, device: torch.device | str) -> Tensor:
    """On a CPU the result may share the memory of `values`."""
    if isinstance(values, np.ndarray):
        values = torch.from_numpy(np.require(values, requirements="W"))
    if torch.device(device).type != "cuda":
        return values.to(device)
    # A copy from ordinary memory would first wait for all that the card has been asked to do.
    return values.pin_memory().to(device, non_blocking=True)
