"""The few small calls by which `doctor` tries an endpoint. A refusal that would end a run is raised."""

from typing import NamedTuple

from pydantic import BaseModel

from optimizer.errors import ModelError
from optimizer.models.failures import ToolsUnsupportedError, UnexplainedError
from optimizer.models.gateway import Gateway
from optimizer.models.ledger import CallTag
from optimizer.models.model import Message, Model, Reply, function_tool
from optimizer.models.structured import BadAnswerError, ask

_LONGEST_REPLY = 4096
"""Enough for a reasoning model to think first."""
_LOOK_UP = function_tool(
    "look_up",
    "Gives the code of a door.",
    {"type": "object", "properties": {"door": {"type": "string"}}, "required": ["door"]},
)
_CODE = "7294"
_MORE_ROOM = "Raise max_output_tokens, or lower reasoning_effort."


class Observation(NamedTuple):
    detail: str
    fix: str | None = None


class Capital(BaseModel):
    city: str


async def try_tools(gateway: Gateway, model: Model, tag: CallTag) -> Observation:
    """The second step sends the model's own reply back, which is where many endpoints fail."""
    fenced = Observation("no native tool calls, so it writes fenced code")
    if not model.tools:
        return fenced
    messages: list[Message] = [
        {"role": "system", "content": "Use your tools."},
        {"role": "user", "content": "Look up the code of the north door, and tell me what it is."},
    ]

    async def step(number: int) -> Reply:
        return await gateway.complete(
            model, messages, tag.under(number), seed=number, max_tokens=_LONGEST_REPLY, tools=[_LOOK_UP]
        )

    try:
        first = await step(1)
    except ToolsUnsupportedError:
        return fenced
    except UnexplainedError as error:
        return fenced._replace(fix=f"See whether the server can be started with tool calls. {error}")
    if not first.calls:
        fix = "Turn on the server's tool-call parser, or pass --no-tools."
        return Observation("it accepts tools but called none", _MORE_ROOM if _ran_out(first) else fix)
    messages += [
        first.message,
        *({"role": "tool", "tool_call_id": c.id, "content": _CODE} for c in first.calls),
    ]
    try:
        second = await step(2)
    except UnexplainedError as error:
        raise ModelError(
            f"The second step of a tool conversation failed; pass --no-tools. {error}"
        ) from error
    if _CODE not in second.text:
        fix = "See that the server's chat template shows tool results, or pass --no-tools."
        return Observation(
            "it calls tools but did not use the result", _MORE_ROOM if _ran_out(second) else fix
        )
    return Observation("native tool calls work")


async def try_schema(gateway: Gateway, model: Model, tag: CallTag) -> Observation:
    try:
        await ask(gateway, model, "What is the capital of France?", Capital, tag, seed=0)
    except BadAnswerError as error:
        if not error.reply:
            raise
        fix = "Turn on the server's structured output, or take another model as editor and judge."
        return Observation("its answers do not follow a schema", _MORE_ROOM if _ran_out(error.reply) else fix)
    return Observation("it follows a schema")


def _ran_out(reply: Reply) -> bool:
    return reply.cut_off and not reply.broken
