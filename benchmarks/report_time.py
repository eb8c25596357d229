"""The processor time of `bench report` on made-up records: python -m benchmarks.report_time"""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.made_up_run import write_made_up_run


def report_seconds(cells: int = 1000, repeats: int = 3) -> list[float]:
    """The processor seconds of each repeat of the whole command, start-up included."""
    with TemporaryDirectory() as out:
        write_made_up_run(Path(out), cells)
        seconds = []
        for _ in range(repeats):
            before = os.times()
            command = [sys.executable, "-m", "bench", "report", out]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            after = os.times()
            user = after.children_user - before.children_user
            seconds.append(user + after.children_system - before.children_system)
    return seconds


if __name__ == "__main__":
    print("bench report on 1,000 cells:", ", ".join(f"{s:.2f} s" for s in report_seconds()))
