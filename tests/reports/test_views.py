import base64
import csv
import io
import random
import re
from html import unescape
from pathlib import Path

import pytest
from PIL import Image
from rich.console import Console

from reports.files import write_atomically
from reports.page import write_report
from reports.results_csv import write_results_csv
from reports.terminal import print_tables


@pytest.fixture
def page(tmp_path):
    def write(cells, translators=(), pending=0):
        write_report(tmp_path, cells, translators, pending)
        return " ".join((tmp_path / "report/index.html").read_text(encoding="utf-8").split())

    return write


@pytest.fixture
def sheet(tmp_path):
    def write(cells):
        write_results_csv(tmp_path, cells)
        with (tmp_path / "results.csv").open(encoding="utf-8", newline="") as file:
            return list(csv.reader(file))

    return write


def terminal(cells):
    console = Console(file=io.StringIO(), width=80, color_system=None)
    print_tables(console, Path("nowhere"), cells)
    return console.file.getvalue()


def test_no_view_depends_on_the_order_of_records(full_run, page, sheet):
    for seed in range(3):
        shuffled = random.Random(seed).sample(full_run, len(full_run))
        for view in (page, sheet, terminal):
            assert view(shuffled) == view(full_run)


def test_every_view_takes_any_part_of_a_run(full_run, page, sheet):
    assert "No results yet" in page([])
    assert terminal([]) == ""
    assert len(sheet([])) == 1
    for size in range(1, 30, 3):
        part = random.Random(size).sample(full_run, size)
        score = f"{part[0].metrics[part[0].task.metrics[0]]}"
        assert score in str(sheet(part))
        assert part[0].row.title in page(part) and part[0].row.title in terminal(part)


def test_csv_has_a_line_for_each_metric_of_each_cell(cell, sheet):
    header, *lines = sheet(
        [cell("munit", status="failed", reason="a,\n b"), cell("darken", -12.125, seconds=3)]
    )
    assert ",".join(header[:11]) == (
        "suite,profile,dataset,method,protocol,variant,seed,metric,value,status,reason"
    )
    assert [line[3:11] for line in lines] == [
        ["darken", "yolo", "", "0", "ap50", "-12.125", "ok", ""],
        ["darken", "yolo", "", "0", "map", "-6.0625", "ok", ""],
        ["munit", "yolo", "", "0", "ap50", "", "failed", "a, b"],
        ["munit", "yolo", "", "0", "map", "", "failed", "a, b"],
    ]


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "\t =1"])
def test_csv_text_is_never_a_formula(cell, sheet, text):
    line = sheet([cell("munit", row={"variant": text}, status="failed", reason=text)])[1]
    assert line[5] == line[10] == "'" + text.strip()


def test_page_lays_tables_out_as_the_papers_do(full_run, page):
    html = page([cell for cell in full_run if cell.data.name == "streets"])
    captions = re.findall(r"<b>Table (\d):</b> (\w+)", html)
    assert captions == list(
        zip(
            "12345", ["Overall", "Detection", "Segmentation", "Classification", "What"], strict=True
        )
    )
    _, detection, segmentation, *_ = re.findall(r"<table.*?</table>", html)
    assert '<th scope="col">munit</th>' in detection
    assert detection.index("YOLO") < detection.index("Faster R-CNN")
    assert '<th scope="row">munit</th>' in segmentation
    assert re.findall(r"<b>(.*?)</b>", segmentation) == ["38.5", "19.2", "45.5", "22.8"]
    assert "±0.7" in segmentation and "67%" in segmentation
    assert "One seed names no" not in html and "Unfinished" not in html


def test_page_gives_its_warnings(cell, page):
    scores = {"source-only": 10, "real-target": 11}
    html = page([cell(*pair, notice="Means nothing.") for pair in scores.items()], pending=3)
    for phrase in ("3 cells are still to come", "Means nothing.", "One seed names no", "No share"):
        assert phrase in html
    assert "±" not in html and "gap closed</th>" not in html


def test_a_protocol_that_cannot_exist_is_one_line(cell, page):
    cells = [cell(m, protocol="fcn", status="n/a", reason="no masks") for m in ("darken", "munit")]
    for text in (page(cells), terminal(cells)):
        assert text.count("no masks") == 1 and "mIoU" not in text


def test_page_embeds_each_image_once_and_survives_a_bad_one(tmp_path, translator, page, png):
    files = [png(tmp_path, colour) for colour in ("red", "green", "blue")]
    (tmp_path / "cut.png").write_bytes((tmp_path / files[0]).read_bytes()[:50])
    shown = translator("munit", inputs=files[:1], samples=[files[1:]], references=["x", "cut.png"])
    html = page([], [shown, translator("cyclegan", status="failed", reason="out of memory")])
    images = map(base64.b64decode, re.findall(r'href="data:image/png;base64,(.*?)"', html))
    assert list(images) == [(tmp_path / file).read_bytes() for file in files]
    assert html.count("image missing") == 2 and "failed: out of memory" in html
    assert not re.search(r"https?:|url\(", html)


def test_large_pictures_shrink_to_keep_the_page_small(tmp_path, translator, page):
    files = [f"{number}.png" for number in range(12)]
    for file in files:
        noise = Image.frombytes("RGB", (800, 450), random.Random(file).randbytes(800 * 450 * 3))
        noise.save(tmp_path / file, compress_level=0)
    html = page([], [translator("munit", inputs=files[:6], samples=[[f] for f in files[6:]])])
    assert len(html) < 10_000_000 and html.count("data:image/jpeg") == 12
    assert "JPEG copies of at most 640 pixels" in html


def test_each_score_leads_to_what_made_it(cell, page):
    command = ["bench", "run", "--data", "bdd100k=my data"]
    fields = {"command": command, "settings": {"steps": 7}}
    seeds = [cell("munit", 20 + seed, seed=seed, key=f"key{seed}", **fields) for seed in (0, 1)]
    html = page([cell("darken", 5), *seeds])
    target = re.search(r'popovertarget="([\w-]+)">(<b>)?20\.5<', html)[1]
    facts = unescape(re.search(rf'id="{target}".*?</aside>', html)[0])
    for fact in (
        "Seed 1: AP50 21.00",
        "bench run --data 'bdd100k=my data'",
        "streets / munit / yolo / seed 1 (tags.key = 'key1')",
        "a test CPU",
        "torch 2.14.1",
        "steps: 7",
    ):
        assert fact in facts


def test_without_target_labels_nothing_is_ranked(cell, page):
    cells = [cell("munit", status="n/a", reason="no labels", data={"scored_images": 0})]
    for text in (page(cells), " ".join(terminal(cells).split())):
        assert "cannot be ranked by a task" in text and "Overall ranking" not in text


def test_an_unfinished_page_draws_no_plot(cell, page):
    cells = [cell("darken", 1, seconds=5), cell("munit", 2, seconds=9)]
    assert "svg+xml" in page(cells) and "svg+xml" not in page(cells, pending=1)


def test_users_text_stays_text(cell, translator, page):
    text = '<i id="x">[/bold]\x1b[2J'
    row = {"title": text, "variant": text, "pretraining": text, "aids": [text]}
    failed = cell("munit", row=row, status="failed", reason=text, notice=text)
    html = page([failed], [translator("munit", row=row, samples=[["x"]], notice=text)])
    assert "<i id=" not in html and "&lt;i id=" in html
    printed = terminal([failed])
    assert "[/bold]" in printed and "\x1b" not in printed


def test_terminal_shows_whole_scores_in_80_columns(cell, full_run):
    failure = cell("munit", seed=2, status="failed", reason="diverged")
    printed = terminal([*full_run, failure])
    assert re.search(r"munit( +\*38\.5 ±0\.7){4}", printed)
    assert "YOLO failed for munit (seed 2): diverged" in printed


def test_a_failed_write_keeps_the_old_file(tmp_path):
    path = tmp_path / "file"
    write_atomically(path, "old")
    with pytest.raises(UnicodeEncodeError):
        write_atomically(path, "\ud800")
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("protocol", ["yolo", "diversity", "realism"])
def test_every_page_carries_its_profiles_notice(cell, page, protocol):
    assert "Means nothing." in page([cell("munit", 0.1, protocol, notice="Means nothing.")])
