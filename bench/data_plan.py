"""A dataset's part of the plan: its image sets, with their fingerprints."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

from bench.code_watch import edit_times
from bench.errors import require_known
from bench.experiment import Experiment
from bench.fingerprints import class_modules, code_digest, digest
from bench.imbalance import cut_minor_classes
from bench.settings import TASK_DATASET, Settings
from bench.stage import Stage
from bench_datasets.dataset import Dataset, DatasetInfo, Domain, Split
from bench_datasets.mixture import Mixture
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
class TrainingData:
    """All that a training stage may be handed."""

    info: DatasetInfo  # names minor classes only where they have been cut
    source: Part
    target: Part


class DataPlan:
    """One scored dataset. Only the stages that score are handed `scored` or `held_out_source`."""

    def __init__(
        self,
        name: str,
        settings: Settings,
        opened: Callable[[str], Dataset],
        by_key: dict[str, Stage],
    ) -> None:
        self._settings, self._opened, self._by_key = settings, opened, by_key
        self._dataset = opened(name)
        self._training: dict[tuple[tuple[str, ...] | None, float], TrainingData] = {}
        self.name = name
        self.size = settings.size_for(name)
        self.info = info = self._info_of(self._dataset)
        whole = self.for_task(0)
        self.scored = self._held_out("target")
        self.record = Data(
            name=name,
            title=info.title,
            source=info.source,
            target=info.target,
            map_kind=info.map_kind,
            image_size=str(self.size),
            split=settings.split,
            source_images=whole.source.count,
            target_images=whole.target.count,
            scored_images=self.scored.count,
            minor_classes=list(info.minor_classes),
            split_note=info.split_note,
            credit=info.credit,
            fingerprint=digest(
                [part.stage.key for part in (whole.source, whole.target, self.scored)],
                info.minor_classes,
            ),
        )

    @cached_property
    def held_out_source(self) -> Part:
        return self._held_out("source")

    def for_task(self, minor_cut: float) -> TrainingData:
        """The images that are translated, and that task models learn on."""
        if (None, minor_cut) not in self._training:
            self._training[None, minor_cut] = self._train(self._dataset, [self._dataset], minor_cut)
        return self._training[None, minor_cut]

    def for_translator(self, names: tuple[str, ...], minor_cut: float) -> TrainingData:
        if (names, minor_cut) not in self._training:
            wanted = dict.fromkeys(self.name if name == TASK_DATASET else name for name in names)
            parts = list(map(self._opened, wanted))
            own = parts == [self._dataset]
            dataset = self._dataset.for_translator() if own else Mixture(parts, self._dataset)
            readers = parts if own else [dataset, *parts]
            self._training[names, minor_cut] = self._train(dataset, readers, minor_cut)
        return self._training[names, minor_cut]

    def _info_of(self, dataset: Dataset) -> DatasetInfo:
        info, chosen = dataset.info, self._settings.minor_classes
        if chosen is None or info.map_kind != "classes":
            return info
        for name in chosen:
            require_known(f"class of {info.name}", name, info.map_classes)
        return replace(info, minor_classes=chosen)

    def _train(self, dataset: Dataset, readers: Sequence[Dataset], cut: float) -> TrainingData:
        info, limit = self._info_of(dataset), self._settings.max_images.train
        if cut and dataset is self._dataset:
            source = self.for_task(0).source
        else:
            source = self._part(dataset, readers, "source", "train", limit)
        target = self._part(dataset, readers, "target", "train", limit, cut)
        return TrainingData(info if cut else replace(info, minor_classes=()), source, target)

    def _held_out(self, domain: Domain) -> Part:
        split, limit = self._settings.split, self._settings.max_images.scored
        return self._part(self._dataset, [self._dataset], domain, split, limit)

    def _part(
        self,
        dataset: Dataset,
        readers: Sequence[Dataset],
        domain: Domain,
        split: Split,
        limit: int | None,
        cut: float = 0,
    ) -> Part:
        """`readers` are the datasets whose code decodes the frames."""
        info, frames = self._info_of(dataset), dataset.frames(domain, split, limit)
        label = f"{info.name}: prepare {getattr(info, domain)} {split}"
        if cut:
            frames = cut_minor_classes(frames, info, cut)
            label += f", cut by {cut:g}%"
        content = fingerprint(frames)
        modules = "bench.preparation", *(m for r in readers for m in class_modules(type(r)))
        pixels = digest(content.images, self.size, code_digest(*modules))
        key = digest(pixels, content.labels, info.map_kind, info.map_classes, info.object_classes)
        stage = Stage(
            kind="data",
            key=key,
            label=label,
            function="bench.preparation:prepare_set",
            arguments={"frames": frames, "info": info, "size": self.size},
            code=edit_times(*modules),
            family=f"prepare {info.name}",
            effort=len(frames) * (0.001 if info.map_kind == "classes" else 0.01),
            rank=(-1,),
        )
        return Part(self._by_key.setdefault(key, stage), len(frames), pixels)


def plan_data(experiment: Experiment) -> list[DataPlan]:
    @cache
    def opened(name: str) -> Dataset:
        options = experiment.dataset_options.get(name)
        return open_dataset(
            name, experiment.folders, options, download=experiment.settings.download
        )

    by_key: dict[str, Stage] = {}
    return [DataPlan(name, experiment.settings, opened, by_key) for name in experiment.datasets]
