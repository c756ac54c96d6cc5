"""The loop as a LangGraph graph. Each node is a file of this package."""

from collections.abc import Callable
from functools import partial
from typing import Any

from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph import END, START, StateGraph
from langgraph.types import Send
from langsmith import tracing_context

from optimizer.loop.accept import accept
from optimizer.loop.archive import archive
from optimizer.loop.compare import compare
from optimizer.loop.drop import catch_up, drop
from optimizer.loop.holdout import holdout, keep_back_budget
from optimizer.loop.merge import merge
from optimizer.loop.propose import propose
from optimizer.loop.recall import recall
from optimizer.loop.roll_out import Planned, roll_out
from optimizer.loop.search import Search, State
from optimizer.loop.select import select
from optimizer.rollouts.run import Run


def build(search: Search) -> StateGraph[State]:
    graph = StateGraph(State)
    for node in (recall, drop, propose, compare, merge, accept, select, holdout, archive):
        graph.add_node(node.__name__, partial(node, search))
    graph.add_edge(START, "recall")
    for planner, stage, then, if_none in (
        ("recall", "reference", "drop", "drop"),
        ("propose", "probe", "compare", "accept"),
        ("merge", "final", "propose", "propose"),
    ):
        graph.add_node(stage, partial(roll_out, search), input_schema=Planned)
        graph.add_conditional_edges(planner, _fan_out(search, stage, if_none), [stage, if_none])
        graph.add_edge(stage, then)
    for before, after in (
        ("drop", "propose"),
        ("compare", "merge"),
        ("accept", "select"),
        ("select", "holdout"),
        ("holdout", "archive"),
        ("archive", END),
    ):
        graph.add_edge(before, after)
    return graph


def _fan_out(search: Search, stage: str, if_none: str) -> Callable[[State], list[Send] | str]:
    """One branch for each planned attempt on each instance."""
    return lambda state: (
        [
            Send(stage, Planned(attempt=id, instance=each.name))
            for id in state["planned"]
            for each in search.run.instances
        ]
        or if_none
    )


async def run_graph(run: Run) -> None:
    search = Search(run)
    keep_back_budget(run)
    config: Any = {
        "configurable": {"thread_id": "run"},
        "max_concurrency": search.concurrency,
        "recursion_limit": 10_000,
    }
    run.folder.state.mkdir(exist_ok=True)
    async with AsyncSqliteSaver.from_conn_string(str(run.folder.state / "checkpoints.db")) as saver:
        graph = build(search).compile(checkpointer=saver)
        # Given input again, LangGraph would start over rather than go on.
        started = (await graph.aget_state(config)).values
        # A LangSmith key in the environment must not send the run anywhere.
        try:
            with tracing_context(enabled=False):
                await graph.ainvoke(None if started else State(round=0), config, durability="sync")
        finally:
            # A failing branch can cancel another's write halfway, whose lock would outlive the connection.
            async with saver.lock:
                await saver.conn.rollback()
                await saver.conn.close()
    # Outside the graph, so that resuming a finished run tries these again.
    await catch_up(search)
