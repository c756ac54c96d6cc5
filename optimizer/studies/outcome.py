"""What a study hands back, as its `result.json` holds it. folder.py lays out the rest of the folder."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from optimizer.disclosure import DisclosureCard
from optimizer.models.ledger import Tokens
from optimizer.studies.analysis import Analysis
from optimizer.studies.arms import Topic
from optimizer.studies.statistics.intervals import Estimate
from optimizer.studies.statistics.paired import Difference

Verdict = Literal["higher", "lower", "unclear", "unmeasured"]
"""`higher` and `lower` only where the interval excludes zero."""


class ArmName(BaseModel, frozen=True):
    """`model` and `harness` are the columns of the CSV files, and name a cell of the analysis."""

    model: str
    harness: str
    unseen: bool = False
    """Single runs on unseen instances. These stand in unseen.csv, and all others in results.csv."""


class ArmSummary(ArmName, frozen=True):
    description: str
    card: DisclosureCard | None
    """Over all the arm's scored runs; None if it has none."""
    rollouts: float | None
    distinct_rollouts: float | None
    """Both are means for one run. Rollouts are distinct if their deliverables differ."""


class Claim(BaseModel, frozen=True):
    """One arm less another, paired by task."""

    topic: Topic
    arm: ArmName
    against: ArmName
    difference: Difference | None
    verdict: Verdict
    sentence: str


class Split(BaseModel, frozen=True):
    """Where an arm's gain came from. The three parts add up to the total."""

    arm: ArmName
    total: Estimate
    stock: Estimate
    editor: Estimate
    selection: Estimate


class Reversal(BaseModel, frozen=True):
    """The optimized weak model against the strong model's default."""

    before: Difference | None
    """Weak default less strong default."""
    after: Difference | None
    """Weak optimized less strong default."""
    reversed: bool
    """By the means."""
    survives_interval: bool
    """Both intervals exclude zero."""


class BreakEven(BaseModel, frozen=True):
    unit: Literal["usd", "tokens"]
    runs: int | Literal["never"] | None
    """Runs of the frozen harness that repay one optimization. None where that was not measured."""
    reason: str


class Ranking(BaseModel, frozen=True):
    weak: str
    strong: str
    shipped: Reversal
    frozen: Reversal
    optimization_tokens: float | None
    optimization_usd: float | None
    """Both are the weak model's means for one task."""
    break_even: BreakEven


class Missing(BaseModel, frozen=True):
    arm: ArmName
    task: str
    run: str
    reason: str


class Line(BaseModel, frozen=True):
    """A claim as a row of the table of paired differences."""

    comparison: str
    scores: str
    difference: str
    interval: str
    cost: str
    verdict: Verdict


class Opening(BaseModel, frozen=True):
    headline: str
    found: str
    trust: str
    cost: str
    certainty: Literal["clear", "mixed", "unclear"]
    """Whether the intervals of what the headline states exclude zero."""
    lines: tuple[Line, ...]
    """The most important first."""
    shown: int
    """How many of the lines fit into a short answer."""

    @property
    def paragraphs(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.headline, self.found, self.trust, self.cost)))


class StudyResult(BaseModel, frozen=True):
    version: Literal[1] = 1
    study: str
    """self-edit, weak-vs-strong, ablation, sensitivity, or the name of a study file."""
    status: Literal["completed", "incomplete"]
    answer: tuple[str, ...]
    """What was found, how far to trust it, and what it cost."""
    opening: Opening | None = None
    """The answer in its parts, with its table. None in the results of earlier releases."""
    findings: tuple[str, ...] = ()
    """What else the study found."""
    summary: str
    """The answer and its table, as text for a terminal."""
    out: Path
    arms: tuple[ArmSummary, ...]
    claims: tuple[Claim, ...]
    ranking: Ranking | None
    splits: tuple[Split, ...]
    analysis: Analysis
    """Of results.csv, whose `folder` column names each run's folder, relative to `out`."""
    unseen_analysis: Analysis | None
    """Of unseen.csv."""
    missing: tuple[Missing, ...]
    notes: tuple[str, ...]
    tokens: Tokens
    usd: float | None
    """Every arm billed as if it had run alone."""
    spent_tokens: int
    spent_usd: float | None = None
    """Both are what the arms really used, each shared rollout counted once."""
    grading_tokens: int

    @property
    def exit_code(self) -> int:
        return 0 if self.status == "completed" else 1
