"""What a study found, in a headline and a few plain sentences."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from optimizer.studies.arms import Arm
from optimizer.studies.comparisons import Compared
from optimizer.studies.names import Names
from optimizer.studies.outcome import StudyResult
from optimizer.studies.plan import Plan
from optimizer.studies.statistics.table import TIE
from optimizer.support.text import counted, listed


class Finding(NamedTuple):
    sentences: list[str]
    """The headline first."""
    rests_on: list[Compared]
    """The comparisons that the headline states."""


@dataclass(frozen=True)
class Found:
    plan: Plan
    names: Names
    result: StudyResult
    compared: Sequence[Compared]
    """The most important first."""

    def finding(self) -> Finding:
        kinds = (self._overtaking, self._ablation, self._gain, self._wordings, self._rivals)
        return next((found for kind in kinds if (found := kind())), None) or self._alone()

    def about(self, topic: str) -> list[Compared]:
        return [each for each in self.compared if each.claim.topic == topic]

    def _overtaking(self) -> Finding | None:
        ranking = self.result.ranking
        lead = next((each for each in self.about("rival") if each.arm.method.does == "optimize"), None)
        if not (lead and ranking and (before := ranking.shipped.before) and before.scores):
            return None
        weak, strong, gap = self._model(lead.arm), self._model(lead.against), lead.difference.gain.mean
        if before.gain.mean >= -TIE:
            headline = f"{weak} did not start behind {strong}, so there was no gap to close."
        else:
            verb = "stayed behind" if lead.is_clear else "did not overtake"
            if abs(gap) <= TIE:
                verb = "drew level with"
            elif gap > 0:
                verb = "overtook" if ranking.shipped.survives_interval else "may have overtaken"
            headline = f"With an optimized harness, {weak} {verb} {strong}."
        scores = (
            f"The weak model, {weak}, went from {before.scores[0]:.1f} to {lead.scores[0]} points of 100 "
            f"{self._edited(lead.arm)} for each task. A plain run of the strong one scored {lead.scores[1]}."
        )
        return Finding([headline, scores, *self._unseen(lead)], [lead])

    def _ablation(self) -> Finding | None:
        changes = [each for each in self.about("ablation") if each.arm.method.topic == "ablation"]
        if not changes:
            return None
        changes = [each for each in changes if each.arm.model == changes[0].arm.model]
        changes = [each._replace(among=len(changes)) for each in changes]
        # A smaller difference may stand out where the largest does not.
        lead = _largest([each for each in changes if each.is_clear] or changes)
        tried = f"Of {counted(len(changes), 'change')} to how {self._model(lead.arm)} is optimized"
        if abs(lead.difference.gain.mean) < TIE:
            verdict = "none moved its score"
        elif not lead.is_clear:
            verdict = "none clearly mattered"
        else:
            verdict = (
                f"{lead.arm.name} {'mattered most' if lead is _largest(changes) else 'clearly mattered'}"
            )
        ours, theirs = lead.scores
        scores = f"It scored {ours} under {lead.arm.name}, and {theirs} under {lead.against.name}."
        gain = self._gain()
        return Finding([f"{tried}, {verdict}.", *(gain.sentences[:1] if gain else []), scores], [lead])

    def _gain(self) -> Finding | None:
        """To stay short, it tells of two models at most, and for each of two ways to optimize."""
        by_start: dict[str, dict[tuple[str, bool], Compared]] = {}
        for each in self.compared:
            if each.is_loops_gain:
                kind = each.arm.settings.editor_model, bool(each.arm.method.orders)
                by_start.setdefault(each.against.id, {}).setdefault(kind, each)
        groups = [list(group.values())[:2] for group in by_start.values()][:2]
        if not groups:
            return None
        best = max(groups[0], key=lambda each: each.difference.gain.mean)
        first, *second = map(self._steps, groups)
        return Finding([first, *self._unseen(best), *second], groups[0])

    def _steps(self, gains: list[Compared]) -> str:
        start = gains[0].against
        after = [
            f"{each.scores[0]} {self._edited(each.arm)}{' in a stream' * bool(each.arm.method.orders)}"
            for each in gains
        ]
        who = self._model(start) + start.name.removeprefix(start.method.name)
        steps = ", ".join([f"{gains[0].scores[1]} points of 100 in a plain run", *after[:-1]])
        return f"{who} scored {steps} and {after[-1]}."

    def _wordings(self) -> Finding | None:
        if not (wordings := self.about("sensitivity")):
            return None
        lead = _largest(wordings)._replace(among=len(wordings))
        arms = [lead.against, *(each.arm for each in wordings if each.against == lead.against)]
        own = {(arm.model, arm.name) for arm in arms}
        means = [c.score.mean for c in self.result.analysis.cells if c.score and (c.model, c.harness) in own]
        ends = " to ".join(dict.fromkeys(f"{end(means):.1f}" for end in (min, max)))
        model = self._model(lead.arm)
        told = [f"Over {len(means)} wordings of one harness, {model} scored {ends} points of 100."]
        if abs(lead.difference.gain.mean) > TIE:
            told.append(f"The wording that moved the score most was {lead.arm.name}.")
        return Finding(told, [lead])

    def _rivals(self) -> Finding | None:
        """Plain runs under other harnesses, agents or models."""
        if not self.compared:
            return None
        alike = [each for each in self.compared if each.claim.topic == self.compared[0].claim.topic]
        lead = _largest(alike)._replace(among=len(alike))
        other = f"{self._model(lead.against)} " * (lead.against.model != lead.arm.model)
        headline = (
            f"{self._model(lead.arm)} scored {lead.scores[0]} points of 100 under {lead.arm.name}, "
            f"and {other}{lead.scores[1]} under {lead.against.name}."
        )
        plain = lead.arm.method.does == lead.against.method.does == "run"
        return Finding([headline, *["Both are plain runs, with no editor."] * plain], [lead])

    def _alone(self) -> Finding:
        cell = next((cell for cell in self.result.analysis.cells if cell.score), None)
        if not (cell and cell.score):
            return Finding(["No run has a score."], [])
        model = self.names.spoken(cell.model)
        headline = f"{model} scored {cell.score.mean:.1f} points of 100 under {cell.harness}."
        return Finding([headline, "There is no other scored arm to compare it with."], [])

    def _unseen(self, lead: Compared) -> Iterator[str]:
        if not any(arm.unseen for arm in self.plan.arms):
            return
        followers = (each for each in self.compared if each.arm.unseen and each.arm.source == lead.arm.id)
        if not (own := next(followers, None)):
            yield "The learned harness has no score on unseen instances."
            return
        names = [self.names.task(name) for name in self.plan.unseen_by(own.arm)]
        harness = (
            "the stream's final harness" if lead.arm.method.orders else "the harness learned for its kind"
        )
        editors = {each.arm.settings.editor_model for each in self.compared if each.is_loops_gain}
        which = f" ({lead.arm.name})" * (len(editors) > 1 and not self.plan.weak)
        other = "the strong model" if own.against.model != own.arm.model else "a plain run"
        doubt = ", which may be chance" * (not own.is_clear and own.scores[0] != own.scores[1])
        yield (
            f"On unseen instances ({listed(names, 1)}), a single run under {harness}{which} "
            f"scored {own.scores[0]}, against {own.scores[1]} for {other}{doubt}."
        )

    def _model(self, arm: Arm) -> str:
        return self.names.spoken(arm.model)

    def _edited(self, arm: Arm) -> str:
        editor = arm.settings.editor_model
        if editor == arm.model:
            return "after editing its own harness"
        return f"after {self.names.spoken(editor)} edited its harness"


def _largest(compared: Sequence[Compared]) -> Compared:
    return max(compared, key=lambda each: abs(each.difference.gain.mean))
