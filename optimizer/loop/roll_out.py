"""Running one planned attempt on one instance."""

import asyncio
from collections.abc import Sequence
from typing import TypedDict

from optimizer.errors import ModelError
from optimizer.loop.records import REFERENCE, Attempt, PlainRuns
from optimizer.loop.search import Search, State
from optimizer.models.failures import AccessError
from optimizer.rollouts.rollout import make_rollout
from optimizer.rollouts.run import Instance


class Planned(TypedDict):
    attempt: str
    instance: str


async def roll_out(search: Search, state: Planned) -> State:
    """Raising cancels the other branches, so a failure waits until none is in mid-command."""
    attempt, instance = search.attempt(state["attempt"]), search.run.instance(state["instance"])
    search.under_way.append(branch := asyncio.create_task(carry_out(search, attempt, instance)))
    try:
        await branch
    except Exception:
        while others := [each for each in search.under_way if not each.done()]:
            await asyncio.wait(others)
        raise
    return {}


async def carry_out(search: Search, attempt: Attempt, instance: Instance) -> None:
    """If the model fails, the run goes on, unless that was in the reference of its only instance."""
    run, id = search.run, instance.key(attempt.id)
    # Plain runs get all their steps. So does a reference, unless its model seldom gets unstuck.
    is_plain = run.manifest.command == "run" or run.recipe.rerun_tokens is not None
    may_recover = attempt.stage == "reference" and not run.is_impatient(instance)
    stop_when_stuck = run.recipe.end_stuck_probes and not is_plain and not may_recover
    harness = search.harness(attempt.edits)
    try:
        async with search.turns:
            await make_rollout(run, instance, id, attempt.stage, harness, stop_when_stuck=stop_when_stuck)
    except ModelError as error:
        if id == REFERENCE or isinstance(error, AccessError):
            raise
        if attempt.id == REFERENCE:
            search.lost[instance.name] = error
        else:
            search.broken[attempt.id] = error
        run.note_failure("agent", id, f"{id} broke off: {error}")


async def run_plainly(search: Search, attempts: Sequence[Attempt], instance: Instance, stage: str) -> bool:
    """As `run` would, with all their steps, on an instance outside the search. True if all came to an end."""
    run = search.run
    planned = (run.folder.find(PlainRuns, instance.key("plain")) or PlainRuns()).attempts
    run.folder.save(
        instance.key("plain"), PlainRuns(attempts=(*planned, *(a for a in attempts if a not in planned)))
    )
    for attempt in attempts:
        id = instance.key(attempt.id)
        try:
            async with search.turns:
                await make_rollout(run, instance, id, stage, search.harness(attempt.edits))
        except AccessError:
            raise
        except ModelError as error:
            search.lost[instance.name] = error
            run.note_failure("agent", id, f"{id} broke off: {error}")
            return False
    return True
