"""What a set of tasks hands back, as its `result.json` holds it."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, computed_field

from case_library import Verdict
from harness_components.edit import Edit
from optimizer.evaluate.evidence import Basis
from optimizer.loop.records import EditVerdict, Holdout
from optimizer.models.ledger import Tokens
from optimizer.runs.result import RolloutSummary, RunFailedError, Status

Standing = Literal["helped_on_several", "kept", "carried_unharmed", "left_out"]


class TaskOutcome(BaseModel, frozen=True):
    task: str
    status: Status | Literal["not_started"]
    out: Path
    """This task's folder, with its own result.json."""
    held_out: bool = False
    basis: Basis = "unverified"
    below_full_marks: bool = False
    doubts: tuple[str, ...] = ()
    deliverables: tuple[Path, ...] = ()
    adopted: tuple[str, ...] = ()
    tokens: int
    usd: float | None
    error: str | None = None

    @property
    def has_delivered(self) -> bool:
        return self.status in ("improved", "better_rerun", "kept_reference", "completed")


class TaskRollout(RolloutSummary, frozen=True):
    task: str


class Contrast(BaseModel, frozen=True):
    """A rollout with a component against one without. Only earlier releases stored these."""

    task: str
    verdict: Verdict
    evidence: str
    came_into_play: bool
    reused: bool
    """The task's own run had paid for it."""


class GeneralComponent(BaseModel, frozen=True):
    name: str
    files: tuple[str, ...]
    standing: Standing
    reason: str
    made_from: str | None = None
    helped_on: tuple[str, ...] = ()
    hurt_on: tuple[str, ...] = ()
    carried_into_play_on: tuple[str, ...] = ()
    checks: tuple[Contrast, ...] = ()

    @classmethod
    def of(cls, edit: Edit, standing: Standing, reason: str, **more: Any) -> "GeneralComponent":
        return cls(
            name=edit.name, files=(*edit.files, *edit.removes), standing=standing, reason=reason, **more
        )


class Batch(BaseModel, frozen=True):
    version: Literal[1] = 1
    status: Status
    summary: str
    out: Path
    command: Literal["run", "optimize"] | None = None
    """None in the results of earlier releases."""
    holdout: Holdout | None = None
    harness: Path | None = None
    candidate: Path | None = None
    """A learned harness that did not hold on the held-out instances."""
    tasks: tuple[TaskOutcome, ...]
    edits: tuple[EditVerdict, ...] = ()
    components: tuple[GeneralComponent, ...] = ()
    """Every candidate for `harness/`, those left out too."""
    rollouts: tuple[TaskRollout, ...]
    tokens: Tokens
    usd: float | None
    check_tokens: int = 0
    """The part of `tokens` that went on checking the harness."""
    budget_spent: bool = False
    resumable: bool = False
    """Something broke off or waits, and `resume` would try it again."""
    warnings: tuple[str, ...] = ()
    error: str | None = None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def adopted(self) -> tuple[str, ...]:
        """What `harness/` holds on top of the starting harness."""
        return tuple(each.name for each in self.components if each.standing != "left_out")

    def moved_to(self, out: Path) -> Self:
        """The same result, with its paths in the folder where the set now lies."""

        def moved(value: Any) -> Any:
            if isinstance(value, dict):
                return {name: moved(each) for name, each in value.items()}
            if isinstance(value, tuple | list):
                return [moved(each) for each in value]
            is_inside = isinstance(value, Path) and value.is_relative_to(self.out)
            return out / value.relative_to(self.out) if is_inside else value

        return self.model_validate(moved(self.model_dump())) if out != self.out else self

    @property
    def exit_code(self) -> int:
        statuses = [self.status, *(task.status for task in self.tasks if self.command == "run")]
        return int(any(status in ("no_deliverable", "failed", "not_started") for status in statuses))


class BatchFailedError(RunFailedError):
    """The work had to stop. What was done so far is in `result`, and `resume` goes on from there."""

    result: Batch  # type: ignore[assignment]

    def __init__(self, result: Batch) -> None:
        Exception.__init__(self, result.error)
        self.result = result
