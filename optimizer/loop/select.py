"""Choosing each instance's deliverable among all its rollouts, the reference too."""

from functools import partial

from optimizer.evaluate.disputes import open_disputes
from optimizer.evaluate.evaluator import IDENTICAL, Evaluator
from optimizer.evaluate.evidence import Preference
from optimizer.loop.records import REFERENCE, Attempt, Outcome, Selection
from optimizer.loop.search import Search, State, all_of
from optimizer.support.text import one_line


async def select(search: Search, state: State) -> State:
    async def select_for(evaluator: Evaluator) -> None:
        name = evaluator.instance.key("selection")
        async with search.turns:
            selection = await search.folder.once(Selection, name, partial(_select, search, evaluator))
        if search.run.manifest.command == "optimize":
            search.run.tell("select", "done", f"{selection.winner}. {one_line(selection.reason, 200)}")

    await all_of([select_for(evaluator) for evaluator in search.evaluators])
    return {}


async def _select(search: Search, evaluator: Evaluator) -> Selection:
    attempts = search.finished()
    if search.recipe.select:
        best, preference = await _knock_out(search, evaluator, attempts)
    else:
        best, preference = attempts[-1], Preference(reason="This recipe ships the last rollout unchecked.")
    return await selection_of(search, evaluator, attempts, best, preference)


async def selection_of(
    search: Search, evaluator: Evaluator, attempts: list[Attempt], best: Attempt, preference: Preference
) -> Selection:
    """What is known about the rollout of `best`, which ships."""
    pool = [search.rollout(attempt, evaluator.instance) for attempt in attempts]
    winner = pool[attempts.index(best)]
    status: Outcome = "improved" if search.helpful_edits(best) else "better_rerun"
    if not await evaluator.delivered(winner):
        status = "no_deliverable"
    elif best.id == REFERENCE:
        status = "kept_reference"
    agreeing = [each.id for each in await evaluator.agreement.group(winner) if each.id != winner.id]
    judged = [each for r in pool for each in evaluator.judgements(r) if each.challenger == r.id]
    return Selection(
        winner=winner.id,
        reason=preference.reason,
        status=status,
        basis=await evaluator.basis(winner),
        disqualified={each.id: " ".join(why) for each in pool if (why := await evaluator.ruled_out(each))},
        judgements=tuple(judged),
        confirmed_by=tuple(agreeing) if search.goes_by_agreement and status != "no_deliverable" else None,
        checks=tuple(f.feedback for f in await evaluator.users_findings(winner) if f.passed),
        doubts=tuple(await evaluator.objections(winner)),
        disputes=tuple(await open_disputes(evaluator, winner, pool)),
    )


async def _knock_out(
    search: Search, evaluator: Evaluator, attempts: list[Attempt]
) -> tuple[Attempt, Preference]:
    """The best attempt, and the preference that last spoke for it."""
    rollout = partial(search.rollout, instance=evaluator.instance)

    async def standing(attempt: Attempt) -> tuple[int, bool, int]:
        """What breaks a tie. Repeats under one harness never outweigh the reference."""
        repeats = len(await evaluator.agreement.group(rollout(attempt)))
        return search.helpful_edits(attempt), attempt.id == REFERENCE, repeats

    best, *challengers = attempts
    why = Preference(reason="No other rollout was better." if challengers else "It is the only rollout.")
    for challenger in challengers:
        # The best so far is at least as good as this probe's baseline, so a loss to that settles it.
        if challenger.against and challenger.against != best.id:
            baseline = rollout(search.attempt(challenger.against))
            if (await evaluator.compare(baseline, rollout(challenger))).better == baseline.id:
                continue
        preference = await evaluator.compare(rollout(best), rollout(challenger))
        if preference.better:
            best, why = challenger if preference.better == rollout(challenger).id else best, preference
        elif preference == IDENTICAL and best.id == REFERENCE:
            continue
        elif (theirs := await standing(challenger)) > (ours := await standing(best)):
            ground = (
                "it has more edits that helped" if theirs[0] > ours[0] else "its content came up more often"
            )
            same = f"It delivers the same as {rollout(best).id}. {why.reason}"
            tied = f"It tied with {rollout(best).id}, and {ground}."
            why = Preference(reason=same if preference == IDENTICAL else tied)
            best = challenger
    return best, why
