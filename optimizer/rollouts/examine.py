"""What an agent left in its workspace, as a Rollout."""

import logging
from pathlib import Path

from optimizer.agents.protocol import Job
from optimizer.sandbox import workspace
from optimizer.sandbox.inputs import MAX_GB
from optimizer.support.text import listed
from optimizer.trajectory.requested import asks_for_file, requested_files
from optimizer.trajectory.signals import FileEvidence, read_signals
from optimizer.trajectory.types import Rollout, Trajectory

ANSWER_FILE = "answer.md"

logger = logging.getLogger(__name__)


def examine(job: Job, trajectory: Trajectory, answer_file: str | None) -> Rollout:
    workdir = job.workdir
    workdir.clean_up()
    wants_file = asks_for_file(job.instruction, workdir.input_names)
    answer = answer_file or (None if wants_file else ANSWER_FILE)
    changes = workspace.changes(
        workdir.inputs, workdir.files, requested_files(job.instruction, workdir.input_names)
    )
    written, message = set(changes.written), trajectory.final_message.strip()
    if answer and message and answer not in written and _write_answer(workdir.files / answer, message):
        written.add(answer)
    deliverables = tuple(sorted(written))
    if changes.too_large:
        left = listed(changes.too_large, 3)
        logger.warning("At most %d GB are delivered. Left in %s: %s.", MAX_GB, workdir.files, left)
    return Rollout(
        id=job.tag.key,
        stage=job.tag.stage,
        harness=job.harness.hash,
        seed=job.seed,
        trajectory=trajectory,
        files=Path(workdir.files.name),
        deliverables=deliverables,
        deleted=changes.deleted,
        error="It exited with an error." if trajectory.stop == "error" and not deliverables else None,
        signals=read_signals(trajectory, FileEvidence(workdir.inputs, workdir.files, deliverables)),
    )


def _write_answer(path: Path, message: str) -> bool:
    if path.is_symlink():
        path.unlink()
    elif path.is_dir():
        return False
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(message + "\n", encoding="utf-8")
    return True
