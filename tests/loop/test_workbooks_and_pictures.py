"""What a run does about lost parts, formulas and pictures."""

import json
import shutil
from pathlib import Path

import openpyxl
import pytest
from pages import Page
from PIL import Image
from scenes import CAPABLE, cast, edit, writes
from scripted import Reply, bash, steps

from harness_components.load import stock
from office_tasks.documents.excel.calculation import store_results
from optimizer.trajectory.files import Folder, source_of

RECEIVABLES = Path(__file__).parents[1] / "replay/receivables/inputs/receivables.xlsx"
TASK = "Post the payment in book.xlsx."
SAVE = "import openpyxl as o; b = o.load_workbook('book.xlsx'); b['Ledger']['{}'] = {!r}; b.save('book.xlsx')"
[EDIT_CELLS] = [each.added for each in stock() if each.name == "edit-cells"]
SEEING = {"openai/scripted": {**CAPABLE["models"]["openai/scripted"], "vision": True}}
pytestmark = pytest.mark.filterwarnings("ignore:Sparkline Group")


@pytest.fixture
def book(play, tmp_path):
    shutil.copyfile(RECEIVABLES, tmp_path / "inputs" / "book.xlsx")


def saves(cell, value):
    return lambda request: steps(request, bash(f'python -c "{SAVE.format(cell, value)}"'), "Done.")


def pictures(request):
    parts = [part for m in request.messages if isinstance(m.get("content"), list) for part in m["content"]]
    return [part for part in parts if part["type"] == "image_url"]


def test_a_saved_workbook_gets_its_results_and_its_losses_are_told(play, book):
    result, _ = play(saves("F890", 572.6), "run", task=TASK, check="true")
    assert openpyxl.load_workbook(result.deliverables[0], data_only=True)["Summary"][
        "B10"
    ].value == pytest.approx(26047.04)
    assert result.handover.doubts == (
        "book.xlsx has lost what the input book.xlsx had: 6 sparklines, 1 text box.",
    )
    assert "Ledger!F890 (INV-10887, Paid): 0 → 572.6" in Page(result.out / "report.html").text


@pytest.mark.parametrize(
    ("formula", "told"),
    [("=Gone!A1", "give an error: Ledger!H4 #"), ("=IFERROR(OURS(),0)", "no stored result in Ledger!H4")],
)
def test_a_formula_without_a_sound_result_is_told(play, book, formula, told):
    result, _ = play(saves("H4", formula), "run", task=TASK)
    assert told in " ".join(result.handover.doubts)


def test_a_loss_is_seen_in_a_copy_under_another_name(play, book):
    wider = "[s.cell(n, 8, 'x') for s in [b['Ledger']] for n in range(3, 904)]; b.save('new.xlsx')"
    code = f"import openpyxl; b = openpyxl.load_workbook('book.xlsx'); {wider}"
    result, _ = play(lambda r: steps(r, bash(f'python -c "{code}"'), "Done."), "run", task=TASK)
    assert "new.xlsx has lost what the input book.xlsx had" in " ".join(result.handover.doubts)


def test_a_copy_whose_formulas_lost_their_results_still_has_its_source(tmp_path):
    for side in ("given", "made"):
        (tmp_path / side).mkdir()
    made = openpyxl.Workbook()
    for row in range(1, 9):
        made.active.append([row, f"=A{row}*2", f"=B{row}+1"])
    for name in ("given/plan.xlsx", "made/new.xlsx"):
        made.save(tmp_path / name)
    store_results(tmp_path / "given/plan.xlsx")
    shutil.copyfile(RECEIVABLES, tmp_path / "given/ledger.xlsx")
    assert source_of("new.xlsx", Folder(tmp_path / "given"), Folder(tmp_path / "made")) == "plan.xlsx"


def test_a_loss_that_the_task_asks_for_is_not_held_against_it(play, book):
    reading = {"asks": "change", "saves": ["book.xlsx"], "removes": ["sparkline"]}
    result, server = play(cast(saves("F890", 1), TaskReading=lambda _: reading), task=TASK, rounds=1)
    assert "sparkline" in next(each.prompt for each in server.requests if each.schema == "TaskReading")
    assert result.handover.doubts[-1].endswith("had: 1 text box.")


def test_with_no_judge_the_rollout_that_keeps_the_file_whole_wins(play, book):
    command = f"python .harness/scripts/edit_cells.py book.xlsx '{json.dumps({'Ledger!F890': 572.6})}'"

    def agent(request):
        told = "edit-cells" in request.system
        return steps(request, bash(command), "Done.") if told else saves("F890", 572.6)(request)

    models = {"openai/scripted": {"agentic": True, "judges": False}}
    script = cast(agent, writes(edit("keep", EDIT_CELLS, signals=["lost_content"])))
    result, _ = play(script, task=TASK, rounds=1, models=models)
    assert (result.status, result.handover.doubts) == ("improved", ())


def test_reading_a_long_workbook_shows_the_marked_row(play, book):
    _, server = play(
        lambda r: steps(r, Reply(calls=[("read", {"path": "book.xlsx"})]), "Done."), "run", task=TASK
    )
    assert "{A yellow fill}" in server.requests[1].last


@pytest.mark.parametrize("sees", [True, False])
def test_a_picture_is_shown_or_said_to_be_unseen(play, tmp_path, sees):
    Image.effect_noise((900, 900), 80).save(tmp_path / "inputs" / "receipt.png")
    look = Reply(calls=[("read", {"path": "receipt.png"})])
    options = {"models": SEEING} if sees else {}
    result, server = play(
        cast(lambda r: steps(r, look, "It is 5.")),
        "run",
        task="What is due?",
        budget_tokens=60_000,
        **options,
    )
    assert (result.status == "completed", len(pictures(server.requests[1]))) == (sees, sees)
    assert ("only a model with vision" in server.requests[1].text) != sees
    assert (
        any("cannot see these inputs" in each and "receipt.png" in each for each in result.warnings) != sees
    )


def test_a_judge_with_vision_sees_both_charts(play):
    def agent(request):
        colour = "red" if "Act now" in request.system else "blue"
        draw = f"from PIL import Image; Image.new('RGB', (30, 20), '{colour}').save('chart.png')"
        return steps(request, bash(f'python -c "{draw}"'), "Done.")

    script = cast(agent, writes(edit("act", {"tools.md": "Act now."})))
    _, server = play(script, task="Draw chart.png.", rounds=1, models=SEEING)
    first, second = pictures(next(each for each in server.requests if each.schema == "ReasonedPreference"))
    assert first != second


@pytest.mark.slow
@pytest.mark.needs("soffice")
def test_a_page_of_a_workbook_can_be_seen(play, book):
    look = Reply(calls=[("read", {"path": "book.xlsx", "page": 2})])
    _, server = play(lambda r: steps(r, look, "Done."), "run", task=TASK, models=SEEING)
    assert len(pictures(server.requests[1])) == 1 and "Page 2 of " in server.requests[1].text
