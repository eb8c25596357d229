"""Gives images their label files, in the formats that have one file for each image."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from bench_datasets.custom.listing import BoxLabels, Item, Labels
from bench_datasets.custom.options import SetOptions
from bench_datasets.custom.problems import Problems
from bench_datasets.custom.tree import Key, Tree, is_set_apart, pairing_key
from bench_datasets.dataset import Domain, Split


@dataclass(frozen=True)
class Reading:
    """What a reader needs beside the files."""

    domain: Domain
    options: SetOptions
    problems: Problems
    named: list[str] = field(default_factory=list)  # the classes known so far, used or not

    def setting(self, key: str) -> str:
        return f"datasets.custom.{self.domain}.{key}"


def attach(
    items: list[Item],
    files: Iterable[tuple[Path, Key]],
    read: Callable[[Path], Labels],
    tree: Tree,
    reading: Reading,
) -> list[Item]:
    """Reads each image's label file, and returns the images that have none."""
    by_key: dict[tuple[Split | None, Key, str], Path] = {}
    for file, key in files:
        if (other := by_key.setdefault(pairing_key(key), file)) != file:
            reading.problems.add("pairs", f"{file}: labels the same image as {other}; remove one")
    owners: dict[Path, Path] = {}
    missing = []
    for item in items:
        split, folders, stem = pairing_key(item.key)
        # The second: one folder of labels serves the images of all splits.
        label_file = by_key.get((split, folders, stem)) or by_key.get((None, folders, stem))
        if label_file is None:
            missing.append(item)
            continue
        if (owner := owners.setdefault(label_file, item.image)) != item.image:
            reading.problems.add("pairs", f"{label_file}: fits both {owner} and {item.image}")
        with reading.problems.noting("label files"):
            item.labels = read(label_file)
    if by_key and items and not owners:
        reading.problems.add(
            "pairs",
            f"{min(by_key.values())}: none of {len(by_key):,} label files has the name and "
            f"subfolder of an image, such as {items[0].image}",
        )
    elif missing and reading.options.missing_labels is None:
        # A label file without an image, beside an image without one, may be its misnamed file.
        lacking = {pairing_key(item.key)[:2]: item for item in missing}
        lacking |= {(None, folders): item for (_, folders), item in lacking.items()}
        stems = {pairing_key(item.key)[2] for item in tree.images()}
        for (split, folders, stem), file in by_key.items():
            if file not in owners and stem not in stems and (split, folders) in lacking:
                reading.problems.add(
                    "label files without an image",
                    f"{file}: fits no image, while {lacking[split, folders].image} has no label "
                    f"file. Rename or remove it, or set {reading.setting('missing_labels')}",
                )
    return missing


def settle_missing(
    items: list[Item], missing: list[Item], reading: Reading, *, empty_by_custom: bool
) -> None:
    """Decides whether the images without a label file show no object, or are unlabelled.

    `empty_by_custom`: the format's own trainer takes them for images without objects.
    """
    present = [item for item in items if isinstance(item.labels, BoxLabels)]
    labelled_folders = {item.key[:-1] for item in present}
    meaning = reading.options.missing_labels
    missing = [item for item in missing if not is_set_apart(item.key[:-1])]
    if meaning is None:
        # A folder without any label file was never labelled.
        missing = [item for item in missing if item.key[:-1] in labelled_folders]
        if reading.domain == "source" and empty_by_custom and len(missing) <= len(present):
            meaning = "empty"  # as in the user's own training on this set
        elif missing and not any(_is_empty(item.labels) for item in present):
            # Had the set empty label files, it would be plain that a missing one is not that.
            reading.problems.add(
                "missing label files",
                f"{missing[0].image}: has no label file, like {len(missing):,} images among "
                f"{len(present):,} that have one. Say what that means: "
                f"--set {reading.setting('missing_labels')}=empty if they show no object, "
                "or =unlabelled if nobody labelled them",
            )
    if meaning == "empty":
        for item in missing:
            item.labels = BoxLabels(item.image, [], None)


def _is_empty(labels: Labels | None) -> bool:
    return isinstance(labels, BoxLabels) and not labels.boxes
