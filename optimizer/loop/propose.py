"""Planning a round, by the first of the recipe's proposers that is not done."""

from optimizer.loop.policies.choice import proposers
from optimizer.loop.search import Search, State, all_of


async def propose(search: Search, state: State) -> State:
    round = state["round"] + 1
    for proposer, stop_rules in proposers(search):
        if any([await rule(search, round) for rule in stop_rules]):
            continue
        lanes = await all_of([proposer(search, round, baseline) for baseline in search.lanes(state)])
        if planned := search.admit([attempt for lane in lanes for attempt in lane]):
            return {"round": round, "planned": planned}
    return {"planned": []}
