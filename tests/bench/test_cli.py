import subprocess
import sys

import pytest
from filelock import FileLock

from bench.cli import main
from bench.config.settings_files import built_in

SMOKE = ["run", "--suite", "day2night", "--profile", "smoke"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--set translator.step=3", "nearest is 'translator.steps'"),
        ("--set translater.steps=3", "nearest is 'translator.steps'"),
        ("--set methods.unit.widht=3", "nearest is 'methods.unit.width'"),
        ("--set protocols.yolo.step=3", "nearest is 'protocols.yolo.steps'"),
        ("--set protocols.yolov.steps=3", "nearest is 'yolo'"),
        ("--set translator.steps=0", "translator.steps = 0"),
        ("--profile quick --set methods.unit.learning_rate=1e-5", "would have no effect"),
        ("--set image_size=160", "WIDTHxHEIGHT"),
        ("--set image_size=8x8", "from 32 to 4096"),
        ("--set split=train", "'val' or 'test'"),
        ("--set split", "KEY=VALUE"),
        ("--methods cyclgan", "nearest is 'cyclegan'"),
        ("--datasets bdd100k", "--data bdd100k=FOLDER"),
        ("--data bdd100k=nowhere", "does not exist"),
        ("--data streets=.", "built in"),
        ("--profile quik", "nearest is 'quick'"),
        ("--plugin nowhere.py", "no such Python file"),
    ],
)
def test_bad_usage_is_named_and_writes_nothing(arguments, message, tmp_path, capsys):
    assert main([*SMOKE, "--out", str(tmp_path / "out"), *arguments.split()]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("profile", built_in("profile"))
def test_dry_run_lists_every_profile_and_writes_nothing(profile, tmp_path, capsys):
    listing = ["--dry-run", "--no-estimate", "--out", str(tmp_path / "out")]
    assert main([*SMOKE, "--profile", profile, *listing]) == 0
    printed = capsys.readouterr().out
    assert "to run  streets, seed 0: train multimodal-auggan" in printed
    assert printed.count("Not in this run: camvid") == 1
    assert not (tmp_path / "out").exists()


def test_a_plugin_that_cannot_load_is_named_with_its_line(own_registry, write_plugin, capsys):
    assert main(["list", "--plugin", str(write_plugin(header="1 / 0"))]) == 2
    assert "plugin.py, line 3: ZeroDivisionError" in capsys.readouterr().err


def test_list_shows_plugins(own_registry, write_plugin, capsys):
    assert main(["list", "--plugin", str(write_plugin(invert="return -batch.images"))]) == 0
    assert {"invert", "label-cyclegan", "fda", "fcn", "camvid", "day2night", "paper"} <= set(
        capsys.readouterr().out.split()
    )


@pytest.mark.parametrize("name", ["results.csv", "mlflow.db", "records/a.tfrecord", "store/data"])
def test_a_users_own_files_are_left_alone(tmp_path, capsys, name):
    (tmp_path / "records").mkdir()
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    assert main([*SMOKE, "--out", str(tmp_path)]) == 2
    assert "did not write" in capsys.readouterr().err
    assert main(["clean", str(tmp_path)]) == 2
    assert (tmp_path / name).read_text() == "mine"


def test_two_runs_cannot_share_a_folder(tmp_path, capsys):
    with FileLock(tmp_path / ".lock"):
        assert main([*SMOKE, "--out", str(tmp_path)]) == 2
    assert "another run is using" in capsys.readouterr().err


def test_a_control_cannot_be_trained(tmp_path, capsys):
    assert main(["train", "--method", "fda", "--dataset", "streets", "--out", str(tmp_path)]) == 2
    assert "nothing to train" in capsys.readouterr().err


@pytest.mark.parametrize("module", ["bench.cli", "reports.page", "reports.record_folder"])
def test_light_modules_import_no_torch(module):
    check = f"import sys, {module}; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
