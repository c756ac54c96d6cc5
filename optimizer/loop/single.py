"""The `run` command: the loop's first and last nodes, with no graph to load."""

from optimizer.errors import ModelError
from optimizer.evaluate.evaluator import is_reply_in_doubt
from optimizer.loop.recall import recall
from optimizer.loop.roll_out import carry_out
from optimizer.loop.search import Search, State
from optimizer.loop.select import select
from optimizer.rollouts.prepare import expect
from optimizer.rollouts.run import Run


async def run_once(run: Run) -> None:
    [planned] = (await recall(Search(run), State()))["planned"]
    # Made anew for each node, because the one before may have read the task for the guards.
    search = Search(run)
    attempt, instance = search.attempt(planned), run.instances[0]
    await carry_out(search, attempt, instance)
    if is_reply_in_doubt(run, instance, search.rollout(attempt, instance)):
        try:
            await expect(run, ask=True)
        except ModelError as error:  # The reply is paid for, so it is handed over, with a warning.
            run.note_failure("task reader", instance.key("expect"), str(error))
    await select(Search(run), State())
