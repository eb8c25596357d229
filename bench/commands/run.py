"""`bench run` and `bench train`."""

import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from rich.console import Console

from bench.cluster.connection import connected
from bench.commands import plain_console
from bench.commands.dry_run import list_stages, print_estimate
from bench.config.experiment import Choices, Experiment, how_to_give
from bench.errors import UsageError
from bench.execution.placement import Placement, ThisMachine
from bench.execution.progress import clock
from bench.offline import keep_libraries_offline
from bench.planning.planner import Plan, make_plan
from bench.runner import Outcome, Runner
from bench.storage.lock import exclusive_use
from bench.storage.output_folder import RUN_MARKER, mark_as_run, require_free_or_marked
from bench.storage.store import Store
from reports.records import CellRecord
from reports.terminal import print_tables


def run(options: Namespace) -> int:
    with _placed(options) as placement:
        return _run(options, placement)


def train(options: Namespace) -> int:
    with _placed(options) as placement:
        return _train(options, placement)


@contextmanager
def _placed(options: Namespace) -> Iterator[Placement]:
    if options.ray_address and options.executor != "ray":
        raise UsageError("--ray-address needs --executor ray")
    if options.no_estimate and not options.dry_run:
        raise UsageError("--no-estimate goes with --dry-run")
    keep_libraries_offline()  # before a plug-in can import one
    if options.executor == "local":
        yield ThisMachine(options.workers)
        return
    with connected(options.ray_address):
        from bench.cluster.placement import RayCluster  # it imports Ray, which is optional

        yield RayCluster(options.workers)


def _run(options: Namespace, placement: Placement) -> int:
    began, console = time.monotonic(), plain_console()
    experiment = placement.resolve(
        choices_of(options, options.methods, options.datasets, options.protocols)
    )
    for name in experiment.absent_datasets:
        console.print(f"Not in this run: {name}. Add it with {how_to_give(name)}.")
    plan, out = make_plan(experiment), _output_folder(options, experiment)
    if options.dry_run:
        return _dry_run(plan, out, console, placement, options)
    outcome = _carry_out(plan, out, console, placement)
    cells = [record for record in outcome.records if isinstance(record, CellRecord)]
    print_tables(console, out, cells)
    console.print(f"Report: {out / 'report' / 'index.html'}")
    console.print(f"Values: {out / 'results.csv'}")
    console.print(f"Time:   {clock(time.monotonic() - began)}")
    return _exit_status(outcome, out, console)


def _train(options: Namespace, placement: Placement) -> int:
    console = plain_console()
    experiment = placement.resolve(choices_of(options, [options.method], [options.dataset], []))
    contenders = [c for c in experiment.contenders if c.method.name == options.method]
    if not all(contender.declaration.learns for contender in contenders):
        raise UsageError(f"'{options.method}' has nothing to train: use it with `bench run`")
    plan = make_plan(replace(experiment, contenders=contenders, protocols=[]))
    if not plan.rows:
        raise UsageError(f"'{options.method}' needs labels that '{options.dataset}' does not have")
    out = _output_folder(options, experiment)
    if options.dry_run:
        return _dry_run(plan, out, console, placement, options)
    outcome = _carry_out(plan, out, console, placement)
    store = Store(out)
    for row in plan.rows:
        if row.translator and row.samples and store.manifest(row.samples):
            console.print(f"{row.contender.name}, seed {row.seed}")
            console.print(f"  translator: {store.folder(row.translator)}")
            console.print(f"  samples:    {store.folder(row.samples)}")
    return _exit_status(outcome, out, console)


def choices_of(
    options: Namespace, methods: list[str], datasets: list[str], protocols: list[str]
) -> Choices:
    return Choices(
        suite=options.suite,
        profile=options.profile,
        methods=methods,
        datasets=datasets,
        protocols=protocols,
        seeds=options.seeds,
        data=options.data,
        plugins=options.plugin,
        overrides=options.set,
        device=options.device,
    )


def _output_folder(options: Namespace, experiment: Experiment) -> Path:
    # Tuning on validation data should not push the test tables out of their folder.
    ending = "-val" if experiment.settings.split == "val" else ""
    out = options.out or Path("runs", f"{experiment.suite}-{experiment.profile}{ending}").resolve()
    require_free_or_marked(out, RUN_MARKER)
    return out


def _dry_run(
    plan: Plan, out: Path, console: Console, placement: Placement, options: Namespace
) -> int:
    missing = list_stages(plan, out, console)
    if missing and not options.no_estimate:
        if isinstance(placement, ThisMachine):
            print_estimate(plan, missing, placement.workers(plan.experiment.runtime), out, console)
        else:
            console.print("For an estimate, run this on a typical node without --executor ray.")
    return 0


def _carry_out(plan: Plan, out: Path, console: Console, placement: Placement) -> Outcome:
    mark_as_run(out)
    with exclusive_use(out):
        return Runner(plan, out, console, placement).run()


def _exit_status(outcome: Outcome, out: Path, console: Console) -> int:
    if not outcome.failures:
        return 0
    console.print(f"The failures' tracebacks are in {out / 'logs'}.")
    return 2 if any(failure.bad_input for failure in outcome.failures) else 1
