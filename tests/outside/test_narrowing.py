"""Which of an outside agent's tools the meter passes on to the model."""

import pytest
from outside.parts import NARROW

from harness_components.harness import Harness
from optimizer.agents.outside.typed_tools import Narrowing
from optimizer.models.meter.wire import Request
from optimizer.models.model import function_tool
from optimizer.trajectory.types import Step, ToolCall

OWN, MORE = "mcp__harnessopt__add-up", "mcp__harnessopt__general_tools"
FIRST, ALL = ["Read", OWN, MORE], ["Bash", "Read", OWN]


def offered(*calls, theirs=(*ALL, MORE), to_helper=False):
    narrowing = Narrowing(Harness(files=NARROW | {"tools.toml": 'only = ["add-up", "read"]'}))
    request = Request([], [function_tool(name, "", {}) for name in theirs])
    steps = [Step(number=1, calls=each) for each in calls]
    return [tool["function"]["name"] for tool in narrowing.offer(request, steps, to_helper=to_helper).tools]


@pytest.mark.parametrize(
    ("calls", "tools"),
    [
        ([ToolCall(tool="read"), ToolCall(tool="add-up", own=True)], FIRST),
        ([ToolCall(tool="add-up", own=True, failed=True)], ALL),
        ([ToolCall(tool="general_tools")], ALL),
        ([ToolCall(tool="bash")], ALL),
        ([], ALL),
    ],
    ids=["success", "failure", "asked", "held-back-tool", "refused-finish"],
)
def test_what_brings_the_general_tools_back(calls, tools):
    assert (offered(), offered(calls)) == (FIRST, tools)


def test_neither_a_helper_nor_an_agent_without_our_server_is_narrowed():
    assert offered(to_helper=True) == ALL
    assert offered(theirs=["Bash", "Read"]) == ["Bash", "Read"]
