"""Finds copies of a picture, also resized and re-encoded ones, from small grey thumbnails.

Dark frames all look alike in their outline, so the match is of their fine detail. Frames of a
fixed camera share that too, so no single spot may differ by more than resampling explains.
"""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from PIL import Image

from bench_datasets.samples import Size

_SIDE = 32
THUMBNAIL = Size(_SIDE, _SIDE)

_LEAST_CORRELATION = 0.9
_CANDIDATES = 3  # of each picture, from the coarse search
_NOISE = 10  # grey levels by which compression may move a spot
_EDGE_NOISE = 0.4  # and resampling, as a share of the contrast around the spot
_MOST_GAIN = 1.25  # video tools stretch levels 16 to 235 over the full range
_BLOCK = 1024

Greys = NDArray[np.float32]  # N x side x side


def thumbnail(pixels: NDArray[np.uint8]) -> bytes:
    return Image.fromarray(pixels).convert("L").tobytes()


def copies(wanted: Sequence[bytes], among: Sequence[bytes]) -> list[tuple[int, int]]:
    """Pairs of indices: one for each picture of `among` that is a copy of a wanted one."""
    originals = _greys(wanted)
    outlines = _detail(_halved(originals))
    pairs: list[tuple[int, int]] = []
    for start in range(0, len(among), _BLOCK):
        block = _greys(among[start : start + _BLOCK])
        scores = _detail(_halved(block)) @ outlines.T
        rows = np.flatnonzero(scores.max(axis=1) >= _LEAST_CORRELATION)
        for _ in range(min(_CANDIDATES, len(wanted))):
            best = scores[rows].argmax(axis=1)
            same = _same(originals[best], block[rows])
            pairs += zip(best[same].tolist(), (start + rows[same]).tolist(), strict=True)
            scores[rows, best] = -1
            rows = rows[~same]
    return pairs


def _greys(thumbnails: Sequence[bytes]) -> Greys:
    return np.frombuffer(b"".join(thumbnails), np.uint8).reshape(-1, _SIDE, _SIDE).astype("f4")


def _halved(greys: Greys) -> Greys:
    return greys[:, ::2, ::2] + greys[:, 1::2, ::2] + greys[:, ::2, 1::2] + greys[:, 1::2, 1::2]


def _detail(greys: Greys) -> NDArray[np.float32]:
    """Each spot less its neighbours, as a vector of length 1, or 0 for a blank picture."""
    around = greys[:, :-2, 1:-1] + greys[:, 2:, 1:-1] + greys[:, 1:-1, :-2] + greys[:, 1:-1, 2:]
    detail = (4 * greys[:, 1:-1, 1:-1] - around).reshape(len(greys), (greys.shape[1] - 2) ** 2)
    return detail / np.linalg.norm(detail, axis=1, keepdims=True).clip(min=1)


def _same(one: Greys, other: Greys) -> NDArray[np.bool_]:
    correlated = (_detail(one) * _detail(other)).sum(axis=1) >= _LEAST_CORRELATION
    one, other = (it - it.mean(axis=(1, 2), keepdims=True) for it in (one, other))
    spreads = [it.std(axis=(1, 2), keepdims=True).clip(min=1) for it in (one, other)]
    other = other * (spreads[0] / spreads[1]).clip(1 / _MOST_GAIN, _MOST_GAIN)
    allowed = _NOISE + _EDGE_NOISE * np.minimum(_contrast(one), _contrast(other))
    return correlated & (np.abs(one - other) <= allowed).all(axis=(1, 2))


def _contrast(greys: Greys) -> Greys:
    padded = np.pad(greys, ((0, 0), (1, 1), (1, 1)), mode="edge")
    return np.ptp(sliding_window_view(padded, (_SIDE, _SIDE), axis=(1, 2)), axis=(1, 2))
