"""Leaving a case in the library, and making sure that it and the exported harness hold method only."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel

from case_library import Case, LibraryError, Trial
from harness_components.edit import Edit, applicable, apply
from harness_components.harness import Harness
from harness_components.load import base, stock
from optimizer.errors import BudgetSpentError, ModelError
from optimizer.loop.generalize import generalized
from optimizer.loop.play import came_into_play
from optimizer.loop.recall import as_component
from optimizer.loop.records import (
    REFERENCE,
    Archive,
    Attempt,
    Finding,
    Proposal,
    Recall,
    findings,
    kept_edits,
    status_of,
)
from optimizer.loop.vetting import gather_facts
from optimizer.models.ledger import CallTag
from optimizer.models.structured import BadAnswerError, ask
from optimizer.privacy import method_only
from optimizer.rollouts.run import Run
from optimizer.sandbox.workspace import snapshot
from optimizer.support.templates import render
from optimizer.support.text import listed

_OWN_LINE = 30
"""Characters from which a line counts as the user's own text."""


class Reflection(BaseModel):
    edit: str
    lesson: str


async def archive(run: Run, winner: Attempt) -> Archive:
    facts, found = await asyncio.to_thread(gather_facts, run), findings(run.folder)
    kept = kept_edits(run.folder, winner)
    general = await generalized(run, facts, [*kept, *(f.edit for f in found if f.verdict == "helped")])
    adopted = applicable(run.manifest.harness, filter(None, map(general, kept)))
    warnings = [
        f"{edit.name} holds facts of this task, so it is not in harness/."
        for edit in kept
        if not general(edit)
    ]
    library = run.library
    if not library or library.read_only:
        return Archive(adopted=adopted, warnings=tuple(warnings))
    proposals = run.folder.all(Proposal)
    # Reruns reach the same verdict on an edit again and again.
    once = {(f.edit.model_dump_json(), f.verdict, f.came_into_play): f for f in found if not f.holds_answer}
    trials = [*_carried(run), *(_trial(f, general(f.edit) or f.edit) for f in once.values())]
    reference, own_text = run.folder.rollout(REFERENCE), _own_lines(run.manifest.harness)
    task_kind = next((p.task_kind for p in proposals if p.task_kind), "")
    case = Case(
        id=run.manifest.id,
        description=task_kind or _by_file_types(run),
        keywords=facts.keywords(run.task.instruction),
        domain=next((p.domain for p in proposals if p.domain), ""),
        agent=run.resources.agent.name,
        model=run.resources.model.label,
        signals=tuple(dict.fromkeys(signal.kind for signal in reference.signals)),
        edits=tuple(t for t in trials if t.component.files and not _quotes(t.component.texts, own_text)),
        adopted=tuple(c for c in map(as_component, adopted) if c.files and not _quotes(c.texts, own_text)),
        status=status_of(run.folder, winner),
        lesson=await _lesson(run, found),
        tokens=run.ledger.bill()[0].total,
    )
    case = method_only(case, facts)
    try:
        await asyncio.to_thread(library.archive, case)
    except LibraryError as error:
        return Archive(adopted=adopted, warnings=(*warnings, f"No case was archived. {error}"))
    run.tell("archive", "done", f"case {case.id}")
    return Archive(adopted=adopted, case=case.id, lesson=case.lesson, warnings=tuple(warnings))


def _by_file_types(run: Run) -> str:
    names = snapshot(run.task.inputs) if run.task.inputs else {}
    types = sorted({Path(name).suffix.lower() for name in names} - {""})
    return f"A task on {listed(types)} files" if types else "A task with no typed input files"


def _trial(finding: Finding, edit: Edit) -> Trial:
    return Trial(
        component=as_component(edit),
        scope=edit.scope,
        verdict=finding.verdict,
        evidence=finding.evidence,
        contrasted=finding.came_into_play is not None,
        came_into_play=finding.came_into_play,
    )


def _carried(run: Run) -> list[Trial]:
    """What the warm start carried. Taking a component out and doing better is a contrast against it."""
    trajectory = run.folder.rollout(REFERENCE).trajectory
    dropped = {f.edit.name: f for f in findings(run.folder) if f.verdict == "helped"}
    return [
        Trial(
            component=as_component(edit),
            scope=edit.scope,
            verdict="hurt" if edit.undone().name in dropped else "untested",
            contrasted=edit.undone().name in dropped,
            came_into_play=came_into_play(edit, trajectory) is not None,
            carried=True,
        )
        for edit in run.folder.load(Recall, "warm-start").edits
    ]


def _own_lines(harness: Harness) -> set[str]:
    def lines(of: Harness) -> set[str]:
        return {line.strip() for text in of.files.values() for line in text.splitlines()}

    return {line for line in lines(harness) - lines(apply(base(), stock())) if len(line) >= _OWN_LINE}


def _quotes(texts: Sequence[str], lines: set[str]) -> bool:
    return any(line in text for text in texts for line in lines)


async def _lesson(run: Run, found: Sequence[Finding]) -> str:
    """A lesson is kept only if it rests on an edit that a contrast showed to help or hurt."""
    supported = [finding for finding in found if finding.verdict in ("helped", "hurt")]
    model = run.resources.editor
    # A small editor has nothing to add to the stock components' own descriptions.
    if not supported or (
        not run.profiles.editor.agentic and all(finding.edit.origin != "editor" for finding in supported)
    ):
        return ""
    prompt = render("loop/prompts/reflect", findings=supported)
    tag = CallTag("archive/reflect", "editor", "reflect")
    try:
        reflection = await ask(run.gateway, model, prompt, Reflection, tag, seed=run.seed_for(tag.key))
    except (BadAnswerError, BudgetSpentError, ModelError):
        return ""
    return reflection.lesson if reflection.edit in {finding.edit.name for finding in supported} else ""
