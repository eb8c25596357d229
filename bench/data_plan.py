"""A dataset's part of the plan: its three image sets, with their fingerprints."""

from dataclasses import dataclass
from pathlib import Path

from bench.code_watch import edit_times
from bench.fingerprints import class_modules, code_digest, digest
from bench.settings import Settings
from bench.stage import Stage
from bench_datasets.dataset import Dataset, DatasetInfo, Domain, Split
from bench_datasets.prepare import fingerprint
from bench_datasets.registry import open_dataset
from reports.records import Data


@dataclass(frozen=True)
class Part:
    """One split of one domain."""

    stage: Stage
    count: int
    pixels: str  # the fingerprint without the labels; `stage.key` is the one with them


@dataclass(frozen=True)
class DataPlan:
    """Training stages are handed `source` and `target`. Only the score stage gets `scored`."""

    info: DatasetInfo
    source: Part
    target: Part
    scored: Part
    record: Data


def plan_data(name: str, root: Path | None, settings: Settings) -> DataPlan:
    dataset = open_dataset(name, {name: root} if root else {})
    info, limits = dataset.info, settings.max_images
    source = _part(dataset, "source", "train", limits.train, settings)
    target = _part(dataset, "target", "train", limits.train, settings)
    scored = _part(dataset, "target", settings.split, limits.scored, settings)
    record = Data(
        name=name,
        title=info.title,
        source=info.source,
        target=info.target,
        map_kind=info.map_kind,
        image_size=str(settings.image_size),
        split=settings.split,
        source_images=source.count,
        target_images=target.count,
        scored_images=scored.count,
        split_note=info.split_note,
        credit=info.credit,
        fingerprint=digest([part.stage.key for part in (source, target, scored)]),
    )
    return DataPlan(info, source, target, scored, record)


def _part(
    dataset: Dataset, domain: Domain, split: Split, limit: int | None, settings: Settings
) -> Part:
    frames = dataset.frames(domain, split, limit)
    content = fingerprint(frames)
    info, size = dataset.info, settings.image_size
    modules = "bench.preparation", *class_modules(type(dataset))
    pixels = digest(content.images, size, code_digest(*modules))
    stage = Stage(
        kind="data",
        key=digest(pixels, content.labels, info.map_kind, info.map_classes, info.object_classes),
        label=f"{info.name}: prepare {getattr(info, domain)} {split}",
        function="bench.preparation:prepare_set",
        arguments={"frames": frames, "info": info, "size": size},
        code=edit_times(*modules),
        family=f"prepare {info.name}",
        effort=len(frames) * 0.01,
        rank=(-1,),
    )
    return Part(stage, len(frames), pixels)
