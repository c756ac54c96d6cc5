"""Leaving a case in the library."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from case_library import Case, Component, LibraryError, Trial
from harness_components.edit import Edit
from harness_components.harness import kind_of
from harness_components.load import stock
from optimizer.errors import BudgetSpentError, ModelError
from optimizer.loop.play import came_into_play
from optimizer.loop.recall import as_component
from optimizer.loop.records import (
    REFERENCE,
    Acceptance,
    Archive,
    EditVerdict,
    Proposal,
    Recall,
    Selection,
    accepted_edits,
    adopted_edits,
    all_verdicts,
)
from optimizer.loop.repeats import solution
from optimizer.loop.search import Search, State
from optimizer.models.ledger import CallTag
from optimizer.models.structured import BadAnswerError, ask
from optimizer.privacy.review import PrivacyReview, reviewed
from optimizer.rollouts.run import Run
from optimizer.sandbox.workspace import file_names
from optimizer.support.text import listed
from optimizer.trajectory.names import suffix


async def archive(search: Search, state: State) -> State:
    await search.folder.once(Archive, "archive", lambda: _archive(search))
    return {}


async def _archive(search: Search) -> Archive:
    run, first = search.run, search.run.instances[0]
    accepted = search.attempt(run.folder.load(Acceptance, "acceptance").attempt)
    adopted = adopted_edits(run)
    status = str(run.folder.load(Selection, first.key("selection")).status)
    library = run.library
    if not library or library.read_only:
        return Archive(adopted=adopted)
    facts = await search.facts()

    async def review(prompt: str) -> PrivacyReview:
        tag = CallTag("archive/review", "editor", "archive")
        try:
            seed = run.seed_for(tag.key)
            return await ask(run.gateway, run.resources.editor, prompt, PrivacyReview, tag, seed=seed)
        except (BadAnswerError, BudgetSpentError, ModelError) as error:
            run.note_failure(
                "privacy reviewer", "archive", f"{error}; the library got none of the editor's text"
            )
            return PrivacyReview()

    recalled = [edit for recall in run.folder.all(Recall) for edit in recall.edits]
    known = {component.id: component for component in map(as_component, [*recalled, *stock()])}
    reviewer = review if run.profiles.editor.agentic else None
    draft = _draft(run, adopted, status, known)
    case = await reviewed(draft, facts, first.task.instruction, list(known.values()), reviewer)
    description = case.description or _by_file_types(first.task.inputs)
    keywords = facts.keywords(first.task.instruction)
    solved = await solution(search, accepted) if adopted == accepted.edits else None
    case = case.model_copy(update={"description": description, "keywords": keywords, "solution": solved})
    try:
        await asyncio.to_thread(library.archive, case)
    except LibraryError as error:
        return Archive(adopted=adopted, warnings=(f"No case was archived. {error}",))
    run.tell("archive", "done", f"case {case.id}")
    return Archive(adopted=adopted, case=case.id, lesson=case.lesson)


def _draft(run: Run, adopted: Sequence[Edit], status: str, known: dict[str, Component]) -> Case:
    """The case before its review. `known` are the stock's and the library's components, by id."""
    proposals, found = run.folder.all(Proposal), all_verdicts(run.folder)
    if accepted_edits(run.folder) != tuple(adopted):
        # Otherwise a warm start would carry into later runs what did not hold on unseen instances.
        unproved = {"verdict": "confounded", "evidence": "Its harness did not hold on unseen instances."}
        found = [each.model_copy(update=unproved) if each.verdict == "helped" else each for each in found]
    reference = run.rollout(run.instances[0].key(REFERENCE))
    carried = run.folder.load(Recall, "warm-start").edits
    signals = tuple(dict.fromkeys(signal.kind for signal in reference.signals))

    def component_of(edit: Edit) -> Component:
        # The editor may have typed anything as a signal, or as the description of what it adopted.
        written = as_component(edit.model_copy(update={"signals": [s for s in edit.signals if s in signals]}))
        return known.get(written.id, written)

    # Taking a carried component out and doing better is a contrast against it.
    helped = {finding.edit.name for finding in found if finding.verdict == "helped"}
    trials = [
        Trial(
            component=component_of(edit),
            scope=edit.scope,
            verdict="hurt" if edit.undone().name in helped else "untested",
            contrasted=edit.undone().name in helped,
            came_into_play=came_into_play(edit, reference.trajectory) is not None,
            carried=True,
        )
        for edit in carried
    ]
    # Reruns reach the same verdict on an edit again and again.
    once = {(f.edit.model_dump_json(), f.verdict, f.came_into_play): f for f in found if not f.holds_answer}
    trials += [_trial(finding, component_of(finding.edit)) for finding in once.values() if finding.edit.added]
    return Case(
        id=run.manifest.id,
        description=next((p.task_kind for p in proposals if p.task_kind), ""),
        domain=next((p.domain for p in proposals if p.domain), ""),
        agent=run.resources.agent.name,
        model=run.resources.model.label,
        signals=signals,
        edits=tuple(trials),
        adopted=tuple(component_of(edit) for edit in adopted if edit.added),
        status=status,
        tokens=run.ledger.bill()[0].total,
    )


def _trial(finding: EditVerdict, component: Component) -> Trial:
    # A stock guard waits for its fault. A probe in which that never arose says nothing of the guard.
    waits = finding.edit.origin == "stock" and all(kind_of(path) == "guard" for path in component.files)
    return Trial(
        component=component,
        scope=finding.edit.scope,
        verdict=finding.verdict,
        evidence=finding.evidence,
        contrasted=bool(finding.came_into_play) if waits else finding.came_into_play is not None,
        came_into_play=finding.came_into_play,
    )


def _by_file_types(inputs: Path | None) -> str:
    suffixes = {suffix(name) for name in file_names(inputs)}
    types = sorted(each for each in suffixes if 1 < len(each) <= 5)
    return f"A task on {listed(types)} files" if types else "A task with no typed input files"
