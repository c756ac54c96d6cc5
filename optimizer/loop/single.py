"""The `run` command: the loop's first and last nodes, with no graph to load."""

from optimizer.loop.recall import recall
from optimizer.loop.roll_out import carry_out
from optimizer.loop.search import Search, State
from optimizer.loop.select import select
from optimizer.rollouts.run import Run


async def run_once(run: Run) -> None:
    [planned] = (await recall(Search(run), State()))["planned"]
    # Made anew for each node, because the one before may have read the task for the guards.
    search = Search(run)
    await carry_out(search, search.attempt(planned), run.instances[0])
    await select(Search(run), State())
