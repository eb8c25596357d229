"""Brings the labels of both sets to one kind and one list of classes."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from bench_datasets.custom import masks
from bench_datasets.custom.boxes import to_objects
from bench_datasets.custom.classes import Classes
from bench_datasets.custom.frame import Labelling, Mask
from bench_datasets.custom.listing import BoxLabels, ClassLabel, Item, Labels, MaskLabels
from bench_datasets.custom.options import CustomOptions
from bench_datasets.custom.problems import Problems
from bench_datasets.custom.survey import Picture, survey
from bench_datasets.dataset import Domain, MapKind
from bench_datasets.decoding import require_fitting_mask
from bench_datasets.files import content_hash
from bench_datasets.samples import VOID, Size

_KINDS: dict[type, MapKind] = {BoxLabels: "boxes", MaskLabels: "masks", ClassLabel: "classes"}
_VOID_NAMES = ("void", "ignore", "unlabelled", "unlabeled")


@dataclass(frozen=True)
class Labelled:
    kind: MapKind
    classes: tuple[str, ...]
    by_image: dict[Path, Labelling | None]  # None: of a class that is left out


@dataclass(frozen=True)
class _SeenMask:
    size: Size
    names: dict[int, str | None]  # of each value in it; None is void


def match_labels(
    items: Mapping[Domain, list[Item]],
    listed: list[str],
    pictures: Mapping[Path, Picture],
    options: CustomOptions,
    problems: Problems,
) -> Labelled:
    """`listed`: the source's own list of classes, whose order is kept."""
    labels = {
        domain: {item.image: item.labels for item in its if item.labels}
        for domain, its in items.items()
    }
    kind = _one_kind(labels, problems)
    if kind is None:
        return Labelled("boxes", (), {})
    seen: dict[Path, _SeenMask] = {}
    used: dict[Domain, dict[str, str]] = {}
    for domain, its in labels.items():
        seen |= _survey_masks([it for it in its.values() if isinstance(it, MaskLabels)], problems)
        used[domain] = _names_used(list(its.values()), seen)
    if kind == "masks":
        listed = _mask_classes(list(labels["source"].values()), used)
    classes = Classes(listed, used, options, problems)
    if kind != "boxes" and len(classes.names) > VOID:
        problems.add(
            "classes",
            f"there are {len(classes.names):,} classes; the limit for masks and class folders is "
            f"{VOID}. List those to keep in datasets.custom.classes",
        )
    by_image: dict[Path, Labelling | None] = {}
    for image, each in (labels["source"] | labels["target"]).items():
        if image not in pictures:
            continue  # unreadable, and noted as that
        if isinstance(each, BoxLabels):
            by_image[image] = to_objects(each, pictures[image].size, classes, problems)
        elif isinstance(each, ClassLabel):
            by_image[image] = classes.index(each.name)
        elif mask := seen.get(each.file):
            with problems.noting("sizes"):
                require_fitting_mask(each.file, mask.size, pictures[image].size)
            found = {value: classes.index(name) for value, name in mask.names.items() if name}
            table = {value: index for value, index in found.items() if index is not None}
            by_image[image] = Mask(each.file, each.legend.coloured, table)
    return Labelled(kind, classes.names, by_image)


def _one_kind(labels: Mapping[Domain, Mapping[Path, Labels]], problems: Problems) -> MapKind | None:
    kinds = {_KINDS[type(it)]: it.file for its in labels.values() for it in its.values()}
    if len(kinds) > 1:
        found = " and ".join(f"{kind} ({file})" for kind, file in kinds.items())
        problems.add("sets", f"the labels must be of one kind, but there are {found}")
    elif kinds and not labels["source"]:
        if not problems:  # else the source's labels may only be unreadable
            problems.add("sets", "the target has labels and the source none: are they swapped?")
    elif kinds:
        return next(iter(kinds))
    return None


def _names_used(labels: list[Labels], seen: Mapping[Path, _SeenMask]) -> dict[str, str]:
    """Each with the first place where it occurs."""
    places: dict[str, str] = {}
    for each in labels:
        if isinstance(each, BoxLabels):
            for box in each.boxes:
                if box.name not in places:
                    places[box.name] = each.where(box)
        elif isinstance(each, ClassLabel):
            places.setdefault(each.name, str(each.file))
        elif each.file in seen:
            for name in seen[each.file].names.values():
                if name is not None:
                    places.setdefault(name, str(each.file))
    return places


def _mask_classes(source: list[Labels], used: Mapping[Domain, Mapping[str, str]]) -> list[str]:
    """Those of the source's legend; without one, the values of both sets in rising order."""
    first = source[0]
    if isinstance(first, MaskLabels) and first.legend.names:
        return [name for name in first.legend.names.values() if name.lower() not in _VOID_NAMES]
    return sorted({name for its in used.values() for name in its if name.isdecimal()}, key=int)


def _survey_masks(labels: list[MaskLabels], problems: Problems) -> dict[Path, _SeenMask]:
    contents: dict[Path, list[list[int]]] = {}
    for coloured in {each.legend.coloured for each in labels}:
        files = [each.file for each in labels if each.legend.coloured == coloured]
        kind = f"mask {coloured} {content_hash(Path(masks.__file__))[:8]}"
        rows = survey(kind, files, partial(_look_at, coloured=coloured), problems)
        contents |= {file: json.loads(row) for file, row in rows.items()}
    black_and_white = {value for _, values in contents.values() for value in values} <= {0, VOID}
    seen = {}
    for each in labels:
        if each.file not in contents:
            continue
        size, values = contents[each.file]
        legend = each.legend.names or {
            value: str(value) for value in values if value != VOID or black_and_white
        }
        if black_and_white and not each.legend.coloured and VOID in set(values) - set(legend):
            if set(legend) == {0, 1}:
                legend = legend | {VOID: legend[1]}
            else:
                cause = "its set's masks hold only 0 and 255; say in `names` what 255 is"
                problems.add("classes", f"{each.file}: {cause}")
        names: dict[int, str | None] = {}
        for value in values:
            if (name := legend.get(value)) is None and (value != VOID or each.legend.coloured):
                shown = f"colour #{value:06x}" if each.legend.coloured else f"value {value}"
                problems.add("classes", f"{each.file}: unknown class: none has the {shown}")
                break
            names[value] = None if name is None or name.lower() in _VOID_NAMES else name
        seen[each.file] = _SeenMask(Size(*size), names)
    return seen


def _look_at(file: Path, coloured: bool) -> bytes:
    values = masks.mask_values(file, coloured)
    flat = values.ravel()
    starts_of_runs = flat[np.flatnonzero(np.diff(flat, prepend=flat[0] - 1))]
    return json.dumps([values.shape[::-1], np.unique(starts_of_runs).tolist()]).encode()
