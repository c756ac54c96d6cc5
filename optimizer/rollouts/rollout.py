"""One rollout: a harness, a fresh copy of the inputs, and the signals read off the result."""

import asyncio

from harness_components.harness import Harness
from optimizer.agents.protocol import Job
from optimizer.agents.workdir import Workdir
from optimizer.errors import BudgetSpentError
from optimizer.models.ledger import CallTag
from optimizer.models.structured import BadAnswerError
from optimizer.rollouts.examine import examine
from optimizer.rollouts.expectations import ask_expectations
from optimizer.rollouts.run import Run
from optimizer.rollouts.sharing import share, take_shared
from optimizer.support.json_files import write_json
from optimizer.trajectory.expectations import Expectations
from optimizer.trajectory.types import Rollout


async def expectations_of(run: Run) -> Expectations:
    async def ask() -> Expectations:
        names, tag = (
            Workdir(run.folder.path, run.task.inputs).input_names,
            CallTag("expect", "editor", "expect"),
        )
        try:
            return await ask_expectations(
                run.gateway, run.resources.editor, run.task.instruction, names, tag, run.seed_for("expect")
            )
        except (BadAnswerError, BudgetSpentError):
            return Expectations()

    if run.manifest.command == "run" and not run.manifest.harness.of_kind("guard"):
        return Expectations()
    return await run.folder.once(Expectations, "task", ask)


async def roll_out(
    run: Run, rollout_id: str, stage: str, harness: Harness, *, stop_when_stuck: bool = False
) -> Rollout:
    """A finished rollout is read back, and an interrupted one goes on from its last step."""
    job = Job(
        instruction=run.task.instruction,
        harness=harness,
        model=run.resources.model,
        workdir=Workdir(run.folder.rollout_folder(rollout_id), run.task.inputs),
        tag=CallTag(rollout_id, "agent", stage),
        seed=run.seed_for(rollout_id),
        max_steps=run.max_steps,
        max_seconds=run.settings.max_seconds,
        gateway=run.gateway,
        sandbox=run.resources.sandbox,
        web=run.web,
        mounts=run.settings.mount,
        network=bool(run.settings.allow_side_effects),
        expectations=await expectations_of(run),
        stop_when_stuck=stop_when_stuck,
        impatient=run.impatient,
    )
    if run.folder.has_rollout(rollout_id):
        share(run, job)  # A kill may have come between finishing and sharing.
        return run.folder.rollout(rollout_id)
    run.tell(rollout_id, "started")
    if not take_shared(run, job):
        await asyncio.to_thread(job.workdir.set_up, harness)
        trajectory = await run.resources.agent.run(job)
        rollout = await asyncio.to_thread(examine, job, trajectory, run.task.answer_file)
        write_json(job.workdir.folder / "rollout.json", rollout)
        share(run, job)
    rollout = run.folder.rollout(rollout_id)
    run.tell(rollout_id, "done", describe(rollout))
    return rollout


def describe(rollout: Rollout) -> str:
    count = len(rollout.trajectory.steps)
    made = f"made {', '.join(rollout.deliverables[:4])}" if rollout.deliverables else "made nothing"
    signals = ", ".join(dict.fromkeys(signal.kind.replace("_", " ") for signal in rollout.signals))
    return f"{count} step{'s' * (count != 1)}, {made}" + (f"; signals: {signals}" if signals else "")
