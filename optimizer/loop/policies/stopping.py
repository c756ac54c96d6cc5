"""When a proposer has nothing more to do. Each rule is asked before the round that it is given."""

from typing import Protocol

from optimizer.loop.records import Attempt
from optimizer.loop.search import Search

_MOST_RERUNS = 50
_MOST_WASTED = 2
"""Faulty rollouts use all their steps, so they are the dear ones."""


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


async def sound_attempt(search: Search, round: int) -> bool:
    """The editor always has a first look."""
    return round > 1 and any([not await search.failing(each) for each in _before(search, round)])


async def editor_idle(search: Search, round: int) -> bool:
    edited = (each.against for each in search.folder.all(Attempt) if each.round == round - 1)
    return round > 1 and not any(edited)


async def hopeless(search: Search, round: int) -> bool:
    tried = [each for each in _before(search, round) if each.stage != "reference"]
    return sum([bool(await search.failing(each)) for each in tried]) >= _MOST_WASTED * search.recipe.width


async def tokens_matched(search: Search, round: int) -> bool:
    """A control must not get fewer tokens than what it is set against."""
    spent = search.run.ledger.bill()[0].total
    return round >= _MOST_RERUNS or spent >= (search.recipe.rerun_tokens or 0)


def _before(search: Search, round: int) -> list[Attempt]:
    """A migrated run goes through its rounds again, and must not see the later ones early."""
    return [attempt for attempt in search.finished() if attempt.round < round or attempt.stage == "reference"]
