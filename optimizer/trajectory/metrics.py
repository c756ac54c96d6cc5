"""How well an agent gets past its errors and keeps what it has read, after arXiv 2605.23950."""

import re
from collections.abc import Collection, Iterable
from fnmatch import filter as matching
from statistics import fmean

from pydantic import BaseModel

from optimizer.trajectory import calls
from optimizer.trajectory.faults import faults
from optimizer.trajectory.names import base_name, is_same_file, mentions
from optimizer.trajectory.types import ToolCall, Trajectory

WINDOWS = (1, 3, 5, 10)
_WORD = re.compile(r"[\w./*-]+")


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
    by_base_name: dict[str, list[str]] = {}
    for name in inputs:
        by_base_name.setdefault(base_name(name), []).append(name)
    last_read: dict[str, int] = {}
    shares, dropped = {}, 0
    for step in (step for step in trajectory.steps if not step.helper):
        if step.compacted:
            dropped = step.number - 1 if step.dropped_through is None else step.dropped_through
        if last_read:
            shares[step.number] = fmean(number > dropped for number in last_read.values())
        for call in () if step.rewound else step.calls:
            last_read |= dict.fromkeys(_read_by(call, by_base_name, inputs), step.number)
    return shares


def _read_by(call: ToolCall, by_base_name: dict[str, list[str]], inputs: Collection[str]) -> set[str]:
    """A call reads the files that it names, if it shows something and is no listing and writes nothing."""
    if call.failed or calls.written(call) or calls.is_listing(call) or not calls.result(call):
        return set()
    typed = calls.typed_text(call)
    named = {calls.path_of(call), *(each.name for each in mentions(typed, inputs))}
    for spaced in (name for name in named if " " in name and base_name(name) in by_base_name):
        typed = typed.replace(spaced, " ")  # Its last word may be the name of another file.
    words = named.union(_WORD.findall(typed))
    read: set[str] = set()
    for word in (each.removeprefix("./") for each in words):
        # A star with no dot or slash beside it is more often a product than a pattern.
        if "*" in word and ("." in word or "/" in word):
            pattern = word.replace("**/", "")
            read.update(matching(inputs, pattern), matching(inputs, f"*/{pattern}"))
        elif alike := [name for name in by_base_name.get(base_name(word), ()) if is_same_file(name, word)]:
            # After a `cd`, a bare name may be any of these. A fuller path is the longest that it spells out.
            spelt_out = [name for name in alike if len(name) <= len(word)]
            read.update([max(spelt_out, key=len)] if spelt_out else alike)
    return read


def _lags(trajectory: Trajectory) -> list[int | None]:
    """A step with several failed calls is one error, mended when the last of them is."""
    ends: dict[int, list[int | None]] = {}
    for fault in faults(trajectory.steps):
        ends.setdefault(fault.step.number, []).append(fault.recovered_at)
    return [None if None in steps else max(filter(None, steps)) - number for number, steps in ends.items()]
