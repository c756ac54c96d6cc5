"""Failed calls, and where the agent got past each."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from optimizer.trajectory import calls
from optimizer.trajectory.names import is_same_file
from optimizer.trajectory.types import Step, ToolCall

NO_OUTPUT = "no output"
_ERROR_WORDS = re.compile(r"error|exception|fail|no such|not found|cannot|denied|invalid", re.IGNORECASE)
_EXIT_STATUS = re.compile(
    r"^\W*(?:exit(?:ed)?(?: with)? (?:code|status)|\w*ExecError)\W*\d+\W*$", re.I | re.M
)


class Fault(NamedTuple):
    step: Step
    call: ToolCall
    recovered_at: int | None
    """The number of the step that did the failed call's job."""


class _Call(NamedTuple):
    """A call with what it is compared by, worked out once."""

    step: Step
    call: ToolCall
    fingerprint: str
    programs: set[str]
    wrote: tuple[str, ...]


def faults(steps: Sequence[Step]) -> list[Fault]:
    """Every real failure. A rewound one is over as soon as a sound step stands in its place."""
    kept = [step for step in steps if not step.rewound]
    sound = [step.number for step in kept if not any(map(is_error, step.calls))]
    successes = [
        _compared(step, call)
        for step in kept
        for call in step.calls
        if not (call.failed or calls.is_bookkeeping(call))
    ]
    return [
        Fault(
            step,
            call,
            next((number for number in sound if number > step.number), None)
            if step.rewound
            else _recovery(_compared(step, call), successes),
        )
        for step in steps
        for call in filter(is_error, step.calls)
    ]


def is_error(call: ToolCall) -> bool:
    """A search that finds nothing exits with a failure, but is an answer."""
    if not call.failed:
        return False
    searching = {"grep", "egrep", "rg", "which", "diff"} & set(calls.programs(call))
    return not searching or bool(_ERROR_WORDS.search(_message(call)))


def error_line(call: ToolCall) -> str:
    """The line of the output that says what went wrong."""
    lines = [line.strip() for line in _message(call).splitlines() if line.strip()]
    telling = [line for line in lines if _ERROR_WORDS.search(line)]
    return (telling or lines or [NO_OUTPUT])[-1]


def _recovery(failure: _Call, successes: list[_Call]) -> int | None:
    call = failure.call
    looking, aims, scripted = calls.is_lookup(call), calls.targets(call), bool(calls.script(call))
    # A call that succeeded beside the failure, and is merely sent again, mends nothing.
    beside = {calls.fingerprint(other) for other in failure.step.calls if not other.failed}
    for later in successes:
        if later.step.number <= failure.step.number or later.fingerprint in beside:
            continue
        if aims:
            mended = any(is_same_file(aim, path) for aim in aims for path in later.wrote)
            # A script may get there by another name, or in a way that its text does not show.
            mended |= scripted and bool(later.call.wrote)
            mended |= scripted and later.call.wrote is None and "python" in failure.programs & later.programs
        elif scripted:
            mended = looking or bool(later.wrote) or bool(failure.programs & later.programs)
        else:
            mended = looking or later.call.tool == call.tool or bool(later.call.wrote)
        if mended:
            return later.step.number
    return None


def _message(call: ToolCall) -> str:
    return _EXIT_STATUS.sub("", calls.result(call)[-5000:])


def _compared(step: Step, call: ToolCall) -> _Call:
    programs = set(calls.programs(call)) - {"cd", "echo", "export", "source", "head", "tail"}
    return _Call(step, call, calls.fingerprint(call), programs, calls.written(call))
