"""From what litellm returns to a `Reply`, and whether that reply is an answer."""

import hashlib
import re
from collections.abc import Sequence
from typing import Any

from optimizer.models import provider
from optimizer.models.model import (
    NO_REPLY,
    Message,
    Model,
    Reply,
    Usage,
    estimate_json,
    function_call,
    well_formed,
)
from optimizer.models.reply_text import holds_a_call, split_calls, split_thinking

_BROKEN_OFF = re.compile(
    r"error|abort|cancel|timeout|malformed|insufficient|unexpected|too_many|missing", re.I
)
"""Finish reasons that litellm reports as a plain `stop`."""


def read(model: Model, request: dict[str, Any], response: Any, input_estimate: int) -> Reply:
    """`request` is all that was sent: messages, tools and parameters."""
    if not response.choices:
        raise ValueError("its answer held no reply")
    choice = response.choices[0]
    written = well_formed(choice.message.model_dump(exclude_none=True))
    counts = response.usage.model_dump() if getattr(response, "usage", None) else {}
    usage = _usage(model, counts, input_estimate, written)
    usd = provider.charged(model, counts)
    if usd is None:
        usd = provider.price(model, usage, counts.get("cache_creation_input_tokens") or 0)
    # A reply that met the limit may be all thought, if its template opened the thinking.
    tools = [] if choice.finish_reason == "length" else callable_in_text(request.get("tools", []), request)
    message = _sorted_out(written, tools, request["messages"])
    own_reason = (getattr(choice, "provider_specific_fields", None) or {}).get("native_finish_reason") or ""
    lost_call = choice.finish_reason == "tool_calls" and not message.get("tool_calls")
    broken = lost_call or bool(_BROKEN_OFF.search(own_reason))
    return Reply(
        message=message,
        cut_off=broken or choice.finish_reason in ("length", "content_filter"),
        broken=broken,
        usage=usage.model_copy(update={"usd": usd}),
        extra_thinking=0 if usage.estimated else usage.output - (counts.get("completion_tokens") or 0),
    )


def callable_in_text(tools: Sequence[dict[str, Any]], options: dict[str, Any]) -> Sequence[dict[str, Any]]:
    """None where calls were ruled out, or where the text was asked for as JSON and may look like a call."""
    return [] if options.get("tool_choice") == "none" or "response_format" in options else tools


def objection(reply: Reply, tools: Sequence[dict[str, Any]]) -> str:
    """What to tell a model whose reply, without a call, is not a final answer either; else nothing."""
    if reply.cut_off:
        return "Your reply was cut off. Go on with the task, or give a shorter final answer."
    if reply.text.strip() in ("", NO_REPLY):
        return "Your reply was empty. Go on with the task."
    if tools and holds_a_call(reply.text, tools):
        return (
            "Your tool call arrived as plain text, and was not run. "
            "Call the tool as you were shown, or give your final answer without the call."
        )
    return ""


def _usage(model: Model, counts: dict[str, Any], input_estimate: int, message: Message) -> Usage:
    read, completion = counts.get("prompt_tokens") or 0, counts.get("completion_tokens") or 0
    if not read:
        return Usage(input=input_estimate, output=completion or estimate_json(message), estimated=True)
    reasoning = (counts.get("completion_tokens_details") or {}).get("reasoning_tokens") or 0
    if str(provider.provider_of(model.name)).startswith("bedrock"):
        reasoning = min(reasoning, completion)  # It is litellm's own estimate, which may be too high.
    # Some servers count thinking only in the total, or only in the details.
    output = max(
        completion + (reasoning if reasoning > completion else 0), (counts.get("total_tokens") or 0) - read
    )
    uncounted = not output and bool(message.get("content") or message.get("tool_calls"))
    return Usage(
        input=read,
        output=estimate_json(message) if uncounted else output,
        cached=(counts.get("prompt_tokens_details") or {}).get("cached_tokens") or 0,
        reasoning=max(reasoning, output - completion),
        estimated=uncounted,
    )


def _sorted_out(message: Message, tools: Sequence[dict[str, Any]], earlier: Sequence[Message]) -> Message:
    """The message with its thinking and its calls in their own fields, where the server left them as text."""
    if not isinstance(written := message.get("content"), str):
        return message
    prompt = str([each["content"] for each in earlier if each["role"] in ("system", "user")])
    thinking, text = split_thinking(written, prompt)
    if thinking:
        message = {"reasoning_content": thinking, **message}
    if tools and not message.get("tool_calls"):
        prose, found = split_calls(text, tools)
        mark = hashlib.sha256(written.encode()).hexdigest()[:7]
        calls = [function_call(f"{mark}{index:02}", *call) for index, call in enumerate(found)]
        if calls and not _is_copied(text.removeprefix(prose), earlier):
            return {**message, "content": prose, "tool_calls": calls}
    return {**message, "content": text}


def _is_copied(calls: str, earlier: Sequence[Message]) -> bool:
    """Whether the model may only be quoting what a tool has shown it."""
    results = (str(message["content"]) for message in earlier if message["role"] == "tool")
    return any("".join(calls.split()) in "".join(result.split()) for result in results)
