"""A recorded run of capable models, played back through the whole loop.

The task and the replies are model-written. A quick model was the agent, and another was editor and judge;
each saw only its own requests. The commands, scripts and checks in the replies really run here.
"""

import json
from pathlib import Path
from zipfile import ZipFile

import openpyxl
import pytest
from pages import Page
from scripted import Failure, Reply, ScriptedServer

from harness_components.load import load
from optimizer import optimize, read

HERE = Path(__file__).parent


@pytest.mark.filterwarnings("ignore:Sparkline Group")
def test_the_workbook_that_keeps_its_sparklines_and_results_ships(tmp_path):
    waiting = json.loads((HERE / "receivables.json").read_text(encoding="utf-8"))

    def recorded(request):
        reply = next((each for each in waiting if each["model"] == request.model), None)
        if not reply or reply["schema"] != request.schema:
            return Failure(401, f"the recording has no {request.schema or 'step'} here")
        waiting.remove(reply)
        return Reply(reply["text"], reply["calls"])

    with ScriptedServer(recorded) as server:
        models = {"model": "openai/quick", "editor": "openai/capable", "api_base": server.url}
        result = optimize(HERE / "receivables", out=tmp_path / "out", context_window=200_000, **models)

    assert not waiting and not result.failures
    assert (result.status, result.basis, result.adopted) == (
        "improved",
        "judged",
        ("edit-workbook-in-place",),
    )
    assert load(result.harness).hash == result.rollouts[-1].harness
    note, workbook = result.deliverables
    book = openpyxl.load_workbook(workbook, data_only=True)
    assert [book["Ledger"][f"F{row}"].value for row in (890, 891, 893, 895)] == [572.6, 0, 500, 1585.24]
    assert book["Summary"]["B10"].value == pytest.approx(23961.80)
    assert b"sparklineGroup" in ZipFile(workbook).read("xl/worksheets/sheet2.xml")
    assert "23,961.80" in read(note) and "INV-10889 (Brightwater Dental, 1,169.67) is in dispute" in read(
        note
    )

    shown = next(request.prompt for request in server.requests if request.schema == "ReasonedPreference")
    for evidence in (
        "Ledger!F893 (INV-10890, Paid): 0 → 500",
        "{A yellow fill}",
        "does not hold",
        "lost: 6 sparklines, 1 text box",
    ):
        assert evidence in shown
    assert "INV-10500" not in shown
    assert result.tokens.by_role["editor"] + result.tokens.by_role["judge"] <= 40_000

    page = Page(result.out / "report.html")
    for told in (
        "Judged by a model",
        "First attempt: receivables.xlsx has lost what the input receivables.xlsx had: 6 sparklines",
        "The judge, calling the first attempt A and the delivered work B: “Both post the same payments",
        "It passes 3 of 3 checks that a model wrote",
    ):
        assert told in page.top
    assert "Ledger!F893 (INV-10890, Paid): <del>0</del> → <ins>500</ins>" in page.html
    assert "“C” is attempt 2, which had the edit. “R” is the first attempt" in page.text
