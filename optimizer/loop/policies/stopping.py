"""When a proposer has nothing more to do. Each rule is asked before the round that it is given."""

from typing import Protocol

from harness_components.harness import Harness
from harness_components.tools import typed_tools
from optimizer.loop.editors.programs.writer import lifts_tools
from optimizer.loop.records import REFERENCE, Attempt, EarlyStop, Recall
from optimizer.loop.repeats import is_faultless
from optimizer.loop.search import Search
from optimizer.recipes import MOST_RERUNS
from optimizer.trajectory.types import Rollout

_MOST_WASTED = 2
"""Faulty attempts allowed in each lane. They use all their steps, so they cost the most."""


class StopRule(Protocol):
    async def __call__(self, search: Search, round: int) -> bool: ...


async def exhausted(search: Search, round: int) -> bool:
    allowed = search.run.settings.allow_side_effects
    begun = sum(
        attempt.round < round or attempt.stage == "reference" for attempt in search.folder.all(Attempt)
    )
    return search.run.gateway.budget.refused or bool(allowed and begun >= allowed)


async def out_of_rounds(search: Search, round: int) -> bool:
    return round > search.recipe.rounds


async def out_of_reruns(search: Search, round: int) -> bool:
    return round > search.recipe.confirm_rounds


async def harness_holds(search: Search, round: int) -> bool:
    """An editor has nothing to add to a harness that is made for the job and has just done it."""

    async def decide() -> EarlyStop:
        reference = search.attempt(REFERENCE)
        rollouts = [search.rollout(reference, instance) for instance in search.run.instances]
        if case := search.folder.load(Recall, "warm-start").solved_in:
            ground = f"This harness solved the same job before (case {case})"
        elif all(done_by_own_tool(search.run.manifest.harness, each) for each in rollouts):
            ground = "The harness's own tool did the whole work"
        else:
            return EarlyStop()
        if not await is_faultless(search, reference):
            return EarlyStop()
        return EarlyStop(
            reason=f"{ground}, and nothing speaks against the result, so the editor was skipped; "
            "--rounds 1 would ask it."
        )

    return round == 1 and bool((await search.folder.once(EarlyStop, "early-stop", decide)).reason)


def done_by_own_tool(start: Harness, rollout: Rollout) -> bool:
    """Other calls may only have looked. A tool that the library carried in was made for another job."""
    tools = start.of_kind("script")
    calls = [call for step in rollout.trajectory.steps for call in step.calls]
    own = [call for call in calls if call.own and call.tool in tools]
    others = [call for call in calls if call not in own]
    # An answer in words may have come from any call.
    only_looked = bool(rollout.changed_files) and all(call.wrote == () for call in others)
    return bool(own) and not own[-1].failed and (only_looked or not others)


async def sound_attempt(search: Search, round: int) -> bool:
    """The editor has a first look, even at a sound reference."""
    attempts = _before(search, round)
    # On a set, a weak editor's second round lifts a tool from the programs of its first.
    if round == 2 and len(search.evaluators) > 1 and lifts_tools(search.run):
        attempts = [each for each in attempts if typed_tools(search.harness(each.edits))]
    return round > 1 and any([not await search.failing(each) for each in attempts])


async def editor_idle(search: Search, round: int) -> bool:
    edited = (each.against for each in search.folder.all(Attempt) if each.round == round - 1)
    return round > 1 and not any(edited)


async def hopeless(search: Search, round: int) -> bool:
    tried = [each for each in _before(search, round) if each.stage != "reference"]
    return sum([bool(await search.failing(each)) for each in tried]) >= _MOST_WASTED * search.recipe.width


async def cost_matched(search: Search, round: int) -> bool:
    """Reruns go on until they have cost as much as the optimization that they are a control for."""
    if round >= MOST_RERUNS:
        return True
    (tokens, usd), recipe = search.run.ledger.bill(), search.recipe
    if recipe.rerun_usd and usd is not None:
        return usd >= recipe.rerun_usd
    return tokens.total >= (recipe.rerun_tokens or 0)


def _before(search: Search, round: int) -> list[Attempt]:
    """A migrated run goes through its rounds again, and must not see the later ones early."""
    return [attempt for attempt in search.finished() if attempt.round < round or attempt.stage == "reference"]
