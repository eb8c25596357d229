"""A dataset's part of the plan: its image sets, with their fingerprints."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import get_args

from bench.config.experiment import Experiment
from bench.config.settings import TASK_DATASET, Settings
from bench.config.suite_paths import CUSTOM
from bench.errors import require_known
from bench.planning.imbalance import cut_minor_classes
from bench.stage import Stage
from bench.storage.code_watch import edit_times
from bench.storage.fingerprints import class_modules, code_digest, digest
from bench_datasets.dataset import Dataset, DatasetInfo, Domain, Frame, NoImages, Split
from bench_datasets.mixture import MixedFrame, Mixture
from bench_datasets.prepare import fingerprint
from bench_datasets.registry import open_dataset
from reports.records import Data

FEW_LABELS = 0.1  # labelled target images for each source image


@dataclass(frozen=True)
class Part:
    """One split of one domain."""

    stage: Stage
    count: int
    labelled: int  # so many of its frames, which come first, have labels
    pixels: str  # the fingerprint without the labels; `stage.key` is the one with them
    own_labelled: str  # a digest of the names of its labelled frames of the scored dataset
    foreign: int  # so many of the labelled frames, which come first, are of other datasets
    origins: tuple[tuple[str, int], ...]  # each dataset's title, with its number of frames


@dataclass(frozen=True)
class TrainingData:
    """All that a training stage may be handed."""

    info: DatasetInfo  # names minor classes only where they have been cut
    source: Part
    target: Part


class DataPlan:
    """One scored dataset. Only the stages that score are handed `scored` or `held_out_source`.

    Each of the two is None where there are no labels for it.
    """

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
        self.scored = self._scored()
        self.record = Data(
            name=name,
            title=info.title,
            source=info.source,
            target=info.target,
            map_kind=info.map_kind,
            image_size=str(self.size),
            split=settings.split,
            source_images=whole.source.count,
            target_images=self.for_control(0).target.count,
            scored_images=self.scored.count if self.scored else 0,
            minor_classes=list(info.minor_classes),
            split_note=info.split_note,
            credit=info.credit,
            fingerprint=digest(
                [part and part.stage.key for part in (whole.source, whole.target, self.scored)],
                info.minor_classes,
            ),
        )

    @cached_property
    def held_out_source(self) -> Part | None:
        return self._held_out("source")

    @cached_property
    def has_few_target_labels(self) -> bool:
        """Of the user's own data, whatever `max_images` leaves. A public set is what it is."""
        if self.name != CUSTOM:
            return False
        source, target = (
            len(_labelled(self._dataset, each, "train", None)) for each in get_args(Domain)
        )
        return target < FEW_LABELS * source

    def for_task(self, minor_cut: float) -> TrainingData:
        """The images that are translated, and that task models learn on.

        A part is labelled throughout, or else has no labels and is never handed to a task model.
        """
        if (None, minor_cut) not in self._training:
            own = self._dataset
            self._training[None, minor_cut] = self._train(own, [own], minor_cut, False)
        return self._training[None, minor_cut]

    def for_translator(self, names: tuple[str, ...], minor_cut: float) -> TrainingData:
        """Labelled images and unlabelled ones."""
        if (names, minor_cut) not in self._training:
            wanted = dict.fromkeys(self.name if name == TASK_DATASET else name for name in names)
            parts = list(map(self._opened, wanted))
            own = parts == [self._dataset]
            dataset = self._dataset.for_translator() if own else Mixture(parts, self._dataset)
            readers = parts if own else [dataset, *parts]
            self._training[names, minor_cut] = self._train(dataset, readers, minor_cut, True)
        return self._training[names, minor_cut]

    def for_control(self, minor_cut: float) -> TrainingData:
        """What a method that does not learn may look at: every target image of the task."""
        own, task = self._dataset, self.for_task(minor_cut)
        if not own.unlabelled("target", "train", 1):
            return task
        return replace(task, target=self._training_part(own, [own], "target", minor_cut, True))

    def _info_of(self, dataset: Dataset) -> DatasetInfo:
        info, chosen = dataset.info, self._settings.minor_classes
        if chosen is None or info.map_kind != "classes":
            return info
        for name in chosen:
            require_known(f"class of {info.name}", name, info.map_classes)
        return replace(info, minor_classes=chosen)

    def _train(
        self, dataset: Dataset, readers: Sequence[Dataset], cut: float, with_unlabelled: bool
    ) -> TrainingData:
        info = self._info_of(dataset)
        source = self._training_part(dataset, readers, "source", 0, with_unlabelled)
        target = self._training_part(dataset, readers, "target", cut, with_unlabelled)
        return TrainingData(info if cut else replace(info, minor_classes=()), source, target)

    def _training_frames(
        self, dataset: Dataset, domain: Domain, with_unlabelled: bool
    ) -> tuple[list[Frame], list[Frame]]:
        """The labelled ones, and as many unlabelled ones as `max_images` still allows."""
        limit = self._settings.max_images.train
        unlabelled = dataset.unlabelled(domain, "train", limit)
        if not unlabelled:
            return dataset.frames(domain, "train", limit), []
        labelled = _labelled(dataset, domain, "train", limit)
        if labelled and not with_unlabelled:
            return labelled, []
        return labelled, unlabelled[: limit and limit - len(labelled)]

    def _training_part(
        self,
        dataset: Dataset,
        readers: Sequence[Dataset],
        domain: Domain,
        cut: float,
        with_unlabelled: bool,
    ) -> Part:
        info, name = self._info_of(dataset), "train"
        labelled, unlabelled = self._training_frames(dataset, domain, with_unlabelled)
        if cut:
            labelled = cut_minor_classes(labelled, info, cut)
            name += f", cut by {cut:g}%"
        if labelled and unlabelled:
            name += ", with the unlabelled"
        return self._part(info, readers, f"{getattr(info, domain)} {name}", labelled, unlabelled)

    def _scored(self) -> Part | None:
        """Target labels that are all in other splits are a mistake, which must not cost a run."""
        scored = self._held_out("target")
        if not scored and any(_labelled(self._dataset, "target", s, 1) for s in get_args(Split)):
            self._dataset.frames("target", self._settings.split, 1)  # raises, in the reader's words
        return scored

    def _held_out(self, domain: Domain) -> Part | None:
        split, limit = self._settings.split, self._settings.max_images.scored
        if frames := _labelled(self._dataset, domain, split, limit):
            name = f"{getattr(self.info, domain)} {split}"
            return self._part(self.info, [self._dataset], name, frames)
        return None

    def _part(
        self,
        info: DatasetInfo,
        readers: Sequence[Dataset],
        name: str,
        labelled: Sequence[Frame],
        unlabelled: Sequence[Frame] = (),
    ) -> Part:
        """`readers` are the datasets whose code decodes the frames."""
        foreign = [f for f in labelled if isinstance(f, MixedFrame) and not f.of_task]
        own = [f for f in labelled if not isinstance(f, MixedFrame) or f.of_task]
        frames = [*foreign, *own, *unlabelled]
        names = digest([f.frame.name if isinstance(f, MixedFrame) else f.name for f in own])
        origins = Counter(f.origin if isinstance(f, MixedFrame) else info.title for f in frames)
        content = fingerprint(frames)
        modules = "bench.preparation", *(m for r in readers for m in class_modules(type(r)))
        pixels = digest(content.images, self.size, code_digest(*modules))
        key = digest(pixels, content.labels, info.map_kind, info.map_classes, info.object_classes)
        stage = Stage(
            kind="data",
            key=key,
            label=f"{info.name}: prepare {name}",
            function="bench.preparation:prepare_set",
            arguments={"frames": frames, "info": info, "size": self.size},
            code=edit_times(*modules),
            family=f"prepare {info.name}",
            effort=len(frames) * (0.001 if info.map_kind == "classes" else 0.01),
            rank=(-1,),
        )
        stage = self._by_key.setdefault(key, stage)
        return Part(
            stage, len(frames), len(labelled), pixels, names, len(foreign), tuple(origins.items())
        )


def _labelled(dataset: Dataset, domain: Domain, split: Split, limit: int | None) -> list[Frame]:
    try:
        return dataset.frames(domain, split, limit)
    except NoImages:
        return []


def plan_data(experiment: Experiment) -> list[DataPlan]:
    @cache
    def opened(name: str) -> Dataset:
        options = experiment.dataset_options.get(name)
        return open_dataset(
            name, experiment.folders, options, download=experiment.settings.download
        )

    by_key: dict[str, Stage] = {}
    return [DataPlan(name, experiment.settings, opened, by_key) for name in experiment.datasets]
