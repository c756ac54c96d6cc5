"""A verdict for each edit of a probe. Code settles what it can see, and checks what the editor claims."""

import asyncio
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

from case_library import Verdict
from harness_components.edit import Edit
from optimizer.errors import BudgetSpentError, ModelError
from optimizer.loop import evidence
from optimizer.loop.editors.choice import open_editor
from optimizer.loop.faults import HARD, disqualification, is_clean
from optimizer.loop.play import came_into_play, turned_back
from optimizer.loop.records import Attempt, Comparison, Finding, findings
from optimizer.models.ledger import CallTag
from optimizer.models.structured import BadAnswerError, ask
from optimizer.rollouts.run import Run
from optimizer.support.templates import render
from optimizer.trajectory.contrast import Contrast, contrast
from optimizer.trajectory.digest import describe, digest
from optimizer.trajectory.types import Rollout


class Opinion(BaseModel):
    edit: str
    evidence: str
    step: int
    verdict: Literal["helped", "no_effect", "hurt", "confounded"]


class Review(BaseModel):
    opinions: list[Opinion]


@dataclass(frozen=True)
class _Ruling:
    verdict: Verdict
    evidence: str
    step: int | None = None


@dataclass(frozen=True)
class _Pair:
    reference: Rollout
    candidate: Rollout
    contrast: Contrast
    play: dict[str, int | None]

    @property
    def broke(self) -> str | None:
        """Why the candidate is disqualified, if the reference is not."""
        return None if disqualification(self.reference) else disqualification(self.candidate)


async def compare(run: Run, attempt: Attempt, candidate: Rollout | ModelError) -> Comparison:
    assert attempt.against
    play: dict[str, int | None] = {}
    if isinstance(candidate, ModelError) or candidate.trajectory.stop == "budget":
        why = str(candidate) if isinstance(candidate, ModelError) else "The budget ran out during the probe."
        rulings = {edit.name: _Ruling("untested", why) for edit in attempt.new}
    else:
        reference = run.folder.rollout(attempt.against)
        play = {edit.name: came_into_play(edit, candidate.trajectory) for edit in attempt.new}
        pair = _Pair(reference, candidate, await asyncio.to_thread(contrast, reference, candidate), play)
        rulings = await _rule(run, attempt, pair)
    known = {(f.edit.name, f.verdict) for f in findings(run.folder) if f.round < attempt.round}
    verdicts = [(edit.name, rulings[edit.name].verdict) for edit in attempt.new]
    told = ", ".join(f"{name}: {v.replace('_', ' ')}" for name, v in verdicts if (name, v) not in known)
    if told:
        run.tell(f"compare-{attempt.id}", "done", told)
    return Comparison(
        findings=tuple(
            Finding(
                edit=edit,
                round=attempt.round,
                rollout=attempt.id,
                against=attempt.against,
                came_into_play=play[edit.name] is not None if play else None,
                **vars(rulings[edit.name]),
            )
            for edit in attempt.new
        )
    )


async def _rule(run: Run, attempt: Attempt, pair: _Pair) -> dict[str, _Ruling]:
    trusts_signals = open_editor(run).trusts_signals
    rulings = {}
    for edit in attempt.new:
        if pair.play[edit.name] is None:
            rulings[edit.name] = _Ruling("no_effect", "It never came into play.")
        elif trusts_signals and (ruling := _by_signals(edit, pair)):
            rulings[edit.name] = ruling
        elif trusts_signals and edit.origin == "stock":
            rulings[edit.name] = _Ruling(
                "confounded", "No signal shows what it changed.", pair.play[edit.name]
            )
    if open_edits := [edit for edit in attempt.new if edit.name not in rulings]:
        try:
            opinions = {each.edit: each for each in (await _review(run, attempt, pair, open_edits)).opinions}
            rulings |= {edit.name: _checked(opinions[edit.name], pair) for edit in open_edits}
        except (BadAnswerError, BudgetSpentError) as error:
            unreviewed = _Ruling("untested", f"The editor gave no verdict: {error}")
            rulings |= {edit.name: _by_signals(edit, pair) or unreviewed for edit in open_edits}
    return rulings


def _by_signals(edit: Edit, pair: _Pair) -> _Ruling | None:
    """None where signals cannot tell."""
    step, alone = pair.play[edit.name], sum(step is not None for step in pair.play.values()) == 1
    if pair.broke:
        return _Ruling(
            "hurt" if alone else "confounded",
            f"The reference delivered, and the probe did not. {pair.broke}",
            step,
        )
    gone = [signal for signal in pair.contrast.gone if signal.kind in edit.signals]
    kept = [signal for signal in (*pair.contrast.kept, *pair.contrast.new) if signal.kind in edit.signals]
    if gone and not any(signal.kind in HARD for signal in kept):
        faults = "; ".join(f"{signal.kind.replace('_', ' ')} at step {signal.step}" for signal in gone[:3])
        return _Ruling(
            "helped", f"It came into play at step {step}. Gone from the reference: {faults}.", step
        )
    if kept:
        return _Ruling("no_effect", f"The fault is still there: {kept[0].detail}", kept[0].step)
    if is_clean(pair.candidate) and (caught := turned_back(edit, pair.candidate.trajectory)):
        return _Ruling(
            "helped", f"It turned back step {caught}, and the run then ended with no fault.", caught
        )
    if disqualification(pair.candidate) or pair.contrast.same_deliverables:
        return _Ruling("no_effect", "The deliverable is no better than the reference's.", step)
    if disqualification(pair.reference) and not alone:
        return _Ruling("confounded", "The probe delivered, but nothing ties that to this edit.", step)
    return None


def _checked(opinion: Opinion, pair: _Pair) -> _Ruling:
    """An editor may call an edit helpful only where the record can bear that out."""
    steps = {step.number for step in pair.candidate.trajectory.steps}
    cited = opinion.step if opinion.step in steps else None
    if opinion.verdict != "helped":
        return _Ruling(opinion.verdict, opinion.evidence, cited)
    if pair.broke:
        return _Ruling(
            "confounded", f"The editor saw it help, but the probe is disqualified. {pair.broke}", cited
        )
    if pair.contrast.same_deliverables and all(each.same for each in pair.contrast.steps):
        return _Ruling("no_effect", "The probe did exactly what the reference did.")
    if cited is None or cited < (pair.play[opinion.edit] or 0):
        return _Ruling("confounded", f"The editor cites no step after it came into play: {opinion.evidence}")
    return _Ruling("helped", opinion.evidence, cited)


async def _review(run: Run, attempt: Attempt, pair: _Pair, edits: list[Edit]) -> Review:
    model = run.resources.editor
    room = run.profiles.editor.room
    prompt = render(
        "loop/prompts/review",
        small=not run.profiles.editor.agentic,
        task=run.task.instruction,
        edits=edits,
        play=pair.play,
        room=room // 2 // len(edits),
        inputs="" if not run.profiles.editor.agentic else evidence.inputs_text(run, room // 2),
        contrast=describe(pair.contrast, max_chars=room),
        probe=digest(pair.candidate.trajectory, pair.candidate.signals, max_chars=room // 2),
    )

    async def incomplete(review: Review) -> str | None:
        missing = {edit.name for edit in edits} - {opinion.edit for opinion in review.opinions}
        return f"it has no opinion on {', '.join(sorted(missing))}" if missing else None

    tag = CallTag(f"compare-{attempt.id}", "editor", "compare")
    return await ask(
        run.gateway, model, prompt, Review, tag, seed=run.seed_for(tag.key), objection=incomplete
    )
