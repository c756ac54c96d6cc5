"""The loop as a LangGraph graph. Its state holds ids; the records that they name are in the run folder."""

import asyncio
from typing import Any, TypedDict

from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph import END, START, StateGraph
from langgraph.types import Send
from langsmith import tracing_context

from harness_components.edit import applicable
from optimizer.errors import ModelError
from optimizer.loop import agreement
from optimizer.loop.archive import archive
from optimizer.loop.attempts import admit, carry_out, plan_references
from optimizer.loop.compare import compare
from optimizer.loop.faults import is_clean
from optimizer.loop.merge import merge
from optimizer.loop.propose import all_of, propose
from optimizer.loop.records import Archive, Attempt, Comparison, Selection, kept_edits, rollouts_of, status_of
from optimizer.loop.select import select
from optimizer.rollouts.run import Run
from optimizer.trajectory.types import Rollout

_CONCURRENT_ROLLOUTS = 8
_MOST_RERUNS = 50


class State(TypedDict, total=False):
    round: int
    baselines: list[str]
    """For each lane, the rollout that this round's candidates are set against."""
    planned: list[str]
    edited: bool
    """Whether this round had an edit to try."""


class Planned(TypedDict):
    id: str


class Stages:
    def __init__(self, run: Run) -> None:
        self.run, self.folder, self.recipe = run, run.folder, run.recipe
        self.broken: dict[str, ModelError] = {}
        self.branches: list[asyncio.Task[None]] = []

    async def recall(self, state: State) -> State:
        ids = [attempt.id for attempt in await plan_references(self.run, self.recipe.width)]
        return {"round": 0, "baselines": ids, "planned": ids}

    async def roll_out(self, state: Planned) -> State:
        """Raising cancels the other branches, so a failure waits until none is in mid-command."""
        self.branches.append(branch := asyncio.create_task(self.carry_out(self.attempt(state["id"]))))
        try:
            await branch
        except Exception:
            while under_way := [each for each in self.branches if not each.done()]:
                await asyncio.wait(under_way)
            raise
        return {}

    async def carry_out(self, attempt: Attempt) -> None:
        rollout = await carry_out(self.run, attempt)
        if isinstance(rollout, ModelError):
            self.broken[attempt.id] = rollout
        elif attempt.stage == "probe":
            await self.compare(attempt, rollout)

    async def compare(self, probe: Attempt, outcome: Rollout | ModelError) -> None:
        await self.folder.once(Comparison, probe.id, lambda: compare(self.run, probe, outcome))

    async def settle_losses(self, planned: list[Attempt]) -> None:
        """A lost probe is borne. With every candidate lost, though, "no improvement" would be a lie."""
        # Those that broke off before a resume get another try.
        await all_of([self.carry_out(each) for each in planned if each.id not in self.broken])
        lost = [each for each in planned if each.id in self.broken]
        if lost and all(rollout.stage == "reference" for rollout in self.pool()):
            raise self.broken[lost[0].id]
        for probe in (each for each in lost if each.stage == "probe"):
            await self.compare(probe, self.broken[probe.id])

    async def propose(self, state: State) -> State:
        round, lanes = state["round"] + 1, self.lanes(state)
        if self.recipe.rerun_tokens is not None:
            attempts = (
                [Attempt(stage="final", round=round, kept=lanes[0][1].kept)] if self.may_rerun() else []
            )
        elif self.wants_edits(state):
            proposed = await all_of([propose(self.run, round, lane, baseline) for lane, baseline in lanes])
            attempts = [attempt for lane in proposed for attempt in lane]
        else:
            attempts = []
        edited = bool(attempts)
        if not attempts and await self.wants_rerun(state):
            self.run.tell("rerun", "done", "no two rollouts agree yet")
            attempts = [agreement.rerun(self.run, round, baseline) for _, baseline in lanes]
        ids = [attempt.id for attempt in admit(self.run, attempts)]
        return {"round": round, "planned": ids, "edited": edited and bool(ids)}

    async def merge(self, state: State) -> State:
        planned = [self.attempt(id) for id in state["planned"]]
        await self.settle_losses(planned)
        baselines, finals = list(state["baselines"]), []
        for lane, baseline in self.lanes(state):
            tried = [attempt for attempt in planned if attempt.lane == lane]
            merged = tried[0] if tried and not self.recipe.probe else baseline
            if (
                tried
                and tried[0].stage == "probe"
                and self.recipe.merge
                and not self.run.gateway.budget.refused
            ):
                merged = await merge(self.run, state["round"], lane, baseline, tried)
            if merged not in (baseline, *tried):
                finals.append(merged)
            baselines[lane - 1] = merged.id
        return {"baselines": baselines, "planned": [attempt.id for attempt in admit(self.run, finals)]}

    async def after_round(self, state: State) -> str:
        if self.recipe.rerun_tokens is not None:
            return "propose" if state["edited"] else "select"
        return "propose" if self.wants_edits(state) or await self.wants_rerun(state) else "select"

    def wants_edits(self, state: State) -> bool:
        """The editor always has a first look."""
        if self.exhausted() or not state["round"]:
            return not self.exhausted()
        clean = self.recipe.stop_when_clean and any(map(is_clean, self.pool()))
        idle = self.recipe.skip_empty_scope and not state["edited"]
        hopeless = agreement.is_hopeless(self.run, self.pool())
        return state["round"] < self.recipe.rounds and not (clean or idle or hopeless)

    async def wants_rerun(self, state: State) -> bool:
        if self.recipe.rerun_tokens is not None or self.exhausted():
            return False
        return await asyncio.to_thread(agreement.needs_second_opinion, self.run, state["round"], self.pool())

    async def select(self, state: State) -> State:
        pool = self.pool()
        selection = await self.folder.once(Selection, "selection", lambda: select(self.run, pool))
        self.run.tell("select", "done", f"{selection.winner}. {selection.reason}")
        return {}

    async def archive(self, state: State) -> State:
        winner = self.attempt(self.folder.load(Selection, "selection").winner)
        adopted = applicable(self.run.manifest.harness, kept_edits(self.folder, winner))
        status = status_of(self.folder, winner)
        await self.folder.once(Archive, "archive", lambda: archive(self.run, adopted, status))
        return {}

    def attempt(self, id: str) -> Attempt:
        return self.folder.load(Attempt, id)

    def lanes(self, state: State) -> list[tuple[int, Attempt]]:
        """A lane ends where its baseline could not be run."""
        numbered = enumerate(state["baselines"], start=1)
        return [(lane, self.attempt(id)) for lane, id in numbered if self.folder.has_rollout(id)]

    def pool(self) -> list[Rollout]:
        return list(rollouts_of(self.folder))

    def exhausted(self) -> bool:
        allowed = self.run.settings.allow_side_effects
        return self.run.gateway.budget.refused or bool(allowed and len(self.folder.all(Attempt)) >= allowed)

    def may_rerun(self) -> bool:
        """A control must not get fewer tokens than what it is set against."""
        spent, count = self.run.ledger.bill()[0].total, len(self.folder.all(Attempt))
        return not self.exhausted() and count < _MOST_RERUNS and spent < (self.recipe.rerun_tokens or 0)


def build(stages: Stages) -> StateGraph[State]:
    graph = StateGraph(State)
    graph.add_node("recall", stages.recall)
    graph.add_node("propose", stages.propose)
    graph.add_node("merge", stages.merge)
    graph.add_node("round_done", lambda state: {})
    graph.add_node("select", stages.select)
    graph.add_node("archive", stages.archive)
    graph.add_edge(START, "recall")
    for before, rollouts, after in (
        ("recall", "reference", "propose"),
        ("propose", "probe", "merge"),
        ("merge", "final", "round_done"),
    ):
        graph.add_node(rollouts, stages.roll_out, input_schema=Planned)
        graph.add_conditional_edges(before, _fan_out(rollouts, after), [rollouts, after])
        graph.add_edge(rollouts, after)
    graph.add_conditional_edges("round_done", stages.after_round, ["propose", "select"])
    graph.add_edge("select", "archive")
    graph.add_edge("archive", END)
    return graph


def _fan_out(rollouts: str, after: str) -> Any:
    return lambda state: [Send(rollouts, {"id": id}) for id in state["planned"]] or after


async def run_graph(run: Run) -> None:
    config: Any = {
        "configurable": {"thread_id": "run"},
        "max_concurrency": _CONCURRENT_ROLLOUTS,
        "recursion_limit": 10_000,
    }
    run.folder.state.mkdir(exist_ok=True)
    async with AsyncSqliteSaver.from_conn_string(str(run.folder.state / "checkpoints.db")) as saver:
        graph = build(Stages(run)).compile(checkpointer=saver)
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
