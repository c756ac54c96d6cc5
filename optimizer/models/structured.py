"""Asking a model for an answer that fits a pydantic type."""

import json
import re
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from optimizer.errors import HarnessoptError, ModelError
from optimizer.models import provider
from optimizer.models.failures import AccessError, SchemaUnsupportedError, TransientError, UnexplainedError
from optimizer.models.gateway import Gateway, request_digest
from optimizer.models.ledger import CallTag
from optimizer.models.model import Message, Model, Reply
from optimizer.models.reply_text import split_thinking

Answer = TypeVar("Answer", bound=BaseModel)


class BadAnswerError(HarnessoptError):
    """The model's answer was unusable, also after it had been told why."""

    reply: Reply | None = None
    """Its last try; None where the request itself was refused."""


async def ask(
    gateway: Gateway,
    model: Model,
    prompt: str,
    answer_type: type[Answer],
    tag: CallTag,
    *,
    seed: int | None = None,
    objection: Callable[[Answer], Awaitable[str | None]] | None = None,
    temperature: float | None = None,
    pictures: Sequence[dict[str, Any]] = (),
) -> Answer:
    """An answer that is cut off, malformed or objected to goes back once, with the reason."""
    content = [{"type": "text", "text": prompt}, *pictures] if pictures else prompt
    messages: list[Message] = [{"role": "user", "content": content}]
    options: dict[str, Any] = {"seed": seed}
    # A hosted model may take only one temperature, and the user's choice stands in any case.
    if temperature is not None and model.default_temperature:
        options["temperature"] = temperature
    schema = _closed(answer_type.model_json_schema())
    for attempt in (1, 2):
        try:
            reply = await complete_json(
                gateway, model, messages, tag.under(attempt), answer_type.__name__, schema, **options
            )
        except (AccessError, TransientError):
            raise
        except ModelError as error:
            # This request was refused, for its length or content; asking again would change nothing.
            raise BadAnswerError(str(error)) from error
        try:
            answer = parse(reply, answer_type)
            reason = await objection(answer) if objection else None
        except BadAnswerError as error:
            reason = str(error)
        if reason is None:
            return answer
        messages += [
            {"role": "assistant", "content": reply.text or "(nothing)"},
            {"role": "user", "content": f"That answer cannot be used: {reason}. Answer again, in JSON."},
        ]
    unusable = BadAnswerError(reason)
    unusable.reply = reply
    raise unusable


async def complete_json(
    gateway: Gateway,
    model: Model,
    messages: list[Message],
    tag: CallTag,
    name: str,
    schema: dict[str, Any],
    **options: Any,
) -> Reply:
    """A reply that is held to the schema, or only told of it where the endpoint cannot do that."""
    strict = {"strict": True} if provider.takes_strict_schema(model) else {}
    held = {"type": "json_schema", "json_schema": {"name": name, "schema": schema, **strict}}
    # Both ways of asking are one request, so a resumed run finds the reply whichever gave it.
    options = {**options, "digest": request_digest(model, messages, response_format=held)}
    try:
        return await gateway.complete(model, messages, tag, response_format=held, **options)
    except (SchemaUnsupportedError, UnexplainedError):
        told = {"role": "system", "content": f"Reply with JSON of this schema: {json.dumps(schema)}"}
        return await gateway.complete(model, [told, *messages], tag, **options)


def parse(reply: Reply, answer_type: type[Answer]) -> Answer:
    if reply.cut_off:
        raise BadAnswerError("it was cut off; be briefer")
    try:
        return answer_type.model_validate_json(json_in(reply.text))
    except ValidationError as error:
        first = error.errors()[0]
        raise BadAnswerError(f"{'.'.join(map(str, first['loc']))} {first['msg']}".strip()) from None


def json_in(text: str) -> str:
    """Where no schema holds the model, its thoughts and the prose around a fence may have braces too."""
    text = split_thinking(text)[1]
    found = re.search(r"(?ms)^```(?:json)?\s*(\{.*\})\s*^```", text) or re.search(r"(?s)(\{.*\})", text)
    return found[1] if found else text


def _closed(schema: Any) -> Any:
    """Strict providers want every object closed, and a small model skips whatever is optional."""
    if isinstance(schema, list):
        return [_closed(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    closed = {name: _closed(value) for name, value in schema.items() if name != "default"}
    if "properties" in closed:
        closed |= {"additionalProperties": False, "required": list(closed["properties"])}
    return closed
