"""Gives the row of an outside folder its stages."""

from dataclasses import replace
from functools import lru_cache

from bench.errors import UsageError
from bench.outside.matching import content_of, match
from bench.outside.rows import Outside
from bench.outside.settings import OutsideFolder
from bench.outside.stages import OutsideJob
from bench.planning.row_plan import RowPlan
from bench.planning.stage_maker import INFERENCE_EFFORT, StageMaker
from bench.stage import Stage
from bench.storage.fingerprints import code_digest, digest

STAGES = "bench.outside.stages"


def origin_of(row: RowPlan) -> OutsideFolder | None:
    method = row.contender.method
    return method.origin if issubclass(method, Outside) else None


def why_not_outside(row: RowPlan, needs_translator: bool) -> str | None:
    if not (origin := origin_of(row)):
        return None
    if not row.translations:
        return f"its folder holds translations of {origin.dataset}"
    return "its folder holds translations of the training images only" if needs_translator else None


def outside_basis(row: RowPlan) -> str | None:
    if not (origin := origin_of(row)) or not row.translations:
        return None
    job: OutsideJob = row.translations.arguments["outside"]
    return digest(job.content, origin.pretraining, code_digest(STAGES))


@lru_cache(maxsize=32)  # the seeds and columns of a plan share it
def _look_at(origin: OutsideFolder, source: Stage) -> tuple[str, int]:
    names = [frame.name for frame in source.arguments["frames"]]
    files = match(origin.folder, names, origin.suffix)
    return content_of(files), len(files[0])


def with_outside_folder(make: StageMaker, row: RowPlan, datasets: list[str]) -> RowPlan:
    """Any other row is returned as it is. Missing files stop the run here, before it trains."""
    if not (origin := origin_of(row)):
        return row
    contender, source, target = row.contender, row.train.source, row.learnt_on.target
    name = contender.method.name
    if origin.dataset is None and len(datasets) > 1:
        raise UsageError(
            f"say whose images '{name}' translates: run one of {', '.join(datasets)} with "
            f"--datasets, or --set translations.{name}.dataset={datasets[-1]}"
        )
    row = replace(row, job=None, translations=None, samples=None)
    if origin.dataset not in (None, row.data.name):
        return row
    content, styles = _look_at(origin, source.stage)
    job = OutsideJob(origin.folder, origin.suffix, content, row.seed)
    inputs = {"outside": job, "source": source.stage}
    declaration = replace(contender.declaration, style_size=int(styles > 1))
    return replace(
        row,
        contender=replace(contender, declaration=declaration),
        batches=contender.shared.batches.for_method(translates=True, multimodal=styles > 1),
        translations=make(
            "translations",
            f"{STAGES}:read_set",
            Outside,
            (content, source.pixels),
            f"read the images of {contender.name}",
            arguments=inputs,
            family="read outside translations",
            effort=source.count * INFERENCE_EFFORT,
            transient=True,
        ),
        samples=make(
            "samples",
            f"{STAGES}:read_samples",
            Outside,
            (content, source.pixels, target.pixels),
            f"draw samples of {contender.name}",
            arguments=inputs | {"target": target.stage},
            family="read outside samples",
            effort=50 * INFERENCE_EFFORT,
        ),
    )
