"""Whole commands, in real processes."""

import json
import os
import subprocess
import sys

import pytest
import torch

from bench.config.settings_files import find_file
from bench.config.suite import read_suite
from bench.protocols import PROTOCOLS

# Python runs this at the start of every process, workers included.
NETWORK_WATCH = """
import os, sys
log = open(os.environ["NETWORK_LOG"], "a", buffering=1)
log.write("watching\\n")
def watch(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"):
        log.write(f"{event} {arguments}\\n")
        raise OSError("no network in this test")
sys.addaudithook(watch)
"""
SAME = "return batch.images"
UNDIAGNOSED = ("--set", "diagnosis.enabled=false")
SMALL = ("--protocols", "classifier", *UNDIAGNOSED)


def statuses(results):
    return {line["method"]: (line["status"], line["reason"]) for line in results}


def cell_records(out):
    records = (json.loads(file.read_text()) for file in (out / "records").glob("*.json"))
    return {(r["row"]["method"], r["task"]["protocol"]): r for r in records if r["kind"] == "cell"}


@pytest.fixture(scope="module")
def whole_run(tmp_path_factory, run_smoke):
    folder = tmp_path_factory.mktemp("whole")
    (folder / "sitecustomize.py").write_text(NETWORK_WATCH)
    # Libraries switch their telemetry off under these, which would hide it.
    hidden = ("CI", "PYTEST_", "YOLO_", "MLFLOW_", "GITHUB_")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(hidden)}
    environment |= {"NETWORK_LOG": str(folder / "network.log")}
    environment["PYTHONPATH"] = os.pathsep.join([str(folder), *sys.path])
    run_smoke(folder / "out", "--workers", 2, env=environment)
    return folder / "out"


@pytest.mark.slow
def test_every_cell_is_filled(whole_run, read_results):
    assert "failed" not in {line["status"] for line in read_results(whole_run)}
    results = [line for line in read_results(whole_run) if line["protocol"] in PROTOCOLS]
    suite = read_suite(find_file("suite", "day2night"), "smoke")
    assert len(suite.methods) >= 13
    assert {(line["method"], line["protocol"], line["status"]) for line in results} == {
        (entry.method, protocol, "ok") for entry in suite.methods for protocol in PROTOCOLS
    }
    assert all(0 <= float(line["value"]) <= 100 for line in results)
    assert "mean nothing" in (whole_run / "report" / "index.html").read_text(encoding="utf-8")
    assert (whole_run / "mlflow.db").exists()
    assert not list((whole_run / "store" / "translations").iterdir())


@pytest.mark.slow
def test_no_process_reaches_for_the_network(whole_run):
    lines = (whole_run.parent / "network.log").read_text().splitlines()
    assert len(lines) >= 3
    assert set(lines) == {"watching"}


@pytest.mark.slow
def test_a_second_run_trains_nothing(whole_run, run_smoke):
    def snapshot():
        files = [*(whole_run / "store").glob("*/**/*"), *(whole_run / "records").iterdir()]
        return {file: file.stat().st_mtime_ns for file in files}

    before = snapshot()
    assert "nothing to train" in run_smoke(whole_run)
    assert snapshot() == before


@pytest.mark.slow
def test_one_worker_gives_the_same_values_as_two(whole_run, run_smoke, tmp_path):
    run_smoke(tmp_path / "out", "--workers", 1)
    assert (tmp_path / "out/results.csv").read_bytes() == (whole_run / "results.csv").read_bytes()
    # Smoke scores are coarse, so the weights are compared as well.
    weights = list((whole_run / "store").rglob("*.pt"))
    assert len(weights) > 60
    for file in weights:
        twin = tmp_path / "out" / file.relative_to(whole_run)
        assert twin.read_bytes() == file.read_bytes()


def test_a_plugin_that_returns_its_input_scores_exactly_source_only(
    run_smoke, write_plugin, tmp_path
):
    plugin = write_plugin(same=SAME, invert="return -batch.images")
    out = tmp_path / "out"
    run_smoke(out, "--plugin", plugin, "--methods", "same,invert", *UNDIAGNOSED)
    cells = cell_records(out)
    for protocol in PROTOCOLS:
        floor, same, invert = (cells[name, protocol] for name in ("source-only", "same", "invert"))
        assert same["key"] != floor["key"]
        assert same["metrics"] == floor["metrics"]
        assert same["curves"] == floor["curves"] != invert["curves"]


@pytest.mark.slow
def test_results_gather_until_their_settings_change(run_smoke, read_results, tmp_path):
    out = tmp_path / "out"
    run_smoke(out, *SMALL, "--methods", "darken")
    run_smoke(out, *SMALL, "--methods", "fda")
    assert {"darken", "fda"} <= statuses(read_results(out)).keys()
    run_smoke(out, *SMALL, "--methods", "fda", "--set", "protocols.classifier.steps=9")
    assert statuses(read_results(out)).keys() == {"source-only", "fda", "real-target"}
    assert list((out / "records" / "outdated").glob("streets-darken-classifier-*"))


@pytest.mark.slow
def test_an_edit_retires_a_row_that_is_not_run_again(
    run_smoke, write_plugin, read_results, tmp_path
):
    out = tmp_path / "out"
    run_smoke(out, *SMALL, "--plugin", write_plugin(mine=SAME), "--methods", "mine")
    run_smoke(
        out, *SMALL, "--plugin", write_plugin(mine="return -batch.images"), "--methods", "fda"
    )
    assert statuses(read_results(out)).keys() == {"source-only", "fda", "real-target"}


@pytest.mark.slow
def test_code_edited_during_a_run_is_not_stored_under_the_old_key(
    run_smoke, write_plugin, read_results, tmp_path
):
    out = tmp_path / "out"
    plugin = write_plugin(edits=f"os.utime(__file__)\n{SAME}")
    run_smoke(out, *SMALL, "--plugin", plugin, "--methods", "edits", status=1)
    found = statuses(read_results(out))
    assert "plugin.py was edited during the run" in found["edits"][1]
    assert found["source-only"] == ("ok", "")


@pytest.mark.slow
def test_train_leaves_weights_that_run_then_uses(smoke_command, run_smoke, tmp_path):
    out = tmp_path / "out"
    command = smoke_command(out, "--method", "munit", "--dataset", "streets")
    command[command.index("run")] = "train"
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert torch.load(
        printed.split("translator: ")[1].splitlines()[0] + "/translator.pt", weights_only=True
    )
    assert "stored  streets, seed 0: train munit" in run_smoke(out, "--dry-run", "--no-estimate")

    run_smoke(out, *SMALL, "--methods", "munit")
    table = (out / "results.csv").read_text()
    subprocess.run([*command, "--set", "translator.steps=7"], check=True)
    assert (out / "results.csv").read_text() == table


@pytest.mark.slow
def test_real_datasets_fill_the_cells_that_can_exist(run_smoke, read_results, tmp_path):
    if not (data := os.environ.get("I2I_BENCH_DATA")):
        pytest.skip("I2I_BENCH_DATA does not name the folder of the real datasets")
    given = [f"--data={name}={os.path.realpath(data)}/{name}" for name in ("bdd100k", "camvid")]
    out = tmp_path / "out"
    run_smoke(
        out, *given, *UNDIAGNOSED, "--datasets", "bdd100k,camvid", "--methods", "multimodal-auggan"
    )
    found = {(line["dataset"], line["protocol"], line["status"]) for line in read_results(out)}
    assert found == {
        (dataset, protocol, "ok" if (protocol == "fcn") == (dataset == "camvid") else "n/a")
        for dataset in ("bdd100k", "camvid")
        for protocol in PROTOCOLS
    }
