"""A narrowed tool set in a user's own session, where most prompts have nothing to do with the harness."""

import re
import tomllib
from pathlib import Path
from typing import Any

_HELD = ("bash", "read", "write", "edit", "delegate")


def refusals(event: dict[str, Any], state: dict[str, Any], toolset: Path) -> list[dict[str, str]]:
    """At most one a prompt, and only if the prompt names a file that the harness's job makes."""
    if event["event"] != "before_tool" or state.get("widened") or not toolset.is_file():
        return []
    if event["own"]:
        state["widened"] = True
        return []
    only = tomllib.loads(toolset.read_text(encoding="utf-8")).get("only", [])
    own = [name for name in only if toolset.with_name("scripts").joinpath(f"{name}.py").is_file()]
    is_held = event["tool"] in _HELD and event["tool"] not in only
    names = (re.escape(Path(path).name) for path in event["requested"])
    if not (own and is_held and any(re.search(rf"(?<![\w.-]){name}\b", event["task"]) for name in names)):
        return []
    state["widened"] = True
    text = f"Try this project's tool {' or '.join(own)} first. If it does not fit, make this call again."
    return [{"guard": toolset.name, "event": event["event"], "action": "block", "text": text}]
