"""The `bench` command. It imports little, so that `--help` answers at once."""

import argparse
import json
import pkgutil
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

INTERRUPTED = 130


def _names(text: str) -> list[str]:
    if names := text.replace(",", " ").split():
        return names
    raise argparse.ArgumentTypeError("give at least one")


def _seeds(text: str) -> list[int]:
    if not all(seed.isdecimal() for seed in _names(text)):
        raise argparse.ArgumentTypeError(f"'{text}' is not a list of whole numbers, such as 0,1,2")
    return [int(seed) for seed in _names(text)]


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number above 0")
    return int(text)


def _typed_path(text: str) -> Path:
    return Path(text).expanduser()


def _path(text: str) -> Path:
    return _typed_path(text).resolve()


def _named_path(text: str) -> tuple[str, Path]:
    name, _, path = text.partition("=")
    if not name or not path:
        raise argparse.ArgumentTypeError(f"'{text}' is not NAME=PATH")
    return name, _typed_path(path)


def _as_setting(key: str) -> Callable[[str], str]:
    return lambda text: f"{key}={json.dumps(text, ensure_ascii=False)}"


def _add_own_files(parser: argparse.ArgumentParser) -> None:
    """Each is short for a `--set`."""
    for option, key, help in (
        ("--source", "datasets.custom.source.path", "your labelled images: the dataset `custom`"),
        ("--target", "datasets.custom.target.path", "your images of the domain to prepare for"),
        ("--unlabelled", "datasets.custom.target.unlabelled", "more target images, with no labels"),
        ("--weights", "protocols.yolo.weights", "your Ultralytics detector, as every row's start"),
    ):
        parser.add_argument(
            option, dest="set", type=_as_setting(key), action="append", metavar="PATH", help=help
        )


def _add_plugin(parser: argparse.ArgumentParser) -> None:
    help = "a Python file that registers methods"
    parser.add_argument(
        "--plugin", type=_typed_path, action="append", default=[], metavar="FILE", help=help
    )


def _add_data_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--profile",
        default="quick",
        metavar="NAME|FILE",
        help="smoke, quick (the default), standard, gpu, paper, or a YAML file",
    )
    add(
        "--data",
        type=_named_path,
        action="append",
        default=[],
        metavar="NAME=PATH",
        help="the folder of a dataset, which then joins the run",
    )
    _add_plugin(parser)
    add(
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="change one setting, such as translator.steps=2000",
    )
    _add_own_files(parser)


def _add_training_options(parser: argparse.ArgumentParser) -> None:
    _add_data_options(parser)
    add = parser.add_argument
    add("--seeds", type=_seeds, default=[], metavar="0,1,2", help="default: the profile's")
    add("--out", type=_path, metavar="DIR", help="default: runs/SUITE-PROFILE")
    add("--workers", type=_count, metavar="N", help="default: as cores and memory allow")
    add("--device", choices=["auto", "cpu", "cuda", "mps"], default="auto")
    add(
        "--download",
        dest="set",
        action="append_const",
        const="download=true",
        help="fetch mnist, usps or svhn into its --data folder, if it is not there yet",
    )
    add("--executor", choices=["local", "ray"], default="local", help="where stages run")
    add(
        "--ray-address",
        metavar="HOST:PORT",
        help="the cluster's head, or auto; default: a private Ray on this machine",
    )
    add("--dry-run", action="store_true", help="list what would run, and estimate hours and disk")
    add("--no-estimate", action="store_true", help="with --dry-run: only list, and time nothing")


def _add_outside_options(parser: argparse.ArgumentParser) -> None:
    def setting(key: str, text: str) -> str:
        name, _, value = text.partition("=")
        if not name or "." in name or not value:
            raise argparse.ArgumentTypeError(
                f"'{text}' is not a name without dots, '=' and a value"
            )
        return _as_setting(f"translations.{name}.{key}")(value)

    add = partial(parser.add_argument, dest="set", action="append")
    add(
        "--translations",
        type=partial(setting, "folder"),
        metavar="NAME=DIR",
        help="translations of `bench export --inputs` made elsewhere, as one more row",
    )
    add(
        "--pretraining",
        type=partial(setting, "pretraining"),
        metavar="NAME=TEXT",
        help="the outside weights and data behind them, or none",
    )


def _add_row_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("which row of the run, as in results.csv").add_argument
    add("--method")
    add("--variant", help="default: the row without one")
    add("--dataset")
    add("--seed", type=int, help="default: the lowest")


def _add_translate_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("translator", type=_path, help="the output folder of a run, or a translator's own folder")
    add("images", type=_path, help="a folder of images, at any depth")
    add("--out", type=_path, required=True, metavar="DIR", help="nothing in it is overwritten")
    add("--styles", type=_count, metavar="N", help="N styles an image, in style1/ to styleN/")
    add("--style-seed", type=int, metavar="N", help="draw other styles")
    add("--size", metavar="WxH|original", help="translate at this size; default: as trained")
    add("--resize-back", action="store_true", help="save each result at its input's size")
    add("--format", choices=["png", "jpg"], help="default: png, which is lossless")
    add("--labels", type=_path, metavar="DIR", help="masks, if the method translates with labels")
    add("--device", choices=["auto", "cpu", "cuda", "mps"])
    add("--precision", choices=["auto", "float32", "bfloat16"])
    _add_plugin(parser)
    _add_row_options(parser)


def _add_export_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("run", type=_path, nargs="?", help="the output folder of a run")
    add("--out", type=_path, required=True, metavar="PATH", help="a new folder, or FILE.pt")
    what = parser.add_mutually_exclusive_group().add_argument
    what("--detector", action="store_true", help="the row's YOLO, not its training set")
    what("--inputs", action="store_true", help="the training images, to translate elsewhere")
    what("--records", action="store_true", help="every result with no picture, to publish")
    add("--format", choices=["yolo", "coco", "masks", "folders", "images"], help="of the labels")
    add("--protocol", help="whose labels to write; default: yolo")
    add("--device", choices=["cpu", "cuda", "mps"], help="to translate on; default: the run's")
    _add_row_options(parser)
    add("--suite", metavar="NAME|FILE", help="for --inputs before any run; so are the next options")
    _add_data_options(parser)
    parser.set_defaults(profile=None)


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="bench",
        description="Which image translation, if any, prepares a model for another domain?",
        epilog="Exit status: 0 all done, 1 some cell failed, 2 bad usage or bad input.",
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    run = commands.add_parser("run", help="run every method, dataset and protocol of a suite")
    run.set_defaults(command="bench.commands.run:run")
    run.add_argument("--suite", required=True, metavar="NAME|FILE", help="such as day2night")
    for kind in ("methods", "datasets", "protocols"):
        run.add_argument(
            f"--{kind}",
            type=_names,
            action="extend",
            default=[],
            metavar="a,b",
            help="default: the suite's",
        )
    _add_training_options(run)
    _add_outside_options(run)

    train = commands.add_parser("train", help="train one translator")
    train.set_defaults(command="bench.commands.run:train")
    train.add_argument("--method", required=True)
    train.add_argument("--dataset", required=True)
    train.add_argument(
        "--suite", default="day2night", metavar="NAME|FILE", help="whose settings to use"
    )
    _add_training_options(train)

    check = commands.add_parser("check", help="try the data, or a method, before a run")
    check.set_defaults(command="bench.commands.check:check", seeds=[], device="cpu")
    check.add_argument("--suite", default="day2night", metavar="NAME|FILE")
    check.add_argument("--datasets", type=_names, action="extend", default=[], metavar="a,b")
    check.add_argument("--method", metavar="NAME", help="check this method in place of the data")
    _add_data_options(check)
    check.add_argument(
        "--out", type=_path, metavar="DIR", help="for the contact sheet; default: runs/check"
    )

    translate = commands.add_parser("translate", help="apply a translator to a folder of images")
    translate.set_defaults(command="bench.commands.export:translate")
    _add_translate_options(translate)

    export = commands.add_parser("export", help="write a training set, detector or records")
    export.set_defaults(command="bench.commands.export:export")
    _add_export_options(export)

    report = commands.add_parser(
        "report", help="rebuild the page and results.csv, or merge output folders"
    )
    report.set_defaults(command="bench.commands.report:report")
    report.add_argument("folders", type=_path, nargs="+", metavar="DIR")
    report.add_argument(
        "--out", type=_path, metavar="DIR", help="needed for several folders; default: DIR"
    )

    study = commands.add_parser(
        "study", help="write a blind rating page, or read the raters' files"
    )
    study.set_defaults(command="bench.commands.study:study")
    study.add_argument(
        "ratings",
        nargs="*",
        type=_path,
        metavar="FILE",
        help="files that raters sent back, or folders of them; without any, the page is written",
    )
    study.add_argument(
        "--out",
        type=_path,
        default="runs/diversity-quick",
        metavar="DIR",
        help="the folder of a run of the suite diversity (default: %(default)s)",
    )

    clean = commands.add_parser("clean", help="free the space of stages that no result uses")
    clean.set_defaults(command="bench.commands.clean:clean")
    clean.add_argument("folder", type=_path, metavar="DIR", help="the output folder of a run")
    clean.add_argument(
        "--unfinished", action="store_true", help="also drop the work of unfinished commands"
    )
    clean.add_argument("--dry-run", action="store_true", help="only list them")

    listing = commands.add_parser("list", help="show methods, protocols, datasets and suites")
    listing.set_defaults(command="bench.commands.listing:list_everything")
    _add_plugin(listing)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    options = build_parser().parse_args(arguments)
    try:
        return _carry_out(options)
    except KeyboardInterrupt:
        print("\nStopped. The same command goes on from here.", file=sys.stderr)
        return INTERRUPTED


def _carry_out(options: argparse.Namespace) -> int:
    from bench.errors import UsageError, disk_full, is_out_of_space
    from bench_datasets.dataset import DataError
    from reports.record_folder import RecordError

    try:
        return pkgutil.resolve_name(options.command)(options)
    except (UsageError, DataError, RecordError, OSError) as error:
        message = str(error)
        if is_out_of_space(error):
            message = disk_full(getattr(error, "filename", None) or "the output folder")
        print(f"bench: {message}", file=sys.stderr)
        return 2
