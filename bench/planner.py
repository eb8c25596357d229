"""Lays an experiment out as stages, each under a key that covers all that decides its output."""

from dataclasses import dataclass, field, replace
from typing import Any

from bench.code_watch import edit_times
from bench.data_plan import DataPlan, plan_data
from bench.experiment import Contender, Experiment
from bench.fingerprints import class_modules, code_digest, digest, settings_digest
from bench.machine import library_version
from bench.protocols import load_protocol
from bench.protocols.job import TaskJob
from bench.stage import Stage, reachable
from bench.translator.job import TranslatorJob
from bench.translator.settings import TranslatorSettings, resolve_schedule
from reports.rows import REAL_TARGET, SOURCE_ONLY

# First guesses at the seconds for one image, which the progress display corrects as it goes.
TRANSLATOR_EFFORT, TASK_EFFORT, INFERENCE_EFFORT = 0.07, 0.006, 0.003
# Translators start this many rows early, so that no run ends with one of them running alone.
TRANSLATOR_LEAD = 2.5


@dataclass(frozen=True, kw_only=True)
class RowPlan:
    data: DataPlan
    contender: Contender
    seed: int
    target_labels: int  # how many labelled target images it reads
    translator: Stage | None = None
    translations: Stage | None = None
    samples: Stage | None = None


@dataclass(frozen=True)
class CellPlan:
    row: RowPlan
    protocol: str
    not_applicable: str | None = None
    task_model: Stage | None = None
    score: Stage | None = None


@dataclass
class Plan:
    experiment: Experiment
    data: list[DataPlan] = field(default_factory=list)
    rows: list[RowPlan] = field(default_factory=list)
    cells: list[CellPlan] = field(default_factory=list)

    @property
    def stages(self) -> list[Stage]:
        return reachable(self.goals)

    @property
    def goals(self) -> list[Stage]:
        """The stages that records are made from."""
        stages = [stage for row in self.rows for stage in (row.translator, row.samples)]
        stages += [stage for cell in self.cells for stage in (cell.task_model, cell.score)]
        return [stage for stage in stages if stage is not None]


def make_plan(experiment: Experiment) -> Plan:
    """All rows of one seed come before the next seed, so a run cut short leaves whole tables."""
    plan = Plan(experiment)
    plan.data = [
        plan_data(*dataset, experiment.settings) for dataset in experiment.datasets.items()
    ]
    by_key: dict[str, Stage] = {}
    order = sorted(
        experiment.contenders,
        key=lambda c: (c.method.name not in (SOURCE_ONLY, REAL_TARGET), c.declaration.learns),
    )
    tables = [(seed, data) for seed in experiment.seeds for data in plan.data]
    for number, (seed, data) in enumerate(tables):
        table = _TablePlanner(experiment, data, seed, number, by_key)
        reasons = {
            name: load_protocol(name).unsupported(data.info) for name in experiment.protocols
        }
        nothing_to_score = bool(reasons) and all(reasons.values())
        for turn, contender in enumerate(order):
            row = table.row(contender, turn)
            if not nothing_to_score:
                plan.rows.append(row)
            plan.cells += [
                CellPlan(row, protocol, reason) if reason else table.cell(row, protocol, turn)
                for protocol, reason in reasons.items()
            ]
    return plan


@dataclass(frozen=True)
class _TablePlanner:
    """Plans the stages of one dataset and seed."""

    experiment: Experiment
    data: DataPlan
    seed: int
    number: int
    by_key: dict[str, Stage]

    def _stage(
        self,
        kind: str,
        function: str,
        actor: type,
        facts: object,
        turn: float,
        label: str,
        **rest: Any,
    ) -> Stage:
        """`actor` is the method or protocol whose code `function` runs."""
        modules = function.partition(":")[0], *class_modules(actor)
        shared = self.experiment.runtime, library_version("torch"), self.data.info, self.seed
        key = digest(function, code_digest(*modules), shared, facts)
        label = f"{self.data.info.name}, seed {self.seed}: {label}"
        rest |= {"rank": (self.number, turn), "code": edit_times(*modules)}
        stage = Stage(kind=kind, key=key, label=label, function=function, **rest)
        return self.by_key.setdefault(key, stage)

    def row(self, contender: Contender, turn: int) -> RowPlan:
        data, method, declared = self.data, contender.method, contender.declaration
        limit = self.experiment.settings.target_labels
        reads_labels = "target" in declared.labels or not method.translates
        labelled = min(limit or data.target.count, data.target.count) if reads_labels else 0
        row = RowPlan(data=data, contender=contender, seed=self.seed, target_labels=labelled)
        if not method.translates:
            return row

        # What a method does not use is kept from it, so that it can stay out of the key.
        schedule = contender.translator if declared.learns else TranslatorSettings()
        job = TranslatorJob(
            method.name,
            contender.settings.model_dump(),
            schedule,
            data.info,
            self.seed,
            labelled or None,
        )
        facts = (
            method.name,
            settings_digest(contender.settings),
            settings_digest(schedule),
            data.source.stage.key if "source" in declared.labels else data.source.pixels,
            data.target.stage.key if reads_labels else data.target.pixels,
            labelled,
        )
        inputs = {"job": job, "source": data.source.stage, "target": data.target.stage}
        translator = None
        if declared.learns:
            steps, batch = resolve_schedule(method, schedule, data.source.count, data.target.count)
            translator = self._stage(
                "translator",
                "bench.translator.fit:fit_translator",
                method,
                facts,
                max(turn - TRANSLATOR_LEAD, 1.5),
                f"train {contender.name}",
                arguments=inputs,
                family="translator",
                effort=steps * batch * TRANSLATOR_EFFORT,
            )

        def apply(kind: str, function: str, verb: str, images: int) -> Stage:
            return self._stage(
                kind,
                f"bench.translator.translate:{function}",
                method,
                (facts, translator and translator.key),
                turn,
                f"{verb} {contender.name}",
                arguments=inputs | {"translator": translator},
                family=f"{kind}, learnt: {declared.learns}",
                effort=images * INFERENCE_EFFORT,
                transient=kind == "translations",
            )

        return replace(
            row,
            translator=translator,
            translations=apply("translations", "translate_set", "translate by", data.source.count),
            samples=apply("samples", "translate_samples", "draw samples of", 50),
        )

    def cell(self, row: RowPlan, name: str, turn: int) -> CellPlan:
        data, protocol = self.data, load_protocol(name)
        settings = self.experiment.protocol_settings[name]
        job = TaskJob(name, settings.model_dump(), data.info, self.seed)
        tool = name, [library_version(n) for n in protocol.libraries]
        start = None
        if settings.warm_steps:
            start = self._stage(
                "task-model",
                "bench.protocols.fit:warm_start",
                protocol,
                (tool, settings_digest(settings, settings.row_fields), data.source.stage.key),
                -1,
                f"warm start of {name}",
                arguments={"job": job, "train": data.source.stage},
                family=f"fit {name}",
                effort=settings.warm_steps * settings.batch_size * TASK_EFFORT,
            )

        train = (data.source if row.translations else data.target).stage
        labelled = None if row.translations else row.target_labels
        inputs = {"train": train, "start": start, "translations": row.translations}
        task_model = self._stage(
            "task-model",
            "bench.protocols.fit:fit_task_model",
            protocol,
            (tool, settings_digest(settings), labelled, [s and s.key for s in inputs.values()]),
            turn,
            f"fit {name} on {row.contender.name}",
            arguments=inputs | {"job": job, "target_labels": labelled},
            family=f"fit {name}",
            effort=settings.steps * settings.batch_size * TASK_EFFORT,
        )
        score = self._stage(
            "score",
            "bench.protocols.score:score_task_model",
            protocol,
            (task_model.key, data.scored.stage.key),
            turn - 0.1,
            f"score {name} on {row.contender.name}",
            arguments={"job": job, "model": task_model, "test": data.scored.stage},
            family=f"score {name}",
            effort=data.scored.count * INFERENCE_EFFORT,
        )
        return CellPlan(row, name, None, task_model, score)
