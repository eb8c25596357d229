"""Signs that a translator has failed in one of the usual ways."""

import numpy as np
import torch
from torch.nn import functional

from bench.protocols.frames import Pixels

COLLAPSED, RETURNS_INPUT, IGNORES_Z = "collapsed", "returns its input", "ignores z"
MOVES_AWAY = "moves away from the target"

IMAGES = 64
LEAST_CHANGE, LEAST_CHANGE_BY_Z = 3.0, 1.0  # mean absolute differences, out of 255
LEAST_VARIETY = 0.1  # as a share of that of real images
MOST_KID_GROWTH, KID_NOISE = 1.5, 0.002
_THUMBNAIL_SIDE = 8


def flags(source: Pixels, target: Pixels, plain: Pixels, sampled: Pixels | None) -> list[str]:
    """`plain` translates `source` with z = 0, and `sampled` with a z for each image."""
    outputs = [plain] if sampled is None else [plain, sampled]
    raised = {
        COLLAPSED: _variety(plain) < LEAST_VARIETY * min(_variety(source), _variety(target)),
        RETURNS_INPUT: all(_difference(source, each) < LEAST_CHANGE for each in outputs),
        IGNORES_Z: sampled is not None and _difference(plain, sampled) < LEAST_CHANGE_BY_Z,
    }
    return [flag for flag, is_raised in raised.items() if is_raised]


def realism_flags(kid: float, kid_of_input: float) -> list[str]:
    return [MOVES_AWAY] if kid > MOST_KID_GROWTH * max(kid_of_input, KID_NOISE) else []


def _difference(some: Pixels, others: Pixels) -> float:
    pairs = zip(some[:IMAGES], others[:IMAGES], strict=True)
    return float(np.mean([np.abs(one.astype(np.int16) - other).mean() for one, other in pairs]))


def _variety(images: Pixels) -> float:
    """The median distance to the nearest other image, which a few repeated outputs bring to 0.

    Between thumbnails, so that noise does not pass for variety.
    """
    if len(images) < 2:
        return 0.0
    planes = (torch.tensor(image).permute(2, 0, 1).float() for image in images[:IMAGES])
    small = torch.stack([functional.adaptive_avg_pool2d(each, _THUMBNAIL_SIDE) for each in planes])
    distances = torch.cdist(small.flatten(1), small.flatten(1), p=1).fill_diagonal_(torch.inf)
    return distances.amin(dim=1).median().item()
