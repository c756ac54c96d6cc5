"""Rewinds a failed or repeated step: a model that sees its mistake tends to make it again."""

from itertools import takewhile
from pathlib import Path
from typing import Any

from documents.form import damage, emptiness


def after_tool(event: dict[str, Any]) -> dict[str, str] | None:
    if not event["steps_left"] or any(map(is_work, event["altered"])) or has_done_work(event):
        return None
    # Once a file has changed, the same call is a new test.
    lately = takewhile(lambda call: call["rewound"] or not call["wrote"], reversed(event["history"]))
    same = [call for call in lately if call["arguments"] == event["arguments"]]
    # A call that comes again after a rewind is meant, as a test run is, and the agent needs its result.
    if any(call["rewound"] for call in same):
        return None
    if event["failed"]:
        return {"action": "rewind", "text": "The step failed."}
    if not event["altered"] and any(call["output"] == event["output"] for call in same):
        return {"action": "rewind", "text": "The step was a repeat."}
    return None


def is_work(name: str) -> bool:
    """Whether the file was deleted or holds something, unlike one that a crash left half written."""
    path = Path(name)
    return not path.is_file() or not (emptiness(path) or damage(path))


def has_done_work(event: dict[str, Any]) -> bool:
    """A rewind drops the whole step, with its earlier calls."""
    return any(call["step"] == event["step"] and call["wrote"] for call in event["history"])
