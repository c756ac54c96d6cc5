"""Going on without the instances of a set on which the model failed, and coming back to them at the end."""

from functools import partial

from optimizer.evaluate.evaluator import Evaluator
from optimizer.evaluate.evidence import Preference
from optimizer.loop.holdout import keep_back_budget
from optimizer.loop.records import REFERENCE, Attempt, Dropped, Selection, adopted_edits
from optimizer.loop.roll_out import carry_out, run_plainly
from optimizer.loop.search import Search, State, all_of
from optimizer.loop.select import selection_of
from optimizer.rollouts.run import Instance


async def drop(search: Search, state: State) -> State:
    if not search.run.manifest.members:
        return {}

    def lacking() -> list[Instance]:
        return [each for each in search.run.instances if not search.folder.has_rollout(each.key(REFERENCE))]

    # Those that broke off before a resume get another try.
    reference = search.attempt(REFERENCE)
    await all_of([carry_out(search, reference, each) for each in lacking() if each.name not in search.lost])
    if len(lacking()) == len(search.run.instances):
        raise next(iter(search.lost.values()))
    if numbers := tuple(each.name for each in lacking()):
        search.folder.save("dropped", Dropped(numbers=numbers))
        search.leave_out_dropped()
    keep_back_budget(search.run)
    return {}


async def catch_up(search: Search) -> None:
    """An instance that still has no result gets one plain run under the harness that is handed over."""
    run = search.run
    attempt = Attempt(stage="final", scope="retry", kept=adopted_edits(run))

    async def retry(instance: Instance) -> None:
        name = instance.key("selection")
        if not run.folder.find(Selection, name) and await run_plainly(search, [attempt], instance, "retry"):
            why = Preference(reason="It is the only rollout that came to an end.")
            select = partial(selection_of, search, Evaluator(run, instance), [attempt], attempt, why)
            await run.folder.once(Selection, name, select)

    # A rollout that broke off may have had its side effects.
    if not run.settings.allow_side_effects:
        await all_of([retry(each) for each in (*run.dropped, *run.held_out)])
