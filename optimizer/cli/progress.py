"""Progress on standard error: live on a terminal, plain lines anywhere else."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from datetime import timedelta

from rich.console import Console, Group
from rich.live import Live
from rich.spinner import Spinner
from rich.table import Column, Table
from rich.text import Text

from optimizer.report.names import purpose, renamed
from optimizer.report.wording import harmless
from optimizer.runs.events import RESULT, Event, Progress
from optimizer.support.text import dollars, one_line

_QUIET_SECONDS = 30
"""A log hears of work in progress once it has been silent for this long."""
_LIVE_ROWS = 12


class Board:
    """What is under way in any number of runs, and what they have cost so far."""

    def __init__(self, console: Console, live: bool) -> None:
        self._console, self._live = console, live
        self._started = self._printed = time.monotonic()
        self._latest: dict[str, Event] = {}
        self._active: dict[tuple[str, str], Event] = {}
        self._open: set[tuple[str, str]] = set()
        self._spinner = Spinner("dots", style="cyan")

    def __call__(self, event: Event) -> None:
        if not self._latest:
            self._console.print(Text(one_line(harmless(event.task), 200), style="bold"), soft_wrap=True)
        # Replaced whole, because rich draws from a thread of its own.
        self._latest = {**self._latest, event.run: event}
        key = event.run, event.subject
        if event.state == "started":
            self._open.add(key)
        if event.state == "done":
            ended = (
                {each for each in self._open if each[0] == event.run} if event.subject == RESULT else {key}
            )
            self._open -= ended
            # A stage that did not announce its start may not announce its end either.
            self._active = {each: last for each, last in self._active.items() if each in self._open}
        else:
            self._active = {**self._active, key: event}
        if self._worth_a_line(event):
            self._printed = time.monotonic()
            self._console.print(self._line(event), soft_wrap=not self._live)

    def _worth_a_line(self, event: Event) -> bool:
        if event.state == "done":
            return event.subject != RESULT or self._several
        overdue = time.monotonic() - self._printed >= _QUIET_SECONDS
        return not self._live and (event.state == "started" or overdue)

    @property
    def _several(self) -> bool:
        return len(self._latest) > 1

    def _line(self, event: Event) -> Text:
        text = one_line(harmless(_in_words(event)), 300) or event.state
        if self._live:
            return Text.assemble(("• ", "dim"), (self._name(event), "bold"), f"  {text}")
        return Text(f"[{self._bill()}] {self._name(event)}: {text}")

    def _name(self, event: Event) -> str:
        compared = event.subject.removeprefix("compare-")
        subject = purpose(compared) if compared == event.subject else f"verdict on the {purpose(compared)}"
        return one_line(harmless(f"{event.task} {subject}" if self._several else subject), 120)

    def _bill(self) -> str:
        runs = list(self._latest.values())
        prices = [run.usd for run in runs if run.usd is not None]
        elapsed = timedelta(seconds=int(time.monotonic() - self._started))
        tokens = sum(run.tokens for run in runs)
        cost = f"{tokens:,} tokens, cost unknown"
        if len(prices) == len(runs):
            cost = f"{dollars(sum(prices))}, {tokens:,} tokens"
        return f"{elapsed}, {cost}" if tokens else str(elapsed)

    def __rich__(self) -> Group:
        active = list(self._active.values())
        rows = Table.grid(Column(), Column(no_wrap=True), padding=(0, 1))
        for event in active[:_LIVE_ROWS]:
            doing = one_line(harmless(event.text)) or "working"
            rows.add_row(self._spinner, Text.assemble((self._name(event), "bold"), f"  {doing}"))
        if not active:
            rows.add_row(self._spinner, Text("working" if self._latest else "starting"))
        more = f"and {len(active) - _LIVE_ROWS} more; " if len(active) > _LIVE_ROWS else ""
        return Group(rows, Text(f"  {more}{self._bill()}", style="dim"))


def _in_words(event: Event) -> str:
    """A selection's text opens with the winner's id."""
    first, stop, rest = event.text.partition(". ")
    return purpose(first) + stop + renamed(rest) if event.subject == "select" else renamed(event.text)


@contextmanager
def watching() -> Iterator[Progress]:
    console = Console(stderr=True, force_terminal=sys.stderr.isatty())
    board = Board(console, live=console.is_interactive)
    with Live(board, console=console, transient=True) if console.is_interactive else nullcontext():
        yield board
