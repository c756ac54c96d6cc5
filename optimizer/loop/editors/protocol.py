"""What an editor is shown, and what it answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from harness_components.edit import Edit, Scope
from harness_components.harness import Harness
from optimizer.loop.records import Finding, Proposal, Recall
from optimizer.loop.vetting import Vetter
from optimizer.models.ledger import CallTag
from optimizer.trajectory.types import Rollout


@dataclass(frozen=True)
class Brief:
    tag: CallTag
    round: int
    harness: Harness
    reference: Rollout | None
    """None in the ablation that hides it."""
    scopes: tuple[Scope, ...]
    offers: Recall
    earlier: tuple[Finding, ...]
    vet: Vetter


class Editor(Protocol):
    trusts_signals: bool
    """Whether a silenced signal settles a verdict, because this editor's own reading is worth less."""

    async def propose(self, brief: Brief) -> Proposal:
        """Edits that passed `brief.vet`. One that did not goes back once, and is then refused."""

    async def merge(self, brief: Brief, helped: Sequence[Finding]) -> list[Edit]:
        """The edits that helped, revised to stand together, the most important first."""


class WaitingForEditor(Exception):
    """The run stops until a person has made the edits; the message says where."""
