"""What is remembered: components, the edits that tried them, and cases."""

import hashlib
import json
from datetime import UTC, datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, AwareDatetime, BaseModel, Field

from harness_components.upgrade import current

Scope = Literal["behavior", "domain"]
Verdict = Literal["helped", "no_effect", "hurt", "confounded", "invalid", "untested"]


class Record(BaseModel, frozen=True, extra="forbid", defer_build=True):
    """Validators are built at first use, which keeps the import quick."""


class Component(Record, frozen=True):
    """One named unit that an edit adds. For an always-on file, the text is the paragraph to append."""

    name: str
    description: str = ""
    files: dict[str, Annotated[str, AfterValidator(current)]]
    signals: tuple[str, ...] = ()

    @property
    def id(self) -> str:
        return hashlib.sha256(json.dumps(self.files, sort_keys=True).encode()).hexdigest()[:32]

    @property
    def texts(self) -> list[str]:
        return [self.name, self.description, *self.signals, *self.files, *self.files.values()]


class Trial(Record, frozen=True):
    """One edit of a case, or one component that its warm start carried, and what came of it."""

    component: Component
    scope: Scope
    verdict: Verdict
    evidence: str = ""
    contrasted: bool = False
    """The verdict rests on a run that lacked the component."""
    came_into_play: bool | None = None
    """None where no run can show it, as for always-on text."""
    carried: bool = False
    """The component stood in the first rollout, by warm start."""
    rewritten: bool = False
    """The component stands in for one that helped but was private. It has never run."""

    @property
    def counts(self) -> bool:
        """Whether the verdict enters the component's track record."""
        return self.contrasted and self.verdict in ("helped", "no_effect", "hurt")

    @property
    def helped(self) -> bool:
        return self.counts and self.verdict == "helped"


class Solution(Record, frozen=True):
    """Says that a run solved its jobs, and under which harness. Both are given as hashes."""

    jobs: tuple[Annotated[str, Field(pattern=r"^[0-9a-f]+$")], ...]
    harness: str
    editor: str = ""
    """The only editor for which it holds, if it is not for all."""


class Case(Record, frozen=True):
    id: str = Field(min_length=1, max_length=200)
    description: str
    keywords: tuple[str, ...] = ()
    """Only for finding the case. They can hint at a client's business, so no editor or export gets them."""
    domain: str = ""
    agent: str = ""
    model: str = ""
    signals: tuple[str, ...] = ()
    edits: tuple[Trial, ...] = ()
    adopted: tuple[Component, ...] = ()
    solution: Solution | None = None
    """Like the keywords, it stays in the library that it was archived in."""
    status: str = ""
    tokens: int = Field(default=0, ge=0)
    lesson: str = ""
    created: AwareDatetime = Field(default_factory=lambda: datetime.now(UTC).replace(microsecond=0))
    imported: bool = False

    @property
    def components(self) -> tuple[Component, ...]:
        return (*(trial.component for trial in self.edits), *self.adopted)

    @property
    def texts(self) -> list[str]:
        """All the free text that the case holds."""
        held = (text for component in self.components for text in component.texts)
        return [self.id, self.agent, self.model, self.status, self.summary, *held]

    @property
    def summary(self) -> str:
        """The case as an editor reads it, without the components' files. Recall budgets for this text."""
        lines = [
            f"Task: {self.description}",
            self.domain and f"Domain: {self.domain}",
            self.signals and f"Signals: {', '.join(self.signals)}",
            *(
                f"- {t.component.name} ({t.scope}, {t.verdict}): {t.component.description} {t.evidence}"
                for t in self.edits
            ),
            self.lesson and f"Lesson: {self.lesson}",
        ]
        return "\n".join(line.rstrip() for line in lines if line)


class TrackRecord(Record, frozen=True):
    """The contrasted verdicts on a component and its near-duplicates, at most one a case."""

    tried: int = 0
    helped: int = 0
    hurt: int = 0
    imported: int = 0
    """How many of the trials come from imported cases."""
