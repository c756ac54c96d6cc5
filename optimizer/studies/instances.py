"""A study's tasks, each with an instance of its family that its harness will not have seen."""

import hashlib
import os
import tempfile
from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel

from office_tasks import Task, load_task, task_names
from office_tasks.grading.checks import Rubric
from office_tasks.suite import catalog
from optimizer.errors import UsageError, task_errors
from optimizer.sandbox.workspace import snapshot


class Instance(BaseModel, frozen=True):
    name: str
    family: str
    digest: str = ""
    """A hash of the content of a task that is not built in. Its seeds come from this, not from its path."""


class StudyTask(Instance, frozen=True):
    unseen: Instance | None


def find_tasks(specs: Sequence[str], *, has_grader: bool) -> tuple[StudyTask, ...]:
    """A generated task's unseen instance has a seed outside the study. Any other task takes the next one of
    its family in the study, and has none if it is alone there."""
    families: dict[str, list[Instance]] = {}
    with task_errors():
        names = list(dict.fromkeys(name for spec in specs for name in task_names(spec)))
        for instance in (_read(name, has_grader) for name in names):
            families.setdefault(instance.family, []).append(instance)
    tasks = {
        member.name: StudyTask(**dict(member), unseen=unseen)
        for family, members in families.items()
        for member, unseen in zip(members, _unseen(family, members), strict=True)
    }
    return tuple(tasks[name] for name in names)


def held_out(tasks: Sequence[StudyTask]) -> list[StudyTask]:
    """The tasks whose unseen instances prove a stream's harness. Where those are tasks of the study too, the
    stream must go without them, so they are only a quarter of each family."""
    own = {task.name for task in tasks}
    families: dict[str, list[StudyTask]] = {}
    for task in tasks:
        if task.unseen and task.unseen.name in own:
            families.setdefault(task.family, []).append(task)
    fresh = [task for task in tasks if task.unseen and task.unseen.name not in own]
    # Each task's unseen instance is the next one, so these stand for the last of their family.
    return fresh + [task for each in families.values() for task in each[-max(len(each) // 4, 1) - 1 : -1]]


def digest(task: Task) -> str:
    """Equal for two tasks that give an agent the same work, wherever they lie."""
    whole = hashlib.sha256(ascii((task.instruction, task.max_steps, task.answer_file)).encode())
    for kind, folder in (("inputs", task.inputs), ("corpus", task.corpus)):
        for name in sorted(snapshot(folder)) if folder else ():
            if os.access(path := Path(folder or "", name), os.R_OK):
                with path.open("rb") as file:
                    whole.update(ascii((kind, name, hashlib.file_digest(file, "sha256").digest())).encode())
    return whole.hexdigest()[:16]


def _unseen(family: str, members: list[Instance]) -> Sequence[Instance | None]:
    if all(catalog.is_builtin(member.name) for member in members):
        seeds = [int(member.name.rpartition("@")[2]) for member in members]
        # A round step keeps a task's partner the same in a larger or smaller study.
        step = (max(seeds) // 1_000_000 + 1) * 1_000_000
        return [Instance(name=f"{family}@{seed + step}", family=family) for seed in seeds]
    return [*members[1:], members[0]] if len(members) > 1 else [None]


def _read(name: str, has_grader: bool) -> Instance:
    """Reading each task now finds a broken one before anything is paid for."""
    if catalog.is_builtin(name):
        return Instance(name=name, family=name.rpartition("@")[0])
    with tempfile.TemporaryDirectory() as scratch:
        loaded = load_task(name, Path(scratch))
        instance = Instance(name=name, family=loaded.family, digest=digest(loaded.task))
    if loaded.grader is None:
        raise UsageError(f"{name} has no grading, and a study needs scores. Add grading/checks.yaml to it.")
    if not has_grader and any(isinstance(check, Rubric) for check in loaded.grader.checks):
        raise UsageError(f"{name} is graded by a rubric. Name the model that grades it with --grader.")
    return instance
