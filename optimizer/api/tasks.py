"""Listing the built-in tasks, and writing them out as folders."""

import tempfile
from pathlib import Path
from typing import NamedTuple

from office_tasks.suite import catalog, write_instance
from optimizer.errors import UsageError, task_errors


class TaskFamily(NamedTuple):
    name: str
    half: str
    """`tuning` or `reporting`."""
    summary: str


def list_tasks() -> list[TaskFamily]:
    """The built-in families. `NAME@SEED` names one task of a family."""
    return [TaskFamily(entry.name, entry.half, entry.summary) for entry in catalog.families()]


def write_task(name: str, folder: str | Path) -> list[Path]:
    """Write a built-in task as `folder`, or each task of a set inside it, and return the task folders.

    Nothing that exists is overwritten, and a failure leaves no half-written task.
    """
    root = Path(folder).expanduser()
    with task_errors():
        tasks = catalog.expand(name)
        names = [str(task).replace("/", "-") for task in tasks]
        targets = [root] if len(tasks) == 1 else [root / name for name in names]
        for target in targets:
            if target.exists() and (not target.is_dir() or any(target.iterdir())):
                raise UsageError(f"{target} already exists and is not an empty folder. Name a new one.")
        for task, target in zip(tasks, targets, strict=True):
            target.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=target, prefix=".writing-") as draft:
                written = write_instance(task.family, task.seed, Path(draft))
                # task.md makes the folder a task, so it comes last.
                for part in sorted(written.iterdir(), key=lambda part: part.name == "task.md"):
                    part.rename(target / part.name)
    return targets
