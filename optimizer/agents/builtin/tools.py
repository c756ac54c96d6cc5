"""The built-in agent's tools."""

import asyncio
import hashlib
import json
import os
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness_components import skills
from harness_components.tools import MORE_TOOLS
from office_tasks.documents import DocumentError, preview, read_text
from office_tasks.documents.pictures import PRINTED
from office_tasks.documents.reader import IMAGES, WORKBOOKS
from optimizer.agents.builtin.own_tools import host_command
from optimizer.agents.protocol import Job
from optimizer.models.model import function_tool, well_formed
from optimizer.sandbox import workspace
from optimizer.sandbox.documents import draw
from optimizer.support.text import clip
from optimizer.trajectory.types import ToolCall
from optimizer.web.protocol import WebError

COMMAND_SECONDS = 120
NO_OUTPUT = "[no output]"
WIDENED = "You have the general tools now."
_LONGEST_OUTPUT = 30_000


@dataclass(frozen=True)
class Tool:
    description: str
    arguments: tuple[str, ...]
    optional_numbers: tuple[str, ...] = ()

    def schema(self, name: str) -> dict[str, Any]:
        properties = {argument: {"type": "string"} for argument in self.arguments}
        properties |= {argument: {"type": "integer"} for argument in self.optional_numbers}
        parameters = {"type": "object", "properties": properties, "required": list(self.arguments)}
        return function_tool(name, self.description, parameters)


TOOLS = {
    "bash": Tool(
        f"Run a shell command in the working folder, for at most {COMMAND_SECONDS} s.", ("command",)
    ),
    "python": Tool("Run a Python program.", ("code",)),
    "read": Tool(
        "Read a file as text, also Word (with tracked changes), Excel, PowerPoint, PDF, mail and calendar. "
        "For a long file, `offset` is the character to go on from.",
        ("path",),
        ("offset",),
    ),
    "write": Tool("Create or replace a text file.", ("path", "content")),
    "edit": Tool("Replace text that occurs exactly once in a file.", ("path", "old", "new")),
    "skill": Tool("Load a skill's instructions.", ("name",)),
    "delegate": Tool(
        "Hand a task to a helper, who shares your files but not this conversation.", ("helper", "task")
    ),
    "search": Tool("Search for pages.", ("query",)),
    "fetch": Tool("Read a page by its address.", ("url",)),
    MORE_TOOLS: Tool("Get a shell and file tools, if the tools that you have do not fit the task.", ()),
}
READ_OR_LOOK = Tool(
    f"{TOOLS['read'].description} An image is shown to you. With `page`, so is that page of a PDF or an "
    "Office file, which is how to see a scan, a chart or a layout.",
    ("path",),
    ("offset", "page"),
)
"""The `read` of a model with vision."""


class ToolError(Exception):
    """The call failed; the agent is shown the message."""


def own_tmp(job: Job) -> Path | None:
    """The folder that the agent's commands see as /tmp, if the sandbox can give them one."""
    return job.access.tmp if job.sandbox.replaces_tmp else None


class Toolbox:
    """Runs every tool but `delegate`, which needs the agent's own loop."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._limit = min(_LONGEST_OUTPUT, job.model.context_window // 4)
        self._files = workspace.snapshot(job.workdir.files)

    async def run(self, call: ToolCall, key: str) -> ToolCall:
        try:
            if self._wants_to_look(call):
                return await self._look(call)
            output, failed = await self._call(call), False
        except (ToolError, WebError, DocumentError, OSError, ValueError, TypeError, RuntimeError) as error:
            output, failed = str(error), True
        output = output.replace(f"{self._job.workdir.files}/", "")
        if len(output) > self._limit and call.tool not in ("read", "skill"):
            output = (
                f"{clip(output, self._limit)}\n[all of it is in {self._job.workdir.keep_output(key, output)}]"
            )
        before, self._files = self._files, workspace.snapshot(self._job.workdir.files)
        wrote = workspace.written_between(before, self._files)
        return ToolCall(
            **well_formed(call.model_dump() | {"output": output, "failed": failed, "wrote": wrote})
        )

    async def _call(self, call: ToolCall) -> str:
        if call.own:
            return await self._execute(host_command(call.tool, "-"), stdin=json.dumps(call.arguments))
        handler: Callable[..., Awaitable[str]] = getattr(self, f"_{call.tool}")
        known = TOOLS[call.tool].arguments + TOOLS[call.tool].optional_numbers
        return await handler(**{name: value for name, value in call.arguments.items() if name in known})

    def _wants_to_look(self, call: ToolCall) -> bool:
        if call.tool != "read" or not self._job.model.vision:
            return False
        name = str(call.arguments.get("path", ""))
        # Some models fill in every argument, also for a text file.
        return name.lower().endswith(IMAGES) or bool(
            call.arguments.get("page") and name.lower().endswith((".pdf", *PRINTED))
        )

    async def _look(self, call: ToolCall) -> ToolCall:
        job, path, page = self._job, call.arguments["path"], int(call.arguments.get("page") or 1)
        jpeg, pages = await draw(job.sandbox, self._file(path, job.workdir.mount, *job.mounts), page)
        name = f"picture-{hashlib.sha256(jpeg).hexdigest()[:16]}.jpg"
        (job.workdir.folder / name).write_bytes(jpeg)
        output = f"Page {page} of {pages} follows as a picture."
        return call.model_copy(update={"output": output, "wrote": (), "picture": name})

    async def _general_tools(self) -> str:
        return WIDENED

    async def _bash(self, command: str) -> str:
        return await self._execute(["bash", "-c", command])

    async def _python(self, code: str) -> str:
        return await self._execute(["python", "-"], stdin=code)

    async def _execute(self, argv: list[str], stdin: str = "") -> str:
        seconds = min(COMMAND_SECONDS, self._job.max_seconds)
        done = await self._job.sandbox.run(argv, self._job.access, stdin=stdin, timeout=seconds)
        output = done.output.rstrip()
        if done.timed_out:
            raise ToolError(f"{output}\n[stopped after {seconds:g} s]".lstrip())
        if done.exit_code:
            raise ToolError(f"{output}\n[exit code {done.exit_code}]".lstrip())
        return output or NO_OUTPUT

    async def _read(self, path: str, offset: int | None = 0) -> str:
        file = self._file(path, self._job.workdir.mount, *self._job.mounts)
        start = int(offset or 0)
        text = await asyncio.to_thread(read_text, file, limit=start + 2 * self._limit)
        end, outline = start + self._limit, ""
        # The cell that matters in a long workbook is seldom among its first rows.
        if len(text) > end and not start and file.suffix.lower() in WORKBOOKS:
            outline = (
                f"\nThe whole workbook in short:\n{await asyncio.to_thread(preview, file, self._limit // 4)}"
            )
            end -= len(outline)
        more = f"\n[... read on with offset={end}]{outline}" if len(text) > end else ""
        return (text[start:end] + more) or "[empty]"

    async def _write(self, path: str, content: str) -> str:
        file = self._file(path)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode())
        return f"Wrote {path}."

    async def _edit(self, path: str, old: str, new: str) -> str:
        file = self._file(path)
        text = file.read_bytes().decode()
        if "\r\n" in text and old not in text:
            old, new = old.replace("\n", "\r\n"), new.replace("\n", "\r\n")
        if not old or text.count(old) != 1:
            raise ToolError(
                f"The text to replace occurs {text.count(old)} times in {path}; it must occur once."
            )
        file.write_bytes(text.replace(old, new).encode())
        return f"Edited {path}."

    async def _skill(self, name: str) -> str:
        known = self._job.harness.of_kind("skill")
        if name not in known:
            raise ToolError(f"There is no skill {name}. The skills are: {', '.join(known)}.")
        return skills.parse(known[name]).body

    async def _search(self, query: str) -> str:
        assert self._job.web
        return await self._job.web.search(query)

    async def _fetch(self, url: str) -> str:
        assert self._job.web
        return await self._job.web.fetch(url)

    def _file(self, path: str, *also_within: Path) -> Path:
        """These tools run outside the sandbox, so they keep to its bounds themselves."""
        root, scratch = self._job.workdir.files, self._job.workdir.scratch
        named = scratch / path.removeprefix("$TMPDIR/") if path.startswith("$TMPDIR/") else root / path
        # Twice, since a link that a command made may lead to its /tmp.
        file = self._on_disk(self._on_disk(named))
        if not any(file.is_relative_to(folder.resolve()) for folder in (root, scratch, *also_within)):
            raise ToolError(f"{path} is outside the working folder.")
        if file.exists() and not file.is_file():
            raise ToolError(f"{path} is not a file.")
        return file

    def _on_disk(self, path: Path) -> Path:
        """Where the file is that a command knows by this path."""
        tmp, parts = own_tmp(self._job), Path(os.path.normpath(path)).parts
        shown = (self._job.workdir.files, *self._job.mounts)
        is_real = any(parts[:3] == form.parts[:3] for each in shown for form in (each, each.resolve()))
        if tmp and parts[:2] == ("/", "tmp") and not is_real:
            path = tmp.joinpath(*parts[2:])
        return path.resolve()
