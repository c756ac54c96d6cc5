"""The finished work, as checks see it."""

import filecmp
import os
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from office_tasks.documents import DocumentError, read_text
from office_tasks.grading import word
from office_tasks.grading.base import CheckFailed
from office_tasks.grading.checks import View
from office_tasks.grading.services import Judge, Runner
from office_tasks.grading.workbook import Workbook
from office_tasks.task import Task


def entries(folder: Path | None) -> dict[str, Path]:
    """Everything under `folder` by relative name. Links to folders are listed, not entered."""
    if folder is None:
        return {}
    paths = (Path(parent, name) for parent, folders, files in os.walk(folder) for name in folders + files)
    return {path.relative_to(folder).as_posix(): path for path in sorted(paths)}


def same_bytes(one: Path, other: Path) -> bool:
    return filecmp.cmp(one, other, shallow=False)


@dataclass
class Submission:
    task: Task
    folder: Path
    grading: Path
    """Holds expected files and hidden tests."""
    runner: Runner | None = None
    judge: Judge | None = None
    whole_workspace: bool | None = None
    _texts: dict[tuple[Path, View, bool], str] = field(default_factory=dict)
    _workbooks: dict[Path, Workbook] = field(default_factory=dict)

    @cached_property
    def inputs(self) -> dict[str, Path]:
        return {name: path for name, path in entries(self.task.inputs).items() if path.is_file()}

    @cached_property
    def files(self) -> dict[str, Path]:
        """The finished workspace: what was handed in, over the inputs if it was only deliverables."""
        root = self.folder.resolve()
        listed = entries(root)
        given = {
            name: path
            for name, path in listed.items()
            if os.path.isfile(path) and path.resolve().is_relative_to(root)  # noqa: PTH113 - never raises
        }
        whole = self.whole_workspace
        if whole is None:
            whole = any(self._untouched(name, path) for name, path in given.items())
        kept = {} if whole else {name: path for name, path in self.inputs.items() if name not in listed}
        return kept | given

    @cached_property
    def changed(self) -> list[str]:
        return [name for name, path in self.files.items() if not self._untouched(name, path)]

    def _untouched(self, name: str, path: Path) -> bool:
        return name in self.inputs and same_bytes(path, self.inputs[name])

    def path(self, name: str) -> Path:
        if name not in self.files:
            raise CheckFailed(f"{name} is missing")
        return self.files[name]

    def text(self, name: str, view: View = "accepted", *, formatting: bool = False) -> str:
        """The marks of formatting are for a judge. They would break the phrases that a check looks for."""
        return self.read(self.path(name), view, formatting=formatting)

    def read(self, path: Path, view: View, *, formatting: bool = False) -> str:
        if (key := (path, view, formatting)) not in self._texts:
            try:
                if view == "plain" and path.suffix.lower() == ".docx":
                    self._texts[key] = word.plain_text(path)
                else:
                    revisions = "marked" if view == "plain" else view
                    self._texts[key] = read_text(path, revisions=revisions, formatting=formatting)
            except DocumentError as error:
                raise CheckFailed(str(error)) from error
        return self._texts[key]

    def workbook(self, path: Path) -> Workbook:
        if path not in self._workbooks:
            self._workbooks[path] = Workbook(path)
        return self._workbooks[path]
