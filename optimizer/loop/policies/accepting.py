"""Whether a harness replaces the best one so far."""

from typing import Protocol

from optimizer.loop.records import Attempt
from optimizer.loop.search import Search


class Acceptor(Protocol):
    async def __call__(self, search: Search, best: Attempt, candidate: Attempt) -> bool: ...


async def better_or_cheaper(search: Search, best: Attempt, candidate: Attempt) -> bool:
    """Failing sooner does not count as cheaper."""
    if best.edits == candidate.edits:
        return False
    if lead := await search.lead(best, candidate):
        return lead > 0
    delivers = [await each.delivered(search.rollout(candidate, each.instance)) for each in search.evaluators]
    return any(delivers) and _tokens(search, candidate) < _tokens(search, best)


async def always(search: Search, best: Attempt, candidate: Attempt) -> bool:
    return True


def _tokens(search: Search, attempt: Attempt) -> int:
    return sum(search.run.ledger.bill(each.key(attempt.id))[0].total for each in search.run.instances)
