"""An agent going round in circles."""

import re
from collections.abc import Iterable, Iterator, Sequence, Set
from itertools import pairwise

from optimizer.support.text import listed, one_line
from optimizer.trajectory import calls
from optimizer.trajectory.faults import NO_OUTPUT, error_line, is_error
from optimizer.trajectory.signals.run import Run
from optimizer.trajectory.types import Signal, Step

STUCK_AFTER = 3
_WAITING = re.compile(r"sleep|wait|poll|stdin|output$", re.IGNORECASE)


def repeated_steps(run: Run) -> Iterator[Signal]:
    """Steps that only redo earlier calls, with the same results and nothing changed in between."""
    first_seen: dict[tuple[str | None, str, str], int] = {}
    repeats: dict[int, list[int]] = {}
    for step in run.steps:
        moves = _moves(step)
        if moves and moves <= first_seen.keys():
            repeats.setdefault(max(first_seen[move] for move in moves), []).append(step.number)
            continue
        if step.user_reply or any(map(calls.written, step.calls)):
            first_seen = {}
        first_seen = dict.fromkeys(moves, step.number) | first_seen
    for original, (first, *more) in repeats.items():
        detail = f"repeats step {original}, with the same result{again_at(more)}"
        yield Signal(kind="repeated_step", step=first, detail=detail)


def again_at(numbers: Sequence[int]) -> str:
    return f" (again at step {listed(numbers)})" if numbers else ""


def repeated_errors(run: Run) -> Iterator[Signal]:
    """A call that was reworded, and fails just as it did in the step before."""
    reported: set[str] = set()
    for before, step in pairwise(run.steps):
        tried = {calls.fingerprint(call) for call in before.calls}
        errors = {error_line(call) for call in before.calls if is_error(call)} - {NO_OUTPUT}
        for call in step.calls:
            reworded = is_error(call) and calls.fingerprint(call) not in tried
            if reworded and (error := error_line(call)) in errors - reported:
                reported.add(error)
                detail = f"fails just as step {before.number} did: {one_line(error)}"
                yield Signal(kind="repeated_step", step=step.number, detail=detail)


def stuck(steps: Sequence[Step], *, impatient: bool = False) -> bool:
    """Whether the latest steps all repeat one fault. Rewound steps are being dealt with, and do not count.

    If `impatient`, any two steps in a row that fail or repeat an earlier one are enough.
    """
    kept = [step for step in steps if not step.rewound]
    if not kept or steps[-1].rewound:
        return False
    if impatient:
        done = [_moves(step) for step in kept]
        futile = [bool(_errors(step) or (done[at] and done[at] in done[:at])) for at, step in enumerate(kept)]
        return futile[-2:] == [True, True]
    latest = kept[-STUCK_AFTER:]
    return len(latest) == STUCK_AFTER and (_alike(map(_moves, latest)) or _alike(map(_errors, latest)))


def _errors(step: Step) -> set[str]:
    """What went wrong in a step that achieved nothing."""
    if any(not is_error(call) or call.wrote for call in step.calls):
        return set()
    return {error_line(call) for call in step.calls} - {NO_OUTPUT}


def _alike(sets: Iterable[Set[object]]) -> bool:
    first, *others = sets
    return bool(first) and all(other == first for other in others)


def _moves(step: Step) -> set[tuple[str | None, str, str]]:
    """Who did what, and what came of it."""
    if not step.calls:
        return set() if step.user_reply else {(step.helper, step.text.strip(), "")}
    return {
        (step.helper, calls.fingerprint(call), call.output)
        for call in step.calls
        if not any(map(_WAITING.search, [call.tool, *calls.programs(call)]))
    }
