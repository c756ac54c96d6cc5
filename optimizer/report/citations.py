"""The event in a rollout that a piece of evidence cites."""

from typing import NamedTuple

from optimizer.loop.play import came_into_play
from optimizer.loop.records import REFERENCE, EditVerdict
from optimizer.report.attempts import Attempts
from optimizer.trajectory.types import Rollout, Signal, Step


class Citation(NamedTuple):
    rollout: str
    step: int
    """0 for what precedes the steps."""
    event: str = ""
    """Empty for the step as a whole."""


def start(rollout: Rollout | None) -> Citation | None:
    steps = rollout.trajectory.steps if rollout else ()
    return Citation(rollout.id, steps[0].number) if rollout and steps else None


def signal(rollout: Rollout, found: Signal) -> Citation:
    step = found.step if _step(rollout, found.step) else 0
    return Citation(rollout.id, step, f"signal-{rollout.signals.index(found) + 1}")


def fault(attempts: Attempts, finding: EditVerdict) -> Citation | None:
    """What prompted an edit: its signal, or else a call that failed at its step."""
    # A refused edit does not record which rollout its step is of. The first round has only the reference.
    against, edit = finding.against or (REFERENCE if finding.round == 1 else ""), finding.edit
    if not (rollout := attempts.rollouts.get(against)):
        return None
    told = [each for each in rollout.signals if each.detail == edit.fault]
    alike = [each for each in rollout.signals if each.kind in edit.signals and each.step == edit.step]
    if told or alike:
        return signal(rollout, [*told, *alike][0])
    # In a set, the step may be one of another instance.
    if attempts.number or not (step := _step(rollout, edit.step)):
        return None
    failed = (f"call-{place}" for place, call in enumerate(step.calls, 1) if call.failed)
    return Citation(rollout.id, step.number, next(failed, ""))


def effect(attempts: Attempts, finding: EditVerdict) -> Citation | None:
    """Where an edit acted: its guard's action, the call that used it, or the fault that it left."""
    rollout, edit = attempts.rollouts.get(finding.rollout or ""), finding.edit
    if not rollout or not (step := _step(rollout, finding.step)):
        return None
    left = [each for each in rollout.signals if each.step == step.number and each.detail in finding.evidence]
    if left:
        return signal(rollout, left[0])
    empty = rollout.trajectory.model_copy(update={"opening": (), "steps": (Step(number=step.number),)})

    def acts(**only: object) -> bool:
        return came_into_play(edit, empty.model_copy(update=only)) is not None

    # Text that is always in the prompt acts on the whole step.
    if acts():
        return Citation(rollout.id, step.number)
    for place, action in enumerate(step.guards, 1):
        if acts(steps=(Step(number=step.number, guards=(action,)),)):
            return Citation(rollout.id, step.number, f"guard-{place}")
    for place, call in enumerate(step.calls, 1):
        if acts(steps=(Step(number=step.number, calls=(call,)),)):
            return Citation(rollout.id, step.number, f"call-{place}")
    for place, action in enumerate(rollout.trajectory.opening if step.number == 1 else (), 1):
        if acts(opening=(action,)):
            return Citation(rollout.id, 0, f"guard-{place}")
    return Citation(rollout.id, step.number)


def _step(rollout: Rollout, number: int | None) -> Step | None:
    return next((step for step in rollout.trajectory.steps if step.number == number), None)
