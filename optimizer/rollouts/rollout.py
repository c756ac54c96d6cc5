"""One rollout: a harness, a fresh copy of the inputs, and the signals read off the result."""

import asyncio
from dataclasses import replace

from harness_components.harness import Harness
from harness_components.tools import GENERAL, toolset
from optimizer.agents.protocol import Job
from optimizer.agents.workdir import Workdir
from optimizer.models.ledger import CallTag
from optimizer.rollouts.examine import examine
from optimizer.rollouts.formulas import store_results
from optimizer.rollouts.prepare import expect
from optimizer.rollouts.run import Instance, Run
from optimizer.rollouts.sharing import share, take_shared
from optimizer.support.json_files import write_json
from optimizer.trajectory.expectations import Expectations
from optimizer.trajectory.types import Rollout


async def make_rollout(
    run: Run,
    instance: Instance,
    rollout_id: str,
    stage: str,
    harness: Harness,
    *,
    stop_when_stuck: bool = False,
) -> Rollout:
    """A finished rollout is read back, and an interrupted one goes on from its last step."""
    expectations = instance.expectations

    async def read_task() -> Expectations:
        nonlocal expectations
        await expect(run, ask=True)
        return (expectations := run.instances[0].expectations)

    job = Job(
        instruction=instance.task.instruction,
        harness=harness,
        model=run.resources.model,
        workdir=Workdir(run.folder.rollout_folder(rollout_id), instance.task.inputs),
        tag=CallTag(rollout_id, "agent", stage),
        seed=run.seed_for(rollout_id),
        max_steps=run.max_steps(instance.task),
        max_seconds=run.settings.max_seconds,
        gateway=run.gateway,
        sandbox=run.resources.sandbox,
        web=instance.web,
        mounts=run.settings.mount,
        network=bool(run.settings.allow_side_effects),
        expectations=expectations,
        read_task=read_task if reads_task_late(run, harness) and run.manifest.command == "run" else None,
        stop_when_stuck=stop_when_stuck,
        impatient=run.is_impatient(instance),
    )
    if run.folder.has_rollout(rollout_id):
        share(run, job)  # A kill may have come between finishing and sharing.
        return run.folder.rollout(rollout_id)
    run.tell(rollout_id, "started")
    if not take_shared(run, job):
        await asyncio.to_thread(job.workdir.set_up, harness, job.instruction)
        trajectory = await run.resources.agent.run(job)
        await store_results(job.sandbox, job.workdir.files, job.workdir.inputs)
        informed = replace(job, expectations=expectations)
        rollout = await asyncio.to_thread(examine, informed, trajectory, instance.task.answer_file)
        write_json(job.workdir.folder / "rollout.json", rollout)
        share(run, job)
    rollout = run.folder.rollout(rollout_id)
    run.tell(rollout_id, "done", describe(rollout))
    return rollout


def reads_task_late(run: Run, harness: Harness) -> bool:
    """Guards need the task to be read, but a plain run that its own tools finish need not pay for that."""
    only = toolset(harness).only
    narrowed = only and set(only).isdisjoint(GENERAL) and run.resources.agent.name == "builtin"
    return bool(narrowed and harness.of_kind("guard"))


def describe(rollout: Rollout) -> str:
    count = len(rollout.trajectory.steps)
    made = f"made {', '.join(rollout.changed_files[:4]) or 'no file'}"
    signals = ", ".join(dict.fromkeys(signal.kind.replace("_", " ") for signal in rollout.signals))
    return f"{count} step{'s' * (count != 1)}, {made}" + (f"; signals: {signals}" if signals else "")
