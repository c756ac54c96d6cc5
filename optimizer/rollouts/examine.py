"""What an agent left in its workspace, as a Rollout."""

import logging
from pathlib import Path

from office_tasks.task import ANSWER_FILE
from optimizer.agents.protocol import Job
from optimizer.sandbox import workspace
from optimizer.sandbox.inputs import MAX_GB
from optimizer.support.text import listed
from optimizer.trajectory.expectations import Expectations
from optimizer.trajectory.names import stands_in
from optimizer.trajectory.signals import FileEvidence, read_signals
from optimizer.trajectory.types import Rollout, Trajectory

logger = logging.getLogger(__name__)


def examine(job: Job, trajectory: Trajectory, answer_file: str | None) -> Rollout:
    """`answer_file` is where the task itself wants the final message, whatever else was made."""
    workdir = job.workdir
    workdir.clean_up()
    # A file that the task names is a result even if the repository ignores it.
    named = [name for name in workspace.file_names(workdir.files) if stands_in(name, job.instruction)]
    changes = workspace.changes(workdir.inputs, workdir.files, [*job.expectations.files, *named])
    if changes.too_large:
        left = listed(changes.too_large, 3)
        logger.warning("At most %d GB are delivered. Left in %s: %s.", MAX_GB, workdir.files, left)
    rollout = Rollout(
        id=job.tag.key,
        stage=job.tag.stage,
        harness=job.harness.hash,
        seed=job.seed,
        trajectory=trajectory,
        files=workdir.files,
        deliverables=changes.written,
        deleted=changes.deleted,
    )
    if answer_file or not (changes.written or changes.deleted):
        rollout = _with_answer(rollout, answer_file or ANSWER_FILE)
    rollout = reexamine(rollout, job.expectations, workdir.inputs)
    # The last words of an agent that crashed are an answer only if one was wanted.
    shown = rollout.deliverables if job.expectations.wants_files is False else rollout.changed_files
    error = "It exited with an error." if trajectory.stop == "error" and not shown else None
    return rollout.model_copy(update={"files": Path(workdir.files.name), "error": error})


def reexamine(rollout: Rollout, expectations: Expectations, inputs: Path | None) -> Rollout:
    """The rollout as these expectations see it. `rollout.files` must lead to its workspace."""
    if expectations.wants_files is False and not rollout.answer_file:
        rollout = _with_answer(rollout, ANSWER_FILE)
    files = FileEvidence(inputs, rollout.files, rollout.deliverables, rollout.deleted, rollout.answer_file)
    return rollout.model_copy(update={"signals": read_signals(rollout.trajectory, files, expectations)})


def _with_answer(rollout: Rollout, name: str) -> Rollout:
    """Saves the final message under that name, unless the agent wrote the file itself."""
    path, message = rollout.files / name, rollout.trajectory.final_message.strip()
    if not message or name in rollout.deliverables or (path.is_dir() and not path.is_symlink()):
        return rollout
    path.unlink(missing_ok=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(message + "\n", encoding="utf-8")
    deliverables = tuple(sorted((*rollout.deliverables, name)))
    return rollout.model_copy(update={"deliverables": deliverables, "answer_file": name})
