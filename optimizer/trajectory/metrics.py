"""How well an agent gets past its errors and keeps what it has read, after arXiv 2605.23950."""

import re
from collections.abc import Collection, Iterable
from fnmatch import filter as matching
from statistics import fmean

from pydantic import BaseModel

from optimizer.trajectory import calls
from optimizer.trajectory.faults import faults
from optimizer.trajectory.names import base_name, mentions
from optimizer.trajectory.types import ToolCall, Trajectory

WINDOWS = (1, 3, 5, 10)
_PATTERN = re.compile(r"[\w.-]*\*[\w.-]*\.\w+")


class Recovery(BaseModel, frozen=True):
    errors: int
    """Steps in which a call failed."""
    unrecovered: int
    recovery_rate: dict[int, float | None]
    """The share of errors mended within 1, 3, 5 and 10 steps; None where there was no error."""
    control_lag: float | None
    """The mean number of steps from an error to its correction, over the errors that had one."""


def recovery(trajectories: Iterable[Trajectory]) -> Recovery:
    """The errors of all the runs, pooled."""
    lags = [lag for trajectory in trajectories for lag in _lags(trajectory)]
    mended = [lag for lag in lags if lag is not None]
    return Recovery(
        errors=len(lags),
        unrecovered=len(lags) - len(mended),
        recovery_rate={k: sum(lag <= k for lag in mended) / len(lags) if lags else None for k in WINDOWS},
        control_lag=fmean(mended) if mended else None,
    )


def context_retention(trajectory: Trajectory, inputs: Collection[str]) -> dict[int, float]:
    """By step: of the input files that the agent had read before it, the share still in its context.

    A helper has a context of its own, and a rewound step never enters one, so neither counts.
    """
    names = {base_name(name) for name in inputs}
    last_read: dict[str, int] = {}
    shares, dropped = {}, 0
    for step in (step for step in trajectory.steps if not step.helper):
        if step.compacted:
            dropped = step.number - 1 if step.dropped_through is None else step.dropped_through
        if last_read:
            shares[step.number] = fmean(number > dropped for number in last_read.values())
        for call in () if step.rewound else step.calls:
            last_read |= dict.fromkeys(_read_by(call, names), step.number)
    return shares


def _read_by(call: ToolCall, names: set[str]) -> set[str]:
    """A call reads the files that it names, if it shows something and is no listing and writes nothing."""
    if call.failed or calls.written(call) or calls.is_listing(call) or not calls.result(call):
        return set()
    typed = calls.typed_text(call)
    named = {base_name(calls.path_of(call)), *(base_name(each.name) for each in mentions(typed, names))}
    return (named & names).union(*(matching(names, pattern) for pattern in _PATTERN.findall(typed)))


def _lags(trajectory: Trajectory) -> list[int | None]:
    """A step with several failed calls is one error, mended when the last of them is."""
    ends: dict[int, list[int | None]] = {}
    for fault in faults(trajectory.steps):
        ends.setdefault(fault.step.number, []).append(fault.recovered_at)
    return [None if None in steps else max(filter(None, steps)) - number for number, steps in ends.items()]
