"""Tracing the difference between a probe and its baseline to the probe's edits."""

import asyncio
from dataclasses import dataclass
from typing import Literal, Protocol

from pydantic import BaseModel

from case_library import Verdict
from harness_components.edit import Edit
from optimizer.errors import BudgetSpentError
from optimizer.evaluate.evidence import Preference
from optimizer.evaluate.investigate import Inquiry, investigate
from optimizer.evaluate.views import rivals_text
from optimizer.loop.play import turned_back
from optimizer.models.ledger import CallTag
from optimizer.models.structured import BadAnswerError
from optimizer.rollouts.run import Instance, Run
from optimizer.support.templates import render
from optimizer.trajectory.contrast import Contrast
from optimizer.trajectory.digest import describe_conduct
from optimizer.trajectory.types import Rollout

_LARGE_SAVING = 0.7


@dataclass(frozen=True)
class Pair:
    instance: Instance
    baseline: Rollout
    probe: Rollout
    preference: Preference
    contrast: Contrast
    play: dict[str, int]
    """The step at which each edit came into play."""
    probe_is_sound: bool


@dataclass(frozen=True)
class Ruling:
    verdict: Verdict
    evidence: str
    step: int | None = None


class Reviewer(Protocol):
    async def __call__(self, run: Run, pair: Pair, edits: list[Edit]) -> dict[str, Ruling]: ...


class Opinion(BaseModel):
    edit: str
    evidence: str
    step: int
    verdict: Literal["helped", "no_effect", "hurt", "confounded"]


class Review(Inquiry):
    opinions: list[Opinion]


async def by_model(run: Run, pair: Pair, edits: list[Edit]) -> dict[str, Ruling]:
    task, room = pair.instance.task, run.profiles.editor.room // 8
    prompt = render(
        "loop/prompts/review",
        task=task.instruction,
        feedback="",
        inputs="",
        edits=edits,
        pair=pair,
        room=room // 2 // len(edits),
        conduct=describe_conduct(pair.contrast, max_chars=room),
        work=await asyncio.to_thread(rivals_text, task, pair.baseline, pair.probe, room),
    )

    async def incomplete(review: Review) -> str | None:
        missing = {edit.name for edit in edits} - {opinion.edit for opinion in review.opinions}
        return f"it has no opinion on {', '.join(sorted(missing))}" if missing else None

    tag = CallTag(f"compare-{pair.probe.id}/review", "editor", "compare")
    folders = {"inputs": task.inputs, "R": pair.baseline.files, "C": pair.probe.files}
    try:
        review, _ = await investigate(run, run.resources.editor, prompt, Review, tag, folders, incomplete)
    except BadAnswerError as error:
        run.note_failure("reviewer", pair.probe.id, str(error))
    except BudgetSpentError:
        pass
    else:
        said = {each.edit: Ruling(each.verdict, each.evidence, each.step) for each in review.opinions}
        return {edit.name: said[edit.name] for edit in edits}
    return await by_signals(run, pair, edits)


async def by_signals(run: Run, pair: Pair, edits: list[Edit]) -> dict[str, Ruling]:
    """For an editor whose own reading is worth less than the signals."""
    return {edit.name: _by_signals(edit, pair) for edit in edits}


def _saved_by_tool(pair: Pair) -> int:
    """Two runs differ in length by chance, so only a large saving through a typed tool counts."""
    before, after = (
        sum(step.input_tokens + step.output_tokens for step in each.trajectory.steps)
        for each in (pair.baseline, pair.probe)
    )
    used = any(call.own and not call.failed for step in pair.probe.trajectory.steps for call in step.calls)
    return before - after if used and pair.probe_is_sound and after < before * _LARGE_SAVING else 0


def _by_signals(edit: Edit, pair: Pair) -> Ruling:
    step, alone, better = pair.play[edit.name], len(pair.play) == 1, pair.preference.better
    if better == pair.baseline.id:
        return Ruling(
            "hurt" if alone else "confounded", f"The probe is worse. {pair.preference.reason}", step
        )
    as_good = pair.contrast.same_deliverables or pair.preference.basis == "judged"
    if alone and not better and as_good and (saved := _saved_by_tool(pair)):
        return Ruling("helped", f"The work is as good, on {saved:,} fewer tokens.", step)
    if not better and not pair.contrast.same_deliverables:
        return Ruling("confounded", "The deliverables differ, and nothing shows which is better.", step)
    gone = [signal for signal in pair.contrast.gone if signal.kind in edit.signals]
    left = [signal for signal in (*pair.contrast.kept, *pair.contrast.new) if signal.kind in edit.signals]
    if gone and (better or pair.probe_is_sound):
        faults = "; ".join(f"{signal.kind.replace('_', ' ')} at step {signal.step}" for signal in gone[:3])
        return Ruling("helped", f"It came into play at step {step}. Gone from the baseline: {faults}.", step)
    if left and not better:
        return Ruling("no_effect", f"The fault is still there: {left[0].detail}", left[0].step)
    if pair.probe_is_sound and (caught := turned_back(edit, pair.probe.trajectory)):
        return Ruling(
            "helped", f"It turned back step {caught}, and the run then ended with no fault.", caught
        )
    if better and alone:
        return Ruling(
            "helped", f"It alone came into play, and the probe is better. {pair.preference.reason}", step
        )
    if better:
        return Ruling("confounded", "The probe is better, but nothing ties that to this edit.", step)
    return Ruling("no_effect", "The deliverable is no better than the baseline's.", step)
