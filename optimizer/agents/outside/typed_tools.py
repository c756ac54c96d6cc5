"""A harness's typed tools in one rollout of an outside agent: serving them, and narrowing to them."""

from collections.abc import Iterable
from dataclasses import replace

from harness_components.export import mcp
from harness_components.export.hook.tools import in_our_terms, own_call
from harness_components.export.mapping import write_file
from harness_components.harness import Harness
from harness_components.tools import MORE_TOOLS, own_first, toolset, typed_tools
from optimizer.agents.builtin.own_tools import OwnTools
from optimizer.agents.builtin.tools import TOOLS, WIDENED
from optimizer.agents.protocol import Job
from optimizer.models.meter.wire import Request
from optimizer.trajectory.types import Step


async def install_server(job: Job) -> None:
    """Into `.harness`, as in an export, but with what each tool's `choices()` allows in this workspace."""
    own = OwnTools(job)
    if not own.tools:
        return
    await own.ask_choices()
    replies = {MORE_TOOLS: WIDENED} if own_first(job.harness) else {}
    functions = [*map(own.native, own.tools), *(TOOLS[name].schema(name) for name in replies)]
    for path, text in mcp.server_files([mcp.listed(**f["function"]) for f in functions], replies).items():
        write_file(job.workdir.mount / path, text)


class Narrowing:
    """The agent sends all its tools with each request, and the meter passes on those that are due."""

    def __init__(self, harness: Harness) -> None:
        self._own, self._own_first = list(typed_tools(harness)), own_first(harness)
        self._first = {"bash" if name == "python" else name for name in toolset(harness).only}

    def offer(self, request: Request, steps: Iterable[Step], *, to_helper: bool) -> Request:
        if not self._own_first:
            return request
        named = [(self._name(tool["function"]["name"]), tool) for tool in request.tools]
        # A program that has not started our server could never ask for the rest.
        can_ask = any(name == MORE_TOOLS for name, _ in named)
        if can_ask and not to_helper and not self._needs_more(steps):
            return replace(
                request, tools=[tool for name, tool in named if name in (*self._first, MORE_TOOLS)]
            )
        return replace(request, tools=[tool for name, tool in named if name != MORE_TOOLS])

    def _name(self, theirs: str) -> str:
        return (own_call(theirs, {}, self._own) or in_our_terms(theirs, {}, ""))[0]

    def _needs_more(self, steps: Iterable[Step]) -> bool:
        """A step without calls that is followed by another request was a finish that a guard refused."""
        return any(
            not step.calls or any(call.failed or call.tool not in self._first for call in step.calls)
            for step in steps
            if not step.helper
        )
