"""A blind comparison of two deliverables, asked in both orders."""

from typing import Literal

from pydantic import BaseModel

from optimizer.errors import BudgetSpentError
from optimizer.loop import evidence
from optimizer.loop.records import Judgement
from optimizer.models.ledger import CallTag
from optimizer.models.structured import Answer, BadAnswerError, ask
from optimizer.rollouts.run import Run
from optimizer.support.templates import render
from optimizer.trajectory.types import Rollout


class Requirements(BaseModel):
    requirements: list[str]


class Preference(BaseModel):
    better: Literal["A", "B", "tie"]


class ReasonedPreference(BaseModel):
    comparison: str
    better: Literal["A", "B", "tie"]


async def judge(run: Run, incumbent: Rollout, challenger: Rollout) -> Judgement:
    names = {"incumbent": incumbent.id, "challenger": challenger.id}
    try:
        first, reason = await _prefer(run, incumbent, challenger)
        second, _ = await _prefer(run, challenger, incumbent)
    except (BadAnswerError, BudgetSpentError) as error:
        return Judgement(**names, preferred=None, ignored=True, reason=f"The judge gave no answer: {error}")
    if first != second:
        return Judgement(
            **names, preferred=None, ignored=True, reason="The judge's answer changed with the order."
        )
    return Judgement(
        **names, preferred=first, reason=f"(A is {incumbent.id}, B is {challenger.id}.) {reason}".strip()
    )


async def _prefer(run: Run, a: Rollout, b: Rollout) -> tuple[str | None, str]:
    small, room = not run.profiles.judge.judges, run.profiles.judge.room
    requirements = []
    if not small:
        # Drawn before any deliverable is seen; the ledger gives the same reply to every later pair.
        prompt = render("loop/prompts/requirements", task=run.task.instruction)
        requirements = (await _ask(run, "requirements", prompt, Requirements)).requirements
    prompt = render(
        "loop/prompts/judge",
        small=small,
        task=run.task.instruction,
        requirements=requirements,
        inputs=evidence.inputs_text(run, room // 3 if small else room),
        a=evidence.deliverables_text(a, room // 3 if small else room),
        b=evidence.deliverables_text(b, room // 3 if small else room),
    )
    key = f"{a.id}+{b.id}"
    answer = (
        await _ask(run, key, prompt, Preference)
        if small
        else await _ask(run, key, prompt, ReasonedPreference)
    )
    return {"A": a.id, "B": b.id}.get(answer.better), getattr(answer, "comparison", "")


async def _ask(run: Run, key: str, prompt: str, answer_type: type[Answer]) -> Answer:
    tag = CallTag(f"select/{key}", "judge", "select")
    return await ask(
        run.gateway,
        run.resources.judge,
        prompt,
        answer_type,
        tag,
        seed=run.seed_for("select"),
        temperature=0,
    )
