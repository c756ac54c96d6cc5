"""A conversation in the forms in which endpoints take it back."""

import hashlib
import json
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import pairwise

from optimizer.models.model import NO_REPLY, Message, well_formed
from optimizer.support.json_files import json_object

_STANDARD = ("role", "content", "tool_calls", "tool_call_id")
_STANDARD_IN_CALLS = ("id", "type", "function")
_THOUGHTS = ("reasoning_content", "thinking_blocks", "extra_content")


def mended(messages: Sequence[Message]) -> Iterator[Message]:
    """With what any server may insist on: a `content`, whole arguments, and a distinct id for each call."""
    used: set[str] = set()
    waiting: dict[str, list[str]] = {}
    for message in messages:
        if message["role"] == "assistant":
            calls, waiting = [], {}
            for call in message.get("tool_calls") or ():
                given = fresh = call.get("id") or ""
                while not fresh or fresh in used:
                    fresh = _mark([fresh, len(used)])[:9]  # Mistral takes ids of this length alone.
                used.add(fresh)
                waiting.setdefault(given, []).append(fresh)
                arguments = whole_arguments(call["function"].get("arguments") or "")
                calls.append({**call, "id": fresh, "function": {**call["function"], "arguments": arguments}})
            rest = {field: value for field, value in message.items() if field != "tool_calls"}
            content = message.get("content") or ("" if calls else NO_REPLY)
            message = {**rest, "content": content, **({"tool_calls": calls} if calls else {})}
        elif message["role"] == "tool" and (ids := waiting.get(message["tool_call_id"])):
            message = {**message, "tool_call_id": ids.pop(0)}
        yield message


def whole_arguments(written: str) -> str:
    """Providers refuse a history that holds broken arguments."""
    if json_object(written) is not None:
        return written
    return json.dumps(well_formed(json_object(written, strict=False)) or {})


def with_note(messages: Sequence[Message], note: str) -> list[Message]:
    """The note joins the last message, since some servers take no user's turn after a tool's."""
    *earlier, last = messages
    content = last.get("content") or ""
    noted = (
        [*content, {"type": "text", "text": note}] if isinstance(content, list) else f"{content}\n\n{note}"
    )
    return [*earlier, {**last, "content": noted}]


def signature(message: Message) -> str | None:
    """Stands for the message's signed thinking, which is valid only after the messages that led to it."""
    details = (message.get("provider_specific_fields") or {}).get("reasoning_details")
    signed = message.get("thinking_blocks") or message.get("reasoning_items") or details
    return _mark(signed) if signed else None


def shapes(messages: Sequence[Message]) -> Iterator[str]:
    """What a strict server judges messages by: their fields, and which role follows which."""
    for message in messages:
        in_calls = {field for call in message.get("tool_calls") or () for field in call}
        yield " ".join([message["role"], *sorted({*message, *in_calls})])
    yield from (f"{second['role']} after {first['role']}" for first, second in pairwise(messages))


def keeping(message: Message, extras: Collection[str] = ()) -> Message:
    kept = {field: value for field, value in message.items() if field in (*_STANDARD, *extras)}
    if "tool_calls" in kept:
        wanted = (*_STANDARD_IN_CALLS, *extras)
        kept["tool_calls"] = [{f: v for f, v in call.items() if f in wanted} for call in kept["tool_calls"]]
    return kept


def _thoughts_only(messages: list[Message]) -> list[Message]:
    return [keeping(message, _THOUGHTS) for message in messages]


def _bare(messages: list[Message]) -> list[Message]:
    return [keeping(message) for message in messages]


def _reasoning_everywhere(messages: list[Message]) -> list[Message]:
    return [
        {"reasoning_content": " ", **m} if m["role"] == "assistant" else m for m in _thoughts_only(messages)
    ]


def _named_results(messages: list[Message]) -> list[Message]:
    names = {call["id"]: call["function"]["name"] for m in messages for call in m.get("tool_calls") or ()}
    return [
        {**m, "name": names[m["tool_call_id"]]} if m.get("tool_call_id") in names else m
        for m in _thoughts_only(messages)
    ]


def _no_empty_text(messages: list[Message]) -> list[Message]:
    return [
        {**m, "content": m["content"] or None} if "tool_calls" in m else m for m in _thoughts_only(messages)
    ]


def _taking_turns(messages: list[Message]) -> list[Message]:
    """Pictures follow a tool's result as a user's message, and Mistral wants the model's turn between."""
    sent: list[Message] = []
    for message in _bare(messages):
        if sent and (sent[-1]["role"], message["role"]) == ("tool", "user"):
            sent.append({"role": "assistant", "content": "I will look."})
        sent.append(message)
    return sent


Form = Callable[[list[Message]], list[Message]]
FORMS: tuple[Form, ...] = (
    _thoughts_only,
    _bare,
    _reasoning_everywhere,
    _named_results,
    _no_empty_text,
    _taking_turns,
)
"""For a server that refuses its own replies as litellm records them, in the order in which they are tried."""


def _mark(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
