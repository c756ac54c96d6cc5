"""OpenAI's Responses, which Codex speaks.

A chat request knows only plain functions. Tools in a namespace get a joined name, a free-form tool gets the
one argument `input`, and each call is turned back into the kind that Codex offered.
"""

import json
from collections.abc import Iterator

from aiohttp import web

from optimizer.models.meter.wire import Json, Request, event, forced_tool, own_options, refusal
from optimizer.models.model import Message, Reply, RequestedCall, function_call, function_tool

_FREE_FORM = {"type": "object", "properties": {"input": {"type": "string"}}, "required": ["input"]}


class Responses:
    def __init__(self, body: Json) -> None:
        self._model, self._streamed = body.get("model"), body.get("stream")
        if body.get("previous_response_id") or body.get("conversation"):
            raise ValueError("previous_response_id and conversation are not served; send the whole history")
        given = body["input"]
        items: list[Json] = [{"role": "user", "content": given}] if isinstance(given, str) else given
        offered = [tool for holder in (body, *items) for tool in holder.get("tools") or ()]
        self._tools = {_joined(tool): tool for tool in _flattened(offered)}
        messages: list[Message] = [{"role": "system", "content": body.get("instructions")}]
        for item in items:
            _add(messages, item)
        self.request = Request(
            messages=messages,
            tools=[_as_function(name, tool) for name, tool in self._tools.items()],
            max_tokens=body.get("max_output_tokens"),
            effort=(body.get("reasoning") or {}).get("effort"),
            options=own_options(
                body,
                tool_choice=_tool_choice(body.get("tool_choice")),
                response_format=_response_format((body.get("text") or {}).get("format") or {}),
            ),
        )

    def whole(self, reply: Reply, reply_id: str) -> Json:
        text = [{"type": "output_text", "text": reply.text, "annotations": []}]
        message = {"type": "message", "id": f"msg_{reply_id}", "role": "assistant", "content": text}
        items = [*([message] if reply.text else []), *map(self._call, reply.calls)]
        usage, status = reply.usage, "incomplete" if reply.cut_off else "completed"
        return {
            "id": reply_id,
            "object": "response",
            "created_at": 0,
            "model": self._model,
            "status": status,
            "incomplete_details": {"reason": "max_output_tokens"} if reply.cut_off else None,
            "output": [{**item, "status": status} for item in items],
            "usage": {
                "input_tokens": usage.input,
                "input_tokens_details": {"cached_tokens": usage.cached},
                "output_tokens": usage.output,
                "output_tokens_details": {"reasoning_tokens": usage.reasoning},
                "total_tokens": usage.input + usage.output,
            },
        }

    def events(self, reply: Reply, reply_id: str) -> Iterator[str]:
        whole = self.whole(reply, reply_id)
        begun: Json = {**whole, "status": "in_progress", "incomplete_details": None, "output": []}
        yield event("response.created", response=begun)
        for index, item in enumerate(whole["output"]):
            yield event("response.output_item.done", output_index=index, item=item)
        yield event(f"response.{whole['status']}", response=whole)

    def overflow(self) -> web.Response:
        error = {"code": "context_length_exceeded", "message": "The input exceeds the context window."}
        if not self._streamed:
            return refusal(error["message"], error["code"])
        failed = event("response.failed", response={"status": "failed", "error": error})
        return web.Response(text=failed, content_type="text/event-stream")

    def _call(self, call: RequestedCall) -> Json:
        tool = self._tools.get(call.name, {"type": "function", "name": call.name})
        item = {"call_id": call.id, **{key: tool[key] for key in ("name", "namespace") if tool.get(key)}}
        if tool["type"] == "custom":
            return {**item, "type": "custom_tool_call", "input": str(call.parsed.get("input", ""))}
        if tool["type"] == "tool_search":
            return {**item, "type": "tool_search_call", "execution": "client", "arguments": call.parsed}
        return {**item, "type": "function_call", "arguments": call.arguments}


def _response_format(wanted: Json) -> Json | None:
    if wanted.get("type") == "json_schema":
        schema = {key: value for key, value in wanted.items() if key != "type"}
        return {"type": "json_schema", "json_schema": schema}
    return wanted if wanted.get("type") == "json_object" else None


def _tool_choice(choice: Json | str | None) -> Json | str | None:
    if isinstance(choice, dict):
        return forced_tool(_joined(choice)) if "name" in choice else choice.get("mode")
    return choice


def _flattened(tools: list[Json], namespace: str | None = None) -> Iterator[Json]:
    """Tools that the provider would run itself, such as its web search, are left out."""
    for tool in tools:
        if tool["type"] == "namespace":
            yield from _flattened(tool["tools"], tool["name"])
        elif tool["type"] in ("function", "custom", "tool_search"):
            yield {**tool, "namespace": namespace}


def _joined(named: Json) -> str:
    name, namespace = named.get("name", "tool_search"), named.get("namespace")
    return str(name) if namespace in (None, "functions") else f"{namespace}__{name}"


def _as_function(name: str, tool: Json) -> Json:
    if tool["type"] != "custom":
        return function_tool(name, tool.get("description"), tool.get("parameters"))
    grammar = (tool.get("format") or {}).get("definition", "")
    description = f"{tool.get('description', '')}\n\nPut the raw text in `input`.\n{grammar}"
    return function_tool(name, description, _FREE_FORM)


def _add(messages: list[Message], item: Json) -> None:
    kind = item.get("type") or "message"
    if kind.endswith("message"):
        messages.append({"role": item.get("role", "user"), "content": _parts(item.get("content"))})
    elif kind.endswith("_output"):
        found = ", ".join(map(_joined, _flattened(item.get("tools") or [])))
        content = _parts(item.get("output", f"Tools found: {found or 'none'}"))
        messages.append({"role": "tool", "tool_call_id": item["call_id"], "content": content})
    elif kind in ("function_call", "custom_tool_call", "tool_search_call"):
        arguments = item.get("arguments", {"input": item.get("input")})
        text = arguments if isinstance(arguments, str) else json.dumps(arguments)
        if messages[-1]["role"] != "assistant":
            messages.append({"role": "assistant"})
        messages[-1].setdefault("tool_calls", []).append(function_call(item["call_id"], _joined(item), text))


def _parts(content: str | list[Json] | None) -> str | list[Json]:
    if not isinstance(content, list):
        return content or ""
    return [
        {"type": "image_url", "image_url": {"url": part["image_url"]}}
        if part.get("image_url")
        # What one of Codex's agents tells another comes under this name, though nothing encrypted it here.
        else {"type": "text", "text": part.get("text") or part.get("encrypted_content") or ""}
        for part in content
    ]
