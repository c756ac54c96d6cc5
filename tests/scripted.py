"""A scripted model behind a real OpenAI-style server on loopback. It tests plumbing, never quality."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Request:
    body: dict
    headers: dict

    @property
    def model(self):
        return self.body["model"]

    @property
    def messages(self):
        return self.body["messages"]

    @property
    def system(self):
        return "\n".join(text_of(m) for m in self.messages if m["role"] in ("system", "developer"))

    @property
    def prompt(self):
        """The first user message."""
        return next(text_of(m) for m in self.messages if m["role"] == "user")

    @property
    def last(self):
        return text_of(self.messages[-1])

    @property
    def text(self):
        return "\n".join(map(text_of, self.messages))

    @property
    def turn(self):
        """How many replies the model has given in this conversation."""
        return sum(message["role"] == "assistant" for message in self.messages)

    @property
    def tools(self):
        return [tool["function"]["name"] for tool in self.body.get("tools", [])]

    @property
    def schema(self):
        """The name of the answer type that a structured call asks for."""
        return self.body.get("response_format", {}).get("json_schema", {}).get("name")


def text_of(message):
    content = message.get("content") or ""
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)


@dataclass
class Reply:
    text: str = ""
    calls: list = field(default_factory=list)
    """Pairs of a tool's name and its arguments, as a dict or as raw text."""
    finish_reason: str | None = None
    usage: bool | dict = True
    """Whether the tokens are counted, or the counts to report."""
    fields: dict = field(default_factory=dict)
    """More fields of the message."""
    call_id: str | None = None
    """One id for all its calls."""


@dataclass
class Failure:
    """An HTTP error; status 0 cuts the connection."""

    status: int
    message: str = "scripted failure"
    headers: dict = field(default_factory=dict)
    body: object = None
    """In place of the usual shape around the message."""


def call(tool, /, **arguments):
    return Reply(calls=[(tool, arguments)])


def bash(command):
    return call("bash", command=command)


def steps(request, *replies):
    """The reply for this turn; the last one repeats."""
    return replies[min(request.turn, len(replies) - 1)]


class ScriptedServer(ThreadingHTTPServer):
    """`script(request)` returns a Reply, a Failure, text, or a dict to send as JSON text."""

    daemon_threads = True
    request_queue_size = 256

    def __init__(self, script):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = script
        self.requests = []
        self.tokens = 0
        self.lock = threading.Lock()
        self.url = f"http://127.0.0.1:{self.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    @property
    def options(self):
        """What `run` and `optimize` need to use this server."""
        return {"model": "openai/scripted", "api_base": self.url}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        raw = self.rfile.read(int(self.headers["Content-Length"]))
        headers = {name.lower(): value for name, value in self.headers.items()}
        request, server = Request(json.loads(raw), headers), self.server
        with server.lock:
            server.requests.append(request)
            number = len(server.requests)
        reply = server.script(request)
        if isinstance(reply, Failure):
            self.close_connection = not reply.status
            if reply.status:
                self._send(reply.status, reply.body or {"error": {"message": reply.message}}, reply.headers)
            return
        if not isinstance(reply, Reply):
            reply = Reply(reply if isinstance(reply, str) else json.dumps(reply))
        message = {"role": "assistant", "content": reply.text or None, **reply.fields}
        if reply.calls:
            message["tool_calls"] = [
                {
                    "id": reply.call_id or f"call_{number}_{index}",
                    "type": "function",
                    "function": {"name": name, "arguments": a if isinstance(a, str) else json.dumps(a)},
                }
                for index, (name, a) in enumerate(reply.calls)
            ]
        reason = reply.finish_reason or ("tool_calls" if reply.calls else "stop")
        body = {"id": f"reply-{number}", "object": "chat.completion", "created": 0, "model": request.model}
        body["choices"] = [{"index": 0, "message": message, "finish_reason": reason}]
        if reply.usage:
            read, written = len(request.text) // 4 + 1, len(reply.text + str(reply.calls)) // 4 + 1
            counted = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
            body["usage"] = counted if reply.usage is True else reply.usage
            with server.lock:
                server.tokens += body["usage"]["total_tokens"]
        self._send(200, body)

    def _send(self, status, body, headers=()):
        data = json.dumps(body).encode()
        self.send_response(status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(data),
            **dict(headers),
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments):
        pass
