"""From a hook's input, in the schema of Claude Code, to the event that guards get."""

import json
import re
from pathlib import Path
from typing import Any

from . import session
from .tools import in_our_terms, own_call

Json = dict[str, Any]

EVENT_NAMES = {
    "UserPromptSubmit": "start",
    "PreToolUse": "before_tool",
    "PostToolUse": "after_tool",
    "PostToolUseFailure": "after_tool",
    "Stop": "before_finish",
}
# No hook can see these two. A rollout overrides them.
_ASSUMED = {"steps_left": 100, "context_window": 128_000}
_EXPECTED = Path(__file__).resolve().with_name("expected.json")
_TOOLS = Path(".harness/tools.json")
_HISTORY_OUTPUT = 500
_FAILED = re.compile(r"^(?:Exit code:?|Process exited with code) -?[1-9]|\ATraceback \(most", re.MULTILINE)


def is_pause(given: Json) -> bool:
    """Claude Code stops to wait for a helper in the background, and prompts itself when such work ends."""
    tasks = [(task.get("type"), task.get("status")) for task in given.get("background_tasks") or ()]
    return ("subagent", "running") in tasks or given.get("prompt", "").startswith("<task-notification>")


def begin(state: Json, task: str) -> None:
    """Each prompt of the user is a new task."""
    files = session.stamps()
    expected = json.loads(_EXPECTED.read_bytes())
    state.clear()
    state["constant"] = {"task": task, "inputs": list(files), **expected, **_ASSUMED}
    state.update(files=files, changed=[], history=[], fired={}, refused_finishes=0)


def event_for(given: Json, state: Json) -> Json:
    """Also brings the state up to date."""
    name = EVENT_NAMES[given["hook_event_name"]]
    history = list(state["history"])
    step = 0 if name == "start" else len(history) + 1
    call: Json = {}
    if name.endswith("_tool"):
        arguments = given.get("tool_input")
        arguments = arguments if isinstance(arguments, dict) else {"input": arguments}
        own = own_call(given["tool_name"], arguments, _typed_tools())
        tool, ours = own or in_our_terms(given["tool_name"], arguments, str(Path.cwd()))
        call = {"tool": tool, "arguments": ours, "output": "", "failed": False, "wrote": [], "own": bool(own)}
    if name == "after_tool":
        output = _text(given.get("error") or given.get("tool_response"))
        failed = bool(given.get("error") or given.get("failed") or _FAILED.search(output))
        call.update(output=output, failed=failed, wrote=_newly_written(state))
        state["history"].append({**call, "output": output[:_HISTORY_OUTPUT], "step": step, "rewound": False})
        call["altered"] = call["wrote"]  # The hook keeps no copies to compare with.
    if name == "before_finish":
        _newly_written(state)
    return {
        **state["constant"],
        **call,
        "event": name,
        "step": step,
        "message": given.get("last_assistant_message") or "",
        "changed": state["changed"],
        "history": history,
        "fired": state["fired"],
    }


def _typed_tools() -> list[str]:
    listing = json.loads(_TOOLS.read_bytes()) if _TOOLS.is_file() else {}
    return [tool["name"] for tool in listing.get("tools", ()) if tool["name"] not in listing["replies"]]


def _newly_written(state: Json) -> list[str]:
    before, after = state["files"], session.stamps()
    wrote = sorted(name for name in {*before, *after} if before.get(name) != after.get(name))
    state.update(files=after, changed=sorted({*state["changed"], *wrote}))
    return wrote


def _text(response: Any) -> str:
    parts = response.get("content") if isinstance(response, dict) else response
    if isinstance(parts, list) and all(isinstance(part, dict) and "text" in part for part in parts):
        return "\n".join(part["text"] for part in parts)  # The result of an MCP tool.
    if not isinstance(response, dict):
        return response if isinstance(response, str) else json.dumps(response)
    if "stdout" in response:
        return "\n".join(filter(None, [response["stdout"], response.get("stderr")]))
    file = response.get("file")
    return str(file["content"]) if isinstance(file, dict) and "content" in file else json.dumps(response)
