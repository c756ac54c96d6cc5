"""Asking the editor for edits, and turning them into candidates."""

import asyncio
from collections.abc import Awaitable, Sequence
from typing import TypeVar, cast

from harness_components.edit import SCOPES, Edit, Scope, apply
from optimizer.errors import BudgetSpentError
from optimizer.loop.editors.choice import open_editor
from optimizer.loop.editors.protocol import Brief
from optimizer.loop.recall import offers
from optimizer.loop.records import Attempt, Proposal, Recall, findings, label, standing_edits
from optimizer.loop.vetting import Vetter, gather_facts
from optimizer.models.ledger import CallTag
from optimizer.rollouts.run import Run

Done = TypeVar("Done")


async def propose(run: Run, round: int, lane: int, baseline: Attempt) -> list[Attempt]:
    """The probes to run against one baseline; or a final run, where the recipe has no probes."""
    recipe = run.recipe
    groups = [SCOPES] if recipe.one_editor_run or not recipe.scopes else [(scope,) for scope in SCOPES]
    proposals = await all_of([_proposal(run, round, lane, baseline, scopes) for scopes in groups])
    edits = _distinct([edit for proposal in proposals for edit in proposal.edits])
    kept = standing_edits(run.folder, baseline)
    plan = Attempt(stage="probe", round=round, lane=lane, kept=kept, against=baseline.id)
    if run.gateway.budget.refused:
        return []
    if not recipe.probe:
        return [plan.model_copy(update={"stage": "final", "new": edits})] if edits else []
    candidates = (
        {scope: tuple(e for e in edits if e.scope == scope) for scope in SCOPES}
        if recipe.scopes
        else {"": edits}
    )
    return [
        plan.model_copy(update={"scope": scope, "new": new})
        for scope, new in candidates.items()
        if new or not recipe.skip_empty_scope
    ]


def _distinct(edits: Sequence[Edit]) -> tuple[Edit, ...]:
    """Two editor runs may propose the same edit, or give different ones the same name."""
    by_name: dict[str, Edit] = {}
    for edit in edits:
        if all((edit.files, edit.removes) != (other.files, other.removes) for other in by_name.values()):
            name = f"{edit.name}-{edit.scope}" if edit.name in by_name else edit.name
            by_name[name] = edit.model_copy(update={"name": name})
    return tuple(by_name.values())


async def make_brief(
    run: Run, name: str, stage: str, round: int, baseline: Attempt, scopes: tuple[Scope, ...]
) -> Brief:
    standing = standing_edits(run.folder, baseline)
    reference, harness = run.folder.rollout(baseline.id), apply(run.manifest.harness, standing)
    signals = [signal.kind for signal in reference.signals] if run.recipe.show_reference else []
    recall = await run.folder.once(Recall, f"{round}-{baseline.id}", lambda: offers(run, harness, signals))
    carried = run.folder.load(Recall, "warm-start").edits
    removals = tuple(edit.undone() for edit in standing if edit in carried)
    return Brief(
        tag=CallTag(name, "editor", stage),
        round=round,
        harness=harness,
        reference=reference if run.recipe.show_reference else None,
        scopes=scopes,
        offers=recall.model_copy(update={"edits": recall.edits + removals}),
        earlier=tuple(finding for finding in findings(run.folder) if finding.round < round),
        vet=Vetter(run, harness, reference, await asyncio.to_thread(gather_facts, run)),
    )


async def _proposal(
    run: Run, round: int, lane: int, baseline: Attempt, scopes: tuple[Scope, ...]
) -> Proposal:
    name = label("propose" if len(scopes) > 1 else f"propose-{scopes[0]}", round, lane)

    async def ask() -> Proposal:
        run.tell(name, "started")
        try:
            proposal = await open_editor(run).propose(
                await make_brief(run, name, "propose", round, baseline, scopes)
            )
        except BudgetSpentError:
            proposal = Proposal()
        told = [f"{edit.name} ({edit.scope})" for edit in proposal.edits]
        told += [f"{finding.edit.name} (refused)" for finding in proposal.refused]
        run.tell(
            name, "done", f"failed: {proposal.failure}" if proposal.failure else ", ".join(told) or "no edit"
        )
        return proposal

    return await run.folder.once(Proposal, name, ask)


async def all_of(work: Sequence[Awaitable[Done]]) -> list[Done]:
    """Like gather, but a failure lets the others finish first, so that nothing paid for is thrown away."""
    results = await asyncio.gather(*work, return_exceptions=True)
    for result in results:
        if isinstance(result, BaseException):
            raise result
    return cast(list[Done], results)
