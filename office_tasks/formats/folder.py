"""This project's own layout: task.md, with optional inputs/, corpus/, task.toml and grading/."""

import difflib
import logging
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field

from office_tasks.formats.source import Source, if_folder, read_data, read_instruction, validate
from office_tasks.grading.base import Check, RelativePath
from office_tasks.grading.kinds import KINDS
from office_tasks.loaded import Grader
from office_tasks.task import ANSWER_FILE, Task, TaskError

_log = logging.getLogger(__name__)


class Settings(BaseModel, frozen=True, extra="forbid"):
    version: Literal[1] = 1
    max_steps: int | None = Field(default=None, gt=0)
    answer_file: RelativePath | None = None
    include: tuple[RelativePath, ...] = ()


class ChecksFile(BaseModel, frozen=True, extra="forbid"):
    version: Literal[1] = 1
    all_or_nothing: bool = False
    checks: list[dict[str, Any]] = Field(min_length=1)


def find(folder: Path) -> list[Source]:
    if not (folder / "task.md").is_file():
        return []
    return [Source(folder, "", folder.name, lambda _: load(folder))]


def load(folder: Path) -> tuple[Task, Grader | None]:
    settings = read_data(folder / "task.toml", Settings) if (folder / "task.toml").exists() else Settings()
    task = Task(
        instruction=read_instruction(folder / "task.md"),
        inputs=if_folder(folder / "inputs"),
        more_inputs=tuple(folder / "inputs" / name for name in settings.include),
        corpus=if_folder(folder / "corpus"),
        max_steps=settings.max_steps,
        answer_file=settings.answer_file,
    )
    if task.inputs is None:
        _look_for_misplaced_inputs(folder, task.instruction)
    grading = folder / "grading"
    if not grading.is_dir():
        return task, None
    for shown in filter(None, (task.inputs, task.corpus)):
        if grading.resolve().is_relative_to(shown.resolve()):
            raise TaskError(f"{shown} leads to a folder that holds the grading, so the agent would see it.")
    path = grading / "checks.yaml"
    declared = read_data(path, ChecksFile)
    checks = tuple(
        _check(entry, f"{path}, check {number}", task, grading)
        for number, entry in enumerate(declared.checks, 1)
    )
    if not task.answer_file and any(getattr(check, "file", None) == ANSWER_FILE for check in checks):
        # The reply is what counts, so it is saved even if the agent also leaves a scratch file.
        task = task.model_copy(update={"answer_file": ANSWER_FILE})
    return task, Grader(checks=checks, folder=grading, all_or_nothing=declared.all_or_nothing)


def _look_for_misplaced_inputs(folder: Path, instruction: str) -> None:
    for path in sorted(folder.iterdir()):
        if path.is_dir() and path.name.lower() in ("input", "inputs"):
            raise TaskError(f"{path} would not reach the agent. Rename it to inputs.")
        if path.is_file() and path.suffix and path.name != "task.md" and path.name in instruction:
            _log.warning("The agent will not see %s. If it is an input, move it into inputs/.", path)


def _check(entry: dict[str, Any], place: str, task: Task, grading: Path) -> Check:
    kind = str(entry.get("kind"))
    if kind not in KINDS:
        raise TaskError(f"{place}: kind must be one of {', '.join(KINDS)}, not {kind}.")
    fields = KINDS[kind].model_fields
    for unknown in sorted(entry.keys() - fields.keys()):
        hint = "".join(f" Did you mean {name}?" for name in difflib.get_close_matches(unknown, fields, n=1))
        raise TaskError(f"{place}: a {kind} check has no setting {unknown!r}.{hint}")
    defaults = {"file": task.answer_file} if task.answer_file and "file" in fields else {}
    check = validate(defaults | entry, KINDS[kind], place)
    for name in check.hidden_files():
        if not (grading / name).exists():
            raise TaskError(f"{place}: {grading / name} does not exist.")
    return check
