"""Several scene datasets as one for a translator, with label maps in common classes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

import numpy as np

from bench_datasets.dataset import DataError, Dataset, DatasetInfo, Domain, Frame, Split
from bench_datasets.label_maps import label_map
from bench_datasets.samples import VOID, Sample, Size

# Each common class, and the datasets' own names that it covers. Any other name is void.
_SCENE_CLASSES = {
    "sky": (),
    "road": ("lane marking",),
    "pavement": ("sidewalk",),
    "building": ("wall",),
    "fence": (),
    "vegetation": ("tree", "terrain"),
    "pole": ("infrastructure",),
    "sign": ("traffic sign", "traffic light"),
    "person": ("pedestrian",),
    "cycle": ("bicycle", "motorcycle", "rider", "bicyclist"),
    "vehicle": ("car", "van", "truck", "bus", "train"),
}
_COMMON_NAME = {name: common for common, own in _SCENE_CLASSES.items() for name in (common, *own)}
_BOX_CLASSES = ("background", "vehicle")


@dataclass(frozen=True)
class _Relabelling:
    from_boxes: bool
    table: tuple[int, ...]  # the common class of each class of the frame's own map


@dataclass(frozen=True)
class MixedFrame:
    name: str
    frame: Frame
    relabelling: _Relabelling
    origin: str  # the title of its part
    of_task: bool  # its part is the scored dataset

    @property
    def group(self) -> str:
        return self.frame.group

    def image_fingerprint(self) -> str:
        return self.frame.image_fingerprint()

    def label_fingerprint(self) -> str:
        return f"{self.relabelling}:{self.frame.label_fingerprint()}"

    def load(self, size: Size) -> Sample:
        sample, table = self.frame.load(size), self.relabelling.table
        own = label_map(replace(sample, mask=None) if self.relabelling.from_boxes else sample)
        lookup = np.full(VOID + 1, VOID, np.uint8)
        lookup[: len(table)] = table
        return Sample(sample.image, mask=lookup[own])


class Mixture(Dataset):
    """The parts' translator frames, without any group on which `task` is scored."""

    def __init__(self, parts: Sequence[Dataset], task: Dataset) -> None:
        self.parts, self._task = parts, task
        self._learnt_on = [part.for_translator() for part in parts]
        self._held_out = task.held_out_groups()
        infos = [part.info for part in self._learnt_on]
        has_masks = all(info.map_kind == "masks" for info in infos)
        self._relabellings = [(_to_scene if has_masks else _to_boxes)(info) for info in infos]
        self.info = DatasetInfo(
            name="+".join(info.name for info in infos),
            title=" + ".join(info.title for info in infos),
            source=" or ".join(dict.fromkeys(info.source for info in infos)),
            target=" or ".join(dict.fromkeys(info.target for info in infos)),
            map_kind="masks" if has_masks else "boxes",
            map_classes=tuple(_SCENE_CLASSES) if has_masks else _BOX_CLASSES,
            may_mirror=all(info.may_mirror for info in infos),
            split_note=" ".join(dict.fromkeys(info.split_note for info in infos)),
            credit=" ".join(dict.fromkeys(info.credit for info in infos)),
        )

    def frames(self, domain: Domain, split: Split, limit: int | None) -> list[Frame]:
        """One of each part in turn. The limit holds for each, so adding a part thins no other."""
        if split != "train":
            raise ValueError("a mixture is for training only")
        columns: list[list[Frame]] = []
        for given, part, relabelling in zip(
            self.parts, self._learnt_on, self._relabellings, strict=True
        ):
            frames = [f for f in part.frames(domain, split, None) if f.group not in self._held_out]
            if not frames:
                raise DataError(f"{part.info.name}: all of its {domain} images are held out")
            name, traits = part.info.name, (relabelling, part.info.title, given is self._task)
            columns.append([MixedFrame(f"{name}-{f.name}", f, *traits) for f in frames[:limit]])
        return [frame for row in zip_longest(*columns) for frame in row if frame]


def _to_scene(info: DatasetInfo) -> _Relabelling:
    ids = {name: index for index, name in enumerate(_SCENE_CLASSES)}
    names = _common_names(info, info.map_classes)
    return _Relabelling(False, tuple(ids.get(name, VOID) for name in names))


def _to_boxes(info: DatasetInfo) -> _Relabelling:
    """Boxes wherever there are any, so that a vehicle has the same shape in every part."""
    from_boxes = bool(info.object_classes)
    own = ("background", *info.object_classes) if from_boxes else info.map_classes
    names = _common_names(info, own)
    return _Relabelling(from_boxes, tuple(int(name == "vehicle") for name in names))


def _common_names(info: DatasetInfo, own: Sequence[str]) -> list[str]:
    names = [_COMMON_NAME.get(name.lower(), "") for name in own]
    if info.map_kind == "classes" or "vehicle" not in names:
        raise DataError(
            f"{info.name} cannot be a translator's road scenes: it has no masks or boxes of "
            f"{', '.join(_SCENE_CLASSES['vehicle'])} or vehicle"
        )
    return names
