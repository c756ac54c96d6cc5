"""Running one planned attempt on one instance."""

import asyncio
from typing import TypedDict

from optimizer.errors import ModelError
from optimizer.loop.records import REFERENCE, Attempt
from optimizer.loop.search import Search, State
from optimizer.models.failures import AccessError
from optimizer.rollouts.rollout import make_rollout
from optimizer.rollouts.run import Instance


class Planned(TypedDict):
    attempt: str
    instance: int


async def roll_out(search: Search, state: Planned) -> State:
    """Raising cancels the other branches, so a failure waits until none is in mid-command."""
    attempt, instance = search.attempt(state["attempt"]), search.run.instances[state["instance"]]
    search.under_way.append(branch := asyncio.create_task(carry_out(search, attempt, instance)))
    try:
        await branch
    except Exception:
        while others := [each for each in search.under_way if not each.done()]:
            await asyncio.wait(others)
        raise
    return {}


async def carry_out(search: Search, attempt: Attempt, instance: Instance) -> None:
    """If the model fails in any attempt but the reference, the run goes on."""
    run, id = search.run, instance.key(attempt.id)
    # Plain runs get all their steps. So does a reference, unless its model seldom gets unstuck.
    is_plain = run.manifest.command == "run" or run.recipe.rerun_tokens is not None
    may_recover = attempt.stage == "reference" and not run.is_impatient(instance)
    stop_when_stuck = run.recipe.end_stuck_probes and not is_plain and not may_recover
    try:
        await make_rollout(
            run, instance, id, attempt.stage, search.harness(attempt.edits), stop_when_stuck=stop_when_stuck
        )
    except ModelError as error:
        if attempt.id == REFERENCE or isinstance(error, AccessError):
            raise
        search.broken[attempt.id] = error
        run.note_failure("agent", id, f"{id} broke off: {error}")
