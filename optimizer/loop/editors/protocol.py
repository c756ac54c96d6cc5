"""What every editor does."""

from collections.abc import Sequence
from typing import Protocol

from harness_components.edit import Edit
from optimizer.loop.editors.brief import Brief
from optimizer.loop.records import EditVerdict, Proposal


class Editor(Protocol):
    async def propose(self, brief: Brief) -> Proposal:
        """Edits that passed `brief.vet`. One that did not goes back once, and is then refused."""

    async def merge(self, brief: Brief, helped: Sequence[EditVerdict]) -> list[Edit]:
        """The edits that helped, revised to stand together, the most important first."""


class WaitingForEditor(Exception):
    """The run stops until a person has made the edits; the message says where."""
