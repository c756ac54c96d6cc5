"""Proving the accepted harness against the starting one, on the instances that no editor saw."""

import asyncio
from collections.abc import Sequence
from functools import partial
from itertools import compress
from statistics import fmean

from harness_components.harness import Harness
from optimizer.errors import BudgetSpentError, ModelError
from optimizer.evaluate.contents import gist_of
from optimizer.evaluate.evaluator import Evaluator, is_reply_in_doubt
from optimizer.evaluate.evidence import Preference
from optimizer.loop.measure import Pair, measure
from optimizer.loop.records import REFERENCE, Attempt, Holdout, HoldoutPair, Selection, accepted_edits
from optimizer.loop.roll_out import run_plainly
from optimizer.loop.search import Search, State, all_of
from optimizer.loop.select import selection_of
from optimizer.models.failures import AccessError
from optimizer.models.ledger import Bill, total_bill
from optimizer.rollouts.rollout import reads_task_late
from optimizer.rollouts.run import Instance, Run
from optimizer.support.text import counted

_ROLLOUTS_KEPT_BACK = 3
"""For each held-out instance: one for each harness, and as much again to compare them."""


def keep_back_budget(run: Run) -> None:
    """Learning must leave enough for the proof. The dearest reference so far tells how much that is."""
    if run.held_out and not run.folder.find(Holdout, "holdout"):
        bills = [run.ledger.bill(each.key(REFERENCE)) for each in run.instances]
        count = _ROLLOUTS_KEPT_BACK * len(run.held_out)
        tokens, usd = max(each.total for each, _ in bills), max(each or 0 for _, each in bills)
        run.gateway.budget.keep_back(count * tokens, count * usd)


def cost_of_a_plain_run(run: Run, instance: Instance, rollout_id: str, harness: Harness) -> Bill:
    """A plain run reads its task to weigh a bare reply, and for guards unless its own tools do the work."""
    rollout = run.rollout(rollout_id)
    calls = [call for step in rollout.trajectory.steps for call in step.calls]
    spared = reads_task_late(run, harness) and calls and all(call.own and not call.failed for call in calls)
    reads = (harness.of_kind("guard") and not spared) or is_reply_in_doubt(run, instance, rollout)
    keys = [rollout_id, *([instance.reading] if reads else [])]
    return total_bill([run.ledger.bill(key) for key in keys])


async def holdout(search: Search, state: State) -> State:
    run = search.run
    if run.manifest.members:
        run.gateway.budget.keep_back(0, 0)
        found = await run.folder.once(Holdout, "holdout", partial(_prove, search))
        run.tell("holdout", "done", found.reason)
    return {}


async def _prove(search: Search) -> Holdout:
    run, edits = search.run, accepted_edits(search.folder)
    if not run.held_out:
        return Holdout(reason="No task was held out, so nothing was proved.")
    learned = search.harness(edits) != run.manifest.harness
    only_once = run.settings.allow_side_effects == 1
    attempts = [Attempt(stage="reference")]
    if learned and not only_once:
        attempts.append(Attempt(stage="final", kept=edits, against=REFERENCE))
    ran = [pair for pair in await all_of([_pair(search, attempts, each) for each in run.held_out]) if pair]
    if not ran:
        raise search.lost[run.held_out[0].name]
    pairs = [pair for pair in ran if not _was_cut_short(run, pair.evaluator.instance)]
    names = tuple(run.manifest.by_number[each.name].name for each in run.held_out)
    found = Holdout(instances=names, reason="")
    if pairs and not (learned and only_once):
        found = await _measured(search, found, pairs, attempts)
    if len(pairs) < len(ran):
        deploy, reason = False, "The budget ran out before the held-out runs ended, so nothing was proved."
    elif not learned:
        deploy, reason = False, "No edited harness beat the starting one, so there was none to test."
    elif only_once:
        deploy, reason = False, "A task with side effects may run only once, so nothing was proved."
    else:
        deploy, reason = await _decide(found, pairs)
    if lost := len(run.held_out) - len(ran):
        reason += f" The model failed on {counted(lost, 'held-out task')}, which the figures leave out."
    await all_of([_select(search, pair, attempts, deploy) for pair in ran])
    return found.model_copy(update={"deploy": deploy, "reason": reason})


async def _pair(search: Search, attempts: Sequence[Attempt], instance: Instance) -> Pair | None:
    """None if the model failed."""
    if not await run_plainly(search, attempts, instance, "holdout"):
        return None
    evaluator = Evaluator(search.run, instance)
    before, after = search.rollout(attempts[0], instance), search.rollout(attempts[-1], instance)
    try:
        async with search.turns:
            return await Pair.compared(evaluator, before, after)
    except BudgetSpentError:
        return Pair(evaluator, before, after, Preference(reason="The budget ran out."))
    except AccessError:
        raise
    except ModelError as error:
        search.lost[instance.name] = error
        search.run.note_failure("judge", instance.key("holdout"), str(error))
        return None


def _was_cut_short(run: Run, instance: Instance) -> bool:
    return any(call["state"] == "refused" for call in run.ledger.rows(holding=instance.key("")))


async def _measured(search: Search, found: Holdout, pairs: list[Pair], attempts: list[Attempt]) -> Holdout:
    run, instances = search.run, [pair.evaluator.instance for pair in pairs]
    words, scores = await measure(pairs)
    figures: dict[str, object] = {}
    for side, index in (("before", 0), ("after", -1)):
        attempt, harness = attempts[index], search.harness(attempts[index].edits)
        bills = [cost_of_a_plain_run(run, each, each.key(attempt.id), harness) for each in instances]
        tokens, usd = total_bill(bills)
        figures[side] = round(fmean(each[index] for each in scores), 1)
        figures[f"tokens_{side}"] = round(tokens.total / len(pairs))
        figures[f"usd_{side}"] = usd and usd / len(pairs)
    rows = tuple(
        HoldoutPair(instance=run.manifest.by_number[instance.name].name, before=before, after=after)
        for instance, (before, after) in zip(instances, scores, strict=True)
    )
    counts = {
        "better": sum(row.after > row.before for row in rows),
        "worse": sum(row.after < row.before for row in rows),
        "tied": sum(row.after == row.before for row in rows),
    }
    return found.model_copy(update={"measure": words, "pairs": rows, **figures, **counts})


async def _decide(found: Holdout, pairs: Sequence[Pair]) -> tuple[bool, str]:
    """Better, or as good and cheaper. Failing sooner does not count as cheaper."""
    before, after = found.before or 0, found.after or 0
    delivered = [[await pair.evaluator.delivered(each) for each in pair.sides] for pair in pairs]
    delivers = after > 0 and all(now or not then for then, now in delivered)
    if found.usd_before and found.usd_after is not None:
        cheaper = found.usd_after < found.usd_before
    else:
        cheaper = (found.tokens_after or 0) < (found.tokens_before or 0)
    is_known = [await pair.has_known_answer() for pair in pairs]
    known = list(compress(found.pairs, is_known))
    unknown = [pair for pair, has_answer in zip(pairs, is_known, strict=True) if not has_answer]
    known_before, known_after = sum(row.before for row in known), sum(row.after for row in known)
    # Good form on the other instances cannot make up for a result that is known to be wrong.
    if known and unknown and (known_after < known_before or not known_after):
        deploy, how = False, "fell short where the right output is known"
    elif after != before:
        deploy, how = after > before, "did better" if after > before else "did worse"
    elif not delivers:
        deploy, how = False, "did no better, and did not deliver sound work"
    elif sum(map(_judges_vote, unknown)) < 0:
        deploy, how = False, "scored the same, but the judge preferred the starting harness's work"
    else:
        deploy, how = cheaper, "did as well at a lower cost" if cheaper else "was no better and no cheaper"
    reason = f"On {counted(len(pairs), 'task')} kept out of the learning, the learned harness {how}."
    if deploy and (disputed := sum([await _is_disputed(pair) for pair in unknown])):
        reason += (
            f" On {disputed}, the two harnesses gave different results, and nothing shows which is right."
        )
    return deploy, reason + " That is thin evidence." * found.is_thin


async def _is_disputed(pair: Pair) -> bool:
    evaluator = pair.evaluator
    if pair.preference.better or await evaluator.basis(pair.after) != "unverified":
        return False
    gists = {await asyncio.to_thread(gist_of, each, evaluator.instance.expectations) for each in pair.sides}
    return len(gists) > 1 and await evaluator.delivered(pair.before)


def _judges_vote(pair: Pair) -> int:
    """1 for the learned harness, and -1 for the starting one. Two runs can pass a check and still differ."""
    better = pair.preference.better if pair.preference.basis == "judged" else None
    return (better == pair.after.id) - (better == pair.before.id)


async def _select(search: Search, pair: Pair, attempts: list[Attempt], deploy: bool) -> None:
    """The better run ships. A tie goes to the harness that is handed over."""
    better = pair.preference.better or (pair.after.id if deploy else pair.before.id)
    best = attempts[0] if better == pair.before.id else attempts[-1]
    why = pair.preference if len(attempts) > 1 else Preference(reason="It is the only rollout.")
    select = partial(selection_of, search, pair.evaluator, attempts, best, why)
    await search.folder.once(Selection, pair.evaluator.instance.key("selection"), select)
