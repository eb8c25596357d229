import csv
import subprocess
import sys
import textwrap
from functools import cache
from pkgutil import resolve_name

import pytest
import torch

from bench.offline import keep_libraries_offline
from bench.storage import code_watch, fingerprints
from bench.work import Work
from methods import registry


@pytest.fixture
def own_registry(monkeypatch):
    """Lets a test load plug-ins that no other test sees, and forget them as a new process would."""
    built_in = registry.registered()
    monkeypatch.setattr(sys, "path", list(sys.path))

    def forget():
        monkeypatch.setattr(registry, "_methods", dict(built_in))
        for name in [name for name in sys.modules if name.startswith(("bench_plugin", "near_"))]:
            del sys.modules[name]
        for function in (*vars(fingerprints).values(), code_watch.edit_times):
            getattr(function, "cache_clear", lambda: None)()

    forget()
    yield forget
    forget()


@pytest.fixture
def write_plugin(tmp_path):
    def write(header="", **bodies):
        text = f"import os, torch\nfrom methods import Method, register\n{header}\n"
        for name, body in bodies.items():
            text += f"@register('{name}')\nclass {name.title()}(Method):\n"
            text += f"    def translate(self, batch, style):\n{textwrap.indent(body, ' ' * 8)}\n"
        (tmp_path / "plugin.py").write_text(text)
        return tmp_path / "plugin.py"

    return write


@pytest.fixture(scope="session")
def smoke_command():
    def command(out, *arguments):
        start = [sys.executable, "-m", "bench", "run", "--suite", "day2night", "--profile", "smoke"]
        return [*start, "--device", "cpu", "--out", str(out), *map(str, arguments)]

    return command


@pytest.fixture(scope="session")
def run_smoke(smoke_command):
    def run(out, *arguments, status=0, **options):
        command = smoke_command(out, *arguments)
        done = subprocess.run(command, capture_output=True, text=True, cwd=out.parent, **options)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    return run


@pytest.fixture(scope="session")
def read_results():
    def read(out):
        with (out / "results.csv").open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))

    return read


@pytest.fixture
def run_stage(tmp_path):
    """Runs a stage and its inputs in this process, once each. Gives its folder and its result."""

    @cache
    def run(stage):
        folder = tmp_path / "stages" / stage.key
        folder.mkdir(parents=True)
        arguments = {n: run(v)[0] if v in stage.inputs else v for n, v in stage.arguments.items()}
        return folder, resolve_name(stage.function)(Work(folder), **arguments)

    return run


@pytest.fixture
def write_weights(tmp_path):
    """Saves an untrained model as Ultralytics' trainer does."""

    def write(names, layout="yolov8n", name="best.pt"):
        keep_libraries_offline()
        from bench.protocols.yolo_network import DetectionModel

        model = DetectionModel(f"{layout}.yaml", nc=len(names), verbose=False)
        model.names = dict(enumerate(names))
        saved = {"model": model.half().requires_grad_(False), "ema": None}
        torch.save(saved | {"train_args": {"imgsz": 640}}, tmp_path / name)
        return tmp_path / name

    return write
