"""What to run next in one lane."""

from collections.abc import Sequence
from typing import Protocol

from harness_components.edit import SCOPES, Edit, Scope
from optimizer.errors import BudgetSpentError, ModelError
from optimizer.evaluate.evaluator import Evaluator
from optimizer.evaluate.sources.agreement import prompt_of
from optimizer.loop.editors.brief import make_brief
from optimizer.loop.editors.choice import open_editor
from optimizer.loop.records import REFERENCE, Attempt, Proposal, label
from optimizer.loop.search import Search, all_of
from optimizer.models.failures import AccessError, TransientError


class Proposer(Protocol):
    async def __call__(self, search: Search, round: int, baseline: Attempt) -> list[Attempt]: ...


async def edits(search: Search, round: int, baseline: Attempt) -> list[Attempt]:
    """The editor's edits, as probes against the baseline, or as a final run if the recipe has no probes."""
    recipe = search.recipe
    groups = [SCOPES] if recipe.one_editor_run or not recipe.scopes else [(scope,) for scope in SCOPES]
    proposals = await all_of([_proposal(search, round, baseline, scopes) for scopes in groups])
    proposed = _distinct([edit for proposal in proposals for edit in proposal.edits])
    plan = Attempt(stage="probe", round=round, lane=baseline.lane, kept=baseline.edits, against=baseline.id)
    if search.run.gateway.budget.refused:
        return []
    if not recipe.probe:
        return [plan.model_copy(update={"stage": "final", "new": proposed})] if proposed else []
    by_scope = {scope: tuple(edit for edit in proposed if edit.scope == scope) for scope in SCOPES}
    return [
        plan.model_copy(update={"scope": scope, "new": new})
        for scope, new in (by_scope.items() if recipe.scopes else [("", proposed)])
        if new or not recipe.skip_empty_scope
    ]


async def plain_rerun(search: Search, round: int, baseline: Attempt) -> list[Attempt]:
    return [Attempt(stage="final", round=round, kept=baseline.edits)] if baseline.lane == 1 else []


async def second_opinion(search: Search, round: int, baseline: Attempt) -> list[Attempt]:
    """One more run of a harness whose result nothing has confirmed yet."""
    for evaluator in search.evaluators:
        if again := await _in_doubt(search, evaluator, baseline):
            return [Attempt(stage="final", round=round, lane=baseline.lane, kept=again.kept, new=again.new)]
    return []


async def _in_doubt(search: Search, evaluator: Evaluator, baseline: Attempt) -> Attempt | None:
    """Each prompt that has given a sound result is sampled until it repeats one, the least sampled first."""
    made = {
        attempt.id: (attempt, search.rollout(attempt, evaluator.instance)) for attempt in search.finished()
    }
    sound = {id: rollout for id, (_, rollout) in made.items() if await evaluator.is_sound(rollout)}
    if not sound:
        return baseline if baseline.edits else None
    groups = {id: await evaluator.agreement.group(rollout) for id, rollout in sound.items()}
    vouched = [await evaluator.basis(rollout) != "unverified" for rollout in sound.values()]
    unrivalled = REFERENCE in groups and len(groups[REFERENCE]) == len(sound)
    if unrivalled or any(vouched):
        return None
    repeated = {prompt_of(sound[id]) for id, group in groups.items() if len(group) > 1}
    prompts = [prompt_of(rollout) for _, rollout in made.values()]
    unsettled = [id for id, rollout in sound.items() if prompt_of(rollout) not in repeated]
    return made[min(unsettled, key=lambda id: prompts.count(prompt_of(sound[id])))][0] if unsettled else None


def _distinct(proposed: Sequence[Edit]) -> tuple[Edit, ...]:
    """Two editor runs may propose the same edit, or give different ones the same name."""
    by_name: dict[str, Edit] = {}
    for edit in proposed:
        if all((edit.files, edit.removes) != (other.files, other.removes) for other in by_name.values()):
            name = f"{edit.name}-{edit.scope}" if edit.name in by_name else edit.name
            by_name[name] = edit.model_copy(update={"name": name})
    return tuple(by_name.values())


async def _proposal(search: Search, round: int, baseline: Attempt, scopes: tuple[Scope, ...]) -> Proposal:
    run = search.run
    name = label("propose" if len(scopes) > 1 else f"propose-{scopes[0]}", round, baseline.lane)

    async def ask() -> Proposal:
        run.tell(name, "started")
        try:
            brief = await make_brief(search, name, "propose", round, baseline, scopes)
            proposal = await open_editor(run).propose(brief)
        except BudgetSpentError:
            proposal = Proposal()
        except (AccessError, TransientError):
            raise
        except ModelError as error:
            proposal = Proposal(failure=str(error))
        told = [f"{edit.name} ({edit.scope})" for edit in proposal.edits]
        told += [f"{verdict.edit.name} (refused)" for verdict in proposal.refused]
        if not proposal.failure:
            run.tell(name, "done", ", ".join(told) or "no edit")
        return proposal

    proposal = await search.folder.once(Proposal, name, ask)
    if proposal.failure:
        run.note_failure("editor", name, proposal.failure)
    return proposal
