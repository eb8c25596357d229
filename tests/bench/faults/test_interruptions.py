import os
import random
import shutil
import signal
import time
from itertools import pairwise

import psutil
import pytest

pytestmark = pytest.mark.slow

MOST_STEPS_REDONE = 6  # those of one checkpoint interval, and the one under way


def steps_redone(project):
    return [before + 1 - after for before, after in pairwise(project.steps()) if after <= before]


def translated(project):
    return [event for _, event in project.log() if event.startswith("translate")]


def moments(project, chance):
    """Conditions to wait for. They follow the run's progress, as its speed is not known."""

    def printed(text):
        return lambda: text in project.printed.read_text()

    def more_steps():
        wanted = len(project.steps()) + chance.randint(4, 11)
        return lambda: len(project.steps()) >= wanted

    def mirroring():
        return any(status == "RUNNING" for _, status in project.mlflow_runs())

    while True:
        for _ in range(4):
            yield (lambda: True), 2.0  # importing and planning
        yield printed("stages to run"), 1.0
        for text in ("[1/", "[2/"):
            yield printed(text), 0.05
        for _ in range(6):
            yield more_steps(), 0.03
        yield printed("train small"), 0.05
        yield lambda: translated(project), 0.02
        yield printed("fit classifier on small"), 0.05
        for _ in range(2):
            yield mirroring, 0.02
        for _ in range(2):
            yield (lambda: True), 3.0


def test_twenty_kills_change_no_value(project, reference):
    chance, kills, in_training, redone = random.Random(0), 0, 0, []

    def finish_and_compare():
        project.run()
        assert project.values() == reference.values()
        assert project.mlflow_runs() == reference.mlflow_runs()
        assert not list(project.out.glob("store/*/*.unfinished"))
        assert not list(project.out.glob("store/translations/*"))
        redone.extend(steps_redone(project))

    for condition, spread in moments(project, chance):
        steps_before, process = len(project.steps()), project.start()
        if project.wait_until(condition, process):
            time.sleep(chance.uniform(0, spread))
            # Every other kill spares the workers, which must then end by themselves.
            (os.killpg if kills % 2 else os.kill)(process.pid, signal.SIGKILL)
        if process.wait() == -signal.SIGKILL:
            kills += 1
            in_training += len(project.steps()) > steps_before and project.steps()[-1] < 79
        else:  # it was faster than the kill
            project.finish(process)
            finish_and_compare()
            shutil.rmtree(project.out)
            (project.events / "log").write_text("")
        if kills == 20:
            break
    finish_and_compare()
    assert in_training >= 5
    assert max(redone) <= MOST_STEPS_REDONE


def test_ctrl_c_and_a_kill_leave_no_process_and_lose_no_work(project, reference):
    process = project.start_until("step-40")
    children = psutil.Process(process.pid).children(recursive=True)
    os.killpg(process.pid, signal.SIGINT)  # as a terminal does. The step under way never ends.
    assert "The same command goes on from here" in project.finish(process, status=130)
    assert children
    project.assert_gone(children)
    project.release("step-40")

    batches = translated(reference)
    process = project.start_until(batches[3])
    children = psutil.Process(process.pid).children(recursive=True)
    process.kill()
    process.wait()
    project.assert_gone(children)
    project.release(batches[3])

    project.bench("clean", project.out)  # which must spare unfinished work
    project.run()
    assert project.values() == reference.values()
    assert max(steps_redone(project)) <= MOST_STEPS_REDONE
    assert translated(project) == batches[:4] + batches[3:]


def test_a_second_command_is_refused_and_harms_nothing(project, reference):
    first = project.start_until("step-40")
    assert "another run is using" in project.run("--set", "translator.steps=5", status=2)
    assert "another run is using" in project.bench("clean", project.out, "--unfinished", status=2)
    project.release("step-40")
    project.finish(first)
    assert project.values() == reference.values()
