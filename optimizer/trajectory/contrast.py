"""Two runs of one task, set side by side."""

import difflib
import filecmp
from collections.abc import Sequence
from itertools import zip_longest
from typing import Literal

from pydantic import BaseModel

from optimizer.trajectory import calls
from optimizer.trajectory.differences import file_difference
from optimizer.trajectory.files import Folder
from optimizer.trajectory.signals import read_signals
from optimizer.trajectory.signals.run import MAX_FILES, Run
from optimizer.trajectory.text_diff import text_difference
from optimizer.trajectory.types import Rollout, Signal, Step, Trajectory


class StepPair(BaseModel, frozen=True):
    """Steps that do the same job; a side is None where only the other run took such a step."""

    reference: Step | None
    candidate: Step | None
    same: bool


class FileDiff(BaseModel, frozen=True):
    path: str
    status: Literal["same", "changed", "only in reference", "only in candidate"]
    diff: str = ""


class Contrast(BaseModel, frozen=True):
    version: Literal[1] = 1
    steps: tuple[StepPair, ...]
    gone: tuple[Signal, ...]
    """The reference's signals of kinds that the candidate does not show."""
    new: tuple[Signal, ...]
    kept: tuple[Signal, ...]
    """The candidate's signals of kinds that both show."""
    files: tuple[FileDiff, ...]
    same_deliverables: bool


def contrast(reference: Rollout | Trajectory, candidate: Rollout | Trajectory) -> Contrast:
    """A bare trajectory's deliverables are what it typed into files, or else its final message."""
    before, after = _Side(reference), _Side(candidate)
    kinds_before, kinds_after = ({signal.kind for signal in side.signals} for side in (before, after))
    paths = dict.fromkeys([*before.names, *after.names, *sorted(before.deleted ^ after.deleted)])
    files = [_compare(path, before, after, read=index < MAX_FILES) for index, path in enumerate(paths)]
    return Contrast(
        steps=_align(before.trajectory.steps, after.trajectory.steps),
        gone=tuple(signal for signal in before.signals if signal.kind not in kinds_after),
        new=tuple(signal for signal in after.signals if signal.kind not in kinds_before),
        kept=tuple(signal for signal in after.signals if signal.kind in kinds_before),
        files=tuple(files),
        same_deliverables=all(file.status == "same" for file in files),
    )


class _Side:
    def __init__(self, run: Rollout | Trajectory) -> None:
        self.typed: dict[str, str] = {}
        if isinstance(run, Rollout):
            self.trajectory, self.signals, self.deleted = run.trajectory, run.signals, set(run.deleted)
            self.folder, self.names = Folder(run.files), run.deliverables
        else:
            self.trajectory, self.signals, self.deleted = run, read_signals(run), set()
            self.typed = _typed_files(run)
            self.folder, self.names = Folder(None), tuple(self.typed)

    def text(self, path: str) -> str | None:
        return self.typed.get(path, self.folder.text(path))


def _typed_files(trajectory: Trajectory) -> dict[str, str]:
    run = Run(trajectory, None)
    edits = {path: "\n".join(act.typed for act in run.acts if path in act.wrote) for path in run.made}
    typed = {path: run.text(path) or text for path, text in edits.items()}
    return typed or {"answer.md": trajectory.final_message}


def _compare(path: str, before: _Side, after: _Side, *, read: bool) -> FileDiff:
    """A file that only one run changed is compared with the other's untouched copy, if it has one."""
    one, other = before.folder.path(path), after.folder.path(path)
    if one and other and filecmp.cmp(one, other, shallow=False):
        return FileDiff(path=path, status="same")
    if one and other:
        diff = file_difference(one, other).text if read else "(the files differ)"
        return FileDiff(path=path, status="changed" if diff else "same", diff=diff)
    diff = text_difference(before.text(path) or "", after.text(path) or "") if read else ""
    if not one and path not in before.typed:
        return FileDiff(path=path, status="only in candidate", diff=diff)
    if not other and path not in after.typed:
        return FileDiff(path=path, status="only in reference", diff=diff)
    return FileDiff(path=path, status="changed" if diff else "same", diff=diff)


def _align(before: Sequence[Step], after: Sequence[Step]) -> tuple[StepPair, ...]:
    matcher = difflib.SequenceMatcher(None, list(map(_job, before)), list(map(_job, after)), autojunk=False)
    return tuple(
        StepPair(
            reference=one, candidate=other, same=bool(one and other and _actions(one) == _actions(other))
        )
        for _, start, end, other_start, other_end in matcher.get_opcodes()
        for one, other in zip_longest(before[start:end], after[other_start:other_end])
    )


def _job(step: Step) -> frozenset[tuple[str, ...]]:
    return frozenset(
        calls.written(call) or (call.tool, calls.path_of(call), *calls.programs(call)[:1])
        for call in step.calls
    )


def _actions(step: Step) -> object:
    done = [(calls.fingerprint(call), call.output) for call in step.calls]
    return done or calls.spoken(step), step.guards, step.rewound
