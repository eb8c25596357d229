import re

import pytest

pytestmark = pytest.mark.slow

FAULTS = {
    "raises": ("raise ValueError('[red]no')", "ValueError: [red]no"),
    "diverges": ("losses['gan_target'] = losses['gan_target'] * torch.nan", "'gan_target' was nan"),
    "exits": ("os._exit(7)", "exit code 7"),
    "crashes": ("os.kill(os.getpid(), 9)", "if memory ran out"),
    "greedy": ("torch.empty(2**60, dtype=torch.uint8)", "out of memory: use fewer --workers"),
    "fills-card": ("raise torch.OutOfMemoryError('CUDA')", "out of memory: use fewer --workers"),
}
METHOD = """
import os, torch
from methods import register
from methods.cyclegan import CycleGan

@register("{name}")
class Broken(CycleGan):
    def generator_losses(self, step):
        losses = super().generator_losses(step)
        {fault}
        return losses
"""


def test_a_broken_method_fails_alone_and_runs_alone_once_mended(finished, reference, read_results):
    plugins = {name: finished.folder / f"{name}.py" for name in FAULTS}
    arguments = [f"--plugin={file}" for file in plugins.values()]
    rows = [
        f"{{method: {name}, settings: {{width: 4, discriminator_width: 4, blocks: 1}}, "
        "set: {translator: {steps: 3}}}"
        for name in FAULTS
    ]
    suite = finished.folder / "suite.yaml"
    suite.write_text(suite.read_text().replace("[small]", f"[small, {', '.join(rows)}]"))
    for name, (fault, _) in FAULTS.items():
        plugins[name].write_text(METHOD.format(name=name, fault=fault))

    assert "ValueError: [red]no" in finished.run(*arguments, status=1)
    results = read_results(finished.out)
    assert [line for line in results if line["status"] == "ok"] == read_results(reference.out)
    reasons = {line["method"]: line["reason"] for line in results if line["status"] == "failed"}
    assert reasons.keys() == FAULTS.keys()
    for name, (_, reason) in FAULTS.items():
        assert reason in reasons[name]
    assert any("raises.py" in log.read_text() for log in (finished.out / "logs").iterdir())

    for name, file in plugins.items():
        file.write_text(METHOD.format(name=name, fault="pass"))
    printed = finished.run(*arguments)
    assert set(re.findall(r"^\[\d+/.* (\S+): [\d.]+ s$", printed, re.MULTILINE)) == FAULTS.keys()
    assert {line["status"] for line in read_results(finished.out)} == {"ok"}
    assert {status for _, status in finished.mlflow_runs()} == {"FINISHED"}
