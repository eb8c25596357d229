"""The stages that diagnose the rows of one dataset and seed. None of them trains anything."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from bench.diagnosis import captions
from bench.diagnosis.settings import DiagnosisSettings
from bench.machine import library_version
from bench.outside.plan import why_not_outside
from bench.own_weights import OwnWeights
from bench.planning.cell_plan import CellPlan
from bench.planning.data_plan import Part
from bench.planning.row_plan import RowPlan
from bench.planning.stage_maker import INFERENCE_EFFORT, StageMaker
from bench.protocols import PROTOCOLS, load_protocol
from bench.stage import Stage
from bench.storage.fingerprints import code_digest, digest, settings_digest
from reports.records import Task
from reports.rows import REAL_TARGET, SOURCE_ONLY

_SURVIVAL, _REALISM = "bench.diagnosis.survival", "bench.diagnosis.realism"
_FEATURE_EFFORT = {"random": 0.002, "inception": 0.15}


@dataclass(frozen=True)
class DiagnosisPlan:
    row: RowPlan
    task: Task
    yardstick: str  # a digest of all that it rests on besides the row: the same for a whole table
    detector: str | None = None  # the protocol that judges
    not_applicable: str | None = None
    score: Stage | None = None


def plan_diagnoses(
    make: StageMaker, cells: Sequence[CellPlan], settings: DiagnosisSettings
) -> Iterator[DiagnosisPlan]:
    """For every row that trains a task model or, where none can be scored, that translates."""
    cells = [
        c for c in cells if c.protocol in PROTOCOLS and c.row.contender.method is not OwnWeights
    ]
    judges = {
        cell.protocol: cell
        for cell in sorted(cells, key=_standing)
        if cell.task_model
        and _is_real_target(cell.row)
        and load_protocol(cell.protocol).kind == "detection"
    }
    rows = {
        id(cell.row): (cell.row, stage)
        for cell in cells
        if (stage := cell.task_model or (None if cell.row.data.scored else cell.row.translations))
    }
    for row, stage in rows.values():
        in_turn = replace(make, rank=stage.rank)
        if row.contender.method.name == SOURCE_ONLY:  # it is meant to return its input
            row = replace(row, job=None, translations=None)
        yield _realism(in_turn, row, settings)
        yield from (_survival(in_turn, row, judge, settings) for judge in judges.values())


def _standing(cell: CellPlan) -> tuple[bool, int]:
    """Of several real-target rows, the last in this order judges."""
    return cell.row.contender.entry.anchor == "ceiling", cell.row.target_labels


def _is_real_target(row: RowPlan) -> bool:
    return row.contender.method.name == REAL_TARGET


def _survival(
    make: StageMaker, row: RowPlan, judge: CellPlan, settings: DiagnosisSettings
) -> DiagnosisPlan:
    data, model, source = row.data, judge.task_model, row.data.held_out_source
    assert model is not None
    shared = model.key, settings.images, settings.confidence
    planned = DiagnosisPlan(
        row,
        captions.survival_task(judge, settings),
        digest(code_digest(_SURVIVAL), shared, source and source.stage.key),
        judge.protocol,
    )
    held_out = data.scored if _is_real_target(row) else source
    if source is None or held_out is None:
        lack = f"{data.info.title} has no held-out images with labels for it in this split"
        return replace(planned, not_applicable=lack)
    if reason := why_not_outside(row, needs_translator=True) or row.why_not_held_out:
        return replace(planned, not_applicable=reason)
    translation = row.job and {
        "job": row.job,
        "target": row.learnt_on.target.stage,
        "translator": row.translator,
    }
    score = make(
        "diagnosis",
        f"{_SURVIVAL}:measure_survival",
        row.contender.method,
        (shared, held_out.stage.key, row.job and row.facts_of_translating(held_out)),
        f"objects that {judge.protocol} finds after {row.contender.name}",
        arguments={
            "task": model.arguments["job"],
            "model": model,
            "held_out": held_out.stage,
            **settings.model_dump(include={"images", "confidence"}),
            **(translation or {}),
        },
        family=f"survival by {judge.protocol}, learnt: {bool(row.translator)}",
        effort=2 * min(settings.images, held_out.count) * INFERENCE_EFFORT,
    )
    return replace(planned, score=score)


def _realism(make: StageMaker, row: RowPlan, settings: DiagnosisSettings) -> DiagnosisPlan:
    real, train = row.data.scored or row.data.for_control(0).target, row.train
    own = train.target if _is_real_target(row) else train.source
    tool = [settings_digest(settings, frozenset({"enabled", "confidence"}))]
    if settings.features == "inception":
        tool.append(library_version("torch-fidelity"))
    planned = DiagnosisPlan(
        row,
        captions.realism_task(row.data, real.count, settings),
        digest(code_digest(_REALISM), tool, real.pixels),
    )
    if min(real.count, own.count) < 2:
        return replace(planned, not_applicable="KID needs two or more images on each side")

    def stage(function: str, facts: object, label: str, part: Part, **inputs: object) -> Stage:
        return make(
            "diagnosis",
            f"{_REALISM}:{function}",
            DiagnosisSettings,
            (tool, facts),
            label,
            arguments={"settings": settings, **inputs},
            family=function,
            effort=min(settings.images, part.count) * _FEATURE_EFFORT[settings.features],
        )

    def features_of(part: Part, name: str) -> Stage:
        label = f"features of {name} images"
        return stage("extract_features", part.pixels, label, part, images=part.stage)

    reference = features_of(real, "real")
    score = stage(
        "measure_realism",
        (reference.key, own.pixels, train.target.pixels, row.translations and row.translations.key),
        f"realism of {row.contender.name}",
        own,
        reference=reference,
        images=own.stage,
        features=features_of(own, "training"),
        target=train.target.stage,
        translations=row.translations,
    )
    return replace(planned, score=score)
