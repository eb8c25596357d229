"""Records that wait for the stages from which they are made."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

from bench.planning.planner import Plan
from bench.recording.recorder import Recorder
from bench.stage import Failure, Stage
from reports.records import AnyRecord

MakeRecord = Callable[[Failure | None], AnyRecord]


@dataclass
class _Wanted:
    make: MakeRecord
    lacks: set[Stage]


class AwaitedRecords:
    """A stored score is not enough: curves and times come from stages that may be made again."""

    def __init__(self, plan: Plan, recorder: Recorder, missing: Iterable[Stage]) -> None:
        to_run = set(missing)
        self._wanted = [
            _Wanted(make, to_run.intersection(stages)) for make, stages in _sources(plan, recorder)
        ]

    def stored(self) -> list[AnyRecord]:
        return [wanted.make(None) for wanted in self._wanted if not wanted.lacks]

    def after(self, stage: Stage, failure: Failure | None) -> list[AnyRecord]:
        """Those that the end of this stage completes, or fails."""
        records = []
        for wanted in self._wanted:
            if stage in wanted.lacks:
                wanted.lacks = set() if failure else wanted.lacks - {stage}
                if not wanted.lacks:
                    records.append(wanted.make(failure))
        return records


def _sources(plan: Plan, recorder: Recorder) -> Iterator[tuple[MakeRecord, list[Stage | None]]]:
    for cell in plan.cells:
        stages = [cell.row.translator, cell.task_model, cell.score] if cell.goal else []
        yield partial(recorder.cell, cell), stages
    for diagnosis in plan.diagnoses:
        yield partial(recorder.diagnosis, diagnosis), [diagnosis.score]
    for row in plan.rows:
        if row.samples:
            yield partial(recorder.translator, row, row.samples), [row.translator, row.samples]
