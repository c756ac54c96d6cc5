"""What the runs of a stream say about each component that one of them used."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from pydantic import BaseModel

from case_library import Library, LibraryError, Verdict
from case_library.likeness import Shape, same_prose, shape_of
from harness_components.edit import Edit
from optimizer.loop.play import came_into_play
from optimizer.loop.recall import as_component
from optimizer.loop.records import REFERENCE, Archive, Attempt, EditVerdict, all_verdicts
from optimizer.runs.result import RolloutSummary
from optimizer.streams.batch import Contrast
from optimizer.streams.folder import Slot

DECIDED = ("helped", "no_effect", "hurt")
_OPPOSITE: dict[Verdict, Verdict] = {"helped": "hurt", "hurt": "helped"}


class TrialResult(BaseModel, frozen=True):
    """How a component fared when it was tried on another task. It is stored in that task's run folder."""

    stored_as: ClassVar[str] = "check"
    edit: Edit
    contrast: Contrast
    rollout: RolloutSummary


@dataclass
class Candidate:
    edit: Edit
    """As it was archived, so it holds method only."""
    source: Slot | None = None
    carried: dict[Slot, bool] = field(default_factory=dict)
    """The tasks whose warm start held it, and whether it came into play there."""
    contrasts: dict[Slot, Contrast] = field(default_factory=dict)

    @cached_property
    def _shape(self) -> Shape:
        return shape_of(as_component(self.edit))

    def is_like(self, other: "Candidate") -> bool:
        """Whether the library would take the two for near-duplicates."""
        return (
            self._shape.skeleton == other._shape.skeleton
            and same_prose(self._shape.words, other._shape.words)
            and _removed(self.edit) == _removed(other.edit)
        )

    @property
    def checks(self) -> list[Contrast]:
        return [contrast for slot, contrast in self.contrasts.items() if slot is not self.source]

    def tasks(self, verdict: Verdict) -> tuple[str, ...]:
        return tuple(each.task for each in self.contrasts.values() if each.verdict == verdict)

    @property
    def carried_into_play(self) -> tuple[str, ...]:
        return tuple(slot.name for slot, played in self.carried.items() if played and slot is not self.source)

    @property
    def promise(self) -> tuple[int, int]:
        """A sort key. It ignores trials, so that a resumed stream tries components in the same order."""
        own = [each.verdict for each in self.contrasts.values() if each.reused]
        return own.count("helped") - 2 * own.count("hurt"), len(self.carried_into_play)


def gather(slots: Sequence[Slot]) -> list[Candidate]:
    """The components of these finished runs, the most promising first."""
    candidates: list[Candidate] = []

    def entry(edit: Edit) -> Candidate:
        new = Candidate(edit)
        if known := next((each for each in candidates if each.is_like(new)), None):
            return known
        candidates.append(new)
        return new

    for slot in slots:
        for edit, evidence in _proven(slot):
            candidate = entry(edit)
            candidate.source = candidate.source or slot
            candidate.contrasts.setdefault(slot, _reused(slot, "helped", evidence, True))
    for slot in slots:
        trajectory = slot.rollout(REFERENCE).trajectory
        for edit in carried_by(slot):
            entry(edit).carried[slot] = came_into_play(edit, trajectory) is not None
    for slot in slots:
        for edit, contrast in _contrasts(slot):
            for candidate in filter(Candidate(edit).is_like, candidates):
                candidate.contrasts.setdefault(slot, contrast)
    return sorted(candidates, key=lambda candidate: candidate.promise, reverse=True)


def carried_by(slot: Slot) -> tuple[Edit, ...]:
    return slot.load(Attempt, REFERENCE).kept


def _proven(slot: Slot) -> Iterator[tuple[Edit, str]]:
    """The edits that helped here, with evidence. Archived versions are used, as they hold no task facts."""
    archive, carried = slot.load(Archive, "archive"), carried_by(slot)
    helped = {each.edit.name: each.evidence for each in all_verdicts(slot) if each.verdict == "helped"}
    removals = {edit.undone().name for edit in carried}
    for edit in archive.adopted if helped else ():
        if edit not in carried and edit.name not in removals:
            yield (
                edit,
                helped.get(edit.name, "It helped as first written, and was then revised in a merge."),
            )
    # An edit that helped without winning is archived too, and later tasks may have carried it.
    library = slot.manifest().settings.library
    try:
        case = Library(library if isinstance(library, Path) else None).get(archive.case or "")
    except LibraryError:
        return  # The run's own result has the warning.
    for trial in case.edits if case else ():
        if trial.helped:
            yield Edit(scope=trial.scope, **trial.component.model_dump()), trial.evidence


def _contrasts(slot: Slot) -> Iterator[tuple[Edit, Contrast]]:
    undone = {edit.undone().name: edit for edit in carried_by(slot)}
    for finding in filter(_is_contrast, all_verdicts(slot)):
        if edit := undone.get(finding.edit.name):
            verdict = _OPPOSITE.get(finding.verdict, finding.verdict)
            played = came_into_play(edit, slot.rollout(REFERENCE).trajectory) is not None
            yield edit, _reused(slot, verdict, f"With it taken out: {finding.evidence}", played)
        else:
            yield finding.edit, _reused(slot, finding.verdict, finding.evidence, bool(finding.came_into_play))
    yield from ((t.edit, t.contrast) for t in slot.all(TrialResult) if t.contrast.verdict in DECIDED)


def _is_contrast(finding: EditVerdict) -> bool:
    return finding.came_into_play is not None and finding.verdict in DECIDED


def _reused(slot: Slot, verdict: Verdict, evidence: str, played: bool) -> Contrast:
    return Contrast(task=slot.name, verdict=verdict, evidence=evidence, came_into_play=played, reused=True)


def _removed(edit: Edit) -> tuple[dict[str, str], set[str]]:
    return edit.removes, edit.files.keys() - edit.added.keys()
