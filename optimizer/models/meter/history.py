"""The conversation as an agent sends it, and as the model gets it."""

import re

from optimizer.models.history import mended
from optimizer.models.meter.wire import Json
from optimizer.models.model import Message, Reply, function_call

_STOPWATCH = re.compile(r"^(?:Chunk ID: \w+|Wall time:? [\d.]+ seconds)\n", re.MULTILINE)
_COUNTDOWN = re.compile(r"\n\n<system-reminder>\n<total_tokens>[^<]*</total_tokens>\n</system-reminder>")


def plain(messages: list[Message]) -> list[Message]:
    """Messages that every provider takes, with no address in them that anyone would fetch."""
    system: list[str] = []
    kept: list[Message] = []
    pictures: list[Json] = []  # A tool's result may hold only text, so these follow the results.
    for message in messages:
        role, (text, media) = message["role"], _split(message.get("content"))
        if role != "tool" and pictures:
            kept, pictures = [*kept, {"role": "user", "content": pictures}], []
        if role in ("system", "developer") and not kept:
            system.append(text)
        elif role == "tool":
            kept.append({"role": role, "tool_call_id": message["tool_call_id"], "content": text})
            pictures += media
        elif role == "assistant":
            calls = [
                function_call(call["id"], call["function"]["name"], call["function"]["arguments"])
                for call in message.get("tool_calls") or ()
            ]
            kept.append({"role": role, "content": text, **({"tool_calls": calls} if calls else {})})
        elif text or media:
            content = [*([{"type": "text", "text": text}] if text else []), *media] if media else text
            kept.append({"role": "user", "content": content})
    opening = [{"role": "system", "content": "\n\n".join(filter(None, system))}] if any(system) else []
    return [*opening, *kept, *([{"role": "user", "content": pictures}] if pictures else [])]


def text_of(message: Message) -> str:
    return _split(message.get("content"))[0]


def steady(result: Message) -> str:
    """A tool's result without what differs each time: Codex's timings and Claude Code's count of tokens."""
    return _COUNTDOWN.sub("", _STOPWATCH.sub("", text_of(result), count=2))


def _split(content: str | list[Json] | None) -> tuple[str, list[Json]]:
    if not isinstance(content, list):
        return str(content or ""), []
    media: list[Json] = []
    for part in content:
        if (url := part.get("image_url", {}).get("url", "")).startswith("data:"):
            media.append({"type": "image_url", "image_url": {"url": url}})
        elif (data := part.get("file", {}).get("file_data", "")).startswith("data:"):
            media.append({"type": "file", "file": {"file_data": data, "filename": "document.pdf"}})
    return "\n".join(part["text"] for part in content if part.get("text")), media


class Originals:
    """Replies as the provider gave them. No agent carries another provider's thinking blocks and signatures
    back intact, so the agent gets a bare reply, and the original takes its place in later requests."""

    def __init__(self) -> None:
        self._by_mark: dict[tuple[str, ...], Message] = {}

    def hand_out(self, reply: Reply, reply_id: str) -> Reply:
        """The reply with call ids of our own: some servers repeat theirs, and some make them very long."""
        calls = [
            function_call(f"call_{reply_id}_{index}", call.name, call.arguments)
            for index, call in enumerate(reply.calls)
        ]
        message = {**reply.message, "tool_calls": calls}
        # Ids that a server repeats within a reply are told apart now, since results may come in any order.
        self._by_mark[_mark(message)] = next(mended([reply.message])) if calls else reply.message
        return reply.model_copy(update={"message": message})

    def restore(self, messages: list[Message]) -> list[Message]:
        restored: list[Message] = []
        real_ids: dict[str, str] = {}
        for message in messages:
            if message["role"] == "assistant" and (original := self._by_mark.get(_mark(message))):
                real_ids |= zip(_call_ids(message), _call_ids(original), strict=True)
                message = original
            elif message["role"] == "tool":
                given = message["tool_call_id"]
                message = {**message, "tool_call_id": real_ids.get(given, given)}
            restored.append(message)
        return restored


def _call_ids(message: Message) -> tuple[str, ...]:
    return tuple(call["id"] for call in message.get("tool_calls") or ())


def _mark(message: Message) -> tuple[str, ...]:
    return _call_ids(message) or ("said", text_of(message).strip())
