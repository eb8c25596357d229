"""A folder of images for each class."""

from collections import defaultdict

from bench_datasets.custom.listing import ClassLabel, Item
from bench_datasets.custom.tree import (
    Key,
    Tree,
    in_label_folder,
    is_set_apart,
    split_in,
    split_named,
    telling_folders,
)


def read_class_folders(tree: Tree) -> list[Item]:
    """An image outside any class's folder is unlabelled."""
    pictures = tree.pictures()
    places = {key[:-1] for _, key in pictures}
    children: dict[Key, set[str]] = defaultdict(set)
    for folders in places:
        for depth, name in enumerate(folders):
            children[folders[:depth]].add(name)
    depths = {folders: _depth_of_class(folders, children) for folders in places}
    items = []
    for file, key in pictures:
        if (found := depths[folders := key[:-1]]) is not None:
            label = ClassLabel(tree.home.joinpath(*folders[: found + 1]), folders[found])
            items.append(Item(file, key, split_in(folders[:found] + folders[found + 1 :]), label))
        elif not in_label_folder(folders):
            items.append(Item(file, key, split_in(folders), None))
    return items


def _depth_of_class(folders: Key, children: dict[Key, set[str]]) -> int | None:
    if not folders or is_set_apart(folders):
        return None
    if telling := telling_folders(folders):
        return folders.index(telling[0])
    # A class may be called `train` or `mask`. Its neighbours tell.
    siblings = tuple(name for name in children[folders[:-1]] if not is_set_apart((name,)))
    among_splits = sum(split_named(name) is not None for name in siblings) > 1
    return len(folders) - 1 if telling_folders(siblings) and not among_splits else None
