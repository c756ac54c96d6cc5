"""The harness of a stream that is optimized one task after another, in a study or by an earlier release."""

from collections.abc import Sequence

from harness_components.edit import Edit, apply, conflicts
from harness_components.harness import Harness, HarnessError
from harness_components.validate import problems
from optimizer.disclosure import Setup
from optimizer.loop.records import accepted_edits
from optimizer.rollouts.folder import RunFolder
from optimizer.streams.batch import GeneralComponent
from optimizer.support.text import counted


def assemble(start: Harness, slots: Sequence[RunFolder]) -> tuple[Harness, tuple[GeneralComponent, ...]]:
    """It takes the compatible edits that at least two of these finished tasks adopted."""
    adopted = [edit for slot in slots for edit in accepted_edits(slot)]
    changes = [(edit.files, edit.removes) for edit in adopted]
    components, taken = [], list[Edit]()
    for edit in (adopted[index] for index, change in enumerate(changes) if changes.index(change) == index):
        count = changes.count((edit.files, edit.removes))
        kept = count > 1 and _fits(start, [*taken, edit], slots[0].load(Setup, "setup").context_window)
        taken += [edit] * kept
        reason = f"{counted(count, 'task')} adopted it."
        components.append(GeneralComponent.of(edit, "kept" if kept else "left_out", reason))
    return apply(start, taken), tuple(components)


def _fits(start: Harness, edits: Sequence[Edit], context_window: int) -> bool:
    try:
        return not conflicts(edits) and not problems(apply(start, edits), context_window)
    except HarnessError:
        return False
