"""Turns the agent from looking things up to writing, while there are steps left to write in."""

from itertools import takewhile
from typing import Any

LOOK_UPS = ("search", "fetch", "websearch", "webfetch")
WARN_AFTER, REFUSE_AFTER, STEPS_TO_WRITE = 6, 10, 2


def before_tool(event: dict[str, Any]) -> dict[str, str] | None:
    if event["tool"].lower() not in LOOK_UPS:
        return None
    since_writing = list(takewhile(lambda call: not call["wrote"], reversed(event["history"])))
    count = sum(call["tool"].lower() in LOOK_UPS for call in since_writing)
    if count >= REFUSE_AFTER and event["steps_left"] >= STEPS_TO_WRITE:
        return {
            "action": "block",
            "text": "Write the result now, from what you have found. After that you may look up more.",
        }
    if count and event["steps_left"] < STEPS_TO_WRITE:
        return {
            "action": "block",
            "text": "No more look-ups. Write the result now, from what you have found.",
        }
    if count == WARN_AFTER:
        return {
            "action": "note",
            "text": "You have looked up a lot. Write a full draft now, then fill its gaps.",
        }
    return None
