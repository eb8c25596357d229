"""`bench check`: what a run would read, before any training."""

import tempfile
from argparse import Namespace
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table

from bench.commands import plain_console
from bench.commands.check_method import check_method
from bench.commands.run import choices_of
from bench.config.experiment import Experiment, resolve
from bench.errors import UsageError
from bench.inspection.census import Counts, Part, count, list_parts
from bench.inspection.contact_sheet import contact_sheet
from bench.offline import keep_libraries_offline
from bench_datasets.custom.dataset import HELD_OUT_PARTS, Custom, describe_leaks
from bench_datasets.custom.frame import CustomFrame
from bench_datasets.dataset import Dataset, DatasetInfo, Frame
from bench_datasets.registry import open_dataset
from bench_datasets.samples import Size

_DEFAULT_OUT = Path("runs", "check")
_MUCH_STRETCHED = 1.25
_WIDEST_TABLE = 160


def check(options: Namespace) -> int:
    keep_libraries_offline()
    if options.method:
        return check_method(options)
    experiment = resolve(choices_of(options, [], options.datasets, []))
    console, status = plain_console(), 0
    console.width = max(console.width, _WIDEST_TABLE)  # a folded number would be misread
    for name in experiment.datasets:
        dataset = open_dataset(name, experiment.folders, experiment.dataset_options.get(name))
        folders = [*experiment.folders.values()]
        folders += dataset.folders if isinstance(dataset, Custom) else []
        _show(dataset, experiment, _sheet_folder(options.out, folders), console)
        if isinstance(dataset, Custom) and _show_leaks(dataset, experiment, console):
            status = 2
    return status


def _sheet_folder(asked: Path | None, data: list[Path]) -> Path:
    out = (asked or _DEFAULT_OUT).resolve()
    if not any(out.is_relative_to(folder.resolve()) for folder in data):
        return out
    if asked:
        raise UsageError(f"--out {asked} lies inside the data, which this command never changes")
    return Path(tempfile.mkdtemp(prefix="bench-check-"))


def _show(dataset: Dataset, experiment: Experiment, out: Path, console: Console) -> None:
    info, limits = dataset.info, experiment.settings.max_images
    size, min_box = experiment.settings.size_for(info.name), _min_box(experiment)
    parts = list_parts(dataset, limits)
    boxes = bool(info.object_classes)
    counts = {part: count(frames, size, min_box, boxes) for part, frames in parts.items()}
    console.print(f"{info.title}: {info.source} to {info.target}, at {size}", style="bold")
    console.print(info.split_note)
    console.print(_table(counts, info, min_box))
    if total := sum(each.by_class.total() for each in counts.values() if boxes):
        small = sum(each.too_small for each in counts.values())
        console.print(
            f"At {size}, {small:,} of {total:,} boxes ({small / total:.0%}) have a side under "
            f"{min_box:g} px, and are neither learnt nor scored. --set image_size=WxH changes that."
        )
    if limits.train or limits.scored:
        console.print(
            f"The profile {experiment.profile} uses up to {limits.train or 'all'} training images "
            f"of each domain, and scores up to {limits.scored or 'all'} (max_images)."
        )
    if stretched := _stretched([frame for frames in parts.values() for frame in frames], size):
        console.print(
            f"Images of another shape are stretched to {size}: {len(stretched):,}, "
            f"such as {stretched[0].image} ({stretched[0].size})."
        )
    sheet = out / f"contact-sheet-{info.name}.png"
    out.mkdir(parents=True, exist_ok=True)
    contact_sheet(parts, info, size, min_box).save(sheet)
    console.print(f"Contact sheet: {sheet}")


def _min_box(experiment: Experiment) -> float:
    """That of the first protocol that has one."""
    settings = (experiment.protocol_settings[name] for name in experiment.protocols)
    return next((each.min_box for each in settings if hasattr(each, "min_box")), 0)


def _table(counts: Mapping[Part, Counts], info: DatasetInfo, min_box: float) -> Table:
    table = Table("", box=box.SIMPLE_HEAD)
    for domain, split in counts:
        table.add_column(f"{getattr(info, domain)}\n{split}", justify="right")

    def add(title: str, number: Callable[[Counts], int]) -> None:
        table.add_row(title, *(f"{number(each):,}" for each in counts.values()))

    add("labelled images", lambda it: it.labelled)
    if info.object_classes:
        add("  without objects", lambda it: it.empty)
    add("unlabelled images", lambda it: it.unlabelled)
    add("groups", lambda it: it.groups)
    if any(each.labelled for each in counts.values()):
        table.add_row("boxes of" if info.object_classes else "images with")
        for index, name in enumerate(info.object_classes or info.map_classes):
            table.add_row(f"  {name}", *(f"{it.by_class[index]:,}" for it in counts.values()))
    if info.object_classes:
        add(f"boxes under {min_box:g} px", lambda it: it.too_small)
        add("ignored regions", lambda it: it.ignored)
    return table


def _stretched(frames: Sequence[Frame], size: Size) -> list[CustomFrame]:
    def stretch(frame: CustomFrame) -> float:
        ratio = frame.size.width * size.height / (frame.size.height * size.width)
        return max(ratio, 1 / ratio)

    return [it for it in frames if isinstance(it, CustomFrame) and stretch(it) > _MUCH_STRETCHED]


def _show_leaks(dataset: Custom, experiment: Experiment, console: Console) -> bool:
    """Whether a run would be refused."""
    leaking = {part: leaks for part in HELD_OUT_PARTS if (leaks := dataset.leaks(*part))}
    for part, leaks in leaking.items():
        console.print(f"Leak: {describe_leaks(leaks, *part)}")
    if not leaking:
        console.print("No validation or test image occurs in training.")
    return any(split == experiment.settings.split for _, split in leaking)
