"""The decisions of a run, each stored as a file in its folder."""

from typing import Literal

from pydantic import BaseModel

from case_library import Case, Verdict
from harness_components.edit import Edit
from optimizer.evaluate.evidence import Basis
from optimizer.evaluate.sources.judge import Dispute, Judgement
from optimizer.rollouts.folder import RunFolder, key_on
from optimizer.rollouts.run import Run
from optimizer.trajectory.types import Rollout

Stage = Literal["reference", "probe", "final"]
Outcome = Literal["improved", "better_rerun", "kept_reference", "no_deliverable"]
REFERENCE = "reference"
"""The id of the first attempt."""


class Recall(BaseModel, frozen=True):
    """What the library gave: edits for a warm start, or cases and components for an editor."""

    edits: tuple[Edit, ...] = ()
    cases: tuple[Case, ...] = ()
    warnings: tuple[str, ...] = ()
    solved_in: str | None = None
    """The case in which the harness, with these edits, solved the same job."""


class EarlyStop(BaseModel, frozen=True):
    """Whether the run ends with its reference, and why."""

    reason: str = ""
    """Empty if the run goes on."""


class Attempt(BaseModel, frozen=True):
    """A harness to run once on every instance. A lane is one of the `width` lines of search."""

    stage: Stage
    round: int = 1
    lane: int = 1
    scope: str = ""
    kept: tuple[Edit, ...] = ()
    """Edits that stand already: carried from the library, or merged in an earlier round."""
    new: tuple[Edit, ...] = ()
    against: str | None = None
    """The attempt that lacks the new edits."""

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


class EditVerdict(BaseModel, frozen=True):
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
    helped_on: tuple[str, ...] = ()
    hurt_on: tuple[str, ...] = ()
    """Both hold the names of instances."""


class Proposal(BaseModel, frozen=True):
    edits: tuple[Edit, ...] = ()
    refused: tuple[EditVerdict, ...] = ()
    task_kind: str = ""
    """The task in general words."""
    domain: str = ""
    failure: str | None = None


class Comparison(BaseModel, frozen=True):
    """The verdicts on one probe's edits."""

    findings: tuple[EditVerdict, ...] = ()


class Merge(BaseModel, frozen=True):
    edits: tuple[Edit, ...] = ()


class Acceptance(BaseModel, frozen=True):
    attempt: str
    """The attempt whose harness is handed over, exactly as it ran."""
    reason: str = ""


class Dropped(BaseModel, frozen=True):
    """The instances of a set whose reference broke off, so that the editor does not learn from them."""

    numbers: tuple[str, ...] = ()


class PlainRuns(BaseModel, frozen=True):
    """What runs on an instance that is outside the search, having been held out or dropped."""

    attempts: tuple[Attempt, ...] = ()


class HoldoutPair(BaseModel, frozen=True):
    """The scores of both harnesses on one held-out instance."""

    instance: str
    before: float
    after: float


class Holdout(BaseModel, frozen=True):
    """The starting harness (before) against the accepted one (after), on instances that no editor saw."""

    instances: tuple[str, ...] = ()
    measure: str = ""
    before: float | None = None
    after: float | None = None
    """From 0 to 100. These and the costs are None if nothing was measured."""
    tokens_before: int | None = None
    tokens_after: int | None = None
    usd_before: float | None = None
    usd_after: float | None = None
    """The mean of one run. Dollars are None where a price is unknown."""
    runs_to_pay_back: int | None = None
    """The runs whose saving comes to the whole bill. None if they never do."""
    pay_back_in: Literal["dollars", "tokens"] = "tokens"
    better: int = 0
    worse: int = 0
    tied: int = 0
    pairs: tuple[HoldoutPair, ...] = ()
    deploy: bool = False
    reason: str

    @property
    def is_thin(self) -> bool:
        """Whether too few instances were held out to lean on."""
        return len(self.pairs) <= 2


class Selection(BaseModel, frozen=True):
    """Which of one instance's rollouts ships, and what is known about it."""

    winner: str
    reason: str
    status: Outcome | None = None
    """None in the records of version 1."""
    basis: Basis = "unverified"
    disqualified: dict[str, str] = {}
    judgements: tuple[Judgement, ...] = ()
    confirmed_by: tuple[str, ...] | None = None
    checks: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()
    disputes: tuple[Dispute, ...] = ()


class Archive(BaseModel, frozen=True):
    adopted: tuple[Edit, ...] = ()
    case: str | None = None
    lesson: str = ""
    warnings: tuple[str, ...] = ()


def all_verdicts(folder: RunFolder) -> list[EditVerdict]:
    refused = [verdict for proposal in folder.all(Proposal) for verdict in proposal.refused]
    compared = [verdict for comparison in folder.all(Comparison) for verdict in comparison.findings]
    return sorted([*compared, *refused], key=lambda verdict: verdict.round)


def all_attempts(folder: RunFolder) -> list[Attempt]:
    """The reference comes first."""
    return sorted(folder.all(Attempt), key=lambda attempt: attempt.order)


def attempts_on(folder: RunFolder, number: str) -> list[Attempt]:
    plain = folder.find(PlainRuns, key_on(number, "plain"))
    return list(plain.attempts) if plain else all_attempts(folder)


def rollouts_of(folder: RunFolder, number: str = "") -> list[Rollout]:
    """The finished rollouts on one instance, the reference first."""
    ids = [key_on(number, attempt.id) for attempt in attempts_on(folder, number)]
    return [folder.rollout(id) for id in ids if folder.has_rollout(id)]


def accepted_edits(folder: RunFolder) -> tuple[Edit, ...]:
    acceptance = folder.find(Acceptance, "acceptance")
    attempt = folder.find(Attempt, acceptance.attempt if acceptance else REFERENCE)
    return attempt.edits if attempt else ()


def adopted_edits(run: Run) -> tuple[Edit, ...]:
    """What is handed over. Where instances are held out, the accepted edits must have held on them."""
    holdout = run.folder.find(Holdout, "holdout")
    return accepted_edits(run.folder) if not run.manifest.held_out or (holdout and holdout.deploy) else ()
