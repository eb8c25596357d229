from pathlib import Path

import pytest

from bench.cli import build_parser
from bench.commands.run import choices_of
from bench.config.experiment import resolve
from bench.planning.planner import make_plan
from bench.recording.captions import command_of


def recorded(*arguments):
    options = build_parser().parse_args(
        ["run", "--suite", "day2night", "--profile", "smoke", "--device", "cpu", *arguments]
    )
    experiment = resolve(choices_of(options, ["darken"], ["streets"], ["fcn"]))
    return experiment, command_of(experiment, make_plan(experiment).cells[0].row, "fcn")


@pytest.mark.parametrize("whole", [False, True])
def test_a_command_does_not_tell_where_a_link_leads(whole, tmp_path, monkeypatch, own_registry):
    secret, project = tmp_path / "secret-client", tmp_path / "project"
    (secret / "bdd100k").mkdir(parents=True)
    (secret / "mine.py").touch()
    project.mkdir()
    (project / "data").symlink_to(secret)
    monkeypatch.chdir(project)
    link = project / "data" if whole else Path("data")
    experiment, command = recorded("--data", f"bdd100k={link}/bdd100k", f"--plugin={link}/mine.py")
    assert {"bdd100k=data/bdd100k", "data/mine.py"} <= set(command)
    assert "secret" not in " ".join(command)
    assert experiment.folders == {"bdd100k": secret / "bdd100k"}
    assert experiment.plugins == [secret / "mine.py"]


@pytest.mark.parametrize("asked", ["float32", "auto"])
def test_a_command_ends_with_the_precision_that_was_used(asked):
    experiment, command = recorded("--set", f"precision={asked}")
    used = f"precision={experiment.runtime.precision}"
    assert command[-2:] == ["--set", used]
    assert command.count(used) == 1
