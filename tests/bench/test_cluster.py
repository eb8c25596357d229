"""What needs no running Ray. The rest is in faults/test_ray.py."""

import sys
from dataclasses import replace

import pytest

from bench.cli import main
from bench.cluster.node import admission_for
from bench.config.experiment import Choices, resolve
from bench.errors import UsageError
from bench.planning.planner import make_plan


@pytest.fixture
def admission(own_registry, write_plugin, tmp_path, monkeypatch):
    """As a new worker gets it, on a node that does not have the user's files."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "near_sign.py").write_text("SIGN = -1")
    plugin = write_plugin("from near_sign import SIGN", mine="return SIGN * batch.images")
    choices = Choices(
        suite="day2night",
        profile="smoke",
        methods=["mine"],
        protocols=["classifier", "diversity"],
        plugins=[plugin],
        device="cpu",
    )
    with admission_for(make_plan(resolve(choices)), tmp_path / "out" / "store") as admission:
        own_registry()
        plugin.unlink()
        (tmp_path / "near_sign.py").unlink()
        yield admission


def test_a_plugin_reaches_a_node_with_its_neighbours(admission):
    assert {"plugin.py", "near_sign.py"} <= {file.name for file in admission()}


def test_a_node_with_other_code_is_refused(admission):
    admission.plugins[0].with_name("near_sign.py").write_text("SIGN = 1")
    with pytest.raises(UsageError, match="cannot take part: the code of mine is"):
        admission()


def test_a_node_with_another_torch_is_refused(admission):
    with pytest.raises(UsageError, match=r"version of torch is .* there and 1\.0 here"):
        replace(admission, expected=admission.expected | {"the version of torch": "1.0"})()


def test_a_node_without_the_shared_folder_is_refused(admission):
    with pytest.raises(UsageError, match="every node mounts at the same path"):
        replace(admission, shared=admission.shared.with_name("elsewhere"))()


@pytest.mark.parametrize("address", ["local", "ray://127.0.0.1:10001", "auto"])
def test_an_address_never_makes_ray_start_with_its_own_defaults(address, monkeypatch, capsys):
    monkeypatch.setattr("bench.cluster.connection.find_spec", lambda name: True)
    monkeypatch.setitem(sys.modules, "ray", None)  # so that nothing can start
    monkeypatch.setenv("RAY_ADDRESS", "local")
    assert main(["run", "--suite", "day2night", "--executor", "ray", "--ray-address", address]) == 2
    assert "give the head's HOST:PORT" in capsys.readouterr().err
