import csv
import subprocess
import sys
import textwrap

import pytest

from bench import code_watch, fingerprints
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
