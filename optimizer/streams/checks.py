"""Trying a component on tasks that it was not made from. One side is always a rollout that exists."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from case_library import Verdict
from harness_components.edit import Edit, apply
from harness_components.harness import Harness, HarnessError
from optimizer.evaluate.evaluator import Evaluator
from optimizer.loop.play import came_into_play
from optimizer.loop.records import REFERENCE
from optimizer.rollouts.rollout import make_rollout
from optimizer.rollouts.run import Run
from optimizer.runs.outcome import summarize
from optimizer.streams.batch import Contrast
from optimizer.streams.candidates import Candidate, TrialResult, carried_by
from optimizer.streams.folder import Slot
from optimizer.trajectory.contrast import contrast
from optimizer.trajectory.types import Rollout

CHECKS_A_COMPONENT = 2
MOST_COMPONENTS = 8


@dataclass(frozen=True)
class Trial:
    """The rollout to set against a task's reference."""

    edit: Edit
    carried: Edit | None
    """The task's own version of the component, if its reference had one. The new rollout then lacks it."""
    edits: tuple[Edit, ...]

    @property
    def id(self) -> str:
        return f"check-{Harness(files={**self.edit.removes, **self.edit.added}).hash}"


def plan(candidates: Sequence[Candidate], slots: Sequence[Slot], start: Harness) -> dict[Slot, list[Trial]]:
    """The contrasts that are still missing, first on tasks where a warm start brought it into play."""
    planned: dict[Slot, list[Trial]] = {}
    usable = [slot for slot in slots if slot.rollout(REFERENCE).trajectory.stop != "budget"]
    for candidate in candidates[:MOST_COMPONENTS]:
        missing = CHECKS_A_COMPONENT - len(candidate.checks)
        # Where it was carried and lay idle, a rollout without it could show nothing.
        others = [s for s in usable if s not in candidate.contrasts and candidate.carried.get(s, True)]
        for slot in sorted(others, key=lambda slot: slot not in candidate.carried):
            if missing > 0 and (trial := _trial(candidate, carried_by(slot), start)):
                planned.setdefault(slot, []).append(trial)
                missing -= 1
    return planned


def _trial(candidate: Candidate, kept: tuple[Edit, ...], start: Harness) -> Trial | None:
    carried = next((edit for edit in kept if candidate.is_like(Candidate(edit))), None)
    edits = tuple(edit for edit in kept if edit != carried) if carried else (*kept, candidate.edit)
    try:
        differs = apply(start, edits) != apply(start, kept)
    except HarnessError:
        return None
    return Trial(candidate.edit, carried, edits) if differs else None


async def check(run: Run, trial: Trial) -> TrialResult:
    reference = run.folder.rollout(REFERENCE)
    new = await make_rollout(
        run, run.instances[0], trial.id, "check", apply(run.manifest.harness, trial.edits)
    )
    having, lacking = (reference, new) if trial.carried else (new, reference)
    played = came_into_play(trial.carried or trial.edit, having.trajectory) is not None
    verdict: Verdict
    if new.trajectory.stop == "budget":
        verdict, evidence = "untested", "The budget ran out."
    elif not played:
        verdict, evidence = "no_effect", "It never came into play."
    else:
        verdict, evidence = await _verdict(run, trial.edit, having, lacking)
    run.tell(f"compare-{trial.id}", "done", f"{trial.edit.name}: {verdict.replace('_', ' ')}")
    return TrialResult(
        edit=trial.edit,
        contrast=Contrast(
            task=run.manifest.name, verdict=verdict, evidence=evidence, came_into_play=played, reused=False
        ),
        rollout=summarize(run, trial.id, trial.edits),
    )


async def _verdict(run: Run, edit: Edit, having: Rollout, lacking: Rollout) -> tuple[Verdict, str]:
    evaluator = Evaluator(run, run.instances[0])
    if not await evaluator.delivered(having) and not await evaluator.delivered(lacking):
        return "no_effect", "Neither rollout has a usable deliverable."
    preference = await evaluator.compare(lacking, having)
    if run.gateway.budget.refused and preference.basis == "unverified":
        return "untested", "The budget ran out."
    if preference.better:
        verdict: Verdict = "helped" if preference.better == having.id else "hurt"
        return verdict, f"{having.id} had it. {preference.reason}"
    difference = await asyncio.to_thread(contrast, lacking, having)
    if gone := [signal.kind for signal in difference.gone if signal.kind in edit.signals]:
        return "helped", f"The fault that it is for is gone: {gone[0].replace('_', ' ')}."
    return "no_effect", "Neither deliverable is clearly better."
