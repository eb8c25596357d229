import numpy as np
import pytest
import torch
from PIL import Image

from bench.cli import main
from bench.translator.build import WEIGHTS_FILE, build_for_size
from bench.translator.card import Card
from bench.translator.job import TranslatorJob
from bench.translator.settings import TranslatorSettings
from bench_datasets.dataset import DatasetInfo
from bench_datasets.samples import Size
from methods.registry import registered

TINY = {"width": 4, "discriminator_width": 4, "blocks": 2, "judge_width": 2, "parser_width": 2}


@pytest.fixture
def stored_translator(tmp_path):
    """Writes an untrained translator of 48x32 images, and returns its folder."""

    def store(method="cyclegan", map_kind="masks", seed=0):
        words = dict.fromkeys(("name", "title", "source", "target", "split_note", "credit"), "x")
        info = DatasetInfo(**words, map_kind=map_kind, map_classes=("road", "car"))
        known = registered()[method].Settings.model_fields
        own = {key: value for key, value in TINY.items() if key in known}
        job = TranslatorJob(method, own, TranslatorSettings(), info, seed, None)
        folder = tmp_path / f"{method}-{map_kind}-{seed}"
        folder.mkdir()
        network = build_for_size(job, Size(48, 32), (), "cpu")
        for weight in network.parameters():
            torch.nn.init.normal_(weight, std=0.1)  # so that every input shows in the output
        torch.save(network.state_dict(), folder / WEIGHTS_FILE)
        Card(job=job, size=Size(48, 32)).save(folder)
        return folder

    return store


@pytest.fixture
def write_images(tmp_path):
    def write(*names, folder="images", size=(96, 64)):
        for number, name in enumerate(names):
            file = tmp_path / folder / name
            file.parent.mkdir(parents=True, exist_ok=True)
            noise = np.random.default_rng(number).integers(256, size=(*size[::-1], 3))
            Image.fromarray(noise.astype(np.uint8)).save(file)
        return tmp_path / folder

    return write


@pytest.fixture(scope="session")
def read_images():
    def read(folder):
        files = sorted(file for file in folder.rglob("*") if file.is_file())
        return {f.relative_to(folder).as_posix(): np.asarray(Image.open(f)) for f in files}

    return read


@pytest.fixture
def bench(capsys):
    def command(*arguments, status=0):
        ended = main(list(map(str, arguments)))
        printed = "".join(capsys.readouterr())
        assert ended == status, printed
        return printed

    return command
