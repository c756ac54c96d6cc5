"""One rollout: a harness, a fresh copy of the inputs, and the signals read off the result."""

import asyncio
import logging
from pathlib import Path

from harness_components.harness import Harness
from optimizer.agents.bench import Bench
from optimizer.agents.protocol import Job
from optimizer.models.ledger import Booking
from optimizer.runs.folder import write_json
from optimizer.runs.run import Run
from optimizer.runs.sharing import share, take_shared
from optimizer.sandbox import workspace
from optimizer.sandbox.inputs import MAX_GB
from optimizer.trajectory.requested import asks_for_file, requested_files
from optimizer.trajectory.signals import FileEvidence, read_signals
from optimizer.trajectory.text import listed
from optimizer.trajectory.types import Rollout, Trajectory

ANSWER_FILE = "answer.md"

logger = logging.getLogger(__name__)


async def roll_out(
    run: Run, rollout_id: str, stage: str, harness: Harness, *, stop_when_stuck: bool = False
) -> Rollout:
    """A finished rollout is read back, and an interrupted one goes on from its last step."""
    job = Job(
        instruction=run.task.instruction,
        harness=harness,
        model=run.equipment.model,
        bench=Bench(run.folder.rollout_folder(rollout_id), run.task.inputs),
        booking=Booking(rollout_id, "agent", stage),
        seed=run.seed_for(rollout_id),
        max_steps=run.max_steps,
        max_seconds=run.settings.max_seconds,
        gateway=run.gateway,
        sandbox=run.equipment.sandbox,
        web=run.web,
        mounts=run.settings.mount,
        network=bool(run.settings.allow_side_effects),
        stop_when_stuck=stop_when_stuck,
    )
    if run.folder.has_rollout(rollout_id):
        share(run, job)  # A kill may have come between finishing and sharing.
        return run.folder.rollout(rollout_id)
    run.tell(rollout_id, "started")
    if not take_shared(run, job):
        await asyncio.to_thread(job.bench.set_up, harness)
        trajectory = await run.equipment.agent.run(job)
        rollout = await asyncio.to_thread(_examine, run, job, trajectory)
        write_json(job.bench.folder / "rollout.json", rollout)
        share(run, job)
    rollout = run.folder.rollout(rollout_id)
    run.tell(rollout_id, "done", describe(rollout))
    return rollout


def describe(rollout: Rollout) -> str:
    count = len(rollout.trajectory.steps)
    made = f"made {', '.join(rollout.deliverables[:4])}" if rollout.deliverables else "made nothing"
    signals = ", ".join(dict.fromkeys(signal.kind.replace("_", " ") for signal in rollout.signals))
    return f"{count} step{'s' * (count != 1)}, {made}" + (f"; signals: {signals}" if signals else "")


def _examine(run: Run, job: Job, trajectory: Trajectory) -> Rollout:
    bench = job.bench
    bench.clean_up()
    wants_file = asks_for_file(job.instruction, bench.input_names)
    answer = run.task.answer_file or (None if wants_file else ANSWER_FILE)
    changes = workspace.changes(
        bench.inputs, bench.files, requested_files(job.instruction, bench.input_names)
    )
    written, message = set(changes.written), trajectory.final_message.strip()
    if answer and message and answer not in written and _write_answer(bench.files / answer, message):
        written.add(answer)
    deliverables = tuple(sorted(written))
    if changes.too_large:
        left = listed(changes.too_large, 3)
        logger.warning("At most %d GB are delivered. Left in %s: %s.", MAX_GB, bench.files, left)
    return Rollout(
        id=job.booking.key,
        stage=job.booking.stage,
        harness=job.harness.hash,
        seed=job.seed,
        trajectory=trajectory,
        files=Path(bench.files.name),
        deliverables=deliverables,
        deleted=changes.deleted,
        error="It exited with an error." if trajectory.stop == "error" and not deliverables else None,
        signals=read_signals(trajectory, FileEvidence(bench.inputs, bench.files, deliverables)),
    )


def _write_answer(path: Path, message: str) -> bool:
    if path.is_symlink():
        path.unlink()
    elif path.is_dir():
        return False
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(message + "\n", encoding="utf-8")
    return True
