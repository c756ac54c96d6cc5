"""Putting the edits that helped into one harness."""

from collections.abc import Sequence

from harness_components.edit import SCOPES, Edit, apply, conflicts
from harness_components.harness import Harness, HarnessError
from harness_components.validate import problems
from optimizer.errors import BudgetSpentError
from optimizer.loop.agreement import goes_by_agreement
from optimizer.loop.editors.choice import open_editor
from optimizer.loop.propose import make_brief
from optimizer.loop.records import Attempt, Merge, findings_of, kept_edits, label, standing_edits
from optimizer.rollouts.run import Run


async def merge(run: Run, round: int, lane: int, baseline: Attempt, probes: Sequence[Attempt]) -> Attempt:
    """The rollout that stands for the merged harness: a new final run, or one that had it already."""
    helped = [f for probe in probes for f in findings_of(run.folder, probe) if f.verdict == "helped"]
    standing = standing_edits(run.folder, baseline)
    name, harness = label("merge", round, lane), apply(run.manifest.harness, standing)

    async def decide() -> Merge:
        edits = [finding.edit for finding in helped]
        if not run.recipe.one_editor_run or _compatible(run, harness, edits) != edits:
            try:
                brief = await make_brief(run, name, "merge", round, baseline, SCOPES)
                edits = await open_editor(run).merge(brief, helped)
            except BudgetSpentError:
                pass
        edits = _compatible(run, harness, edits)
        if edits or round == 1 or not goes_by_agreement(run):
            run.tell(name, "done", ", ".join(edit.name for edit in edits) or "no edit helped")
        return Merge(edits=tuple(edits))

    edits = (await run.folder.once(Merge, name, decide)).edits
    if run.recipe.skip_repeated_final:
        merged = apply(harness, edits)
        if merged == harness:
            return baseline
        for probe in probes:
            if _stands_for(run, probe, merged):
                return probe
    return Attempt(stage="final", round=round, lane=lane, kept=(*standing, *edits))


def _stands_for(run: Run, probe: Attempt, merged: Harness) -> bool:
    """Edits that never came into play made no difference. Where reruns follow, only harm does."""
    dropped = [finding for finding in findings_of(run.folder, probe) if finding.verdict != "helped"]
    mattered = (f.verdict == "hurt" if goes_by_agreement(run) else f.came_into_play for f in dropped)
    return apply(run.manifest.harness, kept_edits(run.folder, probe)) == merged and not any(mattered)


def _compatible(run: Run, harness: Harness, edits: Sequence[Edit]) -> list[Edit]:
    """The edits, less each one that cannot stand beside those before it."""
    taken: list[Edit] = []
    for edit in edits:
        try:
            merged = apply(harness, [*taken, edit])
        except HarnessError:
            continue
        if not conflicts([*taken, edit]) and not problems(merged, run.resources.model.context_window):
            taken.append(edit)
    return taken
