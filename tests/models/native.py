"""A scripted server in each provider's own protocol, so that litellm's real translations are run.

Each protocol checks a request by the provider's rules, and turns it into the chat form that scripts read.
"""

import json

from scripted import Reply, Request, ScriptedServer, _Handler, text_of

SIGNATURE = "c2lnbmVk"
"""Stands for the signed thoughts that a provider wants back with each tool call."""
READ, CACHED, WRITTEN, THOUGHT = 1000, 600, 80, 30
"""Every reply's tokens; the cached ones are part of those read, and the thoughts part of those written."""


def chat(messages, schema):
    return {"messages": messages, "response_format": {"json_schema": {"name": schema and schema["title"]}}}


class Anthropic:
    def read(self, body):
        assert "seed" not in body and json.dumps(body).count('"cache_control"') <= 4
        assert body["max_tokens"] > body.get("thinking", {}).get("budget_tokens", 0)
        asked = set()
        for message in body["messages"]:
            blocks = message["content"]
            assert blocks and all(block["text"].strip() for block in blocks if block["type"] == "text")
            assert asked == {block["tool_use_id"] for block in blocks if block["type"] == "tool_result"}
            asked = {block["id"] for block in blocks if block["type"] == "tool_use"}
            assert not (asked and "thinking" in body) or blocks[0]["signature"] == SIGNATURE
        self.thinks = "thinking" in body
        system = {"role": "system", "content": body.get("system")}
        held = body.get("output_format") or body.get("output_config", {}).get("format") or {}
        return chat([system, *body["messages"]], held.get("schema"))

    def write(self, reply, ids):
        content = [{"type": "thinking", "thinking": "Hm.", "signature": SIGNATURE}] * self.thinks
        content += [{"type": "text", "text": reply.text}] * bool(reply.text)
        content += [{"type": "tool_use", "id": next(ids), "name": n, "input": a} for n, a in reply.calls]
        usage = {"input_tokens": READ - CACHED - 100, "cache_creation_input_tokens": 100}
        return {
            **{"id": "msg", "type": "message", "role": "assistant", "model": "claude", "content": content},
            "stop_reason": "tool_use" if reply.calls else "end_turn",
            "usage": {**usage, "cache_read_input_tokens": CACHED, "output_tokens": WRITTEN},
        }


class Gemini:
    def read(self, body):
        messages, asked = [{"role": "system", "content": body.get("system_instruction", {}).get("parts")}], 0
        for turn in body["contents"]:
            parts = [{k.replace("_", "").lower(): v for k, v in part.items()} for part in turn["parts"]]
            assert all(part.get("text") != "" for part in parts)
            assert parts and asked == sum("functionresponse" in part for part in parts)
            calls = [part for part in parts if "functioncall" in part]
            assert not (asked := len(calls)) or calls[0]["thoughtsignature"] == SIGNATURE
            messages.append({"role": "assistant" if turn["role"] == "model" else "user", "content": parts})
        return chat(messages, body["generationConfig"].get("response_json_schema"))

    def write(self, reply, ids):
        parts = [{"functionCall": {"name": n, "args": a}} for n, a in reply.calls] or [{"text": reply.text}]
        parts[0]["thoughtSignature"] = SIGNATURE
        usage = {"promptTokenCount": READ, "cachedContentTokenCount": CACHED, "thoughtsTokenCount": THOUGHT}
        usage |= {"candidatesTokenCount": WRITTEN - THOUGHT, "totalTokenCount": READ + WRITTEN}
        candidate = {"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}
        return {"candidates": [candidate], "usageMetadata": usage}


class Ollama:
    def read(self, body):
        assert body["options"]["num_ctx"] >= 32_768 and body["stream"] is False
        for before, message in zip(body["messages"], body["messages"][1:], strict=False):
            assert message["role"] != "tool" or before["role"] == "tool" or before["tool_calls"]
            assert all(isinstance(c["function"]["arguments"], dict) for c in message.get("tool_calls", ()))
        return chat(body["messages"], body.get("format"))

    def write(self, reply, ids):
        calls = [{"function": {"name": name, "arguments": arguments}} for name, arguments in reply.calls]
        message = {"role": "assistant", "content": reply.text, "thinking": "Hm."}
        return {
            "message": message | ({"tool_calls": calls} if calls else {}),
            **{"done": True, "done_reason": "stop", "prompt_eval_count": READ, "eval_count": WRITTEN},
        }


class OpenAI:
    """The chat protocol, as a reasoning model takes it."""

    def read(self, body):
        assert not {"max_tokens", "temperature"} & body.keys() and body["max_completion_tokens"]
        assert "response_format" not in body or body["response_format"]["json_schema"]["strict"]
        return body

    def write(self, reply, ids):
        calls = [
            {"id": next(ids), "type": "function", "function": {"name": n, "arguments": json.dumps(a)}}
            for n, a in reply.calls
        ]
        message = {"role": "assistant", "content": reply.text or None, "tool_calls": calls or None}
        usage = {"prompt_tokens": READ, "completion_tokens": WRITTEN, "total_tokens": READ + WRITTEN}
        return {
            **{"id": "chat", "object": "chat.completion", "created": 0, "model": "any"},
            "choices": [{"index": 0, "message": message, "finish_reason": "tool_calls" if calls else "stop"}],
            "usage": {**usage, "prompt_tokens_details": {"cached_tokens": CACHED}},
        }


class OpenRouter(OpenAI):
    COST = 0.01

    def read(self, body):
        calling = [message for message in body["messages"] if message.get("tool_calls")]
        assert all(message["reasoning_details"][0]["signature"] == SIGNATURE for message in calling)
        return body

    def write(self, reply, ids):
        body = super().write(reply, ids)
        details = [{"type": "reasoning.text", "text": "Hm.", "signature": SIGNATURE}]
        body["choices"][0]["message"]["reasoning_details"] = details
        body["usage"]["cost"] = self.COST
        return body


class Responses:
    def read(self, body):
        items = body["input"]
        asked, answered = (
            [item["call_id"] for item in items if item.get("type") == kind]
            for kind in ("function_call", "function_call_output")
        )
        assert asked == answered and "seed" not in body
        messages = [{"role": "system", "content": body["instructions"]}] if "instructions" in body else []
        for item in items:
            role = item.get("role") or ("tool" if "output" in item else "assistant")
            if role != "assistant" or messages[-1]["role"] != role:
                messages.append({"role": role, "content": text_of(item)})
        return chat(messages, body.get("text", {}).get("format", {}).get("schema"))

    def write(self, reply, ids):
        text = {"type": "output_text", "text": reply.text, "annotations": []}
        output = [
            {"type": "function_call", "id": "fc", "call_id": next(ids), "name": n, "arguments": json.dumps(a)}
            for n, a in reply.calls
        ] or [{"type": "message", "id": "msg", "role": "assistant", "status": "completed", "content": [text]}]
        usage = {"input_tokens": READ, "output_tokens": WRITTEN, "total_tokens": READ + WRITTEN}
        return {
            **{"id": "resp", "object": "response", "created_at": 0, "model": "any", "status": "completed"},
            "output": [{"type": "reasoning", "id": "rs", "summary": []}, *output],
            "usage": {**usage, "input_tokens_details": {"cached_tokens": CACHED}},
        }


class NativeServer(ScriptedServer):
    """With no protocol, the script gets the raw body, and returns a status, a body and perhaps headers."""

    def __init__(self, script, protocol=None):
        super().__init__(script)
        self.RequestHandlerClass, self.protocol = _NativeHandler, protocol
        self.url = self.url.removesuffix("/v1")


class _NativeHandler(_Handler):
    def do_POST(self):
        server, body = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path == "/api/show":  # litellm asks Ollama about the model, and does without the answer.
            return self._send(404, {})
        with server.lock:
            server.requests.append(body)
            number = len(server.requests)
        if not server.protocol:
            return self._send(*server.script(body))
        protocol = server.protocol()
        try:
            reply = server.script(Request(protocol.read(body), {}))
        except (AssertionError, LookupError) as error:
            return self._send(401, {"error": {"message": f"A rule is broken: {error!r} in {body}"}})
        if not isinstance(reply, Reply):
            reply = Reply(reply if isinstance(reply, str) else json.dumps(reply))
        return self._send(200, protocol.write(reply, (f"call_{number}_{n}" for n in range(99))))
