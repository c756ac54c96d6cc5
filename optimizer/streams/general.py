"""The one harness for a line of work: which components it takes, and why."""

from collections.abc import Sequence

from harness_components.edit import Edit, apply, conflicts
from harness_components.harness import Harness, HarnessError
from harness_components.validate import problems
from optimizer.streams.batch import GeneralComponent, Standing
from optimizer.streams.candidates import Candidate
from optimizer.streams.checks import MOST_COMPONENTS
from optimizer.support.text import counted, words


def assemble(
    start: Harness, candidates: Sequence[Candidate], context_window: int, why_unchecked: str
) -> tuple[Harness, tuple[GeneralComponent, ...]]:
    """The candidates come in the order in which they were checked."""
    components, taken = [], list[Edit]()
    passed_over = f"only the {MOST_COMPONENTS} most promising components are checked"
    for rank, candidate in sorted(enumerate(candidates), key=lambda each: -len(each[1].tasks("helped"))):
        standing, reason = _standing(candidate)
        if standing != "left_out":
            if obstacle := _obstacle(start, [*taken, candidate.edit], context_window):
                standing, reason = "left_out", f"{reason}, but {obstacle}"
            else:
                taken.append(candidate.edit)
        checked = _checked(candidate, why_unchecked if rank < MOST_COMPONENTS else passed_over)
        components.append(
            GeneralComponent(
                name=candidate.edit.name,
                files=(*candidate.edit.files, *candidate.edit.removes),
                standing=standing,
                reason=f"{reason}. {checked}".strip(),
                made_from=candidate.source.name if candidate.source else None,
                helped_on=candidate.tasks("helped"),
                hurt_on=candidate.tasks("hurt"),
                carried_into_play_on=candidate.carried_into_play,
                checks=tuple(candidate.checks),
            )
        )
    return apply(start, taken), tuple(components)


def _standing(candidate: Candidate) -> tuple[Standing, str]:
    helped, hurt = len(candidate.tasks("helped")), len(candidate.tasks("hurt"))
    record = f"Helped on {counted(helped, 'task')}" if helped else "Came from the library"
    record += f" and hurt on {hurt}" if hurt else ""
    # As in the library's track record, harm weighs twice as much as help.
    if helped > max(1, 2 * hurt):
        return "helped_on_several", record
    if hurt:
        return "left_out", record
    if played := candidate.carried_into_play:
        harm = "unharmed" if candidate.checks else "where no harm was noticed"
        record += f", and was carried into play on {counted(len(played), 'task')}, {harm}"
        return "carried_unharmed", record
    offered = candidate.carried or candidate.checks
    if offered and not any(check.came_into_play for check in candidate.checks):
        return "left_out", f"{record}, and never came into play on another"
    return "left_out", f"{record} only"


def _checked(candidate: Candidate, why_not: str) -> str:
    if not candidate.checks:
        idle = candidate.carried and not candidate.carried_into_play
        return "" if idle else f"Not checked on a task that it was not made from: {why_not}."
    tasks = counted(len(candidate.checks), "task")
    which = " that it was not made from" if candidate.source else ", which the library may have met before"
    return f"Checked on {tasks}{which}: {', '.join(words(c.verdict) for c in candidate.checks)}."


def _obstacle(start: Harness, edits: Sequence[Edit], context_window: int) -> str | None:
    if clashes := conflicts(edits):
        return f"it conflicts with {clashes[0][0].name}, whose record is at least as good"
    try:
        return "; ".join(problems(apply(start, edits), context_window)) or None
    except HarnessError as error:
        return str(error)
