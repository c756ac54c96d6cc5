"""Typed tools in the real OpenCode, Codex and Claude Code, against a scripted model."""

import json

import pytest
from outside.parts import NARROW, RIGHT, WRONG, own, shell
from scenes import ADD_UP, TOTAL, cast
from scripted import steps

from optimizer.rollouts.folder import RunFolder

pytestmark = pytest.mark.slow
WATCHER = """
def after_tool(event):
    if event["own"]:
        return {"action": "note", "text": f"Saw {event['tool']} say {event['output']}"}
"""


@pytest.fixture
def act(play):
    def act(replies, files=NARROW, **options):
        result, server = play(cast(replies), "run", files=files, context_window=200_000, **options)
        assert [path.read_text().strip() for path in result.deliverables] == [TOTAL]
        asked = [request for request in server.requests if request.tools]
        return RunFolder(result.out).rollout("reference"), asked

    return act


def test_a_narrowed_agent_does_the_job_with_the_tool(act, agent):
    def model(request):
        return steps(request, own(request, "add-up", **RIGHT), "Saved.")

    rollout, (first, second) = act(model, NARROW | {"guards/watch.py": WATCHER}, agent=agent)

    assert len(first.tools) == 2 and first.tools == second.tools
    [schema] = (t["function"] for t in first.body["tools"] if t["function"]["name"].endswith("up"))
    assert schema["parameters"]["properties"]["column"]["enum"] == ["client", "amount"]
    [call] = rollout.trajectory.steps[0].calls
    assert (call.tool, call.own, call.failed, call.wrote) == ("add-up", True, False, ("total.txt",))
    assert "Saw add-up say Added." in second.text and not rollout.signals


def test_a_tool_that_fails_gives_the_general_ones_back(act, agent):
    def model(request):
        return steps(request, own(request, "add-up", **WRONG), shell(request, ADD_UP), "Saved.")

    rollout, requests = act(model, agent=agent)

    assert len(requests[0].tools) == 2 < len(requests[1].tools)
    assert "general_tools" not in json.dumps(requests[1].tools)
    [detail] = (signal.detail for signal in rollout.signals if signal.kind == "own_tool_failed")
    assert "add-up refused this input: ValueError: could not convert" in detail


@pytest.mark.parametrize("model_name", ["gpt-5.5", "gpt-6.2-sol"])
def test_codex_neither_defers_a_tool_nor_hides_it_in_code(act, pinned, model_name):
    def model(request):
        return steps(request, own(request, "general_tools"), own(request, "add-up", **RIGHT), "Saved.")

    rollout, requests = act(model, agent="codex", model=f"hosted_vllm/{model_name}")

    assert len(requests[0].tools) == 2 < len(requests[1].tools)
    made = [(call.tool, call.own) for step in rollout.trajectory.steps for call in step.calls]
    assert made == [("general_tools", False), ("add-up", True)]
