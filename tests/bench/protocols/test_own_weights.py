import os
from dataclasses import replace

import pytest
import torch

from bench.errors import UsageError
from bench.protocols.detector import Labelled
from bench.protocols.fit import initial_network, keep_untouched
from bench.protocols.job import TaskJob
from bench.protocols.yolo import Yolo


def job_for(lab, weights, **settings):
    settings |= {"weights": weights, "warm_steps": 9, "steps": 1, "batch_size": 2}
    return TaskJob("yolo", settings, lab.info, 0)


def test_the_untouched_model_is_the_files_and_rows_go_on_from_it(lab, write_weights):
    file = write_weights(["blue", "dog", "Red"], name="Anna's best (2).PT")
    job, work = job_for(lab, file, learning_rate=1e-4), lab.work()
    keep_untouched(work, job)
    given = torch.load(file, weights_only=False)["model"].float()
    kept = initial_network(job.open_protocol(), work.folder, 0, "cpu").yolo
    assert all(map(torch.equal, given.state_dict().values(), kept.state_dict().values()))
    tuned = initial_network(job.open_protocol(), lab.fit(job, lab.scenes()), 0, "cpu").yolo
    moves = [
        (a - b).abs().max() for a, b in zip(given.parameters(), tuned.parameters(), strict=True)
    ]
    assert 0 < max(moves) < 1e-3
    assert tuned.names == {0: "blue", 1: "dog", 2: "Red"}
    assert job.open_protocol().settings.warm_steps == 0


@pytest.mark.parametrize("layout", ["yolov8n", "yolo26n"])
def test_classes_are_matched_by_name_in_training_and_in_detection(layout, lab, write_weights):
    file = write_weights(["blue", "dog", "Red"], layout)
    network = job_for(lab, file).open_protocol().build_network(fresh=True)
    images, biases = torch.rand(2, 3, 64, 64), [end[-1].bias for end in network.yolo.model[-1].cv3]
    red = Labelled(torch.tensor([[8.0, 8, 56, 56]]), torch.tensor([0]))
    sum(network.train().losses(images, [red, red]).values()).backward()
    assert (sum(bias.grad for bias in biases) < 0).tolist() == [False, False, True]
    with torch.no_grad():
        for bias in biases:
            bias.copy_(torch.tensor([9.0, 20, -20]))
        found = network.eval().detect(images)
    assert set(found[0].classes.tolist()) == {1}  # the dataset's blue; no dog is reported


def test_one_output_serves_a_dataset_that_is_scored_as_one_class(lab, write_weights):
    protocol = job_for(lab, write_weights(["thing"])).open_protocol()
    Yolo.check(protocol.settings, lab.info)
    assert len(protocol.class_names) == 1
    assert "weights in best.pt, which were trained at 640 px" in Yolo.describe(
        protocol.settings, lab.info
    )
    with pytest.raises(UsageError, match="no class named red, blue; it has thing"):
        Yolo.check(protocol.settings, replace(lab.info, detect_each_class=True))


def test_a_model_for_another_task_is_refused(lab, write_weights):
    job = job_for(lab, write_weights(["red", "blue"], "yolov8n-seg"))
    with pytest.raises(UsageError, match="is a Segment model"):
        Yolo.check(job.open_protocol().settings, lab.info)


@pytest.mark.parametrize("fault", ["cut short", "state dict", "code"])
def test_an_unusable_file_is_named_and_none_of_its_code_runs(fault, lab, tmp_path):
    file, trace = tmp_path / "best.pt", tmp_path / "ran"

    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(trace),)

    torch.save({"model": MakesAFolder()} if fault == "code" else {"bias": torch.ones(99)}, file)
    if fault == "cut short":
        file.write_bytes(file.read_bytes()[:300])
    with pytest.raises(UsageError, match=r"best\.pt cannot be read as Ultralytics weights"):
        Yolo.check(job_for(lab, file).open_protocol().settings, lab.info)
    assert not trace.exists()
