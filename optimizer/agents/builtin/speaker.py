"""One conversation of a rollout, with the tools that it is offered."""

import json
from collections.abc import Sequence

from harness_components.tools import MORE_TOOLS
from optimizer.agents.builtin.context import Context
from optimizer.agents.builtin.dialects import Dialect, Fenced, Form, Native
from optimizer.agents.builtin.own_tools import OwnTools
from optimizer.agents.builtin.prompt import system_prompt, task_prompt
from optimizer.agents.builtin.tools import READ_OR_LOOK
from optimizer.agents.protocol import Job
from optimizer.models.profile import declared
from optimizer.support.text import clip
from optimizer.trajectory.types import Step

_FORM_TRIES = 2


class Speaker:
    """The main agent, or a helper with a context of its own. Only the main agent's tools are narrowed."""

    def __init__(self, job: Job, own: OwnTools, instruction: str, *, fenced: bool, helper: str = "") -> None:
        self._job, self._own, self._instruction, self._fenced = job, own, instruction, fenced
        self.helper = helper or None
        first = [name for name in own.set.only if name in (*own.tools, *self._general())]
        if fenced:
            first = [name for name in own.set.only or own.tools if name in own.tools]
        self.narrowed = bool(first) and not helper
        # A weak model takes any way out that it is offered, so it must see the tool fail.
        must_try = fenced and own.set.only and declared(job.model, "agentic") is False
        self._tools = [*first, *([] if must_try else [MORE_TOOLS])] if self.narrowed else self._general()
        self.dialect = self._dialect()
        self.context = Context(job.model, job.workdir, *self._opening(""))

    @property
    def has_general_tools(self) -> bool:
        return not set(self._tools) <= {*self._own.tools, MORE_TOOLS}

    def note(self, notes: str) -> None:
        self.context.reopen(*self._opening(notes))

    def needs_more(self, steps: Sequence[Step]) -> bool:
        """Whether its own tools have failed or do not fit. Under a form, wrong arguments get a second try."""
        calls = [call for step in steps for call in step.calls]
        failures = sum(call.failed for call in calls if call.own or not self._fenced)
        repeats = self._fenced and len(calls) > len({(c.tool, json.dumps(c.arguments)) for c in calls})
        has_arguments = any(call.arguments for call in calls)
        tries = _FORM_TRIES if self._fenced and has_arguments else 1
        asked = any(call.tool == MORE_TOOLS for call in calls)
        # With one tool and no way out, a call that succeeded leaves nothing more to choose.
        return failures >= tries or repeats or asked or (len(self._tools) == 1 and failures < len(calls))

    def widen(self, steps: Sequence[Step], notes: str) -> None:
        self.narrowed, self._tools = False, self._general()
        self.dialect = self._dialect()
        if self._fenced:
            # A small model would go on answering in JSON if it saw its earlier replies.
            latest = {call.tool: call for step in steps for call in step.calls if call.own}
            told = [
                f"The tool {name} {'failed' if call.failed else 'has run'}: {clip(call.output, 600)}"
                for name, call in latest.items()
            ]
            notes = "\n\n".join(filter(None, [*told, notes]))
            self.context = Context(self._job.model, self._job.workdir, "", "")
        self.note(notes)

    def _general(self) -> list[str]:
        harness, tools = self._job.harness, ["bash", "python", "read", "write", "edit"]
        tools += ["skill"] if harness.of_kind("skill") else []
        tools += ["delegate"] if harness.of_kind("helper") and not self.helper else []
        tools += ["search", "fetch"] if self._job.web else []
        return tools if self._fenced else [*self._own.tools, *tools]

    def _dialect(self) -> Dialect:
        rambles = declared(self._job.model, "agentic") is False
        if not self._fenced:
            looking = {"read": READ_OR_LOOK.schema("read")} if self._job.model.vision else {}
            own = {name: self._own.native(name) for name in self._own.tools}
            return Native(self._tools, own | looking, rambles=rambles)
        return Form(self._tools, self._own) if self.narrowed else Fenced(self._tools, rambles=rambles)

    def _opening(self, notes: str) -> tuple[str, str]:
        job = self._job
        system = system_prompt(job.harness, self._own, self._tools, fenced=self._fenced, helper=self.helper)
        return system, task_prompt(job, self._instruction, notes)
