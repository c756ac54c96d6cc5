"""OpenAI's chat completions, which OpenCode and most programs speak."""

import json
from collections.abc import Iterator

from aiohttp import web

from optimizer.models.meter.wire import Json, Request, own_options, refusal
from optimizer.models.model import Reply, function_call, function_tool

_PASSED_ON = ("tool_choice", "response_format", "stop")


class Chat:
    def __init__(self, body: Json) -> None:
        self._model = body.get("model")
        functions = [tool["function"] for tool in body.get("tools") or () if tool["type"] == "function"]
        self.request = Request(
            messages=body["messages"],
            tools=[function_tool(f["name"], f.get("description"), f.get("parameters")) for f in functions],
            max_tokens=body.get("max_completion_tokens") or body.get("max_tokens"),
            effort=body.get("reasoning_effort"),
            options=own_options(body, **{name: body.get(name) for name in _PASSED_ON}),
        )

    def whole(self, reply: Reply, reply_id: str) -> Json:
        message: Json = {"role": "assistant", "content": reply.text}
        if reply.calls:
            message["tool_calls"] = [function_call(c.id, c.name, c.arguments) for c in reply.calls]
        reason = "length" if reply.cut_off else "tool_calls" if reply.calls else "stop"
        usage = reply.usage
        return {
            "id": reply_id,
            "object": "chat.completion",
            "created": 0,
            "model": self._model,
            "choices": [{"index": 0, "message": message, "finish_reason": reason}],
            "usage": {
                "prompt_tokens": usage.input,
                "completion_tokens": usage.output,
                "total_tokens": usage.input + usage.output,
            },
        }

    def events(self, reply: Reply, reply_id: str) -> Iterator[str]:
        whole = self.whole(reply, reply_id)
        choice, usage = whole["choices"][0], whole.pop("usage")
        for index, call in enumerate(choice["message"].get("tool_calls", ())):
            call["index"] = index
        for part in (
            {"choices": [{"index": 0, "delta": choice["message"], "finish_reason": None}]},
            {
                "choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}],
                "usage": usage,
            },
        ):
            yield f"data: {json.dumps({**whole, 'object': 'chat.completion.chunk', **part})}\n\n"
        yield "data: [DONE]\n\n"

    def overflow(self) -> web.Response:
        return refusal("The input exceeds the context window.", "context_length_exceeded")
