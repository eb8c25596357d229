"""Splits and orders that depend on names alone, so that no frame moves when others are added."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from bench_datasets.dataset import Dataset, DatasetInfo, Domain, Frame, NoImages, Split

Placed = tuple[Domain, Split, Frame]


def split_of(group: str, shares: Mapping[Split, float]) -> Split:
    """Draws a split for a ride, sequence or person. The shares add up to 1."""
    position = _position(f"split:{group}")
    *earlier, last = shares
    for split in earlier:
        position -= shares[split]
        if position < 0:
            return split
    return last


def place_in_order(name: str) -> float:
    """Sorts frames into their fixed shuffled order."""
    return _position(f"order:{name}")


def _position(text: str) -> float:
    """A fixed, evenly spread number from 0 to 1."""
    digest = hashlib.sha256(text.encode(errors="backslashreplace")).digest()
    return int.from_bytes(digest[:6]) / 2**48


class ListedDataset(Dataset):
    """A dataset on disk, whose reader has given each frame its domain and split."""

    def __init__(self, info: DatasetInfo, root: Path, placed: Iterable[Placed]) -> None:
        self.info = info
        self._root = root
        self._placed: Sequence[Placed] = sorted(
            placed, key=lambda each: place_in_order(each[2].name)
        )

    def frames(self, domain: Domain, split: Split, limit: int | None) -> list[Frame]:
        in_domain = [(its_split, frame) for its, its_split, frame in self._placed if its == domain]
        frames = [frame for its_split, frame in in_domain if its_split == split]
        if not frames:
            kind = self.info.source if domain == "source" else self.info.target
            raise NoImages(
                f"{self._root}: the {split} split has no {kind} images "
                f"(all splits together have {len(in_domain):,}). {self.info.split_note}"
            )
        return frames[:limit]
