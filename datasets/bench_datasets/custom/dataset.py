"""The user's source and target as one dataset. Opening it reports all that is wrong with them."""

from collections import defaultdict
from itertools import product
from pathlib import Path
from typing import get_args

from bench_datasets.custom.bit_depth import require_full_range
from bench_datasets.custom.formats import read_set
from bench_datasets.custom.frame import CustomFrame
from bench_datasets.custom.labelling import Labelled, match_labels
from bench_datasets.custom.leaks import Leak, find_leaks
from bench_datasets.custom.listing import ClassLabel, Item
from bench_datasets.custom.options import PATH_KEYS, CustomOptions
from bench_datasets.custom.pairing import Reading
from bench_datasets.custom.placing import find_groups, frame_names, settle_splits
from bench_datasets.custom.problems import Problems
from bench_datasets.custom.survey import survey_images
from bench_datasets.dataset import DataError, Dataset, DatasetInfo, Domain, Frame, NoImages, Split
from bench_datasets.samples import VOID
from bench_datasets.splits import place_in_order

DOMAINS: tuple[Domain, ...] = get_args(Domain)
_HELD_OUT: tuple[Split, ...] = ("val", "test")
HELD_OUT_PARTS = tuple(product(DOMAINS, _HELD_OUT))
_LEAKS_SHOWN = 10


class Custom(Dataset):
    Options = CustomOptions

    def __init__(self, options: CustomOptions) -> None:
        problems = Problems()
        items, listed = _read_sets(options, problems)
        images = (item.image for its in items.values() for item in its)
        self._pictures = survey_images(images, problems)
        labelled = match_labels(items, listed, self._pictures, options, problems)
        groups: dict[Path, str] = {}
        for domain, its in items.items():
            seen = [item.image for item in its if item.image in self._pictures]
            require_full_range(((path, self._pictures[path].bits_used) for path in seen), problems)
            groups |= find_groups(its, domain, options.groups, problems)
        split_note = settle_splits(items, groups, options, problems)
        problems.raise_any()

        self._parts: dict[tuple[Domain, Split | None], list[CustomFrame]] = defaultdict(list)
        for domain, its in items.items():
            names = frame_names(its)
            for item in sorted(its, key=lambda item: place_in_order(names[item.image])):
                image, labels = item.image, labelled.by_image.get(item.image)
                if labels is not None or item.labels is None:  # else its class is left out
                    size, content, *_ = self._pictures[image]
                    frame = CustomFrame(names[image], groups[image], image, size, content, labels)
                    self._parts[domain, item.split].append(frame)
        self._leaks: dict[tuple[Domain, Split], list[Leak]] = {}
        if options.leaks == "drop" and (dropped := self._drop_leaks()):
            split_note += f" Training images left out as leaks: {dropped:,}."
        self.info = _describe(options, labelled, split_note)
        given = (getattr(it, key) for it in (options.source, options.target) for key in PATH_KEYS)
        self.folders = [path.parent if path.is_file() else path for path in filter(None, given)]
        self.folders += {image.parent for image in self._pictures}  # data.yaml may lead elsewhere

    def frames(self, domain: Domain, split: Split, limit: int | None) -> list[Frame]:
        frames: list[Frame] = [it for it in self._unseen(domain, split) if it.labels is not None]
        if not frames:
            raise NoImages(f"the {domain} has no labelled {split} images")
        return frames[:limit]

    def unlabelled(self, domain: Domain, split: Split, limit: int | None) -> list[Frame]:
        frames: list[Frame] = [it for it in self._unseen(domain, split) if it.labels is None]
        return frames[:limit]

    def held_out_groups(self) -> set[str]:
        return {it.group for part in HELD_OUT_PARTS for it in self._parts[part]}

    def listed(self, domain: Domain, split: Split) -> list[CustomFrame]:
        """Labelled or not, and even if they leak: for looking at the data, never for scoring."""
        return self._parts[domain, split]

    def leaks(self, domain: Domain, split: Split) -> list[Leak]:
        if (domain, split) not in self._leaks:
            training = [frame for each in DOMAINS for frame in self._parts[each, "train"]]
            held_out = self._parts[domain, split]
            self._leaks[domain, split] = find_leaks(held_out, training, self._pictures)
        return self._leaks[domain, split]

    def _unseen(self, domain: Domain, split: Split) -> list[CustomFrame]:
        if split != "train" and (leaks := self.leaks(domain, split)):
            raise DataError(describe_leaks(leaks, domain, split))
        return self._parts[domain, split]

    def _drop_leaks(self) -> int:
        leaking = {leak.training.image for part in HELD_OUT_PARTS for leak in self.leaks(*part)}
        for domain in DOMAINS:
            frames = self._parts[domain, "train"]
            frames[:] = [frame for frame in frames if frame.image not in leaking]
        self._leaks = {part: [] for part in HELD_OUT_PARTS}
        return len(leaking)


def describe_leaks(leaks: list[Leak], domain: Domain, split: Split) -> str:
    lines = [f"the {domain}'s {split} split leaks into training, so its scores would be too high:"]
    lines += [f"  {leak}" for leak in leaks[:_LEAKS_SHOWN]]
    if len(leaks) > _LEAKS_SHOWN:
        lines.append(f"  ... and {len(leaks) - _LEAKS_SHOWN:,} more training images")
    lines.append("Remove them, or train without them: --set datasets.custom.leaks=drop")
    return "\n".join(lines)


def _read_sets(
    options: CustomOptions, problems: Problems
) -> tuple[dict[Domain, list[Item]], list[str]]:
    """The images of each domain, and the source's own list of classes."""
    source = Reading("source", options.source, problems)
    target = Reading("target", options.target, problems)
    for reading in (source, target):
        if not any(getattr(reading.options, key) for key in PATH_KEYS):
            raise DataError(f"your own data needs --{reading.domain} PATH")
    sources = read_set(source, class_folders=True)
    target.named.extend({it.labels.name for it in sources if isinstance(it.labels, ClassLabel)})
    targets = read_set(target, class_folders=bool(target.named))
    if shared := {item.image for item in sources} & {item.image for item in targets}:
        cause = f"is in both the source and the target, which share {len(shared):,} files"
        problems.add("sets", f"{min(shared)}: {cause}")
    return {"source": sources, "target": targets}, source.named


def _describe(options: CustomOptions, labelled: Labelled, split_note: str) -> DatasetInfo:
    boxes, classes = labelled.kind == "boxes", labelled.classes
    return DatasetInfo(
        name="custom",
        title=options.title,
        source=options.source.name or "source",
        target=options.target.name or "target",
        map_kind=labelled.kind,
        map_classes=("background", *classes)[:VOID] if boxes else classes,
        object_classes=classes if boxes else (),
        detect_each_class=True,
        may_mirror=labelled.kind != "classes" if options.mirror is None else options.mirror,
        split_note=split_note,
        credit="",
    )
