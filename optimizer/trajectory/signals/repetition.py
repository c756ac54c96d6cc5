"""An agent going round in circles."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from optimizer.trajectory import calls
from optimizer.trajectory.faults import NO_OUTPUT, error_line, is_error
from optimizer.trajectory.signals.run import Run
from optimizer.trajectory.text import listed, one_line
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
        again = f" (again at step {listed(more)})" if more else ""
        detail = f"repeats step {original}, with the same result{again}"
        yield Signal(kind="repeated_step", step=first, detail=detail)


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


def stuck(steps: Sequence[Step], *, small: bool = False) -> bool:
    """Whether the latest steps all repeat one fault. Rewound steps are being dealt with, and do not count.

    A small model copies whatever is in its context, so for one of those any two failures in a row will do.
    """
    count = 2 if small else STUCK_AFTER
    latest = [step for step in steps if not step.rewound][-count:]
    if len(latest) < count or steps[-1].rewound:
        return False
    moves = [_moves(step) for step in latest]
    if moves[0] and all(other == moves[0] for other in moves):
        return True
    made = [call for step in latest for call in step.calls]
    if not all(step.calls for step in latest) or any(not is_error(call) or call.wrote for call in made):
        return False
    errors = {error_line(call) for call in made}
    return (small or len(errors) == 1) and NO_OUTPUT not in errors


def _moves(step: Step) -> set[tuple[str | None, str, str]]:
    """Who did what, and what came of it."""
    if not step.calls:
        return set() if step.user_reply else {(step.helper, step.text.strip(), "")}
    return {
        (step.helper, calls.fingerprint(call), call.output)
        for call in step.calls
        if not any(map(_WAITING.search, [call.tool, *calls.programs(call)]))
    }
