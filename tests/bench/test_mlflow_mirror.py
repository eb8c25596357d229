import os
import shutil
import socket
import subprocess
import sys
import traceback
from pathlib import Path
from unittest import mock

import pytest

from bench.tracking import mlflow_run
from bench.tracking.mlflow_mirror import MirrorError, MlflowMirror
from bench.tracking.mlflow_store import LocalStore, RemoteStore, prepare_environment
from reports.records import CellRecord, Data, Origin, Row, Task, TranslatorRecord

COMMON = {
    "suite": "day2night",
    "profile": "quick",
    "data": Data(
        name="streets",
        title="Streets",
        source="day",
        target="night",
        map_kind="masks",
        image_size="160x96",
        split="test",
        source_images=2,
        target_images=2,
        scored_images=2,
        split_note="",
        credit="",
        fingerprint="f00d",
    ),
    "row": Row(method="munit", title="MUNIT", position=1, control=False),
    "seed": 0,
    "status": "ok",
    "key": "k1",
    "settings": {"translator": {"steps": 20, "a+b": [1, 2]}},
    "curves": {"cycle (a->b)": [(10, 2.0), (20, 1.0)]},
    "origin": Origin(
        code_version="0.1.0",
        versions={"torch": "2.14.1"},
        hardware="a test CPU",
        device="cpu",
        precision="float32",
        threads=1,
        repeats_exactly=True,
    ),
}
TRANSLATOR = TranslatorRecord(**COMMON, inputs=["in.png"], samples=[["in.png", "missing.png"]])
CELL = CellRecord(
    **COMMON,
    task=Task(protocol="yolo", title="YOLO", kind="detection", description="", metrics=["ap50"]),
    metrics={"ap50": 21.5},
    per_class={"ap50": {"../car": 21.5}},
)
FAILED = CELL.model_copy(update={"status": "failed", "reason": "diverged", "metrics": {}})


@pytest.fixture(autouse=True)
def own_environment():
    others = {name: value for name, value in os.environ.items() if not name.startswith("MLFLOW_")}
    with mock.patch.dict(os.environ, others, clear=True):
        yield


@pytest.fixture(scope="module")
def empty_database(tmp_path_factory):
    with mock.patch.dict(os.environ):
        prepare_environment()
        store = LocalStore(tmp_path_factory.mktemp("empty"))
        store.connect()
    return store.database


@pytest.fixture
def out(tmp_path, empty_database):
    folder = tmp_path / "my résults? 100%41 #1"
    folder.mkdir()
    shutil.copy(empty_database, folder)
    (folder / "in.png").write_bytes(b"pixels")
    return folder


@pytest.fixture
def closed_port():
    with socket.socket() as bound_but_not_listening:
        bound_but_not_listening.bind(("127.0.0.1", 0))
        yield bound_but_not_listening.getsockname()[1]


def runs_in(out, view=1):
    client = LocalStore(out).connect()
    ids = [experiment.experiment_id for experiment in client.search_experiments()]
    return client.search_runs(ids, run_view_type=view, order_by=["tags.kind"])


def statuses(out, view=1):
    return sorted(run.info.status for run in runs_in(out, view))


def test_a_run_holds_its_record(out, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    not_applicable = CELL.model_copy(update={"status": "n/a", "seed": 1})
    MlflowMirror(out).sync([TRANSLATOR, CELL, not_applicable])
    cell, translator = runs_in(out)
    assert cell.info.run_name == "streets / munit / yolo / seed 0"
    assert cell.data.metrics["ap50"] == 21.5
    assert cell.data.params["settings.translator.steps"] == "20"
    assert (cell.data.tags["code_version"], cell.data.tags["data_fingerprint"]) == ("0.1.0", "f00d")
    client = LocalStore(out).connect()
    curve = client.get_metric_history(translator.info.run_id, "loss/cycle _a-_b_")
    assert [(point.step, point.value) for point in curve] == [(10, 2.0), (20, 1.0)]
    artifacts = Path(client.download_artifacts(translator.info.run_id, ""))
    assert artifacts.is_relative_to(out)
    assert (
        TranslatorRecord.model_validate_json((artifacts / "record.json").read_bytes()) == TRANSLATOR
    )
    assert sorted(png.name for png in artifacts.rglob("*.png")) == ["0-input.png", "0-output.png"]
    assert list(tmp_path.iterdir()) == [out]


def test_nothing_new_needs_no_mlflow(out):
    MlflowMirror(out).sync([CELL])
    code = (
        "import sys, pathlib; from bench.tracking.mlflow_mirror import MlflowMirror;"
        "from reports.records import CellRecord;"
        "MlflowMirror(pathlib.Path(sys.argv[1])).sync([CellRecord.model_validate_json(sys.argv[2])]);"
        "assert 'mlflow' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code, out, CELL.model_dump_json()], check=True)
    assert statuses(out) == ["FINISHED"]


@pytest.mark.parametrize("key", ["k1", "mended"])
def test_success_replaces_failure(out, key):
    MlflowMirror(out).sync([FAILED])
    assert [run.data.tags["reason"] for run in runs_in(out)] == ["diverged"]
    assert statuses(out) == ["FAILED"]
    MlflowMirror(out).sync([CELL.model_copy(update={"key": key})])
    assert statuses(out) == ["FINISHED"]


def test_other_work_in_the_same_place_is_another_run(out):
    MlflowMirror(out).sync([CELL, CELL])
    MlflowMirror(out).sync([CELL.model_copy(update={"key": "k2"})])

    def outdated():
        return sorted((run.data.tags["key"], run.data.tags["outdated"]) for run in runs_in(out))

    assert outdated() == [("k1", "true"), ("k2", "false")]
    MlflowMirror(out).sync([CELL])
    assert outdated() == [("k1", "false"), ("k2", "true")]


@pytest.mark.parametrize("interrupted", [CELL, CELL.model_copy(update={"suite": "other"})])
def test_a_half_written_run_does_not_stay(out, interrupted):
    with (
        mock.patch.object(mlflow_run, "write_artifacts", side_effect=KeyboardInterrupt),
        pytest.raises(KeyboardInterrupt),
    ):
        MlflowMirror(out).sync([interrupted])
    assert statuses(out) == ["RUNNING"]
    MlflowMirror(out).sync([CELL])
    assert statuses(out) == ["FINISHED"]
    assert statuses(out, view=3) == ["FINISHED", "KILLED"]


def test_an_error_leaves_nothing_running(out):
    with (
        mock.patch.object(mlflow_run, "write_artifacts", side_effect=OSError("disk full")),
        pytest.raises(MirrorError, match="disk full"),
    ):
        MlflowMirror(out).sync([CELL])
    assert statuses(out) == []


def test_a_damaged_database_is_named_and_a_deleted_one_rebuilt(out):
    mirror = MlflowMirror(out)
    mirror.sync([CELL])
    (out / "mlflow.db").write_text("not a database" * 100)
    with pytest.raises(MirrorError, match=r"mlflow\.db.*delete it"):
        mirror.sync([CELL])
    (out / "mlflow.db").unlink()
    mirror.sync([CELL, TRANSLATOR])
    assert statuses(out) == ["FINISHED", "FINISHED"]


def test_a_moved_folder_keeps_its_artifacts_inside(out, tmp_path):
    MlflowMirror(out).sync([CELL])
    moved = out.rename(tmp_path / "moved")
    MlflowMirror(moved).sync([CELL, TRANSLATOR])
    assert not out.exists()
    assert len(list(moved.rglob("record.json"))) == 3


def test_the_tracking_uri_is_used_when_set(empty_database, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{shutil.copy(empty_database, tmp_path)}")
    for _ in range(2):
        MlflowMirror(tmp_path / "out").sync([CELL, TRANSLATOR])
    assert statuses(tmp_path) == ["FINISHED", "FINISHED"]
    assert not (tmp_path / "out/mlflow.db").exists()


@pytest.mark.parametrize("scheme", ["http", "postgresql"])
def test_a_server_that_is_down_fails_at_once_and_hides_the_password(
    tmp_path, monkeypatch, closed_port, scheme
):
    address = f"127.0.0.1:{closed_port}"
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"{scheme}://ann:s3cret%21@{address}")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with mock.patch("time.sleep") as sleep, pytest.raises(MirrorError, match=address) as caught:
        MlflowMirror(tmp_path).sync([CELL])
    sleep.assert_not_called()
    assert "s3cret" not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize(
    "uri", ["https://ann:top/secret@host", "ann:top@secret@host", "mysql://host/db?password=secret"]
)
def test_no_piece_of_a_password_is_quoted(tmp_path, uri):
    message = RemoteStore(uri, tmp_path).explain(f"bad URI {uri}, bad port 'secret'")
    assert "host" in message and "top" not in message and "secret" not in message
