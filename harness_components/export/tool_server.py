"""Offers a harness's typed tools over MCP, on standard input and output: `python tool_server.py FOLDER`.

It is copied beside tool.py and tools.json, and needs only the standard library. Each call is a process of
its own in FOLDER, so the server never imports a tool.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

Json = dict[str, Any]

HERE = Path(__file__).resolve().parent
NAME = "harnessopt"
PYTHON = os.environ.get("HARNESS_PYTHON") or sys.executable
CALL_SECONDS = 120
_PROTOCOL = "2025-06-18"
_NO_SUCH_METHOD = -32601


def serve(folder: str) -> None:
    for line in filter(bytes.strip, sys.stdin.buffer):
        message = json.loads(line)
        if "id" not in message or "method" not in message:  # A notification gets no answer.
            continue
        result = _result(message["method"], message.get("params") or {}, folder)
        error = {"code": _NO_SUCH_METHOD, "message": f"{message['method']} is not served"}
        answer = {"error": error} if result is None else {"result": result}
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **answer}), flush=True)


def _result(method: str, given: Json, folder: str) -> Json | None:
    listing = json.loads((HERE / "tools.json").read_bytes())
    if method == "initialize":
        about = {"name": NAME, "version": "1"}
        return {"protocolVersion": _PROTOCOL, "capabilities": {"tools": {}}, "serverInfo": about}
    if method == "tools/list":
        return {"tools": listing["tools"]}
    if method == "tools/call":
        name = given.get("name", "")
        if name in listing["replies"]:
            code, output = 0, listing["replies"][name]
        elif any(name == tool["name"] for tool in listing["tools"]):
            code, output = _call(name, given.get("arguments") or {}, folder)
        else:
            code, output = 1, f"There is no tool {name}."
        # Some agents drop `isError`, so the text says it too.
        text = f"Exit code {code}\n{output}" if code else output or "[no output]"
        return {"content": [{"type": "text", "text": text}], "isError": bool(code)}
    return {} if method == "ping" else None


def _call(name: str, arguments: Json, folder: str) -> tuple[int, str]:
    try:
        done = subprocess.run(
            [PYTHON, "-B", "-u", "-X", "utf8", HERE / "tool.py", name, "-"],
            cwd=folder,
            input=json.dumps(arguments).encode(),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=CALL_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return 1, f"The tool was stopped after {CALL_SECONDS} s."
    return done.returncode, done.stdout.decode(errors="replace").rstrip()


if __name__ == "__main__":
    serve(sys.argv[1])
