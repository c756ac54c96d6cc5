"""A harness's typed tools, as one rollout offers them."""

import json
from collections.abc import Sequence
from functools import partial
from typing import Any

from pydantic import BaseModel

from harness_components.tools import HOST, Parameter, among, toolset, typed_tools
from optimizer.agents.protocol import Job
from optimizer.agents.workdir import HARNESS_LINK
from optimizer.models.model import function_tool, well_formed
from optimizer.support.text import one_line
from optimizer.trajectory.names import mentions

_MOST_CHOICES = 200
_SHOWN_CHOICES_CHARS = 200
_CHOICES_SECONDS = 30


class Choices(BaseModel, frozen=True):
    allowed: dict[str, list[str | int | float]] = {}


def host_command(name: str, *words: str) -> list[str]:
    return ["python", f"{HARNESS_LINK}/{HOST}", name, *words]


class OwnTools:
    def __init__(self, job: Job) -> None:
        self._job = job
        self.tools, self.set = typed_tools(job.harness), toolset(job.harness)
        self._choices: dict[str, Choices] = {}

    async def ask_choices(self) -> None:
        """Ask each tool what its arguments may be in this workspace."""
        for name, tool in self.tools.items():
            if tool.has_choices:
                ask = partial(self._ask, name)
                self._choices[name] = await self._job.workdir.once(f"choices/{name}", Choices, ask)

    async def _ask(self, name: str) -> Choices:
        job = self._job
        done = await job.sandbox.run(host_command(name, ":choices"), job.access, timeout=_CHOICES_SECONDS)
        try:
            return Choices(allowed=well_formed(json.loads(done.output.strip().rpartition("\n")[2])))
        except ValueError:
            return Choices()  # The call itself will show what is wrong.

    def native(self, name: str) -> dict[str, Any]:
        tool = self.tools[name]
        schema = tool.schema({each.name: self._allowed(name, each) for each in tool.parameters})
        return function_tool(name, tool.description, schema)

    def form(self, name: str) -> dict[str, Any]:
        """For constrained decoding. All is required, since a small model skips whatever is optional."""
        return closed(
            {
                each.name: among(each.schema, self._allowed(name, each) or self._paths(each))
                for each in self.tools[name].parameters
            }
        )

    def in_words(self, name: str) -> str:
        """A model under constrained decoding does not see the schema."""
        tool, lines = self.tools[name], []
        for each in tool.parameters:
            values = self._allowed(name, each) or each.schema.get("enum", ())
            shown = json.dumps(values, ensure_ascii=False)[1:-1]
            choice = f"From: {shown}" if 0 < len(shown) <= _SHOWN_CHOICES_CHARS else ""
            if said := " ".join(filter(None, [each.explanation, choice])):
                lines.append(f"- {each.name}: {said}")
        signature = f"{name}({', '.join(each.name for each in tool.parameters)})"
        return "\n".join([f"{signature}: {tool.description}", *lines])

    def as_commands(self) -> dict[str, str]:
        """Each tool's command line, with what it does."""
        return {
            " ".join(host_command(tool.usage)): one_line(tool.description, 300)
            for tool in self.tools.values()
        }

    def _allowed(self, name: str, parameter: Parameter) -> Sequence[object]:
        values = self._choices.get(name, Choices()).allowed.get(parameter.name, [])
        return list(dict.fromkeys(values)) if len(values) <= _MOST_CHOICES else ()

    def _paths(self, parameter: Parameter) -> Sequence[str]:
        """The workspace's files and folders, and the files that the task names."""
        if not parameter.is_path:
            return ()
        inputs = self._job.workdir.input_names
        folders = [name.rpartition("/")[0] or "." for name in inputs]
        named = [each.name for each in mentions(self._job.instruction, inputs)]
        every = list(dict.fromkeys([*inputs, *folders, *named, *self._job.expectations.files]))
        return every if len(every) <= _MOST_CHOICES else ()


def closed(properties: dict[str, Any]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }
