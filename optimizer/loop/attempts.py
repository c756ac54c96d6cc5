"""Carrying out the plan of a rollout."""

from harness_components.edit import apply
from optimizer.errors import ModelError
from optimizer.loop.recall import warm_start
from optimizer.loop.records import REFERENCE, Attempt, Recall
from optimizer.models.failures import AccessError
from optimizer.rollouts.rollout import roll_out
from optimizer.rollouts.run import Run
from optimizer.trajectory.types import Rollout


async def plan_references(run: Run, width: int) -> list[Attempt]:
    carried = (await run.folder.once(Recall, "warm-start", lambda: warm_start(run))).edits
    if carried:
        run.tell("recall", "done", f"starting warm, with {', '.join(edit.name for edit in carried)}")
    return admit(run, [Attempt(stage="reference", lane=lane, kept=carried) for lane in range(1, width + 1)])


def admit(run: Run, attempts: list[Attempt]) -> list[Attempt]:
    """Record the plans that may run. A task with side effects runs only as often as the user allowed."""
    if limit := run.settings.allow_side_effects:
        planned = {attempt.id for attempt in attempts}
        others = [attempt for attempt in run.folder.all(Attempt) if attempt.id not in planned]
        attempts = attempts[: max(limit - len(others), 0)]
    for attempt in attempts:
        run.folder.save(attempt.id, attempt)
    return attempts


async def carry_out(run: Run, attempt: Attempt) -> Rollout | ModelError:
    """The rollout; or, for any but the reference, the fault that broke it off."""
    harness = apply(run.manifest.harness, attempt.edits)
    # Plain runs get all their steps. So does a reference, unless its model is too small to get unstuck.
    is_plain = run.manifest.command == "run" or run.recipe.rerun_tokens is not None
    may_recover = attempt.stage == "reference" and not run.impatient
    stop_when_stuck = run.recipe.end_stuck_probes and not is_plain and not may_recover
    try:
        return await roll_out(run, attempt.id, attempt.stage, harness, stop_when_stuck=stop_when_stuck)
    except ModelError as error:
        if attempt.id == REFERENCE or isinstance(error, AccessError):
            raise
        run.tell(attempt.id, "done", f"broke off: {error}")
        return error


async def run_once(run: Run) -> None:
    [attempt] = await plan_references(run, 1)
    await carry_out(run, attempt)
