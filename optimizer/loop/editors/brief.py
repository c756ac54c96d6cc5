"""What an editor is shown."""

from dataclasses import dataclass

from harness_components.edit import Scope
from harness_components.harness import Harness
from optimizer.evaluate.evidence import Finding
from optimizer.evaluate.sources.written_checks import WrittenCheck
from optimizer.loop.recall import offers
from optimizer.loop.records import Attempt, EditVerdict, Recall, all_verdicts
from optimizer.loop.search import Search
from optimizer.loop.vetting import Vetter
from optimizer.models.ledger import CallTag
from optimizer.rollouts.run import Instance
from optimizer.trajectory.types import Rollout


@dataclass(frozen=True)
class Brief:
    tag: CallTag
    round: int
    harness: Harness
    instance: Instance
    reference: Rollout | None
    """None in the ablation that hides it."""
    findings: tuple[Finding, ...]
    """What the evaluator found about that rollout, beyond its signals."""
    checks: tuple[WrittenCheck, ...]
    scopes: tuple[Scope, ...]
    offers: Recall
    earlier: tuple[EditVerdict, ...]
    vet: Vetter


async def make_brief(
    search: Search, name: str, stage: str, round: int, baseline: Attempt, scopes: tuple[Scope, ...]
) -> Brief:
    """On the first instance where the baseline falls short."""
    run, shown = search.run, search.recipe.show_reference
    evaluator = (await search.failing(baseline) or search.evaluators)[0]
    instance, harness = evaluator.instance, search.harness(baseline.edits)
    reference = search.rollout(baseline, instance)
    signals = [signal.kind for signal in reference.signals if shown]
    recall = await run.folder.once(Recall, f"{round}-{baseline.id}", lambda: offers(run, harness, signals))
    carried = run.folder.load(Recall, "warm-start").edits
    removals = tuple(edit.undone() for edit in baseline.edits if edit in carried)
    return Brief(
        tag=CallTag(name, "editor", stage),
        round=round,
        harness=harness,
        instance=instance,
        reference=reference if shown else None,
        findings=tuple(f for f in await evaluator.findings(reference) if shown and f.source != "signal"),
        checks=tuple((await evaluator.written.proven()).values()) if evaluator.written else (),
        scopes=scopes,
        offers=recall.model_copy(update={"edits": recall.edits + removals}),
        earlier=tuple(verdict for verdict in all_verdicts(run.folder) if verdict.round < round),
        vet=Vetter(run, instance, harness, reference, await search.facts()),
    )
