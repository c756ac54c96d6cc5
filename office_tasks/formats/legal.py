"""Harvey's Legal Agent Benchmark and PIF-Bench: `task.json` beside `documents/`."""

from pathlib import Path

from pydantic import BaseModel, Field

from office_tasks.formats.source import Source, if_folder, read_data, read_instruction, read_text
from office_tasks.grading.base import RelativePath
from office_tasks.grading.checks import Rubric
from office_tasks.loaded import Grader
from office_tasks.task import ANSWER_FILE, Task


class Criterion(BaseModel, frozen=True, coerce_numbers_to_str=True):
    id: str
    title: str
    match_criteria: str
    red_line: bool = False
    deliverables: list[RelativePath] = []


class Matter(BaseModel, frozen=True):
    instructions: str = ""
    as_of: str | None = None
    deliverable: RelativePath | None = None
    deliverables: dict[str, RelativePath] | list[RelativePath] = {}
    criteria: list[Criterion] = Field(min_length=1)

    @property
    def files(self) -> dict[str, str]:
        """Each deliverable's file, by the name that criteria use for it."""
        if isinstance(self.deliverables, dict) and self.deliverables:
            return self.deliverables
        named = [name for criterion in self.criteria for name in criterion.deliverables]
        return {name: name for name in (self.deliverable, *self.deliverables, *named) if name}


def find(folder: Path) -> list[Source]:
    path = folder / "task.json"
    if not path.is_file() or not ((folder / "documents").is_dir() or "match_criteria" in read_text(path)):
        return []
    area = next(
        (parent.name for parent in folder.parents if parent.parent.name == "tasks"), folder.parent.name
    )
    return [Source(folder, "", area, lambda _: _load(folder))]


def _load(folder: Path) -> tuple[Task, Grader]:
    matter = read_data(folder / "task.json", Matter)
    documents, files = if_folder(folder / "documents"), matter.files
    notes = [
        f"Today is {matter.as_of}." if matter.as_of else "",
        "The documents are in the working folder." if documents else "",
        f"Save your work in the working folder as: {', '.join(files.values())}" if files else "",
    ]
    asked = matter.instructions.strip() or read_instruction(folder / "instructions.md")
    instruction = f"{asked}\n\n{' '.join(filter(None, notes))}".strip()
    task = Task(instruction=instruction, inputs=documents, answer_file=None if files else ANSWER_FILE)
    checks = tuple(
        Rubric(
            name=f"{criterion.id}{' (red line)' if criterion.red_line else ''}: {criterion.title}",
            criterion=f"{criterion.title}\n{criterion.match_criteria}",
            files=tuple(files.get(name, name) for name in criterion.deliverables or files),
        )
        for criterion in matter.criteria
    )
    return task, Grader(checks=checks, folder=folder, all_or_nothing=True)
