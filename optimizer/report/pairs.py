"""Each rollout beside the one that it was set against, and the links to their steps."""

from typing import NamedTuple

from optimizer.loop.records import REFERENCE
from optimizer.report.attempts import Attempts
from optimizer.report.citations import Citation
from optimizer.rollouts.folder import key_on
from optimizer.trajectory.contrast import FileDiff, contrast
from optimizer.trajectory.types import Rollout, Step


class Row(NamedTuple):
    steps: tuple[Step | None, ...]
    same: bool = False


class Pair(NamedTuple):
    sides: tuple[Rollout, ...]
    """The candidate comes last. A reference with no candidate stands alone."""
    rows: list[Row]
    files: tuple[FileDiff, ...] = ()

    @property
    def id(self) -> str:
        return self.sides[-1].id

    def anchor(self, rollout: str, step: int, event: str = "") -> str:
        """An event is a call, a guard's action or a signal, such as `guard-1`. Step 0 comes before all."""
        return f"{self.id}.{rollout}.{step}" + f".{event}" * bool(event)


class Pairs:
    def __init__(self, attempts: Attempts) -> None:
        self.rollouts, number = attempts.rollouts, attempts.number
        reference = key_on(number, REFERENCE)
        against = {id: key_on(number, attempts.planned[id].against or REFERENCE) for id in self.rollouts}
        self.all = [self._pair(other, id) for id, other in against.items() if id != reference]
        if reference in self.rollouts and not self._showing(reference):
            self.all.insert(0, _alone(self.rollouts[reference]))
        self.steps_shown = sum(len(side.trajectory.steps) for pair in self.all for side in pair.sides)

    def link(self, cited: Citation | None, beside: str | None = None) -> str | None:
        """The anchor of what is cited, next to `beside` if the two form a pair."""
        if not cited or not (pairs := self._showing(cited.rollout)):
            return None
        wanted = (pair for name in (beside, cited.rollout) for pair in pairs if pair.id == name)
        return next(wanted, pairs[0]).anchor(*cited)

    def _showing(self, rollout: str | None) -> list[Pair]:
        return [pair for pair in self.all if any(side.id == rollout for side in pair.sides)]

    def _pair(self, against: str, id: str) -> Pair:
        before, after = self.rollouts.get(against), self.rollouts[id]
        if not before:
            return _alone(after)
        found = contrast(before, after)
        rows = [Row((each.reference, each.candidate), each.same) for each in found.steps]
        return Pair((before, after), rows, found.files)


def _alone(rollout: Rollout) -> Pair:
    return Pair((rollout,), [Row((step,)) for step in rollout.trajectory.steps])
