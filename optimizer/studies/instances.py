"""A study's tasks, each with an instance of its family that its harness will not have seen."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel

from office_tasks import load_task, task_names
from office_tasks.grading.checks import Rubric
from office_tasks.suite import catalog
from optimizer.errors import UsageError, task_errors


class Instance(BaseModel, frozen=True):
    name: str
    family: str


class StudyTask(Instance, frozen=True):
    unseen: Instance | None


def find_tasks(specs: Sequence[str], *, has_grader: bool) -> tuple[StudyTask, ...]:
    """A generated task's unseen instance has a seed outside the study. Any other task takes the next one of
    its family in the study, and has none if it is alone there."""
    families: dict[str, list[str]] = {}
    with task_errors():
        names = list(dict.fromkeys(name for spec in specs for name in task_names(spec)))
        for name in names:
            families.setdefault(_family(name, has_grader), []).append(name)
    tasks = {}
    for family, members in families.items():
        for name, other in zip(members, _unseen(family, members), strict=True):
            unseen = Instance(name=other, family=family) if other else None
            tasks[name] = StudyTask(name=name, family=family, unseen=unseen)
    return tuple(tasks[name] for name in names)


def _unseen(family: str, members: list[str]) -> Sequence[str | None]:
    if all(map(catalog.is_builtin, members)):
        seeds = [int(name.rpartition("@")[2]) for name in members]
        # A round step keeps a task's partner the same in a larger or smaller study.
        step = (max(seeds) // 1_000_000 + 1) * 1_000_000
        return [f"{family}@{seed + step}" for seed in seeds]
    return [*members[1:], members[0]] if len(members) > 1 else [None]


def _family(name: str, has_grader: bool) -> str:
    """Reading each task now finds a broken one before anything is paid for."""
    if catalog.is_builtin(name):
        return name.rpartition("@")[0]
    with tempfile.TemporaryDirectory() as scratch:
        loaded = load_task(name, Path(scratch))
    if loaded.grader is None:
        raise UsageError(f"{name} has no grading, and a study needs scores. Add grading/checks.yaml to it.")
    if not has_grader and any(isinstance(check, Rubric) for check in loaded.grader.checks):
        raise UsageError(f"{name} is graded by a rubric. Name the model that grades it with --grader.")
    return loaded.family
