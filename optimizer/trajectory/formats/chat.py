"""OpenAI-style chat completions."""

import logging
from collections.abc import Iterable

from optimizer.trajectory.formats.builder import Builder, Json, text_of
from optimizer.trajectory.types import Trajectory

_log = logging.getLogger(__name__)


def from_chat(messages: Iterable[Json]) -> Trajectory:
    builder, unknown = Builder(), set()
    for message in messages:
        role, text = message["role"].strip().lower(), text_of(message.get("content"))
        if role in ("system", "developer"):
            builder.system(text)
        elif role == "user":
            builder.user_or_result(text)
        elif role in ("tool", "function"):
            builder.result(message.get("tool_call_id"), text)
        elif role == "assistant":
            builder.new_step(cut_off=message.get("finish_reason") == "length")
            builder.think(message.get("reasoning_content") or "")
            builder.say(text)
            for call in message.get("tool_calls") or ():
                tool = call.get("function") or call["custom"]
                builder.call(call.get("id"), tool["name"], tool.get("arguments", tool.get("input")))
            if old_style := message.get("function_call"):
                builder.call(None, old_style["name"], old_style.get("arguments"))
        elif role != "exit":  # mini-swe-agent's closing note
            unknown.add(role)
    if unknown:
        _log.warning("Left out the messages with an unknown role: %s.", ", ".join(sorted(unknown)))
    return builder.build()
