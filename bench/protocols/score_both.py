"""Scores a task model on held-out source images too, so that forgetting shows."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from bench.protocols.job import TaskJob
from bench.protocols.score import score_task_model
from bench.work import Work


def score_in_both_domains(
    work: Work, job: TaskJob, model: Path, test: Path, source_test: Path
) -> dict[str, Any]:
    """The target's scores, with the source's metrics beside them as `source_NAME`."""
    with TemporaryDirectory() as unused:
        first = replace(work, folder=Path(unused), progress=lambda share: work.progress(share / 2))
        source = score_task_model(first, job, model, source_test)["metrics"]
    second = replace(work, progress=lambda share: work.progress((1 + share) / 2))
    scores = score_task_model(second, job, model, test)
    scores["metrics"] |= {f"source_{name}": value for name, value in source.items()}
    return scores
