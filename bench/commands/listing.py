"""`bench list`."""

from argparse import Namespace

from pydantic import ValidationError

from bench.commands import plain_console
from bench.config.experiment import all_protocols
from bench.config.settings_files import built_in
from bench.offline import keep_libraries_offline
from bench.plugins import load_plugins
from bench_datasets.registry import READERS
from methods import Method
from methods.registry import registered


def _summary(method: type[Method]) -> str:
    try:
        declared = method.declare(method.Settings())
    except ValidationError:
        return f"{method.title}; has settings without a default"
    traits = [declared.title]
    if declared.labels:
        traits.append(f"reads {' and '.join(sorted(declared.labels))} labels")
    if declared.style_size:
        traits.append("multimodal")
    return "; ".join(traits)


def list_everything(options: Namespace) -> int:
    keep_libraries_offline()
    load_plugins(file.resolve() for file in options.plugin)
    methods = registered()
    protocols = all_protocols()
    sections = {
        "Methods": {name: _summary(cls) for name, cls in methods.items() if not cls.control},
        "Controls": {name: _summary(cls) for name, cls in methods.items() if cls.control},
        "Protocols": {name: f"{p.title}: {', '.join(p.metrics)}" for name, p in protocols.items()},
        "Datasets": {name: f"{e.summary} ({e.how_to_get})" for name, e in READERS.items()},
        "Suites": {name: str(path) for name, path in built_in("suite").items()},
        "Profiles": {name: str(path) for name, path in built_in("profile").items()},
    }
    console = plain_console()
    for title, entries in sections.items():
        console.print(title, style="bold")
        for name, summary in entries.items():
            console.print(f"  {name:<18} {summary}")
    return 0
