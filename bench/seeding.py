"""Randomness as a function of the seed and the step, so that there is no random state to save."""

import hashlib
import random
from functools import lru_cache

import numpy as np
import torch
from numpy.typing import NDArray


def derive_seed(*parts: int | str) -> int:
    return int.from_bytes(hashlib.sha256(repr(parts).encode()).digest()[:7])


def seed_generators(*parts: int | str) -> None:
    seed = derive_seed(*parts)
    random.seed(seed)
    np.random.seed(seed % 2**32)
    # torch.manual_seed would also queue a call for each absent device, which is slow in a loop.
    torch.default_generator.manual_seed(seed)
    if torch.cuda.is_initialized():
        torch.cuda.manual_seed(seed)
    elif torch.backends.mps.is_available():
        torch.mps.manual_seed(seed)


@lru_cache(maxsize=16)
def _permutation(count: int, seed: int) -> NDArray[np.int64]:
    return np.random.default_rng(seed).permutation(count)


def batch_indices(count: int, batch_size: int, step: int, *parts: int | str) -> NDArray[np.int64]:
    """The batch at `step` of an endless series of shuffled passes over `count` items."""
    positions = (divmod(step * batch_size + slot, count) for slot in range(batch_size))
    return np.array(
        [_permutation(count, derive_seed(*parts, epoch))[offset] for epoch, offset in positions]
    )


def labelled_indices(count: int, target_labels: int | None, seed: int) -> NDArray[np.int64]:
    """The target frames whose labels may be read: the same ones for every row of a seed."""
    return np.sort(_permutation(count, derive_seed(seed, "target labels"))[:target_labels])
