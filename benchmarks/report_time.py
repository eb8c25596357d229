"""Times `bench report` on a large, made-up output folder."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.made_up_run import write_made_up_run
from benchmarks.timing import Row, time_command

CELLS = 1000


def rows(rounds: int) -> Iterator[Row]:
    with TemporaryDirectory() as out:
        write_made_up_run(Path(out), CELLS)
        yield Row(f"`bench report` on {CELLS:,} cells", time_command(["report", out], rounds))
