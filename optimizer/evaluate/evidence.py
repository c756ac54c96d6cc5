"""What a source of evidence is, and what it says."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Annotated, Literal, Protocol

from pydantic import AfterValidator, BaseModel

from optimizer.rollouts.run import Instance, Run
from optimizer.support.secrets import without_secrets
from optimizer.trajectory.types import Rollout

Basis = Literal["checked", "judged", "agreed", "unverified"]
USERS_SOURCES = ("output", "expected", "check", "metric", "grading")


class Finding(BaseModel, frozen=True):
    """One thing that a source found about one rollout."""

    source: str
    feedback: Annotated[str, AfterValidator(lambda text: without_secrets(text))]
    passed: bool = True
    score: float = 0
    """Higher is better. Only scores of one source are compared."""


class Findings(BaseModel, frozen=True):
    findings: tuple[Finding, ...] = ()


class Preference(BaseModel, frozen=True):
    better: str | None = None
    """The id of the better rollout, or None for a tie."""
    reason: str
    basis: Basis = "unverified"


class Source(Protocol):
    async def findings(self, rollout: Rollout) -> tuple[Finding, ...]: ...

    async def prefer(self, one: Rollout, other: Rollout) -> Preference | None:
        """None leaves the question to the sources below."""


class Scorer(ABC):
    """A source that looks at one rollout at a time. Fewer failures are better, and then a higher score."""

    name: str
    basis: Basis = "unverified"

    def __init__(self, run: Run, instance: Instance) -> None:
        self.run, self.instance = run, instance

    @abstractmethod
    async def examine(self, rollout: Rollout) -> list[Finding]: ...

    async def findings(self, rollout: Rollout) -> tuple[Finding, ...]:
        async def examine() -> Findings:
            return Findings(findings=tuple(await self.examine(rollout)))

        return (await self.run.folder.once(Findings, f"{rollout.id}.{self.name}", examine)).findings

    async def prefer(self, one: Rollout, other: Rollout) -> Preference | None:
        found = {each.id: await self.findings(each) for each in (one, other)}
        worse, better = sorted(found, key=lambda id: merit(found[id]))
        if merit(found[worse]) == merit(found[better]):
            return None
        lacking = [each for each in found[worse] if each not in found[better]]
        against = min(lacking or found[better], key=lambda each: (each.passed, each.score))
        reason = f"Against {worse}: {against.feedback}" if lacking else f"For {better}: {against.feedback}"
        return Preference(better=better, reason=reason, basis=self.basis)


def known_merit(run: Run, rollout: Rollout) -> list[tuple[int, float]]:
    """By the user's findings that are stored already, for a run that cannot ask for more."""
    stored = (run.folder.find(Findings, f"{rollout.id}.{name}") for name in USERS_SOURCES)
    return [merit(each.findings if each else ()) for each in stored]


def merit(findings: Sequence[Finding]) -> tuple[int, float]:
    return -sum(not each.passed for each in findings), sum(each.score for each in findings)
