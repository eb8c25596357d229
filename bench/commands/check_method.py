"""`bench check --method`."""

from argparse import Namespace
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.commands import plain_console
from bench.commands.run import choices_of
from bench.config.experiment import resolve
from bench.errors import UsageError
from bench.inspection.contract import check_contract
from bench.translator.job import TranslatorJob
from bench.work import Work
from bench_datasets.prepare import prepare
from bench_datasets.streets import Streets

FRAMES = 4


def check_method(options: Namespace) -> int:
    """With the settings, aids and image size that a run would use, on a few rendered streets."""
    name = options.method
    experiment = resolve(choices_of(options, [name], [], []))
    row = next(each for each in experiment.all_contenders if each.method.name == name)
    if not row.method.translates:
        raise UsageError(f"'{name}' translates nothing, so there is nothing to check")
    streets, size = Streets(), experiment.settings.image_size
    job = TranslatorJob(
        name, row.settings.model_dump(), row.shared.translator, streets.info, 0, None
    )

    console, failed = plain_console(), False
    console.print(f"{name}, with the settings of {experiment.profile} at {size}", style="bold")
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for domain in ("source", "target"):
            prepare(streets.frames(domain, "train", FRAMES), streets.info, size, folder / domain)
        for rule, problem in check_contract(
            job, folder / "source", folder / "target", Work(folder)
        ):
            if problem:
                failed = True
                console.print(f"  FAILED  {rule}\n          {problem}", style="red")
            else:
                console.print(f"  ok      {rule}")
    console.print("Mend that, and check again." if failed else "It keeps the contract.")
    return int(failed)
