"""Runs guards on one event: `python guard_host.py GUARD.py... < event.json`.

It needs the standard library alone, because it is copied into sandboxes and exports. The last line of
its output is a JSON list of the answers other than `allow`.
"""

import json
import sys
from functools import cache
from pathlib import Path
from types import CodeType
from typing import Any

EVENTS = {
    "start": ("note",),
    "before_tool": ("note", "block", "rewind", "finish"),
    "after_tool": ("note", "rewind", "finish"),
    "before_finish": ("note", "block", "rewind", "finish"),
}


@cache
def compiled(guard: Path) -> CodeType:
    return compile(guard.read_text(encoding="utf-8"), guard.name, "exec")


def ask(guard: Path, event_json: str) -> dict[str, str]:
    return answer(guard, json.loads(event_json))


def answer(guard: Path, event: dict[str, Any]) -> dict[str, str]:
    """The guard may change `event`, so each needs a copy of its own."""
    name = event["event"]
    event["times_fired"] = event.pop("fired", {}).get(guard.stem, 0)
    try:
        scope: dict[str, object] = {"__name__": guard.stem, "__file__": str(guard)}
        exec(compiled(guard), scope)
        handler = scope.get(name)
        said = (handler(event) if callable(handler) else None) or {"action": "allow"}
        if not isinstance(said, dict) or said.get("action") not in ("allow", *EVENTS[name]):
            actions = ", ".join(EVENTS[name])
            raise ValueError(
                f'{name} must return None or {{"action": ..., "text": ...}}, with one of: {actions}'
            )
        action, text = said["action"], str(said.get("text", ""))
    except (Exception, SystemExit) as error:
        action, text = "error", f"{type(error).__name__}: {error}"
    return {"guard": guard.stem, "event": name, "action": action, "text": text}


if __name__ == "__main__":
    event_json = sys.stdin.read()
    answers = [ask(Path(path), event_json) for path in sys.argv[1:]]
    print("\n" + json.dumps([each for each in answers if each["action"] != "allow"]))
