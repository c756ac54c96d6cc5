"""A run whose harness holds ends with its reference."""

from types import SimpleNamespace

import pytest
from scenes import (
    ADD_UP,
    CAPABLE,
    INSTRUCTION,
    TOTAL,
    WEAK,
    cast,
    edit,
    is_editor,
    narrates,
    prefers,
    says,
    sums,
    works,
    writes,
)
from scripted import bash, call, steps

from case_library import Library
from harness_components.harness import Harness
from harness_components.load import load
from office_tasks import Task
from optimizer.loop.policies.stopping import done_by_own_tool
from optimizer.loop.repeats import job_of
from optimizer.trajectory.types import Step, ToolCall, Trajectory

ACT = edit("act", {"tools.md": "Act now."})
SKIPPED = "the editor was skipped"


def acts_when_told(request):
    return works(request) if "Act now" in request.system else narrates(request)


def editor_ran(played):
    result, server = played
    ran = any(map(is_editor, server.requests))
    assert ran != (SKIPPED in result.summary)
    return ran


@pytest.fixture
def solved(play):
    return play(cast(acts_when_told, writes(ACT)), **CAPABLE)[0]


@pytest.mark.parametrize("profile", [CAPABLE, WEAK], ids=["capable", "weak"])
def test_a_repeat_on_new_data_pays_only_for_reading_the_task_and_one_rollout(play, solved, tmp_path, profile):
    (tmp_path / "inputs" / "sales.csv").write_text("client,amount\nAda,12.25\nBo,30.50\n", encoding="utf-8")
    for _ in range(2):
        result, server = play(cast(acts_when_told), **profile)
        [reference] = result.rollouts
        assert (result.deliverables[0].read_text(), result.adopted) == ("42.75\n", ("act",))
        assert load(result.harness) == load(solved.harness)
        assert [request.schema for request in server.requests] == ["TaskReading", *[None] * reference.steps]
        assert f"solved the same job before (case {solved.case})" in result.summary


def test_the_editor_runs_on_a_similar_task(play, solved):
    played = play(cast(acts_when_told), task=INSTRUCTION.replace("Add up", "Do not add up"), **CAPABLE)
    assert played[0].reference.edits == ("act",) and editor_ran(played)


def test_the_editor_runs_on_a_repeat_that_goes_wrong(play, solved):
    assert editor_ran(play(cast(narrates), **CAPABLE))
    assert editor_ran(play(cast(acts_when_told), check="grep -q EUR total.txt", **CAPABLE))


def test_the_editor_runs_when_it_is_asked_for(play, solved, tmp_path):
    remarks = tmp_path / "remarks.txt"
    remarks.write_text("Show the currency.", encoding="utf-8")
    for asking in (
        {"rounds": 1},
        {"feedback": remarks},
        {"reference": str(solved.out / "rollouts" / "reference" / "rollout.json")},
        {"metric": lambda task, workspace: 0.5},
        {"recipe": "paper", "harness": solved.harness},
    ):
        assert editor_ran(play(cast(acts_when_told), **asking, **CAPABLE)), asking


def test_house_knowledge_holds_only_where_the_user_brings_it(play):
    private = edit("act", {"tools.md": "Act now, as Halvorsen Freight wants."})
    first, _ = play(cast(acts_when_told, writes(private)), **CAPABLE)
    assert not editor_ran(play(cast(acts_when_told), harness=first.harness, **CAPABLE))
    assert editor_ran(play(cast(works), **CAPABLE))


def test_what_solved_the_job_may_stand_in_a_larger_harness_of_the_users(play, solved):
    played = play(cast(acts_when_told), files={"tools.md": "Be brief.\n\nAct now.\n"}, **CAPABLE)
    assert played[0].adopted == () and not editor_ran(played)


def test_no_edit_is_bought_once_from_each_editor(play):
    assert editor_ran(play(cast(works), **CAPABLE))
    assert not editor_ran(play(cast(works), **CAPABLE))
    assert editor_ran(play(cast(works), editor="openai/other", **CAPABLE))


def test_a_job_is_not_solved_by_a_harness_whose_work_lost(play):
    result, _ = play(cast(sums("31200.50", TOTAL), writes(ACT), says("no_effect"), prefers(TOTAL)), **CAPABLE)
    assert result.winner != "reference" and result.adopted == ()
    assert editor_ran(play(cast(works), **CAPABLE))


def test_a_solution_is_for_one_model_and_one_library(play, solved, tmp_path):
    assert editor_ran(play(cast(acts_when_told), model="openai/other"))
    Library().export(tmp_path / "cases.json")
    assert "solution" not in (tmp_path / "cases.json").read_text()
    other = Library(tmp_path / "other.db")
    other.archive(Library().get(solved.case).model_copy(update={"imported": True}))
    assert editor_ran(play(cast(works), library=other.path, **CAPABLE))


@pytest.mark.parametrize(
    ("other", "same"),
    [
        ("List the paid rows of week-12.csv\nsince 3 May 2031 for account B-7710.", True),
        ("List the unpaid rows of week-7.csv since 2031-02-14 for account A-3962.", False),
        ("List the rows of paid week-7.csv since 2031-02-14 for account A-3962.", False),
    ],
)
def test_only_values_may_differ_within_a_job(other, same):
    first = "List the paid rows of week-7.csv since 2031-02-14 for account A-3962."
    assert (job_of(Task(instruction=first)) == job_of(Task(instruction=other))) == same


def test_another_limit_makes_another_job():
    assert len({job_of(Task(instruction=f"List those over {days} days.")) for days in (30, 45)}) == 2


OWN = ToolCall(tool="total", own=True, wrote=("total.txt",))


@pytest.mark.parametrize(
    ("calls", "whole"),
    [
        ([OWN], True),
        ([OWN, ToolCall(tool="read", wrote=())], True),
        ([OWN, ToolCall(tool="bash", wrote=("total.txt",))], False),
        ([OWN, ToolCall(tool="bash", wrote=None)], False),
        ([OWN.model_copy(update={"failed": True})], False),
        ([OWN.model_copy(update={"tool": "carried"})], False),
        ([], False),
    ],
)
def test_a_typed_tool_did_the_whole_work_if_no_other_call_wrote(calls, whole):
    trajectory = Trajectory(task=INSTRUCTION, steps=[Step(number=1, calls=calls)])
    rollout = SimpleNamespace(trajectory=trajectory, changed_files=("total.txt",))
    assert done_by_own_tool(Harness(files={"scripts/total.py": ""}), rollout) == whole


TOOL = {
    "scripts/total.py": '''"""Add up a column."""
import csv
from pathlib import Path

def main(table: Path, column: str) -> None:
    Path("total.txt").write_text(str(sum(float(row[column]) for row in csv.DictReader(table.open()))))
''',
    "tools.toml": 'final = ["total"]\n',
}


def calls_the_tool(column, then="Done."):
    def agent(request):
        if "total" not in request.tools:
            return narrates(request)
        return steps(request, call("total", table="sales.csv", column=column), then, "Done.")

    return agent


def test_a_harness_whose_own_tool_does_the_work_needs_no_library(play):
    played = play(cast(calls_the_tool("amount")), files=TOOL, library=False, **CAPABLE)
    assert not editor_ran(played) and "own tool did the whole work" in played[0].summary


def test_a_learned_tool_is_carried_and_holds_until_the_agent_has_to_work_around_it(play):
    play(cast(calls_the_tool("amount"), writes(edit("total", TOOL))), **CAPABLE)
    played = play(cast(calls_the_tool("amount")), **CAPABLE)
    assert played[0].adopted == ("total",) and not editor_ran(played)
    assert editor_ran(play(cast(calls_the_tool("net", bash(ADD_UP))), check="test -s total.txt", **CAPABLE))
