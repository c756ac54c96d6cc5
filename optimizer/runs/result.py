"""What a run hands back, as `result.json` holds it."""

from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel

from optimizer.disclosure import DisclosureCard
from optimizer.errors import HarnessoptError
from optimizer.evaluate.evidence import Basis
from optimizer.loop.records import REFERENCE, EditVerdict, Selection
from optimizer.models.ledger import Tokens
from optimizer.rollouts.run import RoleFailure
from optimizer.runs.handover import Handover
from optimizer.trajectory.types import Signal, Stop

Status = Literal[
    "improved",
    "better_rerun",
    "kept_reference",
    "completed",
    "no_deliverable",
    "failed",
    "waiting_for_editor",
]


class RolloutSummary(BaseModel, frozen=True):
    id: str
    stage: str
    files: Path
    harness: str
    edits: tuple[str, ...]
    steps: int
    stop: Stop
    deliverables: tuple[str, ...]
    signals: tuple[Signal, ...]
    tokens: int
    usd: float | None
    error: str | None = None


class Result(BaseModel, frozen=True):
    version: Literal[1] = 1
    status: Status
    summary: str
    """The outcome in a sentence or two."""
    task: str
    out: Path
    deliverables: tuple[Path, ...] = ()
    basis: Basis = "unverified"
    """The best evidence that vouches for what ships."""
    below_full_marks: bool = False
    """The user's metric or grading scored what ships, and gave it less than full marks."""
    handover: Handover = Handover()
    harness: Path | None = None
    winner: str | None = None
    selection: Selection | None = None
    confirmed_by: tuple[str, ...] | None = None
    """The other faultless rollouts that delivered what ships. None unless the run goes by agreement."""
    rollouts: tuple[RolloutSummary, ...] = ()
    edits: tuple[EditVerdict, ...] = ()
    adopted: tuple[str, ...] = ()
    """The edits that `harness/` holds on top of the starting harness."""
    recalled: tuple[str, ...] = ()
    case: str | None = None
    tokens: Tokens
    usd: float | None
    """None where a model's price is unknown."""
    budget_spent: bool = False
    editor_failed: bool = False
    failures: tuple[RoleFailure, ...] = ()
    warnings: tuple[str, ...] = ()
    error: str | None = None
    disclosure: DisclosureCard | None = None

    def moved_to(self, out: Path) -> Self:
        """The same result, with its paths in the folder where the run now lies."""
        deliverables = tuple(out / path.relative_to(self.out) for path in self.deliverables)
        rollouts = tuple(
            r.model_copy(update={"files": out / r.files.relative_to(self.out)}) for r in self.rollouts
        )
        return self.model_copy(
            update={
                "out": out,
                "deliverables": deliverables,
                "rollouts": rollouts,
                "harness": out / "harness",
            }
        )

    @property
    def reference(self) -> RolloutSummary | None:
        """The first rollout, which is what a plain run would have been."""
        return next((rollout for rollout in self.rollouts if rollout.id.partition("@")[0] == REFERENCE), None)

    @property
    def failed_roles(self) -> tuple[str, ...]:
        return tuple(
            sorted(
                {failure.role for failure in self.failures} | ({"editor"} if self.editor_failed else set())
            )
        )

    @property
    def exit_code(self) -> int:
        return 1 if self.status in ("no_deliverable", "failed") else 0


class RunFailedError(HarnessoptError):
    """A model could not be used. What was done so far is in `result`, and `resume` goes on from there."""

    def __init__(self, result: Result) -> None:
        super().__init__(result.error)
        self.result = result
