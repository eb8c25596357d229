"""The guide's code, as a file and as an installed package."""

import importlib
import os
import re
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest

from bench.cli import main
from bench.config.experiment import Choices, resolve
from bench.config.settings_files import find_file, read_yaml
from bench.planning.planner import make_plan
from bench.translator.fit import fit_translator
from bench.translator.job import TranslatorJob
from bench.translator.settings import TranslatorSettings
from bench.translator.translate import translate_set
from bench.work import Work
from bench_datasets.image_set import ImageSet
from bench_datasets.prepare import prepare
from bench_datasets.samples import Size
from bench_datasets.streets import Streets

GUIDE = (Path(__file__).parents[2] / "docs" / "own-method.md").read_text(encoding="utf-8")
INVERT, TINY_GAN = re.findall(r"```python\n(.*?)```", GUIDE, re.DOTALL)
(PYPROJECT,) = re.findall(r"```toml\n(.*?)```", GUIDE, re.DOTALL)

pytestmark = pytest.mark.usefixtures("own_registry")


def check(folder, code, name, *more):
    (folder / "mine.py").write_text(code)
    plugin = ["--plugin", str(folder / "mine.py")]
    return main(["check", "--profile", "smoke", "--method", name, *plugin, *more])


@pytest.fixture
def install(tmp_path, own_registry, monkeypatch):
    """Lays the guide's package out as pip does, and forgets what this process has imported."""
    site = tmp_path / "site-packages"
    ((group, points),) = tomllib.loads(PYPROJECT)["project"]["entry-points"].items()
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def forget():
        own_registry()
        for name in [name for name in sys.modules if name.startswith("my_package")]:
            del sys.modules[name]
        importlib.invalidate_caches()

    def write(version="1.0", helper="GAIN = 1", unused="", points=points):
        lines = [f"[{group}]", *(f"{name} = {module}" for name, module in points.items())]
        for name, text in {
            "my_package.dist-info/METADATA": f"Name: my-package\nVersion: {version}\n",
            "my_package.dist-info/entry_points.txt": "\n".join(lines),
            "my_package/__init__.py": "",
            "my_package/helper.py": helper,
            "my_package/unused.py": unused,
            "my_package/tiny_gan.py": f"import my_package.helper\n{TINY_GAN}",
        }.items():
            (site / name).parent.mkdir(parents=True, exist_ok=True)
            (site / name).write_text(text)
        sys.path.append(str(site))
        forget()
        return site

    yield write
    forget()


def experiment(*methods):
    choices = Choices(suite="day2night", profile="smoke", methods=[*methods], protocols=["fcn"])
    return resolve(choices)


@pytest.mark.parametrize(("code", "name"), [(INVERT, "invert"), (TINY_GAN, "tiny-gan")])
def test_the_guides_methods_keep_the_contract(code, name, tmp_path, capsys):
    assert check(tmp_path, code, name) == 0
    assert "It keeps the contract" in capsys.readouterr().out


@pytest.mark.slow
def test_the_guides_gan_learns_to_darken_a_street_and_keeps_its_edges(tmp_path):
    exec(TINY_GAN, {"__name__": __name__})
    streets, sets = Streets(), (tmp_path / "source", tmp_path / "target")
    for folder in sets:
        prepare(streets.frames(folder.name, "train", 12), streets.info, Size(48, 32), folder)
    quick = read_yaml(find_file("profile", "quick"))["translator"] | {"steps": 200}
    job = TranslatorJob("tiny-gan", {}, TranslatorSettings(**quick), streets.info, 0, None)
    fit_translator(Work(tmp_path), job, *sets)
    translate_set(Work(tmp_path), job, *sets, tmp_path)

    day, night = (ImageSet(folder).images.mean(axis=3) for folder in sets)
    made = np.load(tmp_path / "plain.npy").mean(axis=3)
    assert abs(made.mean() - night.mean()) < 0.3 * (day.mean() - night.mean())
    assert np.corrcoef(np.diff(day).ravel(), np.diff(made).ravel())[0, 1] > 0.5


def test_the_check_fails_with_the_users_line_and_no_traceback(tmp_path, capsys):
    assert check(tmp_path, INVERT.replace("-batch.images", "batch.pixels"), "invert") == 1
    shown = capsys.readouterr().out
    assert "FAILED" in shown and "mine.py, line 7: AttributeError" in shown


def test_the_check_uses_the_given_settings(tmp_path, capsys):
    assert check(tmp_path, TINY_GAN, "tiny-gan", "--set", "methods.tiny-gan.stay=2") == 2
    assert "methods.tiny-gan.stay_weight" in capsys.readouterr().err


@pytest.mark.parametrize(("name", "message"), [("invrt", "'invert'"), ("real-target", "nothing")])
def test_the_check_needs_a_method_that_translates(name, message, tmp_path, capsys):
    assert check(tmp_path, INVERT, name) == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("name", ["tiny-gan", "cut"])
def test_a_method_that_no_suite_lists_joins_a_run_only_by_name(name, install):
    install()
    for asked in ((), (name,)):
        running = [each.method.name for each in experiment(*asked).contenders]
        assert (name in running) == bool(asked)


def test_keys_follow_the_packages_imported_code_and_its_version(install):
    def keys(**package):
        install(**package)
        return {stage.key: stage.label for stage in make_plan(experiment("tiny-gan")).stages}

    usual = keys()
    assert keys(helper="GAIN = 1  # a comment", unused="OTHER = 2") == usual
    for change in ({"helper": "GAIN = 2"}, {"version": "1.1"}):
        new = [label for key, label in keys(**change).items() if key not in usual]
        assert len(new) == sum("tiny-gan" in label for label in usual.values()) > 0
        assert all("tiny-gan" in label for label in new)


@pytest.mark.parametrize(
    ("package", "cause"),
    [
        ({"helper": "import absent_library"}, "No module named 'absent_library'"),
        ({"points": {"tiny-gan": "my_package.helper"}}, 'no @register("tiny-gan")'),
    ],
)
def test_a_broken_package_stops_only_what_names_its_method(package, cause, install, caplog):
    install(**package)
    assert main(["list"]) == 0
    assert cause in caplog.text
    assert main(["check", "--method", "tiny-gan"]) == 2


@pytest.mark.slow
def test_workers_run_an_installed_method(install, run_smoke, read_results, tmp_path):
    path = os.pathsep.join(filter(None, [str(install()), os.environ.get("PYTHONPATH")]))
    choice = "--methods", "tiny-gan,cut", "--protocols", "fcn", "--workers", 1
    run_smoke(tmp_path / "out", *choice, env=os.environ | {"PYTHONPATH": path})
    done = {(line["method"], line["status"]) for line in read_results(tmp_path / "out")}
    assert done == {(name, "ok") for name in ("source-only", "tiny-gan", "cut", "real-target")}
