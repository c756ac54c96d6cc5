"""The decisions of a run, each stored as a file in its folder."""

from collections.abc import Iterator
from typing import Literal

from pydantic import BaseModel

from case_library import Case, Verdict
from harness_components.edit import Edit
from optimizer.loop.faults import delivered
from optimizer.rollouts.folder import RunFolder
from optimizer.trajectory.types import Rollout

Stage = Literal["reference", "probe", "final"]
REFERENCE = "reference"
"""The id of the first rollout."""


class Recall(BaseModel, frozen=True):
    """What the library gave: edits for a warm start, or cases and components for an editor."""

    edits: tuple[Edit, ...] = ()
    cases: tuple[Case, ...] = ()
    warnings: tuple[str, ...] = ()


class Attempt(BaseModel, frozen=True):
    """The plan of one rollout, whose id it shares. A lane is one of the `width` lines of search."""

    stage: Stage
    round: int = 1
    lane: int = 1
    scope: str = ""
    kept: tuple[Edit, ...] = ()
    """Edits that stand already: carried from the library, or shown to help."""
    new: tuple[Edit, ...] = ()
    against: str | None = None
    """The rollout that lacks the new edits."""

    @property
    def id(self) -> str:
        return label(f"{self.stage}-{self.scope}" if self.scope else self.stage, self.round, self.lane)

    @property
    def edits(self) -> tuple[Edit, ...]:
        return self.kept + self.new

    @property
    def order(self) -> tuple[int, int, int, str]:
        return self.round, ("reference", "probe", "final").index(self.stage), self.lane, self.scope


def label(name: str, round: int, lane: int) -> str:
    return name + (f"-r{round}" if round > 1 else "") + (f"-w{lane}" if lane > 1 else "")


class Finding(BaseModel, frozen=True):
    """What came of one edit."""

    edit: Edit
    verdict: Verdict
    evidence: str
    round: int = 1
    rollout: str | None = None
    against: str | None = None
    step: int | None = None
    """The step of `rollout` that shows the verdict."""
    came_into_play: bool | None = None
    holds_answer: bool = False


class Proposal(BaseModel, frozen=True):
    edits: tuple[Edit, ...] = ()
    refused: tuple[Finding, ...] = ()
    task_kind: str = ""
    """The task in general words."""
    domain: str = ""
    failure: str | None = None


class Comparison(BaseModel, frozen=True):
    findings: tuple[Finding, ...] = ()


class Merge(BaseModel, frozen=True):
    edits: tuple[Edit, ...] = ()


class Judgement(BaseModel, frozen=True):
    incumbent: str
    challenger: str
    preferred: str | None
    """None for a tie, or where the judge was ignored."""
    ignored: bool = False
    reason: str


class Selection(BaseModel, frozen=True):
    winner: str
    reason: str
    disqualified: dict[str, str] = {}
    judgements: tuple[Judgement, ...] = ()


class Archive(BaseModel, frozen=True):
    adopted: tuple[Edit, ...] = ()
    """The winner's proven edits, holding method only."""
    case: str | None = None
    lesson: str = ""
    warnings: tuple[str, ...] = ()


def rollouts_of(folder: RunFolder) -> Iterator[Rollout]:
    """The finished rollouts, the reference first."""
    attempts = sorted(folder.all(Attempt), key=lambda attempt: attempt.order)
    return (folder.rollout(attempt.id) for attempt in attempts if folder.has_rollout(attempt.id))


def findings(folder: RunFolder) -> list[Finding]:
    refused = [finding for proposal in folder.all(Proposal) for finding in proposal.refused]
    compared = [finding for comparison in folder.all(Comparison) for finding in comparison.findings]
    return sorted([*compared, *refused], key=lambda finding: finding.round)


def findings_of(folder: RunFolder, attempt: Attempt) -> list[Finding]:
    return [finding for finding in findings(folder) if finding.rollout == attempt.id]


def kept_edits(folder: RunFolder, attempt: Attempt) -> tuple[Edit, ...]:
    """An attempt's edits, less the new ones that did not prove themselves in it."""
    return (*attempt.kept, *(f.edit for f in findings_of(folder, attempt) if f.verdict == "helped"))


def standing_edits(folder: RunFolder, baseline: Attempt) -> tuple[Edit, ...]:
    """What the next round builds on. A recipe with no probes builds on everything."""
    return kept_edits(folder, baseline) if baseline.stage == "probe" else baseline.edits


def has_proven_edit(folder: RunFolder, attempt: Attempt) -> bool:
    helped = {finding.edit.name for finding in findings(folder) if finding.verdict == "helped"}
    return any(edit.name in helped for edit in kept_edits(folder, attempt))


def status_of(
    folder: RunFolder, winner: Attempt
) -> Literal["improved", "better_rerun", "kept_reference", "no_deliverable"]:
    if not delivered(folder.rollout(winner.id)):
        return "no_deliverable"
    if winner.id == REFERENCE:
        return "kept_reference"
    return "improved" if has_proven_edit(folder, winner) else "better_rerun"
