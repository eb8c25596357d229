import hashlib

import numpy as np
import pytest
import scipy.linalg
import torch

from bench.diagnosis import features
from bench.diagnosis.distances import frechet_distance, kernel_distance
from bench.diagnosis.flags import flags
from bench.diagnosis.realism import extract_features, measure_realism
from bench.diagnosis.settings import DiagnosisSettings
from bench.errors import UnavailableError
from bench.work import Work
from bench_datasets.image_set import ImageSet
from bench_datasets.prepare import prepare
from bench_datasets.samples import Size
from bench_datasets.streets import Streets


@pytest.fixture(scope="module")
def sets(tmp_path_factory):
    root, streets = tmp_path_factory.mktemp("sets"), Streets()
    places = {"day": ("source", "train"), "night": ("target", "train"), "real": ("target", "val")}
    for name, place in places.items():
        prepare(streets.frames(*place, 24), streets.info, Size(48, 32), root / name)
    return {name: ImageSet(root / name) for name in places}


def measured(folder, sets, name, settings=None, **translations):
    work, settings = Work(folder), settings or DiagnosisSettings()
    for stem, pixels in translations.items():
        np.save(folder / f"{stem}.npy", pixels)
    for each in ("real", name):
        (folder / each).mkdir(exist_ok=True)
        extract_features(Work(folder / each), settings, sets[each].folder)
    images, target = sets[name].folder, sets["night"].folder
    translated = folder if translations else None
    return measure_realism(
        work, settings, folder / "real", images, folder / name, target, translated
    )


def vectors(count, shift=0.0, width=6):
    random = np.random.default_rng(count)
    return random.normal(shift, 1, (count, width)) @ random.random((width, width))


def test_kid_agrees_with_torchmetrics():
    from torchmetrics.image.kid import poly_mmd

    some, others = vectors(30), vectors(31, 0.5)[:30]
    wanted = poly_mmd(torch.tensor(some), torch.tensor(others)).item()
    assert kernel_distance(some, others) == pytest.approx(wanted)


def test_kid_of_one_distribution_averages_zero_at_unequal_sizes():
    draws = np.random.default_rng(0).normal(size=(2000, 13, 8))
    assert np.mean([kernel_distance(each[:3], each[3:]) for each in draws]) == pytest.approx(
        0, abs=0.06
    )


def test_fid_agrees_with_its_textbook_form_and_bears_few_images():
    some, others = vectors(40), vectors(25, 0.5)
    left, right = np.cov(some.T), np.cov(others.T)
    spread = np.trace(left + right - 2 * scipy.linalg.sqrtm(left @ right).real)
    wanted = ((some.mean(0) - others.mean(0)) ** 2).sum() + spread
    assert frechet_distance(some, others) == pytest.approx(wanted)
    assert frechet_distance(*[vectors(4, width=50)] * 2) == pytest.approx(0, abs=1e-8)


def test_kid_orders_real_night_before_darkened_day_before_day(sets, tmp_path):
    night, day = (measured(tmp_path, sets, name) for name in ("night", "day"))
    dark = measured(tmp_path, sets, "day", plain=sets["day"].images // 4)
    assert abs(night["metrics"]["kid"]) < dark["metrics"]["kid"] < day["metrics"]["kid"]
    assert list(day["metrics"]) == ["kid"]
    assert day["flags"] == dark["flags"] == []


def test_translations_less_like_night_than_their_inputs_are_flagged(sets, tmp_path):
    glaring = sets["day"].images // 2 + 128
    assert measured(tmp_path, sets, "day", plain=glaring)["flags"] == ["moves away from the target"]
    assert not measured(tmp_path, sets, "night", plain=sets["night"].images[:, :, ::-1])["flags"]


def test_a_multimodal_row_is_measured_under_sampled_z(sets, tmp_path):
    made = measured(tmp_path, sets, "day", plain=sets["day"].images, sampled=sets["night"].images)
    assert made == measured(tmp_path, sets, "night")


def test_each_failure_raises_its_own_flag(sets):
    day, night = sets["day"].images, sets["night"].images
    noise = np.random.default_rng(0).integers(0, 4, day.shape, np.uint8)
    dark = day // 4
    for plain, sampled, wanted in (
        (dark, day // 3, []),
        (day // 12, None, []),
        (day.clip(max=250) + noise, None, ["returns its input"]),
        (dark, dark, ["ignores z"]),
        (night[:1].clip(max=250) + noise, night, ["collapsed"]),
        (night[np.arange(24) % 3], None, ["collapsed"]),
        (day * 0, day * 0, ["collapsed", "ignores z"]),
    ):
        assert flags(day, night, plain, sampled) == wanted
    assert flags(day[:1], night, dark[:1], None) == []


def test_other_weights_are_never_taken_for_inceptions(sets, tmp_path):
    (file := tmp_path / "weights.pth").write_bytes(b"other")
    settings = DiagnosisSettings(features="inception", inception_weights=file)
    with pytest.raises(UnavailableError, match="no other weights give FID"):
        measured(tmp_path, sets, "day", settings)


def test_a_failed_download_says_how_to_give_the_weights(tmp_path, monkeypatch):
    def refuse(*arguments):
        raise OSError

    monkeypatch.setenv("TORCH_HOME", str(tmp_path))
    monkeypatch.setattr(torch.hub, "download_url_to_file", refuse)
    with pytest.raises(UnavailableError, match=r"diagnosis\.inception_weights=FILE"):
        features.feature_network(DiagnosisSettings(features="inception"), "cpu")


@pytest.mark.slow
def test_inception_runs_on_made_up_weights_that_pass_for_the_standard(sets, tmp_path, monkeypatch):
    from torch_fidelity.feature_extractor_inceptionv3 import FeatureExtractorInceptionV3

    torch.save({}, file := tmp_path / "weights.pth")
    torch.manual_seed(0)
    with monkeypatch.context() as patch:
        patch.setattr(FeatureExtractorInceptionV3, "load_state_dict", lambda *_: None)
        state = FeatureExtractorInceptionV3("blank", ["2048"], str(file)).state_dict()
    for weights in filter(lambda each: each.ndim == 4, state.values()):
        torch.nn.init.kaiming_normal_(weights)
    torch.save(state, file)
    monkeypatch.setattr(features, "INCEPTION_SHA256", hashlib.sha256(file.read_bytes()).hexdigest())
    settings = DiagnosisSettings(features="inception", inception_weights=file, images=3)
    same, day = (measured(tmp_path, sets, name, settings)["metrics"] for name in ("real", "day"))
    assert list(day) == ["kid", "fid"]
    assert abs(same["fid"]) < 1e-6 * day["fid"]
