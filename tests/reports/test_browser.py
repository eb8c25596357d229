"""The report in a real browser, opened as a file."""

import io

import pytest
from PIL import Image
from playwright.sync_api import expect

from reports.page import write_report
from reports.records import Box, Picture

pytestmark = pytest.mark.slow

SCORES = {"source-only": 9, "darken": 20, "cyclegan": 30, "auggan": 15, "real-target": 40}
HOSTILE = "</pre></script><img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def url(tmp_path_factory, seeded, cell, translator, png):
    out = tmp_path_factory.mktemp("run")
    cells = [c for name in ("yolo", "fcn") for c in seeded(SCORES, protocol=name, seconds=5)]
    cells += [
        cell("munit", None, name, status="failed", reason=HOSTILE) for name in ("yolo", "fcn")
    ]
    labels = [Picture(boxes=[Box(xyxy=(4, 4, 36, 20), kind="label")])]
    pictures = {"inputs": [png(out, "white")], "samples": [[png(out, "black")]]}
    curves = {HOSTILE: [(1, 2.0), (2, 1.0)]}
    write_report(
        out, cells, [translator("cyclegan", **pictures, input_labels=labels, curves=curves)]
    )
    return (out / "report/index.html").as_uri()


@pytest.fixture
def report(page, url):
    page.goto(url)
    return page


def figure(page, caption):
    return page.locator("figure", has=page.locator("figcaption", has_text=caption))


def test_rows_sort_by_keyboard_across_groups_and_back(report):
    table = figure(report, "Segmentation scores")
    names = table.locator("tbody th[scope=row]")
    at_first = names.all_inner_texts()
    falling = ["real-target", "cyclegan", "darken", "auggan", "source-only"]
    table.get_by_role("button", name="mIoU", exact=True).focus()
    for order in ([*falling, "munit"], [*reversed(falling), "munit"], at_first):
        report.keyboard.press("Enter")
        expect(names).to_have_text(order)
    expect(table.locator(".group").first).to_be_visible()


def test_columns_sort_and_filter_with_their_scores(report):
    table = figure(report, "Detection scores")
    names, scores = table.locator(".titles th:not(.stub)"), table.locator("tbody tr").first
    table.get_by_role("button", name="AP50").click()
    expect(names.first).to_have_text("real-target")
    report.get_by_label("Show only").fill("Source only, AUGGAN")
    expect(names).to_have_text(["auggan", "source-only"])
    expect(scores.locator("td button")).to_have_text(["15.0", "9.0"])
    expect(figure(report, "Overall").locator("tbody th")).to_have_text(["auggan", "source-only"])
    expect(report.get_by_role("img", name="cyclegan, image 1")).to_be_hidden()


def test_the_slider_uncovers_the_input_and_labels_toggle(report):
    picture = report.get_by_role("img", name="cyclegan, image 1")

    def left_and_right():
        image = Image.open(io.BytesIO(picture.screenshot())).convert("L")
        return [image.getpixel((image.width * n // 4, image.height // 2)) for n in (1, 3)]

    assert left_and_right() == [0, 0]
    report.get_by_role("slider").fill("50")
    assert left_and_right() == [255, 0]
    report.get_by_role("slider").press("End")
    assert left_and_right() == [255, 255]
    expect(picture.locator(".label")).to_be_hidden()
    report.get_by_label("Labels", exact=True).press("Space")
    expect(picture.locator(".label")).to_be_visible()


def test_a_table_is_copied_in_each_format(report):
    report.context.grant_permissions(["clipboard-read", "clipboard-write"])
    table = figure(report, "Segmentation scores")
    for name, text in {
        "LaTeX": r"cyclegan & \textbf{30.0}",
        "Markdown": "| cyclegan | **30.0** ±0.2 |",
        "CSV": "cyclegan,Methods without target labels,30.0,0.2,",
    }.items():
        table.get_by_role("button", name=name).click()
        expect(table.get_by_role("status")).to_have_text(f"{name} copied.")
        assert text in report.evaluate("navigator.clipboard.readText()")


def test_without_a_clipboard_the_text_is_shown_selected(report):
    report.evaluate("delete Navigator.prototype.clipboard")
    figure(report, "Overall").get_by_role("button", name="LaTeX").click()
    assert r"\toprule" in report.evaluate("getSelection().toString()")


def test_it_fits_a_phone_and_prints_without_controls(report):
    report.set_viewport_size({"width": 360, "height": 700})
    assert report.evaluate("document.documentElement.scrollWidth") == 360
    assert report.evaluate("[...document.images].every(image => image.naturalWidth)")
    report.emulate_media(media="print")
    expect(report.get_by_role("button", name="LaTeX")).to_have_count(0)


def test_without_the_script_tables_and_their_sources_still_show(browser, url):
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(url)
        expect(page.get_by_role("slider")).to_have_count(0)
        figure(page, "Segmentation scores").get_by_role("button", name="30.0").press("Enter")
        expect(page.locator(":popover-open")).to_contain_text("streets / cyclegan / fcn / seed 2")
        page.keyboard.press("Escape")
        expect(page.locator(":popover-open")).to_have_count(0)
