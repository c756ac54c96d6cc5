"""The attempts at one task, under the names that a reader sees, with what is stored about each."""

from collections.abc import Sequence
from functools import cached_property

from optimizer.evaluate.evidence import USERS_SOURCES, Finding, Findings, merit
from optimizer.evaluate.sources.judge import Judgement
from optimizer.evaluate.sources.written_checks import CheckList, CheckRun
from optimizer.loop.records import REFERENCE, attempts_on
from optimizer.report.names import purpose, renamed
from optimizer.rollouts.folder import RunFolder, key_on
from optimizer.runs.result import Result


class Attempts:
    def __init__(self, folder: RunFolder, number: str, result: Result, names: Sequence[str] = ()) -> None:
        """`number` is that of one instance of a set. `names` replace the usual ones, in order."""
        self.folder, self.number, self.result = folder, number, result
        self.planned = {key_on(number, attempt.id): attempt for attempt in attempts_on(folder, number)}
        self.rollouts = {id: folder.rollout(id) for id in self.planned if folder.has_rollout(id)}
        self.first = self.rollouts.get(key_on(number, REFERENCE))
        self.winner = self.rollouts.get(result.winner or "")
        self.judgements: tuple[Judgement, ...] = result.selection.judgements if result.selection else ()
        later = (f"attempt {place}" for place in range(2, len(self.planned) + 1))
        self._names = dict(zip(self.planned, names or ["the first attempt", *later], strict=False))

    def name(self, id: str) -> str:
        """As it stands inside a sentence."""
        return self._names.get(id) or f"the {purpose(id)}"

    def title(self, id: str) -> str:
        return self.name(id).removeprefix("the ").capitalize()

    def renamed(self, text: str) -> str:
        return renamed(text, self.name)

    def users_findings(self, id: str) -> list[Finding]:
        stored = (self.folder.find(Findings, f"{id}.{source}") for source in USERS_SOURCES)
        return [finding for each in stored if each for finding in each.findings]

    def deciding_findings(self, one: str, other: str) -> tuple[list[Finding], list[Finding]]:
        """Those of the user's first source that tells two attempts apart."""
        for source in USERS_SOURCES:
            a, b = ([f for f in self.users_findings(id) if f.source == source] for id in (one, other))
            if a and b and merit(a) != merit(b):
                return a, b
        return [], []

    @cached_property
    def written_checks(self) -> dict[str, dict[str, bool]]:
        """For each attempt, whether each claim holds. Only checks that caught a spoiled copy count."""
        written = self.folder.find(CheckList, key_on(self.number, "checks")) or CheckList()
        holds: dict[str, dict[str, bool]] = {id: {} for id in self.rollouts}
        for number, check in enumerate(written.checks):
            runs = {id: run for id in holds if (run := self.folder.find(CheckRun, f"{id}.{number}"))}
            if any(run.caught_spoiled for run in runs.values()):
                for id, run in runs.items():
                    holds[id][check.claim] = run.passed
        return holds
