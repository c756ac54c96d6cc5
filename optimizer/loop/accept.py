"""Choosing the harness to hand over. It is always one that has run, byte for byte."""

from optimizer.loop.policies.choice import acceptor
from optimizer.loop.records import Acceptance, Attempt, Merge, all_verdicts
from optimizer.loop.search import Search, State
from optimizer.loop.vetting import held_results


async def accept(search: Search, state: State) -> State:
    async def decide() -> Acceptance:
        start, *others = search.finished()
        candidates = await _candidates(search, start, others)
        best = start
        for candidate in candidates:
            if await acceptor(search)(search, best, candidate):
                best = candidate
        if best != start:
            return Acceptance(attempt=best.id)
        if not any(verdict.verdict == "helped" for verdict in all_verdicts(search.folder)):
            return Acceptance(attempt=start.id)
        why = "was no better and no cheaper" if candidates else "did not get to run by itself"
        return Acceptance(
            attempt=start.id,
            reason=f"The edited harness as a whole {why}, so it is not handed over.",
        )

    await search.folder.once(Acceptance, "acceptance", decide)
    return {}


async def _candidates(search: Search, start: Attempt, others: list[Attempt]) -> list[Attempt]:
    """The attempts that have only edits worth keeping. A recipe with no probes trusts every edit."""
    folder = search.folder
    standing = [*start.edits, *(edit for merge in folder.all(Merge) for edit in merge.edits)]
    standing += [verdict.edit for verdict in all_verdicts(folder) if verdict.verdict == "helped"]
    candidates = [
        attempt
        for attempt in others
        if attempt.edits != start.edits
        and (not search.recipe.probe or all(edit in standing for edit in attempt.edits))
        and search.ran_under(attempt, search.harness(attempt.edits))
    ]
    if not any(edit.origin == "editor" for attempt in candidates for edit in attempt.edits):
        return candidates
    # A later rollout may have shown that an edit holds a result.
    facts = await search.facts()
    return [each for each in candidates if not any(held_results(facts, edit) for edit in each.edits)]
