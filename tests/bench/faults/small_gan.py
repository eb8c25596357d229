"""The plug-in of these tests: a GAN that says how far it is, and waits where it is told to."""

import os
import time
from pathlib import Path

import torch

import bench.loop
import bench.translator.outputs
from methods import register
from methods.cyclegan import CycleGan

STRENGTH = 1.0
# A step takes longer than a fifth of the interval, so a checkpoint is at most five steps old.
bench.loop.CHECKPOINT_SECONDS, STEP_SECONDS = 0.1, 0.02
bench.translator.outputs.PIXELS_AT_ONCE = 2 * 64 * 32


def reach(event):
    folder = Path(os.environ["FAULT_EVENTS"])
    with (folder / "log").open("a") as log:
        log.write(f"{os.getpid()} {event}\n")
    while (folder / event).exists():
        time.sleep(0.02)


@register("small")
class Small(CycleGan):
    class Settings(CycleGan.Settings):
        width: int = 4
        discriminator_width: int = 4
        blocks: int = 1
        discriminator_depth: int = 2
        pool_size: int = 3

    def __init__(self, settings, context):
        super().__init__(settings, context)
        self.register_buffer("steps_taken", torch.zeros((), dtype=torch.long))

    def generate(self, step):
        reach(f"step-{int(self.steps_taken)}")
        self.steps_taken += 1
        time.sleep(STEP_SECONDS)
        return super().generate(step)

    def translate(self, batch, style):
        if len(batch.images) == 2:  # the report's samples come six at a time
            reach(f"translate-{batch.names[0]}")
        return super().translate(batch, style) * STRENGTH
