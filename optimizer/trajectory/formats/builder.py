"""Builds a trajectory from events in the order that a record holds them."""

import json
import re
from collections.abc import Mapping
from typing import Any

from optimizer.support.json_files import json_object
from optimizer.trajectory.types import Stop, Trajectory

Json = Mapping[str, Any]

_EXIT_CODE = re.compile(
    r"(?:<returncode>|\"(?:exit_?code|returncode)\": ?"
    r"|^(?:Error: )?Exit code:? |^Process exited with code )(-?\d+)",
    re.MULTILINE,
)
_TRAILING_EXIT_CODE = re.compile(r"(?:exit code:? |\"exit_code\": ?)(-?\d+)[^\n]{0,40}\s*\Z", re.IGNORECASE)
_ERROR = re.compile(
    r"\s*(?:Error\b|ERROR:|<tool_use_error>|\{\s*\"error\": ?[\"{]|apply_patch verification failed"
    r"|Traceback \(most recent call last\))"
)
_CLIENT_CONTEXT = re.compile(
    r"<(system-reminder|environment_context|user_instructions|local-command-\w+)>.*?</\1>"
    r"|\A# AGENTS\.md instructions.*</INSTRUCTIONS>",
    re.DOTALL,
)
_THOUGHT = re.compile(r"\s*<think>(.*?)(?:</think>|\Z)", re.DOTALL)
_FENCE = re.compile(r"```(\w*bash\w*|sh|shell|python|py)[ \t]*\n(.*?)\n?```", re.DOTALL)


class Builder:
    def __init__(self, agent: str = "unknown") -> None:
        self.agent = agent
        self.model: str | None = None
        self.stop: Stop = "finished"
        self.compacted = False
        """Marks the next step."""
        self.steps: list[dict[str, Any]] = []
        self._system: list[str] = []
        self._task: list[str] = []
        self._calls: dict[str, dict[str, Any]] = {}
        self._replying = False

    def system(self, text: str) -> None:
        self._system.append(text)

    def user(self, text: str) -> None:
        """What a client wraps around the user's words is no part of the task."""
        self._system += [match[0] for match in _CLIENT_CONTEXT.finditer(text)] if not self.steps else []
        text = _CLIENT_CONTEXT.sub("", text).strip()
        self._replying = False
        if not self.steps:
            self._task.append(text)
        elif text:
            self.steps[-1]["user_reply"] = f"{self.steps[-1]['user_reply']}\n\n{text}".strip()

    def user_or_result(self, text: str) -> None:
        """An agent with no native tools runs the fenced code of a reply, and answers as the user."""
        step = self.steps[-1] if self.steps else None
        fence = _FENCE.search(step["text"]) if step and not step["calls"] and not self._calls else None
        fenced_before = any(other["calls"] for other in self.steps)
        looks_like_result = _EXIT_CODE.search(text[:300]) or re.match(
            r"(?i)\W*(?:observation|output)\b", text
        )
        if not (step and fence and (fenced_before or looks_like_result)):
            return self.user(text)
        tool, key = ("python", "code") if fence[1].startswith("py") else ("bash", "command")
        step["calls"].append(
            {"tool": tool, "arguments": {key: fence[2]}, "output": text, "failed": failed(text)}
        )
        self._replying = False
        return None

    def new_step(self, **fields: Any) -> dict[str, Any]:
        blank = {"text": "", "reasoning": "", "calls": [], "user_reply": "", "compacted": self.compacted}
        self.steps.append(blank | fields | {"number": len(self.steps) + 1})
        self._replying, self.compacted = True, False
        return self.steps[-1]

    @property
    def reply(self) -> dict[str, Any]:
        """The step being told; after a result or a user's message, a new one."""
        return self.steps[-1] if self._replying else self.new_step()

    def say(self, text: str) -> None:
        if thought := _THOUGHT.match(text):
            self.think(thought[1])
            text = text[thought.end() :]
        self.reply["text"] = f"{self.reply['text']}\n{text}".strip()

    def think(self, text: str) -> None:
        self.reply["reasoning"] = f"{self.reply['reasoning']}\n{text}".strip()

    def call(self, call_id: str | None, tool: str, arguments: Any, **fields: Any) -> None:
        call = {"id": call_id or "", "tool": tool, "arguments": _arguments(arguments), **fields}
        self.reply["calls"].append(call)
        self._calls[call_id or ""] = call

    def result(self, call_id: str | None, output: str, is_error: bool | None = None) -> None:
        """A result that names no call belongs to the first one that has none."""
        waiting = (call for step in self.steps[-1:] for call in step["calls"] if "output" not in call)
        call = self._calls.get(call_id) if call_id else next(waiting, None)
        self._replying = False
        if call is not None:
            call["output"] = output
            call.setdefault("failed", failed(output) if is_error is None else is_error)

    def build(self) -> Trajectory:
        task, system = ("\n\n".join(filter(None, parts)) for parts in (self._task, self._system))
        fields = {"agent": self.agent, "model": self.model or "unknown", "stop": self.stop}
        return Trajectory.model_validate({"task": task, "system": system, "steps": self.steps, **fields})


def text_of(content: Any) -> str:
    """A message's content, whether a string or a list of parts."""
    if content is None or isinstance(content, str):
        return content or ""
    if isinstance(content, list):
        return "\n".join(filter(None, map(text_of, content)))
    if isinstance(content, dict) and "type" in content:
        return str(content.get("text", content.get("refusal", f"[{content['type']}]")))
    return json.dumps(content, ensure_ascii=False)


def failed(output: str) -> bool:
    """Whether a result says so, for formats that have no flag for it."""
    if code := _EXIT_CODE.search(output[:200]) or _TRAILING_EXIT_CODE.search(output[-120:]):
        return int(code[1]) != 0
    return bool(_ERROR.match(output))


def _arguments(arguments: Any) -> Any:
    """Free-form tools, and models that break their JSON, give plain text."""
    if isinstance(arguments, str):
        parsed = json_object(arguments or "{}")
        return {"input": arguments} if parsed is None else parsed
    return arguments or {}
