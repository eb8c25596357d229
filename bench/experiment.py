"""Turns a suite, a profile and the command line's choices into one checked experiment."""

from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel

from bench.errors import UsageError, require_known
from bench.machine import choose_runtime
from bench.plugins import load_plugins
from bench.protocols import PROTOCOLS, load_protocol
from bench.protocols.protocol import TaskSettings
from bench.settings import MethodEntry, Settings, Suite
from bench.settings_files import find_file, merge, parse_override, read_yaml, validate
from bench.translator.settings import TranslatorSettings
from bench.work import Runtime
from bench_datasets.registry import READERS
from methods import Declaration, Method
from methods.registry import registered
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


@dataclass(frozen=True)
class Contender:
    """A method with the settings of one row."""

    method: type[Method]
    variant: str
    settings: BaseModel
    translator: TranslatorSettings
    declaration: Declaration
    position: int

    @property
    def name(self) -> str:
        return f"{self.method.name} ({self.variant})" if self.variant else self.method.name


@dataclass(frozen=True, kw_only=True)
class Experiment:
    suite: str
    profile: str
    settings: Settings
    runtime: Runtime
    plugins: list[Path]
    seeds: list[int]
    datasets: dict[str, Path | None]
    absent_datasets: list[str]  # in the suite, but not given
    contenders: list[Contender]  # those that run
    protocols: list[str]
    all_contenders: list[Contender]  # earlier results are checked against these too
    protocol_settings: dict[str, TaskSettings]


def resolve(choices: Choices) -> Experiment:
    suite_file = find_file("suite", choices.suite)
    profile_file = find_file("profile", choices.profile)
    suite = validate(Suite, read_yaml(suite_file), str(suite_file))
    layers = [read_yaml(profile_file), suite.settings, *map(parse_override, choices.overrides)]
    settings = validate(Settings, merge(*layers), "settings")
    plugged_in = load_plugins(choices.plugins)

    protocols = list(dict.fromkeys(choices.protocols or suite.protocols))
    for name in (*protocols, *settings.protocols):
        require_known("protocol", name, PROTOCOLS)
    contenders = _contenders(suite, settings, [*plugged_in, *choices.methods])
    wanted = {SOURCE_ONLY, REAL_TARGET, *choices.methods}
    datasets = _datasets(suite, choices)
    return Experiment(
        suite=suite_file.stem,
        profile=profile_file.stem,
        settings=settings,
        runtime=choose_runtime(choices.device, settings.precision, settings.threads),
        plugins=choices.plugins,
        seeds=list(dict.fromkeys(choices.seeds or settings.seeds)),
        datasets=datasets,
        absent_datasets=[]
        if choices.datasets
        else [n for n in suite.datasets if n not in datasets],
        contenders=[c for c in contenders if not choices.methods or c.method.name in wanted],
        protocols=protocols,
        all_contenders=contenders,
        protocol_settings={
            name: validate(
                load_protocol(name).Settings,
                settings.protocols.get(name, {}),
                "settings",
                f"protocols.{name}.",
            )
            for name in PROTOCOLS
        },
    )


def _contenders(suite: Suite, settings: Settings, extra: list[str]) -> list[Contender]:
    methods = registered()
    listed = [entry.method for entry in suite.methods]
    for name in (*listed, *extra, *settings.methods):
        require_known("method", name, methods)
    added = [
        name for name in dict.fromkeys([SOURCE_ONLY, *extra, REAL_TARGET]) if name not in listed
    ]
    entries = [*suite.methods, *(MethodEntry(method=name) for name in added)]
    entries.sort(key=lambda entry: {SOURCE_ONLY: -1, REAL_TARGET: 1}.get(entry.method, 0))
    contenders = []
    for position, entry in enumerate(entries):
        method = methods[entry.method]
        values = merge(settings.methods.get(entry.method, {}), entry.settings)
        own = validate(method.Settings, values, "settings", f"methods.{entry.method}.")
        values = merge(settings.translator.model_dump(), entry.translator)
        translator = validate(TranslatorSettings, values, entry.method, "translator.")
        rates = sorted(key for key in own.model_fields_set if key.endswith("learning_rate"))
        if rates and translator.aids.learning_rate is not None:
            raise UsageError(
                f"methods.{entry.method}.{rates[0]} would have no effect, as "
                "translator.aids.learning_rate sets one rate for all: change it, or set it to null"
            )
        contenders.append(
            Contender(method, entry.variant, own, translator, method.declare(own), position)
        )
    return contenders


def _datasets(suite: Suite, choices: Choices) -> dict[str, Path | None]:
    roots: dict[str, Path] = {}
    for name in (*suite.datasets, *choices.datasets, *dict(choices.data)):
        require_known("dataset", name, READERS)
    for name, root in choices.data:
        if READERS[name].embedded:
            raise UsageError(f"'{name}' is built in, and takes no --data")
        if roots.setdefault(name, root) != root:
            raise UsageError(f"--data gives two folders for '{name}'")
    at_hand = [name for name in suite.datasets if READERS[name].embedded] + list(roots)
    names = choices.datasets or at_hand or suite.datasets
    for name in names:
        if not READERS[name].embedded and name not in roots:
            raise UsageError(f"the dataset '{name}' needs {how_to_give(name)}")
    return {name: roots.get(name) for name in names}


def how_to_give(dataset: str) -> str:
    return f"--data {dataset}=FOLDER ({READERS[dataset].how_to_get})"
