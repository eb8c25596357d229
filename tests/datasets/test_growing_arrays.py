from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bench_datasets.growing_arrays import JOURNAL_FILE, growing_arrays
from bench_datasets.prepare import prepare
from bench_datasets.registry import open_dataset
from bench_datasets.samples import Size

RANDOM = np.random.default_rng(0)
ARRAYS = {
    "wide.npy": RANDOM.integers(1, 256, (9, 20, 3), np.uint8),
    "narrow.npy": RANDOM.integers(1, 256, (9, 5), np.uint8),
}


def write(folder, until=9):
    """Returns the rows that it found written."""
    shapes = {name: array.shape for name, array in ARRAYS.items()}
    with growing_arrays(folder, shapes, resume=True) as written:
        found = written.rows
        assert written.notes == list(range(0, found, 2))
        for first in range(found, until, 2):
            written.append([array[first : first + 2] for array in ARRAYS.values()], first)
    return found


@settings(derandomize=True, deadline=None, max_examples=80)
@given(
    until=st.integers(0, 9),
    name=st.sampled_from([*ARRAYS, JOURNAL_FILE]),
    kept=st.floats(0, 1),
    zeros=st.integers(0, 300),
)
def test_a_torn_file_costs_rows_and_never_changes_them(until, name, kept, zeros):
    with TemporaryDirectory() as place:
        folder = Path(place)
        write(folder, until)
        content = (folder / name).read_bytes()
        (folder / name).write_bytes(content[: int(len(content) * kept)] + bytes(zeros))
        found = write(folder)
        assert kept < 1 or found >= until
        assert write(folder) == 9
        for file, array in ARRAYS.items():
            assert np.array_equal(np.load(folder / file), array)


def test_an_interrupted_preparation_goes_on_to_the_same_files(tmp_path):
    streets = open_dataset("streets", {})
    given = streets.frames("source", "train", 4), streets.info, Size(64, 32)

    def interrupt(share):
        if share == 1:
            raise KeyboardInterrupt

    prepare(*given, tmp_path / "whole")
    with pytest.raises(KeyboardInterrupt):
        prepare(*given, tmp_path / "resumed", interrupt)
    shares = []
    prepare(*given, tmp_path / "resumed", shares.append, resume=True)
    assert shares == [1]
    for file in (tmp_path / "whole").iterdir():
        assert (tmp_path / "resumed" / file.name).read_bytes() == file.read_bytes()
