"""A model that compares two rollouts' work without knowing which is which."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Literal

from pydantic import BaseModel

from optimizer.errors import BudgetSpentError
from optimizer.evaluate.evidence import Finding, Preference
from optimizer.evaluate.investigate import Inquiry, investigate
from optimizer.evaluate.pictures import pictures_for_judge
from optimizer.evaluate.sources.expected import examples_for_judge
from optimizer.evaluate.views import inputs_text, rivals_text
from optimizer.models.ledger import CallTag
from optimizer.models.structured import BadAnswerError
from optimizer.rollouts.run import Instance, Run
from optimizer.support.templates import render
from optimizer.support.text import clip
from optimizer.trajectory.types import Rollout

OtherFindings = Callable[[Rollout, Rollout], Awaitable[dict[str, list[Finding]]]]


class OpenPoint(BaseModel):
    point: str
    a: str
    b: str


class ReasonedPreference(Inquiry):
    comparison: str
    unsettled: tuple[OpenPoint, ...] = ()
    still_wrong: str = ""
    better: Literal["A", "B", "tie"]


class Dispute(BaseModel, frozen=True):
    """A fact on which rollouts disagree, and which nothing settled."""

    point: str
    said: dict[str, str]
    """What each rollout says, by its id."""


class Judgement(BaseModel, frozen=True):
    incumbent: str
    challenger: str
    preferred: str | None
    """None for a tie, or where the judge was ignored."""
    ignored: bool = False
    reason: str
    disputes: tuple[Dispute, ...] = ()
    still_wrong: str = ""
    """What the judge found wrong in the better one, or in both."""

    def rival_of(self, rollout_id: str) -> str:
        return self.challenger if rollout_id == self.incumbent else self.incumbent


class Judge:
    def __init__(self, run: Run, instance: Instance, other_findings: OtherFindings) -> None:
        self._run, self._instance, self._other_findings = run, instance, other_findings

    async def findings(self, rollout: Rollout) -> tuple[Finding, ...]:
        return tuple(
            Finding(source="judge", passed=False, feedback=each.still_wrong)
            for each in self.judgements(rollout)
            if each.still_wrong and each.preferred in (rollout.id, None)
        )[-1:]

    def judgements(self, rollout: Rollout) -> list[Judgement]:
        return [j for j in self._run.folder.all(Judgement) if rollout.id in (j.incumbent, j.challenger)]

    async def prefer(self, one: Rollout, other: Rollout) -> Preference | None:
        if not all(each.deliverables or each.deleted for each in (one, other)):
            return None
        folder = self._run.folder
        judgement = folder.find(Judgement, f"{other.id}+{one.id}") or await folder.once(
            Judgement, f"{one.id}+{other.id}", partial(self._judge, one, other)
        )
        # A fact that the judge could not settle is left to the sources below.
        if judgement.ignored or (judgement.disputes and not judgement.preferred):
            return None
        verdict = (
            f"The judge preferred {judgement.preferred}." if judgement.preferred else "The judge saw a tie."
        )
        return Preference(better=judgement.preferred, reason=f"{verdict} {judgement.reason}", basis="judged")

    async def _judge(self, incumbent: Rollout, challenger: Rollout) -> Judgement:
        try:
            first, ran_code = await self._ask(incumbent, challenger)
            # A preference that rests on reading alone may be one for a position.
            if ran_code or not first.preferred:
                return first
            if (await self._ask(challenger, incumbent))[0].preferred == first.preferred:
                return first
            raise BadAnswerError("its answer changed with the order of the two results")
        except BadAnswerError as error:
            self._run.note_failure("judge", f"{incumbent.id}+{challenger.id}", str(error))
            reason = f"The judge gave no usable answer: {error}"
        except BudgetSpentError:
            reason = "The budget ran out before the judge could answer."
        return Judgement(
            incumbent=incumbent.id, challenger=challenger.id, preferred=None, ignored=True, reason=reason
        )

    async def _ask(self, a: Rollout, b: Rollout) -> tuple[Judgement, bool]:
        run, task, room = self._run, self._instance.task, self._run.profiles.judge.room
        findings = await self._other_findings(a, b)
        prompt = render(
            "evaluate/prompts/judge",
            task=task.instruction,
            feedback=run.manifest.feedback,
            inputs=await asyncio.to_thread(inputs_text, task, room // 8),
            work=await asyncio.to_thread(rivals_text, task, a, b, room // 4),
            examples=await asyncio.to_thread(examples_for_judge, self._instance, room // 8),
            messages=[self._message(each) for each in (a, b)],
            findings=[[clip(f.feedback, 400) for f in findings[each.id]] for each in (a, b)],
        )
        tag = CallTag(f"judge/{a.id}+{b.id}", "judge", "select")
        folders = {"inputs": task.inputs, "A": a.files, "B": b.files}
        pictures = await pictures_for_judge(run, task.inputs, a, b)
        answer, ran_code = await investigate(
            run, run.resources.judge, prompt, ReasonedPreference, tag, folders, pictures=pictures
        )
        return Judgement(
            incumbent=a.id,
            challenger=b.id,
            preferred={"A": a.id, "B": b.id}.get(answer.better),
            reason=f"(A is {a.id}, B is {b.id}.) {answer.comparison}".strip(),
            disputes=tuple(Dispute(point=p.point, said={a.id: p.a, b.id: p.b}) for p in answer.unsettled),
            still_wrong=answer.still_wrong.strip(),
        ), ran_code

    def _message(self, rollout: Rollout) -> str:
        """Where it is not among the deliverables already."""
        room = 4000 if self._instance.expectations.wants_answer else 600
        return "" if rollout.answer_file else clip(rollout.trajectory.final_message.strip(), room)
