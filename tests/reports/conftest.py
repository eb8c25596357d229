import shutil

import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from reports.records import CellRecord, Data, Origin, Row, Task, TranslatorRecord

METHODS = ["source-only", "darken", "cyclegan", "auggan", "munit", "label-cyclegan", "real-target"]
CONTROLS = {"source-only", "darken", "real-target"}
READ_TARGET_LABELS = {"auggan", "label-cyclegan", "real-target"}
TASKS = {
    "yolo": ("YOLO", "detection", ["ap50", "map"]),
    "faster-rcnn": ("Faster R-CNN", "detection", ["ap50", "map"]),
    "fcn": ("FCN-8s", "segmentation", ["miou", "fwiou"]),
    "classifier": ("Classifier", "classification", ["balanced_accuracy", "minor_accuracy"]),
    "diversity": ("LPIPS-VGG", "diversity", ["lpips"]),
    "survival": ("Object survival (YOLO)", "survival", ["survival", "invented"]),
    "realism": ("Realism", "realism", ["kid"]),
}
DATA = Data(
    name="streets",
    title="Streets",
    source="day",
    target="night",
    map_kind="masks",
    image_size="160x96",
    split="test",
    source_images=200,
    target_images=150,
    scored_images=40,
    split_note="Split by scene.",
    credit="Made up for a test.",
    fingerprint="f00d",
)
ORIGIN = Origin(
    code_version="0.1.0",
    versions={"torch": "2.14.1"},
    hardware="a test CPU",
    device="cpu",
    precision="float32",
    threads=1,
    repeats_exactly=True,
)


def common_fields(method, row, data):
    plain_row = Row(
        method=method,
        title=method,
        position=METHODS.index(method),
        control=method in CONTROLS,
        anchor={"source-only": "floor", "real-target": "ceiling"}.get(method),
        target_labels=150 if method in READ_TARGET_LABELS else 0,
    )
    return {
        "suite": "day2night",
        "profile": "quick",
        "data": DATA.model_copy(update=data),
        "row": plain_row.model_copy(update=row),
        "seed": 0,
        "status": "ok",
        "key": "k",
        "origin": ORIGIN,
    }


@pytest.fixture(scope="session")
def cell():
    """Makes a cell whose first metric is `score`, and whose second is half of that."""

    def make(method, score=None, protocol="yolo", row=None, data=None, **fields):
        title, kind, metrics = TASKS[protocol]
        task = Task(protocol=protocol, title=title, kind=kind, description="Tiny.", metrics=metrics)
        scores = {} if score is None else dict(zip(metrics, (score, score / 2), strict=False))
        return CellRecord(**common_fields(method, row, data) | fields, task=task, metrics=scores)

    return make


@pytest.fixture(scope="session")
def translator():
    def make(method, row=None, **fields):
        return TranslatorRecord(**common_fields(method, row, None) | fields)

    return make


@pytest.fixture(scope="session")
def full_run(cell):
    return [
        cell(method, 10 + 7 * position + seed, protocol, seed=seed, data={"name": name})
        for name in ("streets", "camvid")
        for position, method in enumerate(METHODS)
        for protocol in ("yolo", "faster-rcnn", "fcn", "classifier")
        for seed in (0, 1)
    ]


@pytest.fixture(scope="session")
def seeded(cell):
    """Makes three seeds of each method's score. Each row's noise is its own, and small."""

    def make(scores, **fields):
        cells = [
            cell(method, score + 0.2 * ((seed + place) % 3 - 1), seed=seed, **fields)
            for place, (method, score) in enumerate(scores.items())
            for seed in range(3)
        ]
        for made in cells:
            made.translator_seconds = 0 if made.row.control else 60
        return cells

    return make


@pytest.fixture(scope="session")
def png():
    """Saves an image of one colour, and gives its name."""

    def save(folder, colour):
        Image.new("RGB", (40, 24), colour).save(folder / f"{colour}.png")
        return f"{colour}.png"

    return save


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("no chromium on PATH")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    """Fails the test on any console message, script error or request that leaves the file."""
    with browser.new_context() as context:
        page, faults, requests = context.new_page(), [], []
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: requests.append(request.url))
        yield page
    assert not faults
    assert all(url.endswith(".html") and url.startswith("file:") for url in requests)
