"""The rating page in a real browser, opened as a file."""

import json

import pytest
from playwright.sync_api import expect

from reports.study.opinions import Opinion

pytestmark = pytest.mark.slow


def start(page, name):
    page.keyboard.type(name)
    page.keyboard.press("Enter")


def shown(page):
    return page.evaluate("order[position]")


def save(page, folder):
    with page.expect_download() as download:
        page.keyboard.press("s")
    file = folder / download.value.suggested_filename
    download.value.save_as(file)
    return file


def test_a_rater_works_by_keyboard_through_a_reload(run, page):
    def rate(count):
        for _ in range(count):
            page.keyboard.press("2" if shown(page) in run.sheets["munit"] else "5")

    name = "<i>Zo\N{LATIN SMALL LETTER E WITH DIAERESIS} 5</i>"
    page.goto(run.page().as_uri())
    start(page, name)
    expect(page.locator("#rater")).to_have_text(name)
    expect(page.locator("#aim")).to_have_text("night")
    rate(4)
    early, before = save(page, run.root), shown(page)
    page.reload()
    expect(page.locator("#position")).to_have_text("Question 5 of 6")
    assert shown(page) == before
    rate(2)
    expect(page.locator("#status")).to_contain_text("All rated")

    while shown(page) not in run.sheets["munit"]:
        page.keyboard.press("ArrowLeft")
    expect(page.locator("[aria-pressed=true]")).to_have_attribute("value", "2")
    page.keyboard.press("5")
    final = save(page, run.root)
    assert json.loads(final.read_text(encoding="ascii"))["name"] == name
    run.study(final, early)
    assert run.scores() == {"munit": Opinion(3, None, 1, 3), "auggan": Opinion(5, None, 1, 3)}


def test_the_animation_shows_the_five_versions_in_turn(run, page):
    grey = """(image) => {
        const canvas = new OffscreenCanvas(1, 1).getContext("2d");
        return image.decode().then(() => {
            canvas.drawImage(image, 0, 0);
            return canvas.getImageData(0, 0, 1, 1).data[0];
        });
    }"""
    page.clock.install(time=0)
    page.clock.pause_at(60)
    page.goto(run.page().as_uri())
    start(page, "a")
    seen = [page.locator("#original").evaluate(grey)]
    for key in "xxxxxpx":
        page.keyboard.press(key)
        seen.append(page.locator("#versions img:not([hidden])").evaluate(grey))
        page.clock.run_for(700)
    assert seen == pytest.approx([0, 40, 80, 120, 160, 200, 40, 40], abs=1)


def test_a_held_key_or_a_double_click_rates_once(run, page):
    page.goto(run.page().as_uri())
    start(page, "a")
    for _ in range(3):
        page.keyboard.down("3")
    page.keyboard.up("3")
    page.locator("#scale button").first.dblclick()
    expect(page.locator("#rated")).to_have_text("2 rated")


def test_raters_share_a_browser_and_answers_carry_over_to_a_later_page(run, page):
    page.goto(run.page().as_uri())
    orders = set()
    for name, score in zip("abcde", "12345", strict=True):
        start(page, name)
        orders.add(tuple(page.evaluate("order")))
        page.keyboard.type(score * 6)
        page.get_by_text("Change rater").click()
    assert len(orders) > 1
    run.train("munit", attempt=1)
    page.goto(run.page().as_uri())
    start(page, "B ")
    expect(page.locator("#rated")).to_have_text("3 rated")
    run.study(save(page, run.root))
    assert run.scores() == {"auggan": Opinion(2, None, 1, 3)}


def test_a_browser_that_stores_nothing_still_saves_the_file(run, page):
    page.add_init_script("Storage.prototype.setItem = () => { throw new Error('denied') }")
    page.goto(run.page().as_uri())
    start(page, "a")
    expect(page.locator("#forgetful")).to_be_visible()
    page.keyboard.type("444444")
    run.study(save(page, run.root))
    assert run.scores()["munit"] == Opinion(4, None, 1, 3)
