"""The page of a study in which the ranking reverses. The scores are made up."""

from itertools import combinations

import pypdfium2
import pytest
from browsing import CHROMIUM, chromium
from planned_studies import recorded

from optimizer import report

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")]

TEXT_BOXES = """chart => [...chart.querySelectorAll("text")].map(text => {
  const box = text.getBoundingClientRect(), trim = Math.min(box.width, box.height) / 6;
  return [text.textContent, box.left + trim, box.top + trim, box.right - trim, box.bottom - trim];
})"""


@pytest.fixture(scope="module")
def visit(tmp_path_factory):
    models = {"weak": "openai/weak", "strong": "openai/strong", "editor": "openai/editor"}
    address = report(recorded(tmp_path_factory.mktemp("reversing"), "weak-vs-strong", **models)).as_uri()
    with chromium() as browser:

        def visit(width=1280, height=800):
            page = browser.new_page(viewport={"width": width, "height": height})
            page.goto(address)
            return page

        yield visit


@pytest.mark.parametrize(("width", "height"), [(1280, 800), (390, 844)])
def test_the_first_screen_says_what_was_found_how_sure_that_is_and_what_it_cost(visit, width, height):
    page = visit(width, height)
    assert "openai/weak overtook openai/strong" in page.locator("h1").inner_text()
    found, trust, cost = page.locator(".questions dd").all_inner_texts()
    assert "openai/editor" in found and "unlikely to be chance" in trust and "The study cost $" in cost
    first = page.locator(".differences tbody tr").first
    assert first.inner_text().startswith("weak optimized vs strong default")
    assert first.bounding_box()["y"] + first.bounding_box()["height"] <= height
    assert page.evaluate("document.documentElement.scrollWidth") == width


def test_row_names_stay_while_a_table_scrolls_on_a_phone(visit):
    for table in visit(390, 844).locator(".scroll").all():
        table.evaluate("table => table.scrollLeft = 10000")
        assert 0 <= table.locator("tbody th").first.bounding_box()["x"] < 40


def test_no_labels_of_a_chart_collide(visit):
    charts = visit().locator("figure svg").all()
    assert len(charts) == 7
    for chart in charts:
        for one, other in combinations(chart.evaluate(TEXT_BOXES), 2):
            apart = one[3] <= other[1] or other[3] <= one[1] or one[4] <= other[2] or other[4] <= one[2]
            assert apart, (one[0], other[0])


def test_a_chart_that_is_copied_out_keeps_its_lines(visit):
    page, bare = visit(), visit()
    bare.set_content(page.locator("figure svg").first.evaluate("chart => chart.outerHTML"))
    strokes = "paths => paths.map(path => getComputedStyle(path).stroke)"
    assert "rgb(31, 99, 201)" in bare.locator("path").evaluate_all(strokes)


def test_every_cost_is_printed_on_a4(visit):
    page = visit()
    shown = page.locator(".differences td:last-child, .arms td:nth-of-type(2), .arms td:last-child")
    costs = [word for text in shown.all_text_contents() for word in text.split()]
    sheets = pypdfium2.PdfDocument(page.pdf(format="A4"))
    printed = " ".join(sheet.get_textpage().get_text_bounded() for sheet in sheets).split()
    assert costs and all(printed.count(word) >= costs.count(word) for word in costs)
