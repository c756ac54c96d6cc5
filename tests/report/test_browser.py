import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest
from browsing import CHROMIUM, chromium
from months import ACT, helped_in, on_months
from scenes import CAPABLE, INSTRUCTION, TOTAL, cast, sales, sums, works, writes
from scripted import Failure, ScriptedServer

from optimizer import optimize
from optimizer.runs.result import RunFailedError

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")]

# The least contrast of any visible text with the page's and the cards' backgrounds, as WCAG counts it.
LEAST_CONTRAST = """() => {
  const light = colour => colour.match(/[\\d.]+/g).slice(0, 3).map(part => part / 255)
    .map(part => part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4)
    .reduce((sum, part, index) => sum + part * [0.2126, 0.7152, 0.0722][index], 0.05);
  const grounds = [document.body, document.querySelector(".card")]
    .map(each => light(getComputedStyle(each).backgroundColor));
  const inks = [...document.querySelectorAll("body :not(svg *), svg text")]
    .map(each => light(getComputedStyle(each)[each.tagName === "text" ? "fill" : "color"]));
  return Math.min(...inks.flatMap(ink => grounds.map(ground => Math.max(ink / ground, ground / ink))));
}"""


PHONE, DESKTOP = (390, 844), (1280, 800)


def wordy_judge(request):
    """Fills every row of the first screen."""
    words = "the sum of the amounts in the second column was taken in another way " * 12
    better = (
        "A"
        if TOTAL in request.prompt.partition("<deliverable_B>")[0].partition("<deliverable_A>")[2]
        else "B"
    )
    unsettled = [{"point": f"{n} {words}", "a": words, "b": words} for n in range(3)]
    return {"comparison": words, "unsettled": unsettled, "still_wrong": words, "better": better}


@pytest.fixture(scope="module")
def endings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("endings")
    inputs = sales(folder / "in")

    def end(name, script, **options):
        with ScriptedServer(script) as server:
            places = {"input": inputs, "out": folder / name, "library": False}
            try:
                return optimize(INSTRUCTION + " Take care." * 40, **places, **server.options, **options)
            except RunFailedError as error:
                return error.result

    return {
        "failed": end("failed", cast(lambda request: Failure(401, "no such key " * 50)), **CAPABLE),
        "waiting": end("waiting", cast(works), editor="manual"),
        "budget": end("budget", cast(works, writes(ACT)), budget_tokens=2500),
        "disputed": end("disputed", cast(sums("51000", TOTAL), writes(ACT), judge=wordy_judge), rounds=1),
        "set": on_months(folder, cast(helped_in(1, 2, 3, 4), writes(ACT)))[0],
    }


@pytest.fixture(scope="module")
def browser(improved, studied, endings):
    """The runs are made first, since Playwright holds the thread's event loop."""
    with chromium() as running:
        yield running


@pytest.fixture
def visit(browser):
    """Opens a result's page. The test fails on any console message, error or request to a network."""
    faults, pages = [], []

    def visit(result, width=1280, scheme="light", anchor="", height=800):
        page = browser.new_page(viewport={"width": width, "height": height}, color_scheme=scheme)
        pages.append(page)
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda fault: faults.append(fault))
        page.on("request", lambda sent: sent.url.startswith("file:") or faults.append(sent.url))
        page.goto((result.out / "report.html").as_uri() + anchor)
        return page

    yield visit
    for page in pages:
        page.close()
    assert not faults


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("width", [360, 1280])
@pytest.mark.parametrize("kind", ["improved", "studied"])
def test_a_page_fits_and_can_be_read_with_every_fold_open(visit, request, kind, width, scheme):
    page = visit(request.getfixturevalue(kind), width, scheme)
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert page.evaluate(LEAST_CONTRAST) >= 4.5
    red = int(page.evaluate("getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]"))
    assert (red < 128) == (scheme == "dark")


def test_the_keyboard_follows_a_link_into_a_closed_fold_and_opens_long_output(visit, improved):
    page = visit(improved)
    call = page.locator('[id="probe-behavior.reference.3.call-1"]')
    assert not call.is_visible()
    for _ in range(60):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.hash") == "#probe-behavior.reference.1":
            break
    page.keyboard.press("Enter")
    step = page.locator('[id="probe-behavior.reference.1"]')
    step.wait_for()
    assert 0 <= step.bounding_box()["y"] < 800
    output = page.locator('[id="probe-behavior.reference.2"] pre.output')
    assert not output.is_visible()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert output.is_visible()


def test_a_cited_step_opens_at_the_event_that_it_cites(visit, improved):
    page = visit(improved)
    page.get_by_text("See the first attempt, step 3").click()
    event = page.locator(":target")
    event.wait_for()
    assert "sums.csv: No such file" in event.inner_text() and 0 <= event.bounding_box()["y"] < 200


@pytest.mark.parametrize("screen", [PHONE, DESKTOP])
@pytest.mark.parametrize(
    ("ending", "told"),
    [
        (
            "failed",
            ["Failed", "The run broke off", "did not accept the API key", "harnessopt resume", "Nothing."],
        ),
        ("waiting", ["The run waits for your edits.", "PROMPT.md", "harnessopt resume", "the work so far"]),
        ("budget", ["Budget ran out", "Unverified", "total.txt", "Check it yourself."]),
        ("disputed", ["with doubts", "The judge, calling", "Doubt:", "Delivered: the", "First attempt: the"]),
        ("set", ["Check one result by hand", "0 → 100", "thin evidence", "4 of 4 tasks"]),
    ],
)
def test_the_first_screen_tells_how_a_run_ended_and_what_it_cost(visit, endings, ending, told, screen):
    result, (width, height) = endings[ending], screen
    page = visit(result, width, height=height)
    answers = page.locator(".answers").bounding_box()
    assert answers["y"] + answers["height"] <= height
    assert page.evaluate("document.documentElement.scrollWidth") == width
    shown = page.locator("header").inner_text()
    assert not [each for each in [*told, "Asked", f"{result.tokens.total:,} tokens"] if each not in shown]
    assert not page.locator("header .good").count()


def test_report_writes_a_moved_sets_pages_which_lead_down_and_back_up(visit, endings, tmp_path):
    moved = shutil.copytree(
        endings["set"].out, tmp_path / "moved here", ignore=shutil.ignore_patterns("*.html")
    )
    subprocess.run(
        [sys.executable, "-c", "from optimizer.cli.main import main; main()", "report", moved], check=True
    )
    page = visit(SimpleNamespace(out=moved))
    page.get_by_text("The whole text of the harness").click()
    assert page.locator("pre", has_text="Act now.").is_visible()
    page.locator(".tasks").get_by_text("month-4").click()
    assert page.locator("h1").inner_text().startswith("Delivered total.txt")
    page.get_by_text("All tasks").click()
    assert page.url == (moved / "report.html").as_uri()


def test_aligned_steps_stand_side_by_side(visit, improved):
    page = visit(improved, anchor="#probe-behavior.reference.4")
    names = ("reference.4", "probe-behavior.3")
    left, right = (page.locator(f'[id="probe-behavior.{name}"]').bounding_box() for name in names)
    assert left["y"] == right["y"] < 800 and left["x"] < right["x"]


def test_a_score_in_the_grid_opens_its_run(visit, studied):
    page = visit(studied)
    page.locator(".grid td a").nth(1).click()
    assert page.locator("h1").inner_text().startswith("Delivered total.txt")
