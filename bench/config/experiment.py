"""Turns a suite, a profile and the command line's choices into one checked experiment."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bench.config.contenders import Contender, list_contenders, own_weights_contender
from bench.config.settings import Settings
from bench.config.settings_files import find_file, merge, parse_override, read_yaml, validate
from bench.config.suite import Suite, read_suite
from bench.config.suite_paths import CUSTOM, anchored, replacing_sets
from bench.diversity.protocol import Diversity
from bench.errors import UsageError, require_known
from bench.machine import choose_runtime
from bench.own_weights import OwnWeights
from bench.plugins import load_plugins
from bench.protocols import DIVERSITY, PROTOCOLS, load_protocol
from bench.protocols.protocol import Protocol, TaskSettings
from bench.work import Runtime
from bench_datasets import registry
from bench_datasets.dataset import DatasetOptions
from bench_datasets.registry import READERS
from reports.records import Presentation
from reports.rows import REAL_TARGET, SOURCE_ONLY


@dataclass(frozen=True, kw_only=True)
class Choices:
    """What the user asked for. An empty list leaves the choice to the suite."""

    suite: str
    profile: str
    methods: list[str] = field(default_factory=list)
    datasets: list[str] = field(default_factory=list)
    protocols: list[str] = field(default_factory=list)
    seeds: list[int] = field(default_factory=list)
    data: list[tuple[str, Path]] = field(default_factory=list)
    plugins: list[Path] = field(default_factory=list)
    overrides: list[str] = field(default_factory=list)
    device: str = "auto"


@dataclass(frozen=True, kw_only=True)
class Experiment:
    choices: Choices
    suite: str
    profile: str
    presentation: Presentation
    settings: Settings
    runtime: Runtime
    plugins: list[Path]
    seeds: list[int]
    datasets: list[str]  # those that are scored
    folders: dict[str, Path]  # from `--data`
    dataset_options: dict[str, DatasetOptions]
    absent_datasets: list[str]  # in the suite, but not given
    contenders: list[Contender]  # those that run
    protocols: list[str]
    all_contenders: list[Contender]  # earlier results are checked against these too
    protocol_settings: dict[str, Any]


def all_protocols() -> dict[str, type[Protocol[Any]] | type[Diversity]]:
    return {name: load_protocol(name) for name in PROTOCOLS} | {DIVERSITY: Diversity}


def resolve(choices: Choices) -> Experiment:
    suite_file = find_file("suite", choices.suite)
    profile_file = find_file("profile", choices.profile)
    suite = read_suite(suite_file, profile_file.stem)
    profile = anchored(read_yaml(profile_file), profile_file.parent)
    typed = merge(*(anchored(parse_override(each), Path()) for each in choices.overrides))
    settings = _settings(profile, suite.settings, replacing_sets(typed))
    suite.refuse_overridden(typed)
    plugins = [file.resolve() for file in choices.plugins]
    plugged_in = load_plugins(plugins)

    protocols = list(dict.fromkeys(choices.protocols or suite.protocols))
    for name in (*protocols, *settings.protocols):
        require_known("protocol", name, all_protocols())
    for name in (*settings.datasets, *(settings.dataset_sizes or ())):
        require_known("dataset", name, READERS)
    for name in filter(None, (each.dataset for each in settings.translations.values())):
        require_known("dataset", name, READERS)
    folders = _folders([(name, folder.resolve()) for name, folder in choices.data])
    contenders = list_contenders(suite, settings, [*plugged_in, *choices.methods])
    learnt_on = list(dict.fromkeys(name for each in contenders for name in each.other_datasets))
    asked = choices.datasets
    if CUSTOM in settings.datasets and not asked and CUSTOM not in suite.datasets:
        asked = [CUSTOM, *(name for name in folders if name in suite.datasets)]
    elif asked and CUSTOM not in asked and CUSTOM in typed.get("datasets", {}):
        asked = [*asked, CUSTOM]
    datasets = _datasets(suite, asked, folders, learnt_on)
    offered = [*([] if asked else suite.datasets), *learnt_on]
    protocol_settings = {
        name: validate(
            protocol.Settings, settings.protocols.get(name, {}), "settings", f"protocols.{name}."
        )
        for name, protocol in all_protocols().items()
    }
    chosen = [protocol_settings[name] for name in protocols]
    if any(isinstance(each, TaskSettings) and each.start_file for each in chosen):
        contenders.insert(0, own_weights_contender(settings))
    return Experiment(
        choices=choices,
        suite=suite_file.stem,
        profile=profile_file.stem,
        presentation=Presentation(
            axis=suite.axis.title,
            **suite.model_dump(include={"description", "layout", "published"}),
        ),
        settings=settings,
        runtime=choose_runtime(choices.device, settings.precision, settings.threads),
        plugins=plugins,
        seeds=list(dict.fromkeys(choices.seeds or settings.seeds)),
        datasets=datasets,
        folders=folders,
        dataset_options={
            name: validate(registry.options_of(name), values, "settings", f"datasets.{name}.")
            for name, values in settings.datasets.items()
        },
        absent_datasets=[name for name in dict.fromkeys(offered) if not _at_hand(name, folders)],
        contenders=[
            each
            for each in contenders
            if _is_wanted(each, suite, choices.methods) and not _lacks_data(each, settings, folders)
        ],
        protocols=protocols,
        all_contenders=contenders,
        protocol_settings=protocol_settings,
    )


def _settings(*layers: dict[str, Any]) -> Settings:
    # Whoever sets `image_size` means it, whatever exceptions a lower layer made.
    reset = [
        {"dataset_sizes": None} | layer if "image_size" in layer else layer for layer in layers
    ]
    return validate(Settings, merge(*reset), "settings")


def _is_wanted(contender: Contender, suite: Suite, asked: list[str]) -> bool:
    if asked:
        return contender.method.name in (SOURCE_ONLY, REAL_TARGET, OwnWeights.name, *asked)
    return contender.entry.name not in suite.on_request


def _lacks_data(contender: Contender, settings: Settings, folders: dict[str, Path]) -> bool:
    """A column waits for its data. Data that the whole run is to learn on must be there."""
    optional = set(contender.other_datasets) - set(settings.translator_data)
    return not all(_at_hand(name, folders) for name in optional)


def _folders(given: list[tuple[str, Path]]) -> dict[str, Path]:
    folders: dict[str, Path] = {}
    for name, folder in given:
        require_known("dataset", name, READERS)
        if READERS[name].embedded:
            raise UsageError(f"'{name}' is built in, and takes no --data")
        if folders.setdefault(name, folder) != folder:
            raise UsageError(f"--data gives two folders for '{name}'")
    return folders


def _datasets(
    suite: Suite, asked: list[str], folders: dict[str, Path], learnt_on: list[str]
) -> list[str]:
    """Those asked for; else the built-in ones and every given one that has no other use."""
    for name in (*suite.datasets, *asked):
        require_known("dataset", name, READERS)
    serving = {other for name in folders for other in READERS[name].folders if other != name}
    serving |= set(learnt_on) - set(suite.datasets)
    at_hand = [name for name in suite.datasets if READERS[name].embedded]
    at_hand += [name for name in folders if name not in serving]
    names = list(dict.fromkeys(asked or at_hand or suite.datasets))
    for name in names:
        if not _at_hand(name, folders):
            raise UsageError(f"the dataset '{name}' needs {how_to_give(name)}")
    return names


def _at_hand(dataset: str, folders: dict[str, Path]) -> bool:
    return all(name in folders for name in READERS[dataset].folders)


def how_to_give(dataset: str) -> str:
    return " and ".join(map(registry.how_to_give, READERS[dataset].folders))
