"""`bench translate` and `bench export`."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rich.progress import MofNCompleteColumn, Progress

from bench import api
from bench.commands import plain_console
from bench.commands.run import choices_of
from bench.errors import UsageError
from bench.export.inputs import export_inputs_of_suite
from bench.loop import DivergedError
from bench.offline import keep_libraries_offline

ROW = "method", "variant", "dataset", "seed"


def translate(options: Namespace) -> int:
    console = plain_console()
    translator = api.Translator(
        options.translator, plugins=options.plugin, **_given(options, *ROW, "device", "precision")
    )
    scale = "each image's own size" if options.size == "original" else options.size
    console.print(f"Translating with {translator.title}, at {scale or translator.size}.")
    how = _given(options, "styles", "style_seed", "size", "resize_back", "format", "labels")
    with _bar() as progress:
        result = translator.translate_folder(options.images, options.out, progress=progress, **how)
    kept = f", beside {result.kept:,} from before" if result.kept else ""
    console.print(f"Wrote {result.written:,} images to {options.out}{kept}.")
    return 0


def export(options: Namespace) -> int:
    run, out = options.run, options.out
    _refuse_idle_options(options)
    with _bar() as progress:
        if options.detector:
            what = f"the detector of {api.export_detector(run, out, **_given(options, *ROW))}"
        elif options.records:
            what = f"{api.export_records(run, out):,} records"
        elif options.inputs and run:
            count = api.export_inputs(run, out, dataset=options.dataset, progress=progress)
            what = f"{count:,} training images"
        elif options.inputs:
            keep_libraries_offline()
            asked = choices_of(options, [], [options.dataset] if options.dataset else [], [])
            what = f"{export_inputs_of_suite(asked, out, progress):,} training images"
        else:
            given = _given(options, *ROW, "protocol", "format", "device")
            row = api.export_training_set(
                run, out, plugins=options.plugin, progress=progress, **given
            )
            what = f"the training set of {row}"
    plain_console().print(f"Wrote {what} to {out}.")
    return 0


def _refuse_idle_options(options: Namespace) -> None:
    if not options.run and not (options.inputs and options.suite):
        raise UsageError("give the output folder of a run, or --inputs with --suite")
    idle = ["suite", "profile", "data", "set", "source", "target"] if options.run else []
    if options.inputs or options.detector or options.records:
        idle += ["format", "protocol", "device"]
    if options.inputs:
        idle += ["method", "variant", "seed"]
    if options.records:
        idle += ROW
    for name in idle:
        if vars(options).get(name) not in (None, []):
            raise UsageError(f"--{name} has no effect on this export: leave it out")
    if not options.run:
        vars(options).update(profile=options.profile or "quick", seeds=[], device="cpu")


def _given(options: Namespace, *names: str) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(options, name)) is not None}


@contextmanager
def _bar() -> Iterator[api.Progress]:
    console = plain_console()
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("", total=None)
        try:
            yield lambda done, count: bar.update(task, completed=done, total=count)
        except DivergedError as error:
            raise UsageError(str(error)) from error
