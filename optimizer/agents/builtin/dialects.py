"""The ways in which a model can call a tool: natively, by a fenced block, or by filling in a form."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from harness_components.tools import MORE_TOOLS
from optimizer.agents.builtin.own_tools import OwnTools, closed
from optimizer.agents.builtin.tools import TOOLS
from optimizer.models.history import whole_arguments
from optimizer.models.model import NO_REPLY, Message, Reply, RequestedCall, well_formed
from optimizer.models.structured import json_in
from optimizer.support.json_files import json_object
from optimizer.trajectory.types import ToolCall


class Dialect(Protocol):
    options: dict[str, Any]
    """What each request carries besides its messages."""
    schemas: list[dict[str, Any]]
    """The tools, as a native call would see them."""

    def read(self, reply: Reply) -> tuple[str, list[ToolCall]]:
        """The reply's prose and its calls. A call that cannot be made comes back as failed."""

    def record(self, reply: Reply, results: Sequence[ToolCall]) -> list[Message]:
        """The messages that put a step into the conversation."""


class Native:
    def __init__(self, tools: Sequence[str], own: Mapping[str, Any], *, rambles: bool = False) -> None:
        """`own` are the schemas of the harness's typed tools, and of any that replaces a usual one."""
        self._tools = [name for name in tools if name != "python"]
        self.schemas = [own.get(name) or TOOLS[name].schema(name) for name in self._tools]
        self.options: dict[str, Any] = {"tools": self.schemas}
        # A model that rambles would write the output in the same reply that asks to read the input.
        self._most_calls = 1 if rambles else None

    def read(self, reply: Reply) -> tuple[str, list[ToolCall]]:
        return reply.text, [self._call(asked) for asked in reply.calls[: self._most_calls]]

    def _call(self, asked: RequestedCall) -> ToolCall:
        arguments = well_formed(json_object(asked.arguments or "{}", strict=False))
        problem = self._problem(asked.name, arguments)
        call = ToolCall(id=asked.id, tool=asked.name, arguments=arguments or {}, failed=bool(problem))
        own = asked.name in self._tools and asked.name not in TOOLS
        return call.model_copy(update={"output": problem, "own": own})

    def _problem(self, tool: str, arguments: dict[str, Any] | None) -> str:
        if tool not in self._tools:
            return f"There is no tool {tool}. The tools are: {', '.join(self._tools)}."
        if arguments is None:
            return "The arguments were not a whole JSON object. If they were long, work in smaller parts."
        wanted = TOOLS[tool].arguments if tool in TOOLS else ()
        missing = [name for name in wanted if not isinstance(arguments.get(name), str)]
        return f"{tool} needs these arguments, as text: {', '.join(missing)}." if missing else ""

    def record(self, reply: Reply, results: Sequence[ToolCall]) -> list[Message]:
        message = json.loads(json.dumps(reply.message))
        if message.get("tool_calls"):
            message["tool_calls"] = message["tool_calls"][: self._most_calls]
        for asked in message.get("tool_calls") or ():
            asked["function"]["arguments"] = whole_arguments(asked["function"].get("arguments") or "")
        if not results and not reply.text.strip():
            message["content"] = NO_REPLY
        return [message, *({"role": "tool", "tool_call_id": r.id, "content": r.output} for r in results)]


class Form:
    """Typed tools for a model without native calls: its reply is one JSON object, held to their schemas."""

    def __init__(self, tools: Sequence[str], own: OwnTools) -> None:
        self._tools = tools
        calls = [
            closed(
                {"tool": {"enum": [name]}, "arguments": own.form(name) if name in own.tools else closed({})}
            )
            for name in tools
        ]
        self.schema = {"anyOf": calls}
        self.options: dict[str, Any] = {}
        self.schemas: list[dict[str, Any]] = []

    def read(self, reply: Reply) -> tuple[str, list[ToolCall]]:
        said = well_formed(json_object(json_in(reply.text), strict=False)) or {}
        tool, arguments = said.get("tool"), said.get("arguments", {})
        if tool not in self._tools or not isinstance(arguments, dict):
            return reply.text, [ToolCall(tool=MORE_TOOLS)]
        return "", [ToolCall(tool=tool, arguments=arguments, own=tool != MORE_TOOLS)]

    def record(self, reply: Reply, results: Sequence[ToolCall]) -> list[Message]:
        """A small model repeats a call that it has seen fail, so it is shown only the complaint."""
        if results[0].failed:
            return [
                {"role": "assistant", "content": "I will call the tool."},
                {"role": "user", "content": f"Mind the arguments. One try gave: {results[0].output}"},
            ]
        return [
            {"role": "assistant", "content": reply.text or NO_REPLY},
            {"role": "user", "content": f"Output:\n{results[0].output}"},
        ]


_LANGUAGES = {"sh": "bash", "shell": "bash", "zsh": "bash", "py": "python", "python3": "python"}
_CUT_OFF = "Not run: the block was cut off. Write a shorter one."
_OPENING = re.compile(r"^( *)(`{3,}) *(\w*) *([^\n`]*)\n", re.MULTILINE)


class Fenced:
    """One block a step. Whatever follows it was written without seeing its output, and is dropped."""

    def __init__(self, tools: Sequence[str], *, rambles: bool = False) -> None:
        """Only a model that `rambles` is stopped after its block. Another may have drafted it in thought."""
        self._tools = [name for name in tools if name not in ("write", "edit")]
        self.options: dict[str, Any] = {"stop": ["\n```\n\n"]} if rambles else {}
        self.schemas = [TOOLS[name].schema(name) for name in self._tools if name in TOOLS]

    def read(self, reply: Reply) -> tuple[str, list[ToolCall]]:
        text, position = reply.text.replace("\r\n", "\n"), 0
        while opening := _OPENING.search(text, position):
            indent, fence, language, rest = opening.groups()
            closing = re.compile(rf"^ {{0,{len(indent) + 3}}}{fence}`* *$", re.MULTILINE).search(
                text, opening.end()
            )
            body = text[opening.end() : closing.start() if closing else None].rstrip()
            tool = _LANGUAGES.get(language.lower(), language.lower())
            if tool in self._tools:
                body = re.sub(rf"^{indent}", "", body, flags=re.MULTILINE)
                call = _call(tool, rest.strip(), body)
                if reply.cut_off and not (closing and self.options):
                    call = call.model_copy(update={"failed": True, "output": _CUT_OFF})
                return text[: opening.start()].strip(), [call]
            position = closing.end() if closing else len(text)
        return text, []

    def stopped_early(self, reply: Reply) -> bool:
        """Whether the stop sequence ended the reply at a block that is only text, or within its thinking."""
        if self.options and reply.message.get("reasoning_content") and not reply.text.strip():
            return not reply.cut_off
        unclosed = len(re.findall(r"^ *```", reply.text, re.MULTILINE)) % 2 == 1
        return unclosed and not reply.cut_off and not self.read(reply)[1]

    def record(self, reply: Reply, results: Sequence[ToolCall]) -> list[Message]:
        if not results:
            return [{"role": "assistant", "content": reply.text or NO_REPLY}]
        prose, [call] = self.read(reply)
        *header, body = (call.arguments[name] for name in TOOLS[call.tool].arguments)
        block = f"```{' '.join([call.tool, *header])}\n{body}\n```"
        return [
            {"role": "assistant", "content": f"{prose}\n\n{block}".strip()},
            {"role": "user", "content": f"Output:\n{results[0].output}"},
        ]


def _call(tool: str, header: str, body: str) -> ToolCall:
    if tool == "delegate":
        return ToolCall(tool=tool, arguments={"helper": header, "task": body})
    value = body if tool in ("bash", "python") else body.strip() or header
    return ToolCall(tool=tool, arguments={TOOLS[tool].arguments[0]: value})
