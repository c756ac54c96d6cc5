"""The trajectory of any outside agent, built from what the meter sees. The step limit is held here too."""

import asyncio
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from harness_components import skills
from harness_components.export.hook.tools import in_our_terms, own_call
from harness_components.tool_host import FAILURE
from harness_components.tools import typed_tools
from optimizer.agents.guards import Answers
from optimizer.agents.outside.guard_log import GuardLog
from optimizer.agents.outside.typed_tools import Narrowing
from optimizer.agents.protocol import Job
from optimizer.models.failures import TransientError
from optimizer.models.meter.history import plain, steady, text_of
from optimizer.models.meter.wire import Request
from optimizer.models.model import Reply
from optimizer.sandbox import workspace
from optimizer.trajectory import calls
from optimizer.trajectory.formats.builder import Builder
from optimizer.trajectory.signals.repetition import STUCK_AFTER
from optimizer.trajectory.types import GuardAction, Step, Stop, ToolCall, Trajectory

_HELPER_HEADERS = ("x-openai-subagent", "x-claude-code-agent-id", "x-parent-session-id")
_OTHER_REQUESTS = 20
"""Titles, summaries and requests that were too long, on top of one for each step."""


class AgentFailedError(TransientError):
    """The agent did not start, or ran without its guards. Its rollout says nothing about the harness."""


class StopError(Exception):
    def __init__(self, stop: Stop) -> None:
        self.stop = stop


class Record:
    def __init__(self, job: Job, agent: str, guards: GuardLog, *, tools_only: bool, preamble: str) -> None:
        """With `tools_only`, a request that offers no tools is housekeeping and no step."""
        self._job, self._guards, self._tools_only, self._preamble = job, guards, tools_only, preamble
        self._builder = Builder(agent)
        self._files: dict[str, workspace.Stamp] = {}
        self._waiting: dict[str, dict[str, Any]] = {}
        self._opening: tuple[GuardAction, ...] | None = None
        self._oldest_call: list[str] = []
        self._requests = 0
        self._own, self._narrowing = list(typed_tools(job.harness)), Narrowing(job.harness)

    async def asked(self, request: Request, headers: Mapping[str, str]) -> Request:
        if self._preamble and not any(self._preamble in text_of(each) for each in request.messages):
            opening = {"role": "system", "content": self._preamble}
            request = replace(request, messages=plain([opening, *request.messages]))
        await self._take_results(request)
        self.take_guards()
        self._requests += 1
        if self._requests > 2 * self._job.max_steps + _OTHER_REQUESTS:
            raise StopError("step_limit")
        if self._is_step(request):
            self._check_guards_loaded()
            if len(self._builder.steps) >= self._job.max_steps:
                raise StopError("step_limit")
            latest = [Step.model_validate(step) for step in self._builder.steps[-STUCK_AFTER:]]
            if not self._waiting and self._job.is_stuck(latest):
                raise StopError("stuck")
        steps = map(Step.model_validate, self._builder.steps)
        return self._narrowing.offer(request, steps, to_helper=_is_helper(headers))

    def answered(self, request: Request, headers: Mapping[str, str], reply: Reply) -> None:
        if not self._is_step(request):
            return
        builder = self._builder
        told = "\n\n".join(text_of(m) for m in request.messages if m["role"] in ("system", "user"))
        if not builder.steps:
            builder.system(told.replace(self._job.instruction.strip(), "", 1).strip())
        helper = self._helper(told) if _is_helper(headers) else None
        if not helper and self._tools_only:
            answered = [message["tool_call_id"] for message in request.messages if message["role"] == "tool"]
            builder.compacted = any(call_id not in answered for call_id in self._oldest_call)
            self._oldest_call = answered[:1]
        usage = {"input_tokens": reply.usage.input, "output_tokens": reply.usage.output}
        step = builder.new_step(helper=helper, cut_off=reply.cut_off, guards=[], **usage)
        builder.think(reply.message.get("reasoning_content") or "")
        builder.say(reply.text)
        for call in reply.calls:
            root = str(self._job.workdir.files.absolute())
            by_name = (call.name, call.parsed) if call.name in self._own else None
            own = by_name or own_call(call.name, call.parsed, self._own)
            builder.call(call.id, *(own or in_our_terms(call.name, call.parsed, root)), own=bool(own))
            self._waiting[call.id] = step["calls"][-1]
        self._guards.tell(step=step["number"], message=step["text"])

    async def end_with(self, answer: str) -> None:
        """A function returns its last message, which need not be the model's."""
        if self._waiting:  # It ran these calls, and did not show the model their results.
            now = await asyncio.to_thread(workspace.snapshot, self._job.workdir.files)
            _share_out(workspace.written_between(self._files, now), list(self._waiting.values()))
        if self.is_empty or (answer and not self.has_answer):
            self._builder.new_step(helper=None, guards=[])
        if answer:
            self._builder.steps[-1]["text"] = answer.strip()

    def take_guards(self) -> None:
        """Put what the guards have said since at the steps that they spoke of."""
        steps, finish = self._builder.steps, False
        for firing in self._guards.news():
            if firing.event == "start":
                self._opening = firing.actions
            elif steps:
                named = ((s, call) for s in steps for call in s["calls"] if call["id"] == firing.call)
                step, call = next(named, (steps[-1], None))
                step["guards"] += firing.actions
                answers = Answers(actions=firing.actions)
                if call and answers.say("block"):
                    call["failed"] = False  # As in the built-in agent: the call never ran.
                finish |= answers.say("finish")
        if finish:
            raise StopError("guard")

    def trajectory(self, stop: Stop) -> Trajectory:
        self._builder.stop, self._builder.model = stop, self._job.model.label
        known = {"task": self._job.instruction, "opening": self._opening or ()}
        return self._builder.build().model_copy(update=known)

    @property
    def is_empty(self) -> bool:
        return not self._builder.steps

    @property
    def has_answer(self) -> bool:
        return any(not step["calls"] and not step["helper"] for step in self._builder.steps[-1:])

    def _is_step(self, request: Request) -> bool:
        return bool(request.tools) or not self._tools_only

    def _check_guards_loaded(self) -> None:
        """Agents skip a broken hook without a word."""
        if self._opening is None and self._job.harness.of_kind("guard"):
            raise AgentFailedError(f"{self._builder.agent} did not load the harness's guards.")
        for action in self._opening or ():
            if action.action == "error":
                raise AgentFailedError(f"The guard {action.guard} failed to load: {action.text}")

    def _helper(self, told: str) -> str:
        bodies = {name: skills.parse(text).body for name, text in self._job.harness.of_kind("helper").items()}
        longest_first = sorted(bodies, key=lambda name: -len(bodies[name]))
        return next((name for name in longest_first if bodies[name] in told), "subagent")

    async def _take_results(self, request: Request) -> None:
        done = []
        for message in request.messages:
            if (call_id := message.get("tool_call_id")) in self._waiting:
                output = steady(message)
                gave_up = self._waiting[call_id]["own"] and re.search(FAILURE, output)
                self._builder.result(call_id, output, True if gave_up else request.failed_calls.get(call_id))
                done.append(self._waiting.pop(call_id))
        last = self._builder.steps[-1] if self._builder.steps else None
        if last and not last["calls"] and not self._tools_only and len(request.messages) > 2:
            self._builder.user_or_result(text_of(request.messages[-1]))
            done += last["calls"]
        if done or not last:  # What is there before the first step is the agent's own setting up.
            now = await asyncio.to_thread(workspace.snapshot, self._job.workdir.files)
            if done:
                _share_out(workspace.written_between(self._files, now), done)
            self._files = now


def _is_helper(headers: Mapping[str, str]) -> bool:
    return any(name in headers for name in _HELPER_HEADERS)


def _share_out(written: list[str], done: list[dict[str, Any]]) -> None:
    """Of calls that ran together, a file goes to the last that names it, or else the last writer."""
    typed = [ToolCall.model_validate(call) for call in done]
    writers = [index for index, call in enumerate(typed) if not calls.is_lookup(call)] or [len(done) - 1]
    for call in done:
        call["wrote"] = []
    for name in written:
        naming = [index for index in writers if name in calls.typed_text(typed[index])]
        done[(naming or writers)[-1]]["wrote"].append(name)
