"""Lays an experiment out as stages, each under a key that covers all that decides its output."""

from dataclasses import dataclass, field

from bench.config.contenders import Contender
from bench.config.experiment import Experiment
from bench.diagnosis.plan import DiagnosisPlan, plan_diagnoses
from bench.outside.plan import with_outside_folder
from bench.own_weights import OwnWeights
from bench.planning.cell_plan import CellPlan, plan_cell, why_not
from bench.planning.data_plan import DataPlan, plan_data
from bench.planning.row_plan import RowPlan, plan_row
from bench.planning.stage_maker import StageMaker
from bench.stage import Stage, reachable


@dataclass
class Plan:
    experiment: Experiment
    data: list[DataPlan] = field(default_factory=list)
    rows: list[RowPlan] = field(default_factory=list)
    cells: list[CellPlan] = field(default_factory=list)
    diagnoses: list[DiagnosisPlan] = field(default_factory=list)

    @property
    def stages(self) -> list[Stage]:
        return reachable(self.goals)

    @property
    def goals(self) -> list[Stage]:
        """The stages that records are made from."""
        stages = [stage for row in self.rows for stage in (row.translator, row.samples)]
        stages += [stage for cell in self.cells for stage in (cell.task_model, cell.score)]
        stages += [diagnosis.score for diagnosis in self.diagnoses]
        return [stage for stage in stages if stage is not None]


def make_plan(experiment: Experiment) -> Plan:
    """All rows of one seed come before the next seed, so a run cut short leaves whole tables."""
    plan = Plan(experiment, plan_data(experiment))
    by_key: dict[str, Stage] = {}
    order = sorted(experiment.contenders, key=lambda c: (not c.entry.anchor, c.declaration.learns))
    tables = [(seed, data) for seed in experiment.seeds for data in plan.data]
    for number, (seed, data) in enumerate(tables):
        for turn, contender in enumerate(order):
            if _beyond_the_data(contender, data, experiment):
                continue
            maker = StageMaker(experiment.runtime, data.name, seed, (number, turn), by_key)
            row = with_outside_folder(maker, plan_row(maker, data, contender), experiment.datasets)
            reasons = {name: why_not(row, name, experiment) for name in experiment.protocols}
            # Where no task can rank the rows, their translations are all that a run is for.
            wanted = not reasons or not all(reasons.values()) or not data.scored
            if wanted and not row.not_applicable and contender.method is not OwnWeights:
                plan.rows.append(row)
            plan.cells += [
                CellPlan(row, name, reason) if reason else plan_cell(maker, row, name, experiment)
                for name, reason in reasons.items()
            ]
        if experiment.settings.diagnosis.enabled:
            cells = [c for c in plan.cells if c.row.data is data and c.row.seed == seed]
            maker = StageMaker(experiment.runtime, data.name, seed, (number,), by_key)
            plan.diagnoses += plan_diagnoses(maker, cells, experiment.settings.diagnosis)
    return plan


def _beyond_the_data(contender: Contender, data: DataPlan, experiment: Experiment) -> bool:
    """A column that stands for more labelled images than there are would bear a false name."""
    wanted = contender.shared.target_labels
    if not contender.column or wanted in (None, experiment.settings.target_labels):
        return False
    return (wanted or 0) > data.for_task(contender.shared.minor_cut).target.labelled
