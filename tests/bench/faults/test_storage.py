import json
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow


@pytest.fixture
def small_disk(project):
    """Puts the output on a file system that only this test's commands see. Yields a way into it."""
    disk = project.folder / "disk"
    disk.mkdir()
    mount = 'mount -t tmpfs -o size=32m none "$0" && echo mounted && cat'
    if not (shutil.which("unshare") and shutil.which("nsenter")):
        pytest.skip("it needs Linux's unshare and nsenter")
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, disk]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("this system lets no user mount a tmpfs")
        enter = f"nsenter --target {holder.pid} --user --mount --preserve-credentials"
        project.prefix, project.out = [*enter.split(), f"--wd={project.folder}"], disk / "out"
        yield Path(f"/proc/{holder.pid}/root{disk}")


def fill(disk):
    with suppress(OSError), (disk / "ballast").open("wb", buffering=0) as ballast:
        while ballast.write(bytes(4096)):
            pass


def test_a_full_disk_stops_the_run_and_loses_nothing(project, small_disk, reference):
    process = project.start_until("step-40")
    fill(small_disk)
    project.release("step-40")
    assert "the disk is full" in project.finish(process, status=2)
    fill(small_disk)
    assert "the disk is full" in project.run(status=2)
    assert ",failed," not in (small_disk / "out" / "results.csv").read_text()

    (small_disk / "ballast").unlink()
    project.run()
    assert project.values(small_disk / "out") == reference.values()
    assert project.steps().count(30) == 1
    shutil.copy(small_disk / "out" / "mlflow.db", project.folder)
    assert project.mlflow_runs(project.folder / "mlflow.db") == reference.mlflow_runs()


def flip_a_bit(file):
    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 1
    file.write_bytes(content)


def edit_manifest(file, change):
    manifest = json.loads(file.read_text())
    change(manifest)
    file.write_text(json.dumps(manifest))


def test_damaged_stages_are_named_and_made_again(finished, reference):
    store = finished.out / "store"
    flip_a_bit(*store.glob("translator/*/translator.pt"))
    for images in store.glob("data/*/images.npy"):
        images.write_bytes(images.read_bytes()[:-100])
    for model in list(store.glob("task-model/*/model.pt")):
        model.unlink()
    tampered, old, empty = list(store.glob("score/*/stage.json"))[:3]
    edit_manifest(tampered, lambda it: it["result"]["metrics"].update(accuracy=99.9))
    edit_manifest(old, lambda it: it.update(format_version=1))
    empty.write_text("")

    printed = finished.run()
    assert "train small: its stored output is damaged (translator.pt has changed)" in printed
    for cause in ("images.npy has changed", "stage.json has changed", "old format 1", "be read"):
        assert cause in printed
    assert finished.values() == reference.values()


def test_a_damaged_checkpoint_is_not_trusted(project, reference):
    process = project.start_until("step-20")
    process.kill()
    process.wait()
    flip_a_bit(*project.out.glob("store/translator/*/checkpoint.pt"))
    project.release("step-20")
    project.run()
    assert project.values() == reference.values()


def test_a_stage_of_a_newer_format_is_left_alone(finished):
    manifest = next(finished.out.glob("store/translator/*/stage.json"))
    edit_manifest(manifest, lambda it: it.update(format_version=99))
    assert "format 99" in finished.run(status=2)
    assert json.loads(manifest.read_text())["format_version"] == 99


def test_clean_frees_just_what_no_result_uses(finished):
    store = finished.out / "store"
    (old,) = store.glob("translator/*")
    (store / "notes").mkdir()
    (store / "notes" / "mine.txt").write_text("mine")
    shorter = "--set", "translator.steps=3"
    finished.run(*shorter)
    before = set(store.glob("*/*"))
    assert f"unused  {old}" in finished.bench("clean", finished.out, "--dry-run")
    assert set(store.glob("*/*")) == before

    assert "Freed" in finished.bench("clean", finished.out)
    freed = before - set(store.glob("*/*"))
    assert {"translator", "samples", "task-model", "score"} <= {it.parent.name for it in freed}
    assert old in freed
    assert (store / "notes" / "mine.txt").exists()
    assert len(list(store.glob("data/*"))) >= 3
    assert "nothing to train" in finished.run(*shorter)
    assert "not the output folder" in finished.bench("clean", finished.folder, status=2)
