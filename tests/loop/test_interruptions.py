"""Outages, budgets, resuming, and editing by hand."""

import itertools

import pytest
from scenes import (
    ADD_UP,
    CAPABLE,
    INSTRUCTION,
    NOTES,
    TOTAL,
    cast,
    edit,
    is_editor,
    narrates,
    sales,
    works,
    writes,
)
from scripted import Failure, ScriptedServer, bash, steps

from optimizer import optimize, resume
from optimizer.errors import UsageError
from optimizer.rollouts.folder import locked
from optimizer.runs.result import RunFailedError

EDITS = edit("act", {"tools.md": "Act now."}), edit("care", {"memory.md": "Take care."}, scope="domain")
OUTAGE = Failure(503, headers={"Retry-After": "0"})


def agent(request):
    if "Act now" not in request.system:
        return narrates(request)
    return steps(request, bash("echo once >> log.txt"), bash(ADD_UP), "Done.")


SCRIPT = cast(agent, writes(*EDITS))


def test_a_model_that_cannot_be_reached_is_an_error(play):
    with pytest.raises(RunFailedError, match="could not be reached") as raised:
        play(lambda request: OUTAGE)
    assert (raised.value.result.status, raised.value.result.exit_code) == ("failed", 1)


def test_an_editor_that_cannot_be_reached_is_an_error_and_the_reference_is_kept(play):
    with pytest.raises(RunFailedError) as raised:
        play(lambda request: OUTAGE if is_editor(request) else works(request), **CAPABLE)
    assert raised.value.result.deliverables[0].read_text().strip() == TOTAL


def test_a_first_request_that_is_too_long_is_explained(play):
    result, server = play(lambda request: Failure(429, "Request too large for tokens per min"), "run")
    assert (result.status, len(server.requests)) == ("no_deliverable", 1)
    assert "tokens per min" in result.warnings[-1]


def test_one_failed_probe_does_not_sink_the_run(play):
    result, _ = play(lambda request: OUTAGE if "Take care" in request.system else SCRIPT(request))
    assert result.status == "improved"
    assert {finding.edit.name: finding.verdict for finding in result.edits} == {
        "act": "helped",
        "care": "untested",
    }


def test_losing_every_probe_is_an_error_not_a_verdict(play):
    def script(request):
        return OUTAGE if "Take care" in request.system or "Act now" in request.system else SCRIPT(request)

    with pytest.raises(RunFailedError):
        play(script)


def test_a_failing_reference_lets_the_other_lanes_finish(play):
    numbers = itertools.count(1)

    def script(request):
        return Failure(401) if next(numbers) == 1 else steps(request, bash(f"sleep 0.2; {ADD_UP}"), "Done.")

    with pytest.raises(RunFailedError) as raised:
        play(cast(script), width=2, **CAPABLE)
    assert raised.value.result.deliverables[0].read_text().strip() == TOTAL


@pytest.mark.parametrize("failing", [1, 3, 4, 6, 8, 10, 11])
def test_resume_pays_for_no_finished_call_again(tmp_path, failing):
    numbers = itertools.count(1)

    def script(request):
        return Failure(401) if next(numbers) == failing else SCRIPT(request)

    with ScriptedServer(script) as server:
        with pytest.raises(RunFailedError, match="API key"):
            optimize(INSTRUCTION, input=sales(tmp_path / "in"), out=tmp_path / "out", **server.options)
        result = resume(tmp_path / "out")
        asked = len(server.requests)
        assert resume(tmp_path / "out") == result
        assert len(server.requests) == asked

    assert result.status == "improved"
    assert (result.out / "deliverables" / "log.txt").read_text() == "once\n"
    assert asked <= result.tokens.calls + 1 + result.tokens.lost_calls


@pytest.mark.parametrize("budget", [2500, 6000])
def test_a_token_budget_stops_the_run_with_the_best_so_far(play, budget):
    result, server = play(cast(works, writes(*EDITS)), budget_tokens=budget, recipe="paper")
    assert (result.status, result.budget_spent, result.editor_failed) == ("kept_reference", True, False)
    assert result.tokens.total == server.tokens <= budget
    assert result.deliverables[0].read_text().strip() == TOTAL


def test_a_dollar_budget_holds_and_needs_a_price(play):
    prices = {"openai/scripted": {"input_price": 100, "output_price": 100}}
    result, server = play(cast(works, writes(*EDITS)), budget_usd=0.25, models=prices)
    assert result.budget_spent
    assert result.usd == pytest.approx(server.tokens * 100 / 1e6) and result.usd <= 0.25
    with pytest.raises(UsageError, match="needs a price"):
        play(cast(works), budget_usd=1)


def test_a_person_can_be_the_editor(tmp_path):
    with ScriptedServer(SCRIPT) as server:
        waiting = optimize(
            INSTRUCTION, input=sales(tmp_path / "in"), out=tmp_path / "out", editor="manual", **server.options
        )
        [prompt] = (tmp_path / "out").rglob("PROMPT.md")
        assert (waiting.status, str(prompt) in waiting.summary) == ("waiting_for_editor", True)
        assert resume(tmp_path / "out").status == "waiting_for_editor"

        for path, text in {"edits/notes.toml": NOTES, **edit("act", {"tool.md": "Act now."})}.items():
            (prompt.parent / path).parent.mkdir(exist_ok=True)
            (prompt.parent / path).write_text(text)
        assert resume(tmp_path / "out").status == "waiting_for_editor"
        assert "tool.md" in (prompt.parent / "REPAIR.md").read_text()

        (prompt.parent / "edits/act/tool.md").rename(prompt.parent / "edits/act/tools.md")
        assert resume(tmp_path / "out").status == "improved"
    assert not any(map(is_editor, server.requests))


def test_out_never_overwrites_and_one_process_holds_a_folder(play, tmp_path):
    with pytest.raises(UsageError, match="not empty"):
        play(cast(works), out=tmp_path / "inputs")
    with pytest.raises(RunFailedError) as raised:
        play(lambda request: Failure(401))
    with pytest.raises(UsageError, match="earlier run"):
        play(cast(works), out=raised.value.result.out)
    with locked(raised.value.result.out), pytest.raises(UsageError, match="Another process"):
        resume(raised.value.result.out)


def test_a_folder_that_once_held_a_run_is_not_ours_for_ever(play, tmp_path):
    out = tmp_path / "emptied"
    with locked(out):
        sales(out / "task")
    with pytest.raises(UsageError, match="not empty"):
        play(cast(works), "run", out=out)
    assert (out / "task" / "sales.csv").exists()


def test_resume_keeps_what_the_user_made_of_a_failed_runs_deliverable(tmp_path):
    editor_replies = iter([Failure(401), Failure(401)])
    with ScriptedServer(cast(works, lambda request: next(editor_replies, "No edit."))) as server:
        with pytest.raises(RunFailedError):
            optimize(INSTRUCTION, input=sales(tmp_path / "in"), out=tmp_path / "out", **server.options)
        with pytest.raises(RunFailedError) as raised:
            resume(tmp_path / "out")
        assert not list((tmp_path / "out").glob("*-*[0-9a-f]"))
        raised.value.result.deliverables[0].write_text("Mine.")
        result = resume(tmp_path / "out")
    [aside] = result.out.glob("deliverables-*")
    assert (aside / "total.txt").read_text() == "Mine." and aside.name in result.warnings[-1]
    assert result.deliverables[0].read_text().strip() == TOTAL


def test_earlier_runs_inside_the_inputs_stay_out_of_sight(play, tmp_path):
    play(cast(works), "run", out=tmp_path / "inputs" / "first")
    result, _ = play(cast(works), "run", out=tmp_path / "inputs" / "second")
    assert sorted(path.name for path in result.rollouts[0].files.iterdir()) == ["sales.csv", "total.txt"]
