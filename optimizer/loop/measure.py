"""Putting held-out rollouts on a scale from 0 to 100, by the best evidence that the user gave."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from optimizer.evaluate.evaluator import IDENTICAL, Evaluator
from optimizer.evaluate.evidence import Finding, Preference
from optimizer.support.text import counted
from optimizer.trajectory.types import Rollout

_NO_OBJECTION = (
    "the share of runs that delivered with nothing against them and were not the worse of their pair"
)
_BY_JUDGE = f"{_NO_OBJECTION}, which rests on a model as judge, and a judge can be wrong"
BY_FORM = (
    f"{_NO_OBJECTION}, which rests only on form and agreement. "
    "It does not show that the content is right, so check one result by hand"
)


@dataclass(frozen=True)
class Pair:
    """Both harnesses' rollouts on one instance. They are the same rollout if the harnesses are the same."""

    evaluator: Evaluator
    before: Rollout
    after: Rollout
    preference: Preference

    @classmethod
    async def compared(cls, evaluator: Evaluator, before: Rollout, after: Rollout) -> "Pair":
        preference = IDENTICAL if before.id == after.id else await evaluator.compare(before, after)
        return cls(evaluator, before, after, preference)

    @property
    def sides(self) -> tuple[Rollout, Rollout]:
        return self.before, self.after

    async def found_by(self, source: str) -> list[list[Finding]]:
        found = [await self.evaluator.users_findings(each) for each in self.sides]
        return [[finding for finding in side if finding.source == source] for side in found]

    async def has_known_answer(self) -> bool:
        return all(await self.found_by("expected")) or all(await self.found_by("grading"))


async def measure(pairs: Sequence[Pair]) -> tuple[str, list[list[float]]]:
    """The measure in words, and for each pair its scores before and after."""
    metrics = [f.score for pair in pairs for side in await pair.found_by("metric") for f in side]
    full_marks = next((top for top in (1, 100) if all(0 <= score <= top for score in metrics)), None)
    scored = [await _score(pair, full_marks) for pair in pairs]
    counts = Counter(words for words, _ in scored)
    each_measure = (f"on {counted(count, 'task')}, {words}" for words, count in counts.items())
    return "; ".join(each_measure if len(counts) > 1 else counts), [scores for _, scores in scored]


async def _score(pair: Pair, full_marks: int | None) -> tuple[str, list[float]]:
    evaluator = pair.evaluator
    if all(matched := await pair.found_by("expected")):
        return "the match with your expected outputs", [fmean(f.score for f in side) for side in matched]
    if all(graded := await pair.found_by("grading")):
        return "the tasks' own grading", [side[0].score for side in graded]
    if all(found := await pair.found_by("metric")):
        if full_marks:
            words = "your metric" + ", times 100" * (full_marks == 1)
            return words, [side[0].score * 100 / full_marks for side in found]
        best = max((side[0].passed, side[0].score) for side in found)
        words = "the share of runs that your metric did not put below the other harness's"
        return words, [100.0 * ((True, side[0].score) == best and side[0].passed) for side in found]
    if all(await pair.found_by("check")):
        passed = [100.0 * await evaluator.delivered(each) for each in pair.sides]
        return "the share of runs that delivered and passed your checks", passed
    judged = "judged" in [await evaluator.basis(each) for each in pair.sides]
    sound = [
        await evaluator.delivered(each)
        and not await evaluator.objections(each)
        and pair.preference.better in (None, each.id)
        for each in pair.sides
    ]
    return _BY_JUDGE if judged else BY_FORM, [100.0 * each for each in sound]
