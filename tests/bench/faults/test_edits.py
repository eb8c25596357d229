import re

import pytest
from PIL import Image, ImageOps

pytestmark = pytest.mark.slow

TRANSLATOR = {"train small", "translate by small", "draw samples of small", "realism of small"}
ROWS = "source-only", "small", "real-target"
SCORES = {f"score classifier on {row}" for row in ROWS}
REALISM = {f"realism of {row}" for row in ROWS}


def fitted(*rows):
    return {f"{verb} classifier on {row}" for row in rows for verb in ("fit", "score")}


def replace(name, old, new):
    def edit(folder):
        text = (folder / name).read_text()
        assert old in text
        (folder / name).write_text(text.replace(old, new))

    return edit


def invert(name):
    return lambda folder: ImageOps.invert(Image.open(folder / name)).save(folder / name)


EDITS = {
    "a comment": (replace("small_gan.py", "STRENGTH = 1.0", "STRENGTH = 1.0  # whole"), set()),
    "the method": (
        replace("small_gan.py", "STRENGTH = 1.0", "STRENGTH = 0.5"),
        TRANSLATOR | fitted("small"),
    ),
    "its setting": (replace("suite.yaml", "steps: 80", "steps: 9"), TRANSLATOR | fitted("small")),
    "a target label": (
        replace("night/labels/train/train03.txt", "0.25", "0.26"),
        {"prepare target train"} | fitted("real-target"),
    ),
    "a test image": (
        invert("night/images/test/test02.png"),
        # The translations were deleted once used, and realism reads them.
        {"prepare target test", "features of real images", "translate by small"} | SCORES | REALISM,
    ),
    "a target image": (
        invert("night/images/train/train03.png"),
        {"features of training images", "prepare target train", "draw samples of source-only"}
        | TRANSLATOR
        | REALISM
        | fitted("small", "real-target"),
    ),
}


@pytest.mark.parametrize("edited", EDITS)
def test_an_edit_calls_for_just_the_stages_that_depend_on_it(edited, finished):
    edit, expected = EDITS[edited]
    edit(finished.folder)
    listed = finished.run("--dry-run", "--no-estimate")
    assert set(re.findall(r"^to run .*: (.*)$", listed, re.MULTILINE)) == expected


def test_a_run_after_an_edit_does_just_those_and_shows_no_stale_value(finished, reference):
    edit, expected = EDITS["a target label"]
    edit(finished.folder)
    printed = finished.run()
    assert set(re.findall(r"^\[\d+/.*: (.*): [\d.]+ s$", printed, re.MULTILINE)) == expected
    assert len(reference.values()[1].keys() - finished.values()[1].keys()) == 1
