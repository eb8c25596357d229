import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from bench.config.experiment import Choices, resolve
from bench.errors import UsageError
from bench.outside.matching import match
from bench.outside.stages import read_set
from bench.planning.planner import make_plan
from bench.preparation import prepare_set
from bench.recording.basis import current_basis
from bench.work import Work
from bench_datasets.dataset import DataError
from bench_datasets.image_set import ImageSet

FEW = "max_images.train=3"


def touch(folder, names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return folder


def matched(folder, names, suffix=""):
    return [[f.relative_to(folder).as_posix() for f in fs] for fs in match(folder, names, suffix)]


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    names=st.lists(
        st.from_regex(r"[ab é]{1,3}(_[0-9]{3})?", fullmatch=True),
        min_size=1,
        max_size=4,
        unique=True,
    ),
    layout=st.sampled_from(["{}_{}.png", "{}-style{}.JPG", "style{1}/{0}.png", "x/{1}/{0}.webp"]),
    styles=st.integers(1, 11),
)
def test_numbered_styles_are_found_in_their_order(tmp_path_factory, names, layout, styles):
    files = [[layout.format(name, number) for number in range(styles)] for name in names]
    folder = touch(tmp_path_factory.mktemp("made"), [file for each in files for file in each])
    assert matched(folder, names) == files


def test_names_that_end_in_a_number_keep_their_own_files(tmp_path):
    touch(tmp_path, ["a.png", "a_1.png", "other.png", "._a.png", "e\u0301.png"])
    assert matched(tmp_path, ["a_1", "a", "é"]) == [["a_1.png"], ["a.png"], ["e\u0301.png"]]


def test_the_files_of_cyclegans_test_script_need_their_suffix(tmp_path):
    touch(tmp_path, ["a_fake.png", "a_real.png"])
    with pytest.raises(DataError, match=r"it holds a_fake\.png.*`suffix`"):
        match(tmp_path, ["a"], "")
    assert matched(tmp_path, ["a"], "_fake") == [["a_fake.png"]]


def test_all_problems_are_named_at_once(tmp_path):
    touch(tmp_path, ["a.png", "e.png", "real/b.png", "fake/b.png", "d_1.png", "d_2.png", "f.png"])
    with pytest.raises(DataError) as raised:
        match(tmp_path, list("abcdef"), "")
    for part in ("3 problems", "fake/b.png, real/b.png all", "no translation of c", "d has 2"):
        assert part in str(raised.value)


def plan(folder, *overrides, pretraining="none", **choices):
    own = [f"translations.mine.folder={folder}", f"translations.mine.pretraining={pretraining}"]
    choices = {"methods": ["mine"], "protocols": ["classifier"], "device": "cpu"} | choices
    asked = Choices(
        suite="day2night", profile="smoke", overrides=[FEW, *own, *overrides], **choices
    )
    return make_plan(resolve(asked))


def row_of(made):
    return next(row for row in made.rows if row.contender.name == "mine")


@pytest.fixture
def inputs(bench, tmp_path):
    run = "--suite", "day2night", "--profile", "smoke", "--set", FEW
    bench("export", "--inputs", *run, "--out", tmp_path / "inputs")
    return tmp_path / "inputs" / "source"


def read_translations(row, folder):
    prepare_set(Work(folder / "source"), **row.train.source.stage.arguments)
    read_set(Work(folder), row.translations.arguments["outside"], folder / "source")
    return ImageSet(folder / "source").images


def test_unchanged_inputs_come_back_as_the_same_bytes(inputs, tmp_path):
    row = row_of(plan(inputs))
    source = read_translations(row, tmp_path)
    assert np.array_equal(np.load(tmp_path / "plain.npy"), source)
    assert row.batches.styles == "plain" and not (tmp_path / "sampled.npy").exists()


def test_several_styles_of_any_size_make_a_multimodal_row(inputs, tmp_path):
    (tmp_path / "made").mkdir()
    for file in inputs.iterdir():
        for style in range(1, 9):
            Image.new("L", (50, 50), style).save(tmp_path / "made" / f"{file.stem}_{style}.png")
    row = row_of(plan(tmp_path / "made"))
    source = read_translations(row, tmp_path)
    plain, sampled = (np.load(tmp_path / f"{kind}.npy") for kind in ("plain", "sampled"))
    assert row.batches.styles == "plain-then-sampled"
    assert plain.shape == source.shape and (plain == 1).all()
    assert len(np.unique(sampled)) > 1


def test_the_key_holds_the_content_and_no_path(inputs, tmp_path):
    before = plan(inputs)
    moved = shutil.copytree(inputs, tmp_path / "moved")
    (moved / "notes.txt").write_text("not an image")
    assert [stage.key for stage in plan(moved).stages] == [stage.key for stage in before.stages]
    Image.new("RGB", (64, 32)).save(min(inputs.iterdir()))
    after = plan(inputs)
    new = {s.label for s in after.stages if s.key not in {old.key for old in before.stages}}
    assert new == {stage.label for stage in after.stages if stage.label.endswith("mine")} != set()
    assert current_basis(after) != current_basis(before)
    with pytest.raises(DataError, match="has changed since"):
        read_translations(row_of(before), tmp_path)


def test_a_missing_file_stops_the_plan_and_damaged_ones_the_stage(inputs, tmp_path):
    first, second, _ = sorted(inputs.iterdir())
    for file in (first, second):
        file.write_bytes(file.read_bytes()[:200])
    with pytest.raises(DataError, match="2 problems"):
        read_translations(row_of(plan(inputs)), tmp_path)
    first.unlink()
    with pytest.raises(DataError, match=f"no translation of {first.stem}"):
        plan(inputs)


def test_pretraining_must_be_declared(inputs):
    with pytest.raises(UsageError, match="--pretraining mine=none"):
        plan(inputs, pretraining="null")
    assert row_of(plan(inputs, pretraining="SD 1.5")).contender.method.pretraining == "SD 1.5"


def test_cells_that_a_folder_cannot_fill_say_why(inputs):
    for overrides, protocol, reason in [
        ([], "diversity", "training images only"),
        (["translations.mine.dataset=camvid"], "classifier", "translations of camvid"),
    ]:
        cells = plan(inputs, *overrides, protocols=[protocol]).cells
        (cell,) = (each for each in cells if each.row.contender.name == "mine")
        assert reason in cell.not_applicable
