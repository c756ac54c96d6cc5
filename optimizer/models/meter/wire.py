"""What the three wire protocols have in common."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from aiohttp import web

from optimizer.models.model import Message, Reply

Json = dict[str, Any]
SAMPLING = ("temperature", "top_p")


@dataclass(frozen=True)
class Request:
    """A request of any protocol, as a chat request."""

    messages: list[Message]
    tools: list[Json]
    max_tokens: int | None = None
    effort: str | None = None
    options: Json = field(default_factory=dict)
    failed_calls: Mapping[str, bool] = field(default_factory=dict)
    """Whether each call failed, where the protocol says."""


class Wire(Protocol):
    """One exchange in one protocol."""

    request: Request

    def __init__(self, body: Json) -> None: ...

    def whole(self, reply: Reply, reply_id: str) -> Json: ...

    def events(self, reply: Reply, reply_id: str) -> Iterator[str]:
        """The same reply, as a stream."""

    def overflow(self) -> web.Response:
        """The error on which the protocol's clients shorten their context."""


def own_options(body: Json, **translated: Any) -> Json:
    """What the caller asks of the model: its sampling, and the rest as a chat request names it."""
    options = {**{name: body.get(name) for name in SAMPLING}, **translated}
    return {name: value for name, value in options.items() if value not in (None, "auto", [])}


def forced_tool(name: str) -> Json:
    return {"type": "function", "function": {"name": name}}


def event(kind: str, **data: Any) -> str:
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **data})}\n\n"


def refusal(message: str, code: str = "invalid_request_error", status: int = 400) -> web.Response:
    """In a shape that clients of all three protocols read."""
    error = {"type": "invalid_request_error", "code": code, "message": message}
    return web.json_response({"type": "error", "error": error}, status=status)
