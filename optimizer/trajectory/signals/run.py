"""What the signals share about one run, each part worked out once."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from pydantic.dataclasses import dataclass

from optimizer.trajectory import calls
from optimizer.trajectory.expectations import Expectations
from optimizer.trajectory.files import MAX_BYTES, Folder
from optimizer.trajectory.names import base_name, is_named_in, is_same_file, mentions
from optimizer.trajectory.types import Step, ToolCall, Trajectory

MAX_FILES = 50


@dataclass(frozen=True)
class FileEvidence:
    inputs: Path | None
    workspace: Path
    deliverables: tuple[str, ...]
    """Files made or changed, relative to the workspace."""
    deleted: tuple[str, ...] = ()
    answer_file: str | None = None


class Act(NamedTuple):
    step: Step
    call: ToolCall
    typed: str
    wrote: tuple[str, ...]


class Run:
    def __init__(
        self, trajectory: Trajectory, files: FileEvidence | None, expected: Expectations | None = None
    ) -> None:
        self.trajectory = trajectory
        self.task = trajectory.task
        self.files = files
        self.expected = expected or Expectations()
        self.inputs = Folder(files.inputs if files else None)
        self.workspace = Folder(files.workspace if files else None)
        self.steps = [step for step in trajectory.steps if not step.rewound]
        self.acts = [
            Act(step, call, calls.typed_text(call), calls.written(call))
            for step in self.steps
            for call in step.calls
        ]
        self.last_step = trajectory.steps[-1].number if trajectory.steps else 1
        self.opening = "\n".join(action.text for action in trajectory.opening)

    @cached_property
    def made(self) -> tuple[str, ...]:
        """The files that the run made or changed."""
        if self.files:
            return self.files.deliverables
        paths = (path for act in self.acts for path in act.wrote)
        return tuple(dict.fromkeys(path for path in paths if not path.startswith("/tmp/")))

    @cached_property
    def input_names(self) -> tuple[str, ...]:
        """Without files: those that the task names and that the run came across before writing any."""
        if self.files:
            return self.inputs.names
        early = []
        for act in self.acts:
            if act.wrote:
                break
            if not act.call.failed:
                early += [act.typed, act.call.output]
        seen = "\n".join(early)
        return tuple({found.name: None for found in mentions(self.task) if is_named_in(found.name, seen)})

    @cached_property
    def changed_files(self) -> bool:
        """Whether the agent itself made, changed or deleted any file."""
        if not self.files:
            return bool(self.made)
        return bool(self.files.deleted or set(self.made) - {self.files.answer_file})

    @cached_property
    def results(self) -> tuple[str, ...]:
        """The expected files among those made; all that were made if none of them is."""
        exact = [path for path in self.made if path in self.expected.files]
        others = set(self.expected.files) - set(exact)
        named = exact + [path for path in self.made if any(self.delivers(path, name) for name in others)]
        return tuple(dict.fromkeys(named or self.made))[:MAX_FILES]

    def delivers(self, path: str, name: str) -> bool:
        """A file may lie deeper than the task spells out, but not outside a folder that it names."""
        unquoted = path.endswith(f" {name}")  # "Create Board memo.docx" can be read as asking for memo.docx.
        return unquoted or (is_same_file(path, name) and path.count("/") >= name.count("/"))

    def last_write(self, path: str) -> int | None:
        """The index of the last act that wrote the file."""
        for index in reversed(range(len(self.acts))):
            if any(is_same_file(path, other) for other in self.acts[index].wrote):
                return index
        return None

    def step_of(self, path: str) -> int:
        index = self.last_write(path)
        return self.last_step if index is None else self.acts[index].step.number

    def text(self, path: str) -> str | None:
        """A made file's text; without files, the content of its last write if that was typed whole."""
        if self.files:
            return self.workspace.text(path)
        index = self.last_write(path)
        call = None if index is None else self.acts[index].call
        return calls.whole_content(call) if call and calls.is_file_writer(call) else None

    def input_texts(self) -> Iterator[str]:
        """As many inputs as can be read in bounded time, first those that the run or the task names."""
        room = MAX_BYTES
        for name in self._inputs_by_relevance[: 4 * MAX_FILES]:
            if self.inputs.size(name) <= room:
                room -= self.inputs.size(name)
                yield self.inputs.text(name) or ""

    @cached_property
    def _inputs_by_relevance(self) -> list[str]:
        text = "\n".join([self.task, *(act.typed for act in self.acts)])
        named = {base_name(found.name) for found in mentions(text[:200_000])}
        return sorted(self.inputs.names, key=lambda name: base_name(name) not in named)
