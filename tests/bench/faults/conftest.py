"""A small project of a user's: own data, one GAN from a plug-in, and one protocol."""

import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

import numpy as np
import psutil
import pytest
import torch
from PIL import Image

SUITE = """
datasets: [custom]
protocols: [classifier]
methods: [small]
settings:
  translator: {steps: 80}
  datasets:
    custom: {source: day, target: night}
"""
LONGEST_WAIT = 900  # so that a hang ends, however busy the machine is


def write_set(folder, seed):
    random = np.random.default_rng(seed)
    for split, count in (("train", 12), ("test", 6)):
        for kind in ("images", "labels"):
            (folder / kind / split).mkdir(parents=True)
        for number in range(count):
            image = Image.fromarray(random.integers(0, 256, (4, 8, 3), np.uint8)).resize((64, 32))
            image.save(folder / "images" / split / f"{split}{number:02}.png")
            lines = f"{number % 2} 0.25 0.5 0.3 0.5\n{1 - number % 2} 0.75 0.5 0.3 0.5\n"
            (folder / "labels" / split / f"{split}{number:02}.txt").write_text(lines)
    (folder / "data.yaml").write_text("train: images/train\ntest: images/test\nnames: [car, bus]\n")


class Project:
    def __init__(self, folder):
        self.folder, self.out, self.events = folder, folder / "out", folder / "events"
        self.plugin, self.printed = folder / "small_gan.py", folder / "printed"
        self.prefix, self.started = [], []
        self.environment = {k: v for k, v in os.environ.items() if not k.startswith("MLFLOW_")}
        self.environment |= {"FAULT_EVENTS": str(self.events), "PYTHONUNBUFFERED": "1"}
        self.events.mkdir()
        (self.events / "log").touch()
        (folder / "suite.yaml").write_text(SUITE)
        shutil.copy(Path(__file__).with_name("small_gan.py"), self.plugin)
        write_set(folder / "day", 0)
        write_set(folder / "night", 1)

    def _run_arguments(self, arguments):
        given = ["--suite", "suite.yaml", "--profile", "smoke", "--device", "cpu", "--workers", "1"]
        return ["run", *given, "--plugin", self.plugin, "--out", self.out, *arguments]

    def _open(self, arguments, output):
        process = subprocess.Popen(
            [*self.prefix, sys.executable, "-m", "bench", *map(str, arguments)],
            cwd=self.folder,
            env=self.environment,
            stdout=output,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
            # A shell starts background jobs with SIGINT ignored, which a child would inherit.
            preexec_fn=partial(signal.signal, signal.SIGINT, signal.SIG_DFL),
        )
        self.started.append(process)
        return process

    def bench(self, *arguments, status=0):
        process = self._open(arguments, subprocess.PIPE)
        printed = process.communicate(timeout=LONGEST_WAIT)[0]
        assert process.returncode == status, printed
        assert "Traceback" not in printed
        return printed

    def run(self, *arguments, status=0):
        return self.bench(*self._run_arguments(arguments), status=status)

    def start(self, *arguments):
        with self.printed.open("w") as output:
            return self._open(self._run_arguments(arguments), output)

    def finish(self, process, status=0):
        assert process.wait(LONGEST_WAIT) == status, self.printed.read_text()
        assert "Traceback" not in self.printed.read_text()
        return self.printed.read_text()

    def wait_until(self, condition, process):
        """False if the process ends first."""
        deadline = time.monotonic() + LONGEST_WAIT
        while not condition():
            assert time.monotonic() < deadline, self.printed.read_text()
            if process.poll() is not None:
                return False
            time.sleep(0.01)
        return True

    def start_until(self, event, *arguments):
        """The GAN waits at that event until `release`."""
        (self.events / event).touch()
        seen, process = len(self.log()), self.start(*arguments)
        reached = self.wait_until(lambda: event in [e for _, e in self.log()[seen:]], process)
        assert reached, self.printed.read_text()
        return process

    @staticmethod
    def assert_gone(processes):
        def is_gone(process):
            with suppress(psutil.NoSuchProcess):
                return process.status() == psutil.STATUS_ZOMBIE
            return True

        deadline = time.monotonic() + 60
        while alive := [process for process in processes if not is_gone(process)]:
            assert time.monotonic() < deadline, alive
            time.sleep(0.05)

    def release(self, event):
        (self.events / event).unlink()

    def log(self):
        lines = (self.events / "log").read_text().split("\n")[:-1]
        return [(int(pid), event) for pid, event in map(str.split, lines)]

    def steps(self):
        return [int(event[5:]) for _, event in self.log() if event.startswith("step-")]

    def values(self, out=None):
        """Smoke scores are coarse, so loss curves and weights count too."""
        out = out or self.out
        records = [json.loads(file.read_text()) for file in out.glob("records/*.json")]
        weights = {
            file.relative_to(out): {name: it.tolist() for name, it in torch.load(file).items()}
            for pattern in ("translator/*/translator.pt", "task-model/*/model.pt")
            for file in (out / "store").glob(pattern)
        }
        assert len(weights) >= 4
        curves = {record["key"]: record["curves"] for record in records}
        return (out / "results.csv").read_text(), curves, weights

    def mlflow_runs(self, database=None):
        query = "SELECT name, status FROM runs WHERE lifecycle_stage = 'active' ORDER BY name"
        uri = f"{(database or self.out / 'mlflow.db').as_uri()}?mode=ro"
        with suppress(sqlite3.Error), closing(sqlite3.connect(uri, uri=True)) as connection:
            return connection.execute(query).fetchall()
        return []


@pytest.fixture(scope="session")
def reference(tmp_path_factory):
    """The project after one run that nothing disturbed."""
    project = Project(tmp_path_factory.mktemp("reference"))
    project.run()
    assert project.steps() == list(range(80))
    assert {status for _, status in project.mlflow_runs()} == {"FINISHED"}
    return project


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path)
    yield project
    for process in project.started:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()


@pytest.fixture
def finished(project, reference):
    shutil.copytree(reference.out, project.out)
    return project
