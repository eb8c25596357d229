"""Gives each image its name, its group and its split."""

import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from bench_datasets.custom.listing import Item
from bench_datasets.custom.options import CustomOptions
from bench_datasets.custom.problems import Problems
from bench_datasets.custom.tree import telling_folders
from bench_datasets.dataset import Domain, Split
from bench_datasets.splits import split_of

_SHARES: dict[Split, float] = {"train": 0.7, "val": 0.1, "test": 0.2}
_ROBOFLOW_ENDING = re.compile(r"(_(jpe?g|png|bmp|webp|tiff?))?\.rf\.\w+$", re.IGNORECASE)


def frame_names(items: list[Item]) -> dict[Path, str]:
    """The stem, with as much before or after it as makes it unique, on any file system."""
    names = {item.image: item.key[-1] for item in items}
    for longer in (
        lambda item, number: "__".join(item.key),
        lambda item, number: f"{names[item.image]}__{number}",
    ):
        counts, numbers = Counter(map(str.casefold, names.values())), Counter[str]()
        for item in items:
            if counts[name := names[item.image].casefold()] > 1:
                numbers[name] += 1
                names[item.image] = longer(item, numbers[name])
    return names


def find_groups(
    items: list[Item], domain: Domain, pattern: re.Pattern[str] | None, problems: Problems
) -> dict[Path, str]:
    """Without a pattern, a group is one photo with the copies that Roboflow made of it."""
    groups = {}
    for item in items:
        stem = _ROBOFLOW_ENDING.sub("", item.key[-1])
        path = "/".join((*item.key[:-1], stem))
        if pattern is None:
            # Plain names may recur in each split; Roboflow's copies of a photo must not.
            folders = item.key[:-1] if stem == item.key[-1] else telling_folders(item.key[:-1])
            groups[item.image] = "/".join((domain, *folders, stem))
        elif match := pattern.search(text := path if "/" in pattern.pattern else stem):
            groups[item.image] = "/".join(match.groups("")) or match[0]
        else:
            groups[item.image] = path
            cause = f"the group pattern {pattern.pattern} does not match '{text}'"
            problems.add("names without a group", f"{item.image}: {cause}")
    return groups


def settle_splits(
    items: Mapping[Domain, list[Item]],
    groups: Mapping[Path, str],
    options: CustomOptions,
    problems: Problems,
) -> str:
    """Gives every item a split, and returns the sentence that says how."""
    how = {domain: _keep_own_splits(its) for domain, its in items.items()}
    everything = [item for its in items.values() for item in its]
    if options.groups:
        shares = options.shares or _SHARES
        # A group follows a set that has splits of its own.
        known: dict[str, Split] = {}
        for split in ("test", "val", "train"):
            for item in (it for d, its in items.items() if how[d] for it in its):
                if item.split == split and item.split:
                    known.setdefault(groups[item.image], item.split)
        for domain in (each for each in items if not how[each]):
            percents = "/".join(f"{100 * shares.get(split, 0):g}" for split in _SHARES)
            how[domain] = f"is split by group, about {percents} into training, validation and test"
            for item in items[domain]:
                item.split = None
                if item.labels and groups[item.image] not in known:
                    known[groups[item.image]] = split_of(groups[item.image], shares)
        for item in everything:
            item.split = item.split or known.get(groups[item.image])
    elif not how["target"] and (labelled := [item for item in items["target"] if item.labels]):
        if len(labelled) < len(items["target"]) and not any(item.split for item in labelled):
            how["target"] = "is tested on all its labelled images"
            for item in labelled:
                item.split = "test"
        else:
            problems.add(
                "sets",
                f"the target has {len(labelled):,} labelled images, such as {labelled[0].image}, "
                "but no test split. Put some in a folder `test`, or give a pattern that finds the "
                "ride or sequence in a file's name: --set 'datasets.custom.groups=^[^_]+'",
            )
    for item in everything:
        item.split = item.split or "train"
    notes = [f"the {domain} {text or 'is all for training'}" for domain, text in how.items()]
    return "; ".join(notes).capitalize() + "."


def _keep_own_splits(items: list[Item]) -> str:
    """Empty where the set holds out nothing that could be scored."""
    splits = {item.split for item in [it for it in items if it.labels] or items}
    if "test" in splits:
        return "keeps its own splits"
    if "val" not in splits:
        return ""
    for item in items:
        if item.split == "val":
            item.split = "test"
    return "is tested on its validation split"
