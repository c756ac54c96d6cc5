"""The one loop over a set of several instances."""

import asyncio
from contextlib import closing

import pytest
from scenes import INSTRUCTION, cast, edit, prefers, sales, writes
from scripted import ScriptedServer, bash, steps

from office_tasks import Task
from optimizer.loop.graph import run_graph
from optimizer.loop.records import Acceptance, Selection, all_verdicts
from optimizer.models.connect import Models
from optimizer.models.ledger import Ledger
from optimizer.rollouts.folder import RunFolder
from optimizer.rollouts.prepare import prepare
from optimizer.rollouts.run import Resources, Run
from optimizer.runs.lifecycle import create
from optimizer.settings import load_settings

MONTHS = ("jan", "feb", "mar")


async def optimize_set(tasks, folder, options):
    settings = load_settings(**options, rounds=1)
    async with Models() as models:
        await create("optimize", "set", tasks["jan"], settings, folder, models)
        with closing(Ledger(folder.ledger)) as ledger:
            run = Run(
                folder, folder.manifest(), await Resources.gather(settings, models, editing=True), ledger
            )
            await prepare(run, tasks)
            await run_graph(run)


@pytest.mark.parametrize(
    ("mended", "accepted"), [(("jan", "feb"), "probe-behavior"), (("feb",), "reference")]
)
def test_one_harness_is_accepted_over_all_instances_and_each_gets_its_best_work(tmp_path, mended, accepted):
    def agent(request):
        right = ("Act now" in request.system) == any(f"Month: {month}" in request.prompt for month in mended)
        return steps(request, bash(f"cat sales.csv; echo {'sound' if right else 'off'} > total.txt"), "Done.")

    tasks = {m: Task(instruction=f"{INSTRUCTION} Month: {m}", inputs=sales(tmp_path / m)) for m in MONTHS}
    folder, editor = RunFolder(tmp_path / "out"), writes(edit("act", {"tools.md": "Act now."}))
    with ScriptedServer(cast(agent, editor, judge=prefers("sound"))) as server:
        asyncio.run(optimize_set(tasks, folder, server.options))

    assert len(folder.rollout_ids()) == 6 and len(all_verdicts(folder)) == 1
    assert folder.load(Acceptance, "acceptance").attempt == accepted
    winners = {month: folder.load(Selection, f"selection@{month}").winner for month in MONTHS}
    assert winners == {m: f"{'probe-behavior' if m in mended else 'reference'}@{m}" for m in MONTHS}
