"""A model's settings, and its replies."""

import base64
import json
import re
from typing import Any

from pydantic import BaseModel, Field, SecretStr

from optimizer.support.json_files import json_object

Message = dict[str, Any]
"""A chat message in litellm's wire format, kept whole so that thinking blocks and signatures survive."""

NO_REPLY = "[no reply]"
"""Stands in a history for an empty reply, which providers refuse. A small model may copy it."""

SMALLEST_WINDOW = 1024
_PICTURE = re.compile(r'"url": "data:image/[^"]*"')
_TOKENS_A_PICTURE = 2000


class ModelSettings(BaseModel, frozen=True, extra="forbid"):
    """What a user may say about a model. Whatever is left out is looked up."""

    name: str | None = None
    """The litellm name, where the settings stand under an alias."""
    api_base: str | None = None
    api_key_env: str | None = None
    context_window: int | None = Field(default=None, ge=SMALLEST_WINDOW)
    max_output_tokens: int | None = Field(default=None, gt=0)
    tools: bool | None = None
    vision: bool | None = None
    agentic: bool | None = None
    judges: bool | None = None
    """This and `agentic` are the model's profile. What is left out is measured."""
    temperature: float | None = Field(default=None, ge=0)
    reasoning_effort: str | None = None
    input_price: float | None = Field(default=None, ge=0)
    """Dollars a million tokens, like the two prices below."""
    output_price: float | None = Field(default=None, ge=0)
    cached_price: float | None = Field(default=None, ge=0)
    timeout: float = Field(default=600, gt=0)


class Model(BaseModel, frozen=True):
    """A model that is ready to be called."""

    label: str
    """The name that the user gave."""
    name: str
    settings: ModelSettings
    api_key: SecretStr | None = None
    context_window: int
    max_output_tokens: int
    tools: bool
    vision: bool = False
    assumed_context: bool = False
    """Neither litellm nor the user gave the context window."""
    default_temperature: bool = False
    """The temperature in the settings is ours and not the user's, so a call may ask for another."""
    weights: str | None = None
    """What an embedded model runs: a file, or its name on the Hub."""
    steps: int | None = None
    """The default step limit, for a model that has one of its own."""

    @property
    def identity(self) -> str:
        """Which model answers, whatever its alias, key or port."""
        return self.weights or self.name


class RequestedCall(BaseModel, frozen=True):
    id: str
    name: str
    arguments: str

    @property
    def parsed(self) -> dict[str, Any]:
        """Broken arguments become none, and an outside agent's own tool tells the model what is missing."""
        return json_object(self.arguments) or {}


class Usage(BaseModel, frozen=True):
    input: int = 0
    """Includes the cached tokens."""
    cached: int = 0
    output: int = 0
    """Includes the reasoning tokens."""
    reasoning: int = 0
    estimated: bool = False
    usd: float | None = None


class Reply(BaseModel, frozen=True):
    message: Message
    cut_off: bool = False
    broken: bool = False
    """It was cut off by a fault at the server, and not by a limit."""
    usage: Usage
    extra_thinking: int = 0
    """The part of the output that the server did not count as completion tokens."""

    @property
    def text(self) -> str:
        return str(self.message.get("content") or "")

    @property
    def calls(self) -> list[RequestedCall]:
        return [
            RequestedCall(
                id=call.get("id") or "",
                name=call["function"].get("name") or "",
                arguments=call["function"].get("arguments") or "{}",
            )
            for call in self.message.get("tool_calls") or ()
        ]


def function_tool(name: str, description: str | None, parameters: dict[str, Any] | None) -> dict[str, Any]:
    schema = parameters or {"type": "object", "properties": {}}
    return {
        "type": "function",
        "function": {"name": name, "description": description or "", "parameters": schema},
    }


def function_call(call_id: str, name: str, arguments: str) -> dict[str, Any]:
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}


def picture_parts(label: str, jpeg: bytes) -> list[dict[str, Any]]:
    """For the content of a user's message."""
    url = f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
    return [{"type": "text", "text": label}, {"type": "image_url", "image_url": {"url": url}}]


def well_formed(value: Any) -> Any:
    """JSON data without lone surrogates, which a model can write but no UTF-8 file can hold."""
    return json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))


def estimate_tokens(text: str) -> int:
    """A slightly high guess. Digits and non-Latin letters cost far more than English does."""
    text, pictures = _PICTURE.subn("", text)
    data = text.encode(errors="replace")
    digits = len(data) - len(data.translate(None, b"0123456789"))
    return int(len(data) / 3.5 + digits * 0.8) + pictures * _TOKENS_A_PICTURE + 1


def estimate_json(value: object) -> int:
    return estimate_tokens(json.dumps(value, ensure_ascii=False))
