"""The stages of one row under one protocol."""

from dataclasses import dataclass, replace
from typing import Any

from bench.config.experiment import Experiment
from bench.diversity.protocol import Diversity, DiversitySettings
from bench.machine import library_version
from bench.outside.plan import why_not_outside
from bench.own_weights import OwnWeights
from bench.planning.row_plan import RowPlan
from bench.planning.stage_maker import INFERENCE_EFFORT, TASK_EFFORT, StageMaker
from bench.protocols import DIVERSITY, load_protocol
from bench.protocols.job import TaskJob
from bench.protocols.protocol import Protocol, TaskSettings
from bench.stage import Stage
from bench.storage.fingerprints import settings_digest

LPIPS_EFFORT = 0.08


@dataclass(frozen=True)
class CellPlan:
    row: RowPlan
    protocol: str
    not_applicable: str | None = None
    task_model: Stage | None = None  # under `diversity`, the translations that are compared
    score: Stage | None = None

    @property
    def goal(self) -> Stage | None:
        """Without test labels a task model is still trained, for export."""
        return self.score or self.task_model


def why_not(row: RowPlan, name: str, experiment: Experiment) -> str | None:
    """The reason why there can be no such cell, if there is one."""
    if reason := why_not_outside(row, needs_translator=name == DIVERSITY):
        return reason
    info, learnt, contender = row.data.info, row.learnt_on.info, row.contender
    settings = experiment.protocol_settings[name]
    if name == DIVERSITY:
        reason = Diversity.unsupported(info, settings, contender.declaration)
        if not reason and not row.data.held_out_source:
            reason = f"{info.title} has no labelled {info.source} images that are held out"
    else:
        reason = _why_no_task_model(row, load_protocol(name), settings)
    reason = reason or row.not_applicable
    needs_labels = contender.declaration.translates_with_labels
    if not reason and needs_labels and name == DIVERSITY:
        return row.why_not_held_out
    if not reason and needs_labels and learnt.map_classes != info.map_classes:
        return f"it translates with the image's labels, and learns other classes on {learnt.title}"
    return reason


def _why_no_task_model(
    row: RowPlan, protocol: type[Protocol[Any]], settings: TaskSettings
) -> str | None:
    info = row.data.info
    if not row.train.source.labelled:
        return f"there are no labelled {info.source} images to train on"
    if reason := protocol.unsupported(info):
        return reason
    if row.contender.method is OwnWeights and not settings.start_file:
        return f"no weights were given for {protocol.title}"
    if row.batches.target and not row.labels_in_batches:
        return f"there are no labelled {info.target} images to train on"
    return None


def plan_cell(make: StageMaker, row: RowPlan, name: str, experiment: Experiment) -> CellPlan:
    settings = experiment.protocol_settings[name]
    if name == DIVERSITY:
        return _diversity_cell(make, row, settings)
    data, protocol = row.data, load_protocol(name)
    protocol.check(settings, data.info)
    job = TaskJob(name, settings.model_dump(), data.info, row.seed)
    task_model = _task_model(make, row, job, settings)
    if not data.scored:
        reason = f"there are no labelled {data.info.target} images to score on"
        return CellPlan(row, name, reason, task_model)
    function, tests = "bench.protocols.score:score_task_model", {"test": data.scored}
    if experiment.settings.score_source and data.held_out_source:
        function = "bench.protocols.score_both:score_in_both_domains"
        tests["source_test"] = data.held_out_source
    score = make(
        "score",
        function,
        protocol,
        (task_model.key, *(part.stage.key for part in tests.values())),
        f"score {name} on {row.contender.name}",
        arguments={"job": job, "model": task_model} | {n: part.stage for n, part in tests.items()},
        family=f"score {name}",
        effort=sum(part.count for part in tests.values()) * INFERENCE_EFFORT,
    )
    return CellPlan(row, name, None, task_model, score)


def _task_model(make: StageMaker, row: RowPlan, job: TaskJob, settings: TaskSettings) -> Stage:
    name, protocol, batches = job.protocol, load_protocol(job.protocol), row.batches
    tool = name, job.info, [library_version(library) for library in protocol.libraries]
    if row.contender.method is OwnWeights:
        return make(
            "task-model",
            "bench.protocols.fit:keep_untouched",
            protocol,
            (tool, settings_digest(settings)),
            f"read the weights of {name}",
            arguments={"job": job},
            family=f"read {name}",
            effort=1.0,
        )
    source = row.train.source.stage
    start = None
    if settings.warm_steps:
        start = make(
            "task-model",
            "bench.protocols.fit:warm_start",
            protocol,
            (tool, settings_digest(settings, settings.row_fields), source.key),
            f"warm start of {name}",
            arguments={"job": job, "train": source},
            family=f"fit {name}",
            effort=settings.warm_steps * settings.batch_size * TASK_EFFORT,
        )

    inputs = {
        "source": source if batches.source or batches.translated else None,
        "target": row.train.target.stage if batches.target else None,
        "translations": row.translations if batches.translated else None,
        "start": start,
    }
    labelled = row.labels_in_batches or None
    keys = [stage and stage.key for stage in inputs.values()]
    return make(
        "task-model",
        "bench.protocols.fit:fit_task_model",
        protocol,
        (tool, settings_digest(settings), settings_digest(batches), labelled, keys),
        f"fit {name} on {row.contender.name}",
        arguments=inputs | {"job": job, "batches": batches, "target_labels": labelled},
        family=f"fit {name}",
        effort=settings.steps * settings.batch_size * TASK_EFFORT,
    )


def _diversity_cell(make: StageMaker, row: RowPlan, settings: DiversitySettings) -> CellPlan:
    held_out, contender = row.data.held_out_source, row.contender
    assert row.job and held_out
    # The vehicles are those of the scored dataset, wherever the translator learnt.
    info = replace(row.job.info, object_classes=row.data.info.object_classes)
    pairs = min(settings.images, held_out.count) * settings.pairs
    variations = make(
        "variations",
        "bench.diversity.variations:translate_variations",
        contender.method,
        (
            row.facts_of_translating(held_out),
            held_out.stage.key,
            settings_digest(settings, settings.measure_fields),
        ),
        f"vary z of {contender.name}",
        arguments={
            "job": replace(row.job, info=info),
            "settings": settings,
            "held_out": held_out.stage,
            "target": row.learnt_on.target.stage,
            "translator": row.translator,
        },
        family="variations",
        effort=2 * pairs * INFERENCE_EFFORT,
    )
    score = make(
        "score",
        "bench.diversity.measure:measure_diversity",
        Diversity,
        (
            variations.key,
            settings_digest(settings),
            list(map(library_version, Diversity.libraries)),
        ),
        f"score {DIVERSITY} on {contender.name}",
        arguments={"settings": settings, "variations": variations},
        family=f"score {DIVERSITY}",
        effort=pairs * LPIPS_EFFORT,
    )
    return CellPlan(row, DIVERSITY, None, variations, score)
