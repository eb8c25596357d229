"""The scheduler on made-up workers, whose clock is the stages' effort."""

import heapq
import random
from itertools import count

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from bench import machine
from bench.errors import UsageError
from bench.execution import worker
from bench.execution.messages import Died, Done, Ready
from bench.execution.scheduler import ATTEMPTS, Scheduler
from bench.stage import Failure, Stage
from bench.storage.store import Store
from bench.work import Runtime


def stage(key, *inputs, effort=1, rank=(0, 0)):
    arguments = {str(number): used for number, used in enumerate(inputs)}
    fields = {"kind": "k", "function": "", "family": "", "effort": effort, "rank": rank}
    return Stage(key=key, label=key, arguments=arguments, **fields)


class Simulation:
    """Executor and observer in one. `fates` says how a stage's attempts end, before it succeeds."""

    runtime = Runtime()

    def __init__(self, stages, workers, folder, fates=None, per_card=1, barren=()):
        self.workers, self.now, self.starts, self.ends = workers, 0, [], {}
        self._stages = {each.key: each for each in stages}
        self._fates = {key: iter(fate) for key, fate in (fates or {}).items()}
        self._per_card, self._barren, self._events, self._order = per_card, barren, [], count()
        self.alive, self.cards_used = set(), []
        self._stored, self._last = set(), {}
        Scheduler(stages, Store(folder), self).run(self)

    def _later(self, delay, slot, message):
        heapq.heappush(self._events, (self.now + delay, next(self._order), slot, message))

    def start(self, slot):
        self.alive.add(slot)
        self._later(0, slot, Died("no") if slot in self._barren else Ready(slot // self._per_card))

    def send(self, slot, order):
        key = order.folder.name
        assert all(used.key in self._stored for used in self._stages[key].inputs)
        self.starts.append(key)
        self._last[slot] = key
        self.cards_used.append(slot // self._per_card)
        self._later(self._stages[key].effort, slot, next(self._fates.get(key, iter(())), Done()))

    def listen(self):
        self.now, heard = self._events[0][0], []
        while self._events and self._events[0][0] == self.now:
            heard.append(heapq.heappop(self._events)[2:])
        self._stored |= {self._last[slot] for slot, message in heard if message == Done()}
        return heard

    def stop(self, slot):
        self.alive.remove(slot)

    def advanced(self, stage, share_done): ...

    def interrupted(self, stage, reason): ...

    def ended(self, stage, failure):
        assert stage.key not in self.ends
        self.ends[stage.key] = failure


@settings(derandomize=True, deadline=None, max_examples=60)
@given(seed=st.integers(), workers=st.integers(1, 5))
def test_a_failure_ends_what_depends_on_it_and_all_else_runs_once(seed, workers, tmp_path_factory):
    chance, stages = random.Random(seed), []
    for number in range(15):
        inputs = chance.sample(stages, min(len(stages), chance.randint(0, 2)))
        stages.append(stage(str(number), *inputs, effort=chance.randint(1, 9)))
    fates = {each.key: [chance.choice([Failure("x"), Died("x")])] for each in stages[3::5]}
    run = Simulation(stages, workers, tmp_path_factory.getbasetemp(), fates)

    def fails(each):
        return each.key in fates or any(map(fails, each.inputs))

    assert {key: bool(end) for key, end in run.ends.items()} == {s.key: fails(s) for s in stages}
    assert sorted(run.starts) == sorted(s.key for s in stages if not any(map(fails, s.inputs)))
    assert not run.alive


def test_first_rows_come_early_and_a_long_stage_is_not_left_to_run_alone(tmp_path):
    short = [stage(f"short{number}", rank=(0, number)) for number in range(100)]
    run = Simulation([*short, stage("long", effort=20, rank=(0, 100))], 2, tmp_path)
    assert run.starts[:10] == [each.key for each in short[:10]]
    assert run.now == 60


def test_a_seed_is_started_whole_before_the_next(tmp_path):
    first = [stage(f"first{number}", rank=(0, number)) for number in range(5)]
    run = Simulation([*first, stage("second", effort=99, rank=(1, 0))], 2, tmp_path)
    assert run.starts[-1] == "second"


def test_stages_go_to_the_least_busy_card(tmp_path):
    root = stage("root")
    pair = [stage(key, root) for key in "ab"]
    later = [stage(key, *pair) for key in "cdef"]
    assert Simulation([root, *pair, *later], 4, tmp_path, per_card=2).cards_used[1:3] == [0, 1]


@pytest.mark.parametrize(("losses", "fails"), [(ATTEMPTS - 1, False), (ATTEMPTS, True)])
def test_a_stage_outlives_its_nodes_but_not_for_ever(losses, fails, tmp_path):
    run = Simulation([stage("a")], 1, tmp_path, {"a": [Died("lost", with_its_node=True)] * losses})
    assert bool(run.ends["a"]) == fails


def test_a_run_goes_on_while_any_worker_can_start(tmp_path):
    stages = [stage(key) for key in "abc"]
    assert Simulation(stages, 3, tmp_path, barren=(0, 2)).ends == dict.fromkeys("abc")
    with pytest.raises(UsageError, match="no worker could start"):
        Simulation(stages, 3, tmp_path, barren=(0, 1, 2))


@pytest.mark.parametrize(
    ("cuda", "mps", "device"), [(True, True, "cuda"), (False, True, "mps"), (False, False, "cpu")]
)
def test_auto_takes_cuda_then_mps(cuda, mps, device, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    assert machine.choose_runtime("auto", "float32", 1).device == device


@pytest.mark.parametrize(
    ("runtime", "gibibytes", "workers"),
    [(Runtime(), 64, 16), (Runtime(threads=4), 64, 4), (Runtime(), 7, 3), (Runtime("cuda"), 64, 8)],
)
def test_workers_fit_cores_memory_and_cards(runtime, gibibytes, workers, monkeypatch):
    monkeypatch.setattr(machine, "usable_cores", lambda: 16)
    monkeypatch.setattr(machine, "usable_memory", lambda: gibibytes * 2**30)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    assert machine.default_workers(runtime) == workers


def test_workers_take_the_cards_in_turn(monkeypatch):
    taken = []
    monkeypatch.setenv("CUBLAS_WORKSPACE_CONFIG", "")
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 3)
    monkeypatch.setattr(torch.cuda, "set_device", taken.append)
    monkeypatch.setattr(torch, "use_deterministic_algorithms", lambda *_, **__: None)
    for slot in range(5):
        worker.configure_cuda(slot)
    assert taken == [0, 1, 2, 0, 1]
