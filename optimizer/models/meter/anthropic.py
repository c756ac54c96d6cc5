"""Anthropic's Messages, which Claude Code speaks."""

import json
from collections.abc import Iterator

from aiohttp import web

from optimizer.models.meter.wire import Json, Request, event, forced_tool, own_options, refusal
from optimizer.models.model import Message, Reply, function_call, function_tool


class Anthropic:
    def __init__(self, body: Json) -> None:
        self._model = body.get("model")
        turns = [{"role": "system", "content": body.get("system")}, *body["messages"]]
        blocks = [block for turn in turns for block in _blocks(turn["content"])]
        self.request = Request(
            messages=[message for turn in turns for message in _messages(turn)],
            tools=[
                function_tool(tool["name"], tool.get("description"), tool["input_schema"])
                for tool in body.get("tools") or ()
                if "input_schema" in tool
            ],
            max_tokens=body.get("max_tokens"),
            effort=(body.get("output_config") or {}).get("effort"),
            options=own_options(
                body, tool_choice=_tool_choice(body.get("tool_choice") or {}), stop=body.get("stop_sequences")
            ),
            failed_calls={
                block["tool_use_id"]: bool(block.get("is_error"))
                for block in blocks
                if block["type"] == "tool_result"
            },
        )

    def whole(self, reply: Reply, reply_id: str) -> Json:
        content: list[Json] = [{"type": "text", "text": reply.text}] if reply.text else []
        content += [
            {"type": "tool_use", "id": call.id, "name": call.name, "input": call.parsed}
            for call in reply.calls
        ]
        return {
            "id": reply_id,
            "type": "message",
            "role": "assistant",
            "model": self._model,
            "content": content,
            "stop_reason": "max_tokens" if reply.cut_off else "tool_use" if reply.calls else "end_turn",
            "stop_sequence": None,
            "usage": {"input_tokens": reply.usage.input, "output_tokens": reply.usage.output},
        }

    def events(self, reply: Reply, reply_id: str) -> Iterator[str]:
        whole = self.whole(reply, reply_id)
        yield event("message_start", message={**whole, "content": [], "stop_reason": None})
        for index, block in enumerate(whole["content"]):
            if block["type"] == "text":
                empty, delta = {**block, "text": ""}, {"type": "text_delta", "text": block["text"]}
            else:
                empty = {**block, "input": {}}
                delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
            yield event("content_block_start", index=index, content_block=empty)
            yield event("content_block_delta", index=index, delta=delta)
            yield event("content_block_stop", index=index)
        ending = {"stop_reason": whole["stop_reason"], "stop_sequence": None}
        yield event("message_delta", delta=ending, usage=whole["usage"])
        yield event("message_stop")

    def overflow(self) -> web.Response:
        return refusal("prompt is too long")


def _tool_choice(choice: Json) -> Json | str | None:
    if choice.get("type") == "tool":
        return forced_tool(choice["name"])
    return {"any": "required", "none": "none"}.get(choice.get("type", "auto"))


def _blocks(content: str | list[Json] | None) -> list[Json]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


def _messages(turn: Json) -> Iterator[Message]:
    blocks = _blocks(turn["content"])
    for block in blocks:
        if block["type"] == "tool_result":
            content = _parts(_blocks(block.get("content")))
            yield {"role": "tool", "tool_call_id": block["tool_use_id"], "content": content}
    calls = [
        function_call(block["id"], block["name"], json.dumps(block["input"]))
        for block in blocks
        if block["type"] == "tool_use"
    ]
    if (parts := _parts(blocks)) or calls:
        yield {"role": turn["role"], "content": parts, "tool_calls": calls}


def _parts(blocks: list[Json]) -> list[Json]:
    parts = []
    for block in blocks:
        source = block.get("source") or {}
        data = f"data:{source.get('media_type')};base64,{source.get('data')}"
        if block["type"] == "text":
            parts.append(block)
        elif source.get("type") == "base64" and block["type"] == "image":
            parts.append({"type": "image_url", "image_url": {"url": data}})
        elif source.get("type") == "base64":
            parts.append({"type": "file", "file": {"file_data": data}})
    return parts
