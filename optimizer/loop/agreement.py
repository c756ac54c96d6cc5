"""Where the judge is too small to tell right from wrong, rollouts vouch for each other."""

from collections.abc import Sequence

from optimizer.loop.faults import is_clean
from optimizer.loop.records import Attempt, findings, kept_edits
from optimizer.rollouts.run import Run
from optimizer.trajectory.contrast import contrast
from optimizer.trajectory.types import Rollout

Group = list[Rollout]
"""Rollouts that delivered the same content."""

_MOST_WASTED = 2
"""Faulty rollouts use all their steps, so they are the dear ones."""


def grouped(rollouts: Sequence[Rollout]) -> list[Group]:
    groups: list[Group] = []
    for rollout in rollouts:
        if same := next((group for group in groups if contrast(group[0], rollout).same_deliverables), None):
            same.append(rollout)
        else:
            groups.append([rollout])
    return groups


def is_confirmed(group: Group) -> bool:
    return sum(map(is_clean, group)) > 1


def goes_by_agreement(run: Run) -> bool:
    """A large agent's rollouts cost too much to repeat, and its prose never agrees."""
    recipe, small = run.recipe, not run.profiles.agent.agentic and not run.profiles.judge.judges
    return small and bool(recipe.confirm_rounds) and recipe.stop_when_clean and recipe.select and recipe.probe


def is_hopeless(run: Run, pool: Sequence[Rollout]) -> bool:
    wasted = sum(rollout.stage != "reference" and not is_clean(rollout) for rollout in pool)
    return goes_by_agreement(run) and wasted >= _MOST_WASTED * run.recipe.width


def needs_second_opinion(run: Run, round: int, pool: Sequence[Rollout]) -> bool:
    if round >= run.recipe.confirm_rounds or not goes_by_agreement(run) or is_hopeless(run, pool):
        return False
    clean = [rollout for rollout in pool if is_clean(rollout)]
    return bool(clean) and not any(map(is_confirmed, grouped(clean)))


def rerun(run: Run, round: int, baseline: Attempt) -> Attempt:
    """The baseline again, with the stock edits that were last on trial and have done no harm."""
    kept = kept_edits(run.folder, baseline)
    settled = {edit.name for edit in kept} | {
        f.edit.name for f in findings(run.folder) if f.verdict == "hurt"
    }
    earlier = [each for each in run.folder.all(Attempt) if each.lane == baseline.lane and each.round < round]
    for probe in sorted(earlier, key=lambda each: each.order, reverse=True):
        # A guard that had no cause to act last time may be what saves this rollout.
        if new := tuple(edit for edit in probe.new if edit.origin == "stock" and edit.name not in settled):
            return probe.model_copy(update={"round": round, "kept": kept, "new": new})
    return Attempt(stage="final", round=round, lane=baseline.lane, kept=kept)
