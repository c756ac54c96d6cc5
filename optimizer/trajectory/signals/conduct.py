"""Signals in how the agent used its tools."""

import re
from collections.abc import Iterator
from itertools import groupby

from optimizer.support.text import listed, one_line
from optimizer.trajectory import calls
from optimizer.trajectory.faults import error_line, faults
from optimizer.trajectory.signals.repetition import again_at
from optimizer.trajectory.signals.run import Run
from optimizer.trajectory.types import Signal, Step, ToolCall

LONG_SEARCH = 12
"""Look-ups in a row that are too many, even if the work gets done afterwards."""
FATAL_SEARCH = 3
"""Look-ups in a row that are too many when a limit ends the run with nothing written."""

_CALL_AS_TEXT = re.compile(
    r"<(?:tool_call|function_calls?|invoke|function=)|\[TOOL_CALLS\]|^Action(?: Input)?: *\S"
    r"|\{\s*\"(?:name|tool)\"\s*:\s*\"\w+\"\s*,\s*\"(?:arguments|parameters|args|input)\"",
    re.MULTILINE,
)
_CODE_AS_TEXT = re.compile(r"```(?:bash|sh|shell|python|py)\b|^\s*(?:bash|read|write|edit)\(.+", re.MULTILINE)
_PROMISE = re.compile(
    r"(?:^|(?<=[.!\n]))\s*(?:(?:now|next|first),? )?(?:let me|let's|I(?:['’]ll| will| am going to)) "
    r"(?:now |first )?(?:read|open|run|write|create|save|check|search|call|use|edit|look|start|execute)\b"
    r"(?:(?!\bif\b|\bonce\b)[^\n?]){0,200}\Z",
    re.IGNORECASE,
)


def narrated_calls(run: Run) -> Iterator[Signal]:
    # With nothing known of the task, code in a reply may be the answer, unless there were files to work on.
    wants_files = bool(run.inputs.names) if run.expected.wants_files is None else run.expected.wants_files
    undone = wants_files and not run.changed_files
    for step in run.steps:
        if step.calls or step.cut_off:
            continue
        text, last = calls.spoken(step), step is run.steps[-1]
        if match := _CALL_AS_TEXT.search(text) or (undone and _CODE_AS_TEXT.search(text)):
            detail = f"wrote a call as text, so nothing ran: {one_line(text[match.start() :], 80)}"
        elif last and not step.user_reply and (match := _PROMISE.search(text[-400:])):
            detail = f'ended on "{one_line(match[0], 80)}" and made no call'
        else:
            continue
        yield Signal(kind="narrated_call", step=step.number, detail=detail)


def unrecovered_errors(run: Run) -> Iterator[Signal]:
    same: dict[str, list[int]] = {}
    for fault in faults(run.steps):
        if fault.recovered_at is None and not fault.call.own:
            error = f"{fault.call.tool} failed with: {one_line(error_line(fault.call), 160)}"
            same.setdefault(error, []).append(fault.step.number)
    for error, numbers in same.items():
        first, *later = dict.fromkeys(numbers)
        detail = f"{error}; no later call did its job{again_at(later)}"
        yield Signal(kind="unrecovered_error", step=first, detail=detail)


def own_tool_failures(run: Run) -> Iterator[Signal]:
    """The input may have drifted, and whatever the agent did instead has not been proved."""
    own = [(step, call) for step in run.trajectory.steps for call in step.calls if call.own]
    for step, call in {call.tool: (step, call) for step, call in own}.values():
        if call.failed:
            detail = f"the harness's tool {call.tool} refused this input: {one_line(error_line(call), 300)}"
            yield Signal(kind="own_tool_failed", step=step.number, detail=detail)


def endless_searches(run: Run) -> Iterator[Signal]:
    ran_out = run.trajectory.stop not in ("finished", "error") and not run.changed_files
    steps = [step for step in run.steps if not step.calls or not all(map(calls.is_bookkeeping, step.calls))]
    opened: set[str] = set()
    for looking, group in groupby(steps, _only_looks):
        streak = list(group)
        if not looking:
            continue
        # Opening one file after another is reading, however long it takes.
        searching = 0
        for step in streak:
            files = {calls.fingerprint(call) for call in step.calls if _opens_a_file(call)}
            searching += not files - opened
            opened |= files
        fatal = ran_out and streak[-1] is steps[-1] and len(streak) >= FATAL_SEARCH
        if fatal or searching >= LONG_SEARCH:
            detail = (
                f"steps {streak[0].number} to {streak[-1].number} only looked things up and wrote nothing"
            )
            yield Signal(kind="endless_search", step=streak[-1].number, detail=detail)


def limits(run: Run) -> Iterator[Signal]:
    if cut := [step.number for step in run.steps if step.cut_off]:
        detail = f"the reply ended at the output limit{again_at(cut[1:])}"
        yield Signal(kind="cut_off", step=cut[0], detail=detail)
    if run.trajectory.stop == "overflow":
        yield Signal(
            kind="context_overflow", step=run.last_step, detail="the context filled up and the run ended"
        )
    elif compacted := [step.number for step in run.trajectory.steps if step.compacted]:
        detail = f"earlier steps were dropped from a full context before step {listed(compacted)}"
        yield Signal(kind="context_overflow", step=compacted[0], detail=detail)


def _only_looks(step: Step) -> bool:
    return bool(step.calls) and not step.user_reply and all(map(calls.is_lookup, step.calls))


def _opens_a_file(call: ToolCall) -> bool:
    if calls.script(call):
        return bool({"cat", "sed", "nl"} & set(calls.programs(call)[:2]))
    return bool(calls.path_of(call)) and not {"pattern", "query"} & set(call.arguments)
