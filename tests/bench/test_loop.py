from types import SimpleNamespace

import pytest
import torch

from bench import loop
from bench.planning.trial import time_stage
from bench.work import Work


def train(work, step_seconds, steps, clock, taken, last=None, loss=lambda step: 1.0):
    def take_step(step):
        if step == last:
            raise KeyboardInterrupt
        clock[0] += step_seconds(step)
        taken.append(step)
        return {"loss": torch.tensor(loss(step))}

    return loop.run_steps(work, steps, take_step, {}, 0, phase_starts=[100])


@pytest.fixture
def clock(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(loop, "time", SimpleNamespace(monotonic=lambda: now[0]))
    monkeypatch.setattr("bench.planning.trial._now", lambda: now[0])
    return now


@pytest.mark.parametrize("seconds", [0.5, 3, 14])
def test_an_interruption_costs_under_a_minute_of_steps(seconds, clock, tmp_path):
    for last in range(7, 300, 41):
        taken = []
        with pytest.raises(KeyboardInterrupt):
            train(Work(tmp_path), lambda step: seconds, 10_000, clock, [], last)
        with pytest.raises(KeyboardInterrupt):
            train(Work(tmp_path), lambda step: 0, 10_000, clock, taken, last)
        assert (len(taken) + 1) * seconds < 60


def test_no_checkpoint_is_made_of_a_diverged_model(clock, tmp_path):
    with pytest.raises(loop.DivergedError):
        train(Work(tmp_path), lambda step: 50, 10_000, clock, [], loss=lambda s: torch.nan)
    assert not list(tmp_path.iterdir())


def test_a_trial_times_each_phase_on_a_few_steps(clock, tmp_path):
    def seconds(step):
        return 2.0 if step in (0, 100) else 0.01 if step < 100 else 0.2

    taken = []
    arguments = {"step_seconds": seconds, "steps": 1100, "clock": clock, "taken": taken}
    timed = time_stage(Work(tmp_path), f"{__name__}:train", **arguments)
    assert timed["steps"] == pytest.approx(100 * 0.01 + 1000 * 0.2)
    assert len(taken) < 20
