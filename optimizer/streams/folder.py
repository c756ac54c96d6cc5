"""The folder of a stream. Task folders are numbered, not named, because an agent can see its own path."""

from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from harness_components.harness import Harness
from office_tasks import Task
from optimizer.models.ledger import Bill, Ledger, total_bill
from optimizer.rollouts.folder import RunFolder, numbered
from optimizer.runs.result import Result, Status
from optimizer.settings import Settings
from optimizer.streams import PLAN_FILE
from optimizer.streams.entries import Entry
from optimizer.support.json_files import read_json


class Plan(BaseModel, frozen=True):
    version: Literal[1, 2] = 2
    command: Literal["run", "optimize"]
    """Only earlier releases optimized as a stream."""
    tasks: tuple[Entry | str | Task, ...]
    """Version 1 has no entries."""
    settings: Settings
    harness: Harness


class Slot(RunFolder):
    """One task of a stream, and the folder of its run."""

    def __init__(self, path: Path, entry: Entry) -> None:
        super().__init__(path)
        self.entry = entry
        self.check_ledger = self.path / "checks.db"
        self.error: str | None = None
        """A failure that left no result."""

    def outcome(self) -> Result | None:
        return read_json(self.result, Result).moved_to(self.path) if self.result.exists() else None

    @property
    def status(self) -> Status | None:
        return result.status if (result := self.outcome()) else None

    @property
    def finished(self) -> bool:
        return self.status not in (None, "failed", "waiting_for_editor")


class StreamFolder:
    def __init__(self, path: Path) -> None:
        self.path = path.expanduser().resolve()
        self.plan = read_json(self.path / PLAN_FILE, Plan)
        self.result = self.path / "result.json"
        self.shared = self.path / "shared"
        entries = [each if isinstance(each, Entry) else Entry.of(each) for each in self.plan.tasks]
        self.slots = [Slot(self.path / "tasks" / numbered(index), each) for index, each in enumerate(entries)]

    @property
    def settings(self) -> Settings:
        """A stream that may not use the user's library learns through one of its own."""
        settings = self.plan.settings
        if self.plan.command == "optimize" and settings.library is False:
            return settings.model_copy(update={"library": self.path / "library.db", "frozen_library": False})
        return settings

    def bill(self) -> Bill:
        return bill_of(path for slot in self.slots for path in (slot.ledger, slot.check_ledger))


def bill_of(ledgers: Iterable[Path]) -> Bill:
    """The sum of those ledgers that exist."""
    bills = []
    for path in filter(Path.exists, ledgers):
        with closing(Ledger(path)) as ledger:
            bills.append(ledger.bill())
    return total_bill(bills)
