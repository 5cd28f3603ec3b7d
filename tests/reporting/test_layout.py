"""The reports as Chromium lays them out."""

from pathlib import Path

import pytest

from tests.reporting.hard_cases import LONG

TEXT_FAULTS = (Path(__file__).parent / "text_faults.js").read_text()
# A4 less the margins of the page, in CSS pixels.
A4_WIDTH = int((210 - 2 * 14) / 25.4 * 96)
MONTHS = [f"{year}-{month:02}" for year in (2024, 2025) for month in range(1, 13)]


def resize(page, width):
    page.set_viewport_size({"width": width, "height": 800})


def put_on_paper(page):
    page.emulate_media(media="print")
    resize(page, A4_WIDTH)


@pytest.mark.parametrize("kind", ["model", "evaluation", "segments", "scorecard", "comparison"])
def test_no_text_overlaps_or_is_clipped(page, reports, kind):
    page.goto(reports[kind])
    faults = {}
    for width in (500, 700, 1024, 1440):
        resize(page, width)
        faults[width] = page.evaluate(TEXT_FAULTS, False)
    put_on_paper(page)
    faults["A4"] = page.evaluate(TEXT_FAULTS, True)
    assert {where: found[:10] for where, found in faults.items() if found} == {}


@pytest.mark.parametrize(
    ("html", "fault"),
    [
        ('<svg><text y="20">one</text><text x="9" y="20">two</text></svg>', "overlap: one / two"),
        ('<svg width="20"><text y="20">too long</text></svg>', "outside its svg: too long"),
        (
            '<p style="width: 2em; overflow-wrap: anywhere">(1234567.5, 2]',
            "broken number: 1234567.5",
        ),
        ('<p style="width: 2000px">wide', "the page is 2008 px wide"),
    ],
)
def test_each_kind_of_fault_would_be_found(page, html, fault):
    page.set_content(f"<!doctype html>{html}")
    assert page.evaluate(TEXT_FAULTS, False) == [fault]


@pytest.mark.parametrize(("width", "tables"), [(1024, "#summary"), (1440, "table")])
def test_tables_need_no_scrolling_on_a_wide_screen(page, reports, width, tables):
    resize(page, width)
    page.goto(reports["evaluation"])
    hidden = "(boxes) => boxes.map((box) => box.scrollWidth - box.clientWidth)"
    assert set(page.locator(f".scroll:has({tables})").evaluate_all(hidden)) == {0}


def test_the_heat_map_keeps_its_names_and_headings_when_scrolled(page, reports):
    page.set_viewport_size({"width": 700, "height": 400})
    page.goto(reports["evaluation"])
    scroller = page.locator("#stability .scroll")
    scroller.evaluate("(box) => box.scrollTo(box.scrollWidth, box.scrollHeight)")
    assert scroller.evaluate("(box) => Math.min(box.scrollLeft, box.scrollTop)") > 50
    frame = scroller.bounding_box()
    name = page.locator("#heat tbody tr:last-child td").first.bounding_box()
    heading = page.locator("#heat th").last.bounding_box()
    assert (name["x"], heading["y"]) == pytest.approx((frame["x"], frame["y"]), abs=1)
    assert heading["x"] + heading["width"] <= frame["x"] + frame["width"] + 1


def test_on_paper_the_heat_map_comes_in_blocks_that_each_have_the_names(page, reports):
    page.goto(reports["evaluation"])
    on_screen = page.locator("#heat tbody tr:first-child td").all_text_contents()
    put_on_paper(page)
    blocks = page.locator("#stability table:visible").all()
    headings = [block.locator("th").all_inner_texts() for block in blocks]
    assert headings == [["Variable", *MONTHS[:12]], ["Variable", *MONTHS[12:]]]
    rows = [block.locator("tbody tr:first-child td").all_text_contents() for block in blocks]
    assert rows == [[LONG, *on_screen[1:13]], [LONG, *on_screen[13:]]]


def test_what_is_folded_is_printed(page, reports):
    page.goto(reports["model"])
    page.evaluate(
        "addEventListener('beforeprint', () => { window.unfolded = document.querySelectorAll('[open]').length })"
    )
    page.pdf(format="A4", page_ranges="1")
    assert page.evaluate("unfolded") == page.locator("details").count() == 2
    assert page.locator("details[open]").count() == 0
