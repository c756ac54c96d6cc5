"""Asking a harness's guards about an event, in the sandbox."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, Self

from pydantic import BaseModel, TypeAdapter

from harness_components.harness import Harness
from harness_components.load import stock
from harness_components.validate import handled_events
from optimizer.agents.guard_process import GuardProcess, NoAnswerError
from optimizer.agents.workdir import Workdir
from optimizer.models.model import well_formed
from optimizer.sandbox import Sandbox
from optimizer.support.text import clip
from optimizer.trajectory.expectations import Expectations
from optimizer.trajectory.types import GuardAction, Step, ToolCall

_LONGEST_NOTE = 12_000
_HISTORY_OUTPUT = 500
MOST_REWINDS = 4
"""By one guard in one rollout. The model learns nothing from a rewind, so it could go on for ever."""
_ACTIONS = TypeAdapter(tuple[GuardAction, ...])


class Answers(BaseModel, frozen=True):
    actions: tuple[GuardAction, ...] = ()

    def say(self, action: str) -> bool:
        return any(each.action == action for each in self.actions)

    def text(self, *actions: str) -> str:
        return "\n\n".join(each.text for each in self.actions if each.action in actions and each.text)


class Guards:
    """Use it within `async with`, which ends the process that answers the events."""

    def __init__(
        self,
        harness: Harness,
        workdir: Workdir,
        sandbox: Sandbox,
        instruction: str,
        max_steps: int,
        context_window: int,
        expectations: Expectations,
    ) -> None:
        self._handlers = {name: handled_events(text) for name, text in harness.of_kind("guard").items()}
        self._workdir, self._max_steps = workdir, max_steps
        self._process = GuardProcess(workdir, sandbox, all_stock=_has_only_stock_guards(harness))
        self._steps_seen = 0
        self._settled: list[dict[str, Any]] = []
        self._fired: Counter[str] = Counter()
        self._rewinds: Counter[str] = Counter()
        self._constant = {
            "task": instruction,
            "inputs": workdir.input_names,
            **expectations.for_guards(),
            "context_window": context_window,
        }

    def expect(self, expectations: Expectations) -> None:
        self._constant |= expectations.for_guards()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._process.stop()

    async def ask(
        self,
        event: str,
        key: str,
        earlier: Sequence[Step],
        now: Step | None = None,
        call: ToolCall | None = None,
        altered: Sequence[str] | None = None,
    ) -> Answers:
        """`now` is the step under way, with the calls that it has finished; `call` is the one in question.

        `altered` are the files whose content the call changed; by default, all that it wrote.
        From one event to the next, `earlier` may only grow at its end.
        """
        names = [name for name, events in self._handlers.items() if event in events]
        if not names:
            return Answers()
        self._settled += history(earlier[self._steps_seen :])
        self._steps_seen = len(earlier)
        fields = event_fields(event, earlier, now, call, self._max_steps, altered)
        payload = {**self._constant, **fields, "fired": self._fired}
        answers = await self._workdir.once(f"{key}/{event}", Answers, lambda: self._run(names, payload))
        self._fired.update(action.guard for action in answers.actions)
        return Answers(actions=tuple(filter(None, map(self._capped, answers.actions))))

    @property
    def can_rewind(self) -> bool:
        """Whether a guard may undo what a tool has done."""
        return any({"before_tool", "after_tool"} & set(events) for events in self._handlers.values())

    def _capped(self, action: GuardAction) -> GuardAction | None:
        """A guard that is out of rewinds still stops a call and tells of a result, but lets the agent end."""
        self._rewinds[action.guard] += action.action == "rewind"
        if action.action != "rewind" or self._rewinds[action.guard] <= MOST_REWINDS:
            return action
        instead = {"before_tool": "block", "after_tool": "note"}.get(action.event)
        return action.model_copy(update={"action": instead}) if instead else None

    async def _run(self, names: list[str], payload: dict[str, Any]) -> Answers:
        try:
            said = json.loads(await self._process.ask(names, payload, self._settled))
            actions = _ACTIONS.validate_python(
                well_formed([each for each in said if each["action"] != "allow"])
            )
        except (NoAnswerError, ValueError, TypeError, KeyError) as error:
            await self._process.stop()
            actions = tuple(
                GuardAction(guard=n, event=payload["event"], action="error", text=str(error)) for n in names
            )
        return Answers(
            actions=tuple(a.model_copy(update={"text": clip(a.text, _LONGEST_NOTE)}) for a in actions)
        )


def _has_only_stock_guards(harness: Harness) -> bool:
    """They are compared by their text, since a guard that was edited keeps its name."""
    ours = {text for edit in stock() for text in edit.files.values()}
    return ours.issuperset(harness.of_kind("guard").values())


def event_fields(
    event: str,
    earlier: Sequence[Step],
    now: Step | None,
    call: ToolCall | None,
    max_steps: int,
    altered: Sequence[str] | None = None,
) -> dict[str, Any]:
    """What changes from event to event. Its `history` holds only the step under way."""
    current, number = ([now], now.number) if now else ([], 0)
    return {
        "event": event,
        "step": number,
        "steps_left": max_steps - number,
        "message": now.text if now else "",
        "changed": sorted({*written([*earlier, *current]), *((call and call.wrote) or ())}),
        "history": history(current),
        **(_describe(call) if call else {}),
        **({"altered": (call.wrote or ()) if altered is None else altered} if call else {}),
    }


def written(steps: Iterable[Step]) -> set[str]:
    """The files that the steps still in force have made, changed or deleted."""
    return {name for step in steps if not step.rewound for call in step.calls for name in call.wrote or ()}


def _describe(call: ToolCall) -> dict[str, Any]:
    return {**call.model_dump(exclude={"id"}), "wrote": call.wrote or ()}


def history(steps: Iterable[Step]) -> list[dict[str, Any]]:
    return [
        _describe(call)
        | {"output": clip(call.output, _HISTORY_OUTPUT), "step": step.number, "rewound": step.rewound}
        for step in steps
        for call in step.calls
    ]
