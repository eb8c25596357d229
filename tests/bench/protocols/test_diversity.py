import socket
from importlib.resources import files
from urllib.error import URLError

import numpy as np
import pytest
import torch
from PIL import Image
from pydantic import ValidationError
from safetensors.torch import load_file, save_file
from torch.nn import functional as F

from bench.diversity import network
from bench.diversity.measure import measure_diversity
from bench.diversity.protocol import Diversity, DiversitySettings
from bench.diversity.variations import largest_box, translate_variations
from bench.errors import UnavailableError
from bench.translator.job import TranslatorJob
from bench.translator.settings import TranslatorSettings
from bench.work import Runtime
from bench_datasets.dataset import DataError
from bench_datasets.image_set import ImageSet
from bench_datasets.samples import Objects
from methods import Method, register

# Each stage: the kernel of the pooling before it, and its convolutions (index, stride, padding).
LAYERS = {
    "alex": [
        (0, [(0, 4, 2)]),
        (3, [(3, 1, 2)]),
        (3, [(6, 1, 1)]),
        (0, [(8, 1, 1)]),
        (0, [(10, 1, 1)]),
    ],
    "vgg": [
        (2 if first else 0, [(first + 2 * n, 1, 1) for n in range(count)])
        for first, count in [(0, 2), (5, 2), (10, 3), (17, 3), (24, 3)]
    ],
}


def by_the_formula(pairs, backbone, state):
    """Mean LPIPS in float64, with none of the package's code."""
    linear = torch.load(files("lpips") / f"weights/v0.1/{backbone}.pth", map_location="cpu")
    mean, deviation = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])
    x = (torch.tensor(pairs).double().flatten(0, 1) / 255 - mean) / deviation
    x, total = x.permute(0, 3, 1, 2), 0.0
    for stage, (pool, convolutions) in enumerate(LAYERS[backbone]):
        x = F.max_pool2d(x, pool, 2) if pool else x
        for index, *geometry in convolutions:
            weights = (state[f"features.{index}.{part}"].double() for part in ("weight", "bias"))
            x = F.conv2d(x, *weights, *geometry).relu()
        unit = F.normalize(x, dim=1)
        squares = (unit[0::2] - unit[1::2]) ** 2 * linear[f"lin{stage}.model.1.weight"]
        total += squares.sum(dim=1).mean().item()
    return total


@pytest.fixture(scope="module")
def alexnet(tmp_path_factory):
    """A file of AlexNet's shapes, as a user might give one."""
    random = torch.Generator().manual_seed(0)
    shapes = {
        0: (64, 3, 11),
        3: (192, 64, 5),
        6: (384, 192, 3),
        8: (256, 384, 3),
        10: (256, 256, 3),
    }
    state = {}
    for index, shape in shapes.items():
        state[f"features.{index}.weight"] = torch.randn(*shape, shape[-1], generator=random) / 30
        state[f"features.{index}.bias"] = torch.randn(shape[0], generator=random) / 30
    file = tmp_path_factory.mktemp("weights") / "alexnet.pth"
    torch.save(state, file)
    return file


@pytest.fixture
def vary(lab, own_registry):
    """Runs the first stage for a method that is given as its `translate`."""

    def run(translate, scenes=None, **settings):
        own_registry()
        body = {"style_size": 3, "translate": lambda self, batch, z: translate(batch.images, z)}
        register("styled")(type("Styled", (Method,), body))
        job = TranslatorJob("styled", {}, TranslatorSettings(), lab.info, 0, None)
        settings = {"classes": ["Red", "blue"], "pairs": 2, "crop_size": 32} | settings
        work, scenes = lab.work(), scenes or lab.scenes(range(5))
        result = translate_variations(
            work, job, DiversitySettings(**settings), scenes, scenes, None
        )
        return work.folder, result

    return run


def tinted(images, z):
    return images / 2 + z.tanh()[:, :, None, None] / 2


def measure(lab, folder, **settings):
    return measure_diversity(lab.work(), DiversitySettings(**settings), folder)["metrics"]["lpips"]


def test_the_score_follows_the_formula_at_any_precision_and_file_type(lab, vary, alexnet, tmp_path):
    folder, _ = vary(tinted)
    pairs, state = np.load(folder / "crops.npy"), torch.load(alexnet)
    assert pairs.shape == (10, 2, 32, 32, 3)  # which is no whole number of batches
    expected = by_the_formula(pairs, "alex", state)
    assert expected > 0.01
    save_file(state, tmp_path / "a.safetensors")
    lab.runtime = Runtime(precision="bfloat16")
    for file in (alexnet, tmp_path / "a.safetensors"):
        assert measure(lab, folder, backbone="alex", weights=file) == pytest.approx(expected, 1e-4)


@pytest.mark.slow
def test_the_hub_s_vgg_follows_the_formula_and_then_needs_no_connection(lab, vary, monkeypatch):
    from huggingface_hub import constants, try_to_load_from_cache

    folder, _ = vary(tinted)
    score = measure(lab, folder)
    assert constants.HF_HUB_DISABLE_TELEMETRY
    file = try_to_load_from_cache(
        network.VGG_REPOSITORY, "model.safetensors", revision=network.VGG_REVISION
    )
    expected = by_the_formula(np.load(folder / "crops.npy"), "vgg", load_file(file))
    assert score == pytest.approx(expected, 1e-4)

    attempts = []
    monkeypatch.setattr(socket, "getaddrinfo", lambda *address, **_: attempts.append(address))
    monkeypatch.setattr(socket.socket, "send", lambda *data: attempts.append(data))
    assert measure(lab, folder) == score
    assert not attempts


def test_only_what_z_does_to_the_vehicle_counts(lab, vary, alexnet):
    def noisy(images, z):
        return images / 2 + torch.rand_like(images) / 2

    def ground_only(images, z):
        return torch.where(images[:, 1:2] < -0.5, images, tinted(images, z))

    for translate in (noisy, ground_only):
        assert measure(lab, vary(translate)[0], backbone="alex", weights=alexnet) == 0


def test_every_translation_has_its_own_z_and_the_crops_are_of_the_chosen_class(vary):
    crops = np.load(vary(tinted)[0] / "crops.npy")
    assert len(np.unique(crops.reshape(20, -1), axis=0)) == 20
    folder, result = vary(lambda images, z: images, classes=["blue"], images=9)
    assert result["images"] == 2
    assert (np.load(folder / "crops.npy") == (30, 30, 230)).all()


def test_the_largest_box_is_by_area_among_those_that_count():
    boxes = [[0, 0, 90, 90], [0, 0, 80, 80], [0, 0, 200, 7], [0, 0, 40, 10], [5, 5, 30, 30]]
    ignored = np.array([True, False, False, False, False])
    objects = Objects(np.array(boxes, np.float32), np.array([0, 2, 0, 0, 1]), ignored)
    assert largest_box(objects, [0, 1], 8) == (5, 5, 30, 30)
    assert largest_box(objects, [0, 1], 26) is None


def test_images_without_vehicles_are_an_error_and_never_a_zero(lab, vary):
    with pytest.raises(DataError, match="no held-out source image has a vehicle"):
        vary(tinted, min_box=30)


def test_a_sheet_is_the_source_above_five_translations_and_is_named_by_them(lab, vary):
    scenes = lab.scenes(range(3))
    folder, result = vary(tinted, scenes, study_images=2)
    assert len(result["sheets"]) == 2
    pictures = np.asarray(Image.open(folder / result["sheets"][1])).reshape(6, 32, 64, 3)
    assert (pictures[0] == ImageSet(scenes).images[1]).all()
    assert len(np.unique(pictures, axis=0)) == 6
    assert vary(tinted, scenes, study_images=2, pairs=1)[1]["sheets"] == result["sheets"]
    retrained = vary(lambda images, z: tinted(images, -z), scenes)[1]
    assert not set(retrained["sheets"]) & set(result["sheets"])


@pytest.mark.parametrize(("backbone", "title"), [("vgg", "VGG-16"), ("alex", "AlexNet")])
def test_weights_out_of_reach_are_an_error(backbone, title, monkeypatch, tmp_path):
    def refuse(*arguments, **options):
        raise URLError("no route")

    monkeypatch.setenv("TORCH_HOME", str(tmp_path))
    monkeypatch.setattr("torch.hub.download_url_to_file", refuse)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(UnavailableError, match=f"no {title} weights.*diversity.weights=FILE"):
        network.load_lpips(backbone, None)


def test_a_wrong_weights_file_is_an_error(alexnet, tmp_path):
    with pytest.raises(UnavailableError, match="does not hold torchvision's VGG-16"):
        network.load_lpips("vgg", alexnet)
    (tmp_path / "cut.pth").write_bytes(alexnet.read_bytes()[:1000])
    with pytest.raises(UnavailableError, match=r"cut\.pth cannot be read"):
        network.load_lpips("alex", tmp_path / "cut.pth")
    with pytest.raises(ValidationError, match="there is no file"):
        DiversitySettings(weights=tmp_path / "absent.pth")


def test_the_table_names_the_backbone_and_a_user_s_weights(alexnet):
    own = DiversitySettings(backbone="alex", weights=alexnet)
    assert "AlexNet" in Diversity.title_for(own)
    assert "alexnet.pth" in Diversity.describe(own)
    assert "ImageNet" not in Diversity.describe(own)
    assert "VGG-16 with ImageNet" in Diversity.describe(DiversitySettings())
