"""Why the delivered attempt beat each other one. Every reason is read from the run's records."""

import re
from collections.abc import Iterator

from optimizer.evaluate.evidence import merit
from optimizer.evaluate.sources.judge import Judgement
from optimizer.evaluate.sources.signals import SLIGHT, doubts
from optimizer.report.attempts import Attempts
from optimizer.report.diffs import first_change
from optimizer.report.scrub import named_keys
from optimizer.report.wording import sentence
from optimizer.support.secrets import without_secrets
from optimizer.support.text import counted
from optimizer.trajectory.contrast import contrast
from optimizer.trajectory.types import Rollout

_LETTERS = re.compile(r"\(A is (\S+), B is (\S+)\.\) ?")
_MOST_FILES = 3


class Rivalry:
    """One attempt that lost, against the one that is delivered."""

    def __init__(self, attempts: Attempts, rival: Rollout, winner: Rollout) -> None:
        self._attempts, self._rival, self._winner = attempts, rival, winner
        self._title = attempts.title(rival.id)
        self._contrast = contrast(rival, winner)
        self._theirs, self._ours = attempts.deciding_findings(rival.id, winner.id)
        self._met = [j for j in attempts.judgements if {j.incumbent, j.challenger} == {rival.id, winner.id}]
        self.evidence = self._evidence()
        """What shows the rival to be worse. Empty if it lost a tie."""

    @property
    def reasons(self) -> list[str]:
        if self.evidence:
            return [*self.evidence, *self._differences()]
        if self._was_better():
            return [f"{self._title} did better than the delivered work.", *self._differences()]
        if self._contrast.same_deliverables:
            return [f"{self._title} gave the same result."]
        tie = (
            f"The judge saw a tie with {self._name}"
            if self._tied()
            else f"Nothing shows {self._name} to be worse"
        )
        return [f"{tie}, although the results differ.", *self._differences()]

    @property
    def _name(self) -> str:
        return self._attempts.name(self._rival.id)

    def _evidence(self) -> list[str]:
        """As in the evaluator, a lower source does not overrule a higher one."""
        if self._was_better():
            return []
        if by_user := self._by_user():
            return [*by_user, *self._by_judge()]
        if self._tied() or self._contrast.same_deliverables:
            return []
        faults = self._faults()
        grave = [line for line, weight in faults if weight > SLIGHT]
        found = [*grave, *self._by_judge(), *self._by_written_checks()]
        return found or [*self._by_agreement(), *(line for line, _ in faults)]

    def _was_better(self) -> bool:
        """A recipe that selects nothing delivers its last attempt, however that did."""
        if self._theirs or self._ours:
            return merit(self._theirs) > merit(self._ours)
        return any(each.preferred == self._rival.id for each in self._met)

    def _tied(self) -> bool:
        """Work that is missing loses, whatever the judge saw."""
        lacks = not self._rival.changed_files and any(
            s.kind == "missing_deliverable" for s in self._rival.signals
        )
        return not lacks and any(not (each.preferred or each.ignored or each.disputes) for each in self._met)

    def _by_user(self) -> list[str]:
        theirs, ours, selection = self._theirs, self._ours, self._attempts.result.selection
        if theirs or ours:
            before = [f"{self._title}: {sentence(each.feedback)}" for each in theirs if each not in ours]
            return [*before, *(f"Now: {sentence(each.feedback)}" for each in ours if each not in theirs)]
        # A file that will not open, and all that an earlier release ruled out, has no finding of the user's.
        faults = selection.disqualified if selection else {}
        only_rival = self._rival.id in faults and self._winner.id not in faults
        return [f"{self._title}: {sentence(faults[self._rival.id])}"] if only_rival else []

    def _by_judge(self) -> list[str]:
        id = self._rival.id
        lost = [j for j in self._attempts.judgements if id in (j.incumbent, j.challenger)]
        lost = [each for each in lost if each.preferred not in (None, id)]
        lost.sort(key=lambda each: each.preferred != self._winner.id)
        return [judges_words(self._attempts, each) for each in lost[:1]]

    def _faults(self) -> list[tuple[str, int]]:
        """The rival's faults of kinds that the winner is free of, the gravest first."""
        theirs = doubts(self._rival.model_copy(update={"signals": self._contrast.gone}))
        ours = doubts(self._winner)
        ranked = sorted((fault for fault in theirs if fault not in ours), key=lambda fault: -theirs[fault])
        return [(f"{self._title}: {sentence(fault)}", theirs[fault]) for fault in ranked]

    def _by_written_checks(self) -> Iterator[str]:
        theirs, ours = (self._attempts.written_checks[each.id] for each in (self._rival, self._winner))
        for claim in (claim for claim, holds in theirs.items() if not holds and ours.get(claim)):
            yield f"{self._title} fails a model-written check that the delivered work passes: “{claim}”"

    def _by_agreement(self) -> Iterator[str]:
        if self._attempts.result.basis == "agreed" and not self._attempts.written_checks[self._winner.id]:
            yield f"{self._title} differs from the result that independent attempts or programs agree on."

    def _differences(self) -> Iterator[str]:
        changed = [file for file in self._contrast.files if file.status == "changed"]
        keys = named_keys(self._attempts.folder.manifest().settings)
        for file in changed[:_MOST_FILES]:
            # Keys go first, since half of one is no longer recognized.
            if change := first_change(without_secrets(file.diff, keys)):
                place = f"{file.path}, {change.place}" if change.place else file.path
                new, old = (f"“{text}”" if text else "nothing" for text in (change.new, change.old))
                more = ", among other changes" * change.more
                yield f"{place} has {new} where {self._name} had {old}{more}."
        if changed[_MOST_FILES:]:
            yield f"The two also differ in {counted(len(changed) - _MOST_FILES, 'more file')}."


def rivalries(attempts: Attempts) -> dict[str, Rivalry]:
    """Empty until the run has chosen work to deliver."""
    winner, result = attempts.winner, attempts.result
    if not winner or not result.selection or result.status == "no_deliverable":
        return {}
    return {id: Rivalry(attempts, each, winner) for id, each in attempts.rollouts.items() if id != winner.id}


def judges_words(attempts: Attempts, judgement: Judgement) -> str:
    """The judge knew the two only by letters. These are explained, since an "A" may also be an article."""
    if not (letters := _LETTERS.match(judgement.reason)):
        return attempts.renamed(judgement.reason)
    a, b = (
        "the delivered work" if id == attempts.result.winner else attempts.name(id) for id in letters.groups()
    )
    return f"The judge, calling {a} A and {b} B: “{judgement.reason[letters.end() :]}”"
