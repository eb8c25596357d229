from collections import Counter

import pytest

from bench_datasets.splits import split_of

SHARES = {"train": 0.55, "val": 0.10, "test": 0.35}


def test_groups_fall_into_splits_by_their_shares():
    counts = Counter(split_of(f"{ride:08x}", SHARES) for ride in range(10_000))
    assert {split: n / 10_000 for split, n in counts.items()} == pytest.approx(SHARES, abs=0.015)
