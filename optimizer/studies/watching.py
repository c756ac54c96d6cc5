"""A study's many runs, told to its watcher as one run with one bill."""

from dataclasses import dataclass, field
from typing import Literal

from optimizer.runs.events import RESULT, Event, Progress
from optimizer.studies.folder import Record


@dataclass
class StudyProgress:
    study: str
    total: int
    progress: Progress | None
    done: int = 0
    tokens: int = 0
    usd: float | None = 0
    under_way: dict[str, Event] = field(default_factory=dict)

    def relay(self, event: Event) -> None:
        """`event.run` is the group's id followed by the arm's."""
        self.under_way[event.run] = event
        if event.subject != RESULT:
            self._tell(f"{event.task}, {event.subject}", event.state, event.text)

    def count(self, run: str, record: Record, *, new: bool) -> None:
        row = record.row
        self.under_way.pop(run, None)
        self.done += 1
        if not record.failure:
            self.tokens += record.tokens.total
            self.usd = None if self.usd is None or row.usd is None else self.usd + row.usd
        if new:
            outcome = f"missing: {record.failure}" if record.failure else f"scored {row.score:g}"
            text = f"{row.task}, {row.model}, {row.harness}: {outcome}"
            self._tell(f"{self.done} of {self.total}", "done", text)

    def _tell(self, subject: str, state: Literal["started", "working", "done"], text: str) -> None:
        if self.progress:
            prices = [self.usd, *(each.usd for each in self.under_way.values())]
            tokens = self.tokens + sum(each.tokens for each in self.under_way.values())
            usd = None if None in prices else sum(filter(None, prices))
            self.progress(Event(self.study, subject, state, text, tokens, usd))
