"""What an editor is shown."""

from dataclasses import dataclass

from harness_components.edit import Edit, Scope
from harness_components.harness import Harness
from optimizer.evaluate.evaluator import Evaluator
from optimizer.evaluate.evidence import Finding
from optimizer.evaluate.sources.written_checks import WrittenCheck
from optimizer.loop.recall import offers
from optimizer.loop.records import Attempt, EditVerdict, Recall, all_verdicts
from optimizer.loop.search import Search
from optimizer.loop.vetting import Vetter
from optimizer.models.ledger import CallTag
from optimizer.rollouts.run import Instance
from optimizer.trajectory.types import Rollout

_MOST_EXAMPLES = 8


@dataclass(frozen=True)
class Example:
    """An instance, and how the current harness did on it."""

    instance: Instance
    rollout: Rollout | None
    """None in the ablation that hides it."""
    sound: bool
    findings: tuple[Finding, ...]
    """What the evaluator found about the rollout, beyond its signals."""


@dataclass(frozen=True)
class Brief:
    tag: CallTag
    round: int
    harness: Harness
    examples: tuple[Example, ...]
    """Those on which the harness falls short come first, and the first is shown in full."""
    checks: tuple[WrittenCheck, ...]
    scopes: tuple[Scope, ...]
    offers: Recall
    earlier: tuple[EditVerdict, ...]
    vet: Vetter

    @property
    def instance(self) -> Instance:
        return self.examples[0].instance

    @property
    def reference(self) -> Rollout | None:
        return self.examples[0].rollout

    @property
    def rejected(self) -> list[Edit]:
        """The editor's own earlier edits that were not kept. Those that held an answer stay out of sight."""
        failed = [v for v in self.earlier if v.verdict != "helped" and not v.holds_answer and v.edit.added]
        return list({v.edit.name: v.edit for v in failed if v.edit.origin == "editor"}.values())


async def make_brief(
    search: Search, name: str, stage: str, round: int, baseline: Attempt, scopes: tuple[Scope, ...]
) -> Brief:
    run, shown = search.run, search.recipe.show_reference
    failing = await search.failing(baseline)
    sound = [each for each in search.evaluators if each not in failing]
    # Some that work stay in view, so that a mend can be tried against them.
    evaluators = [*failing[: _MOST_EXAMPLES - min(len(sound), 2)], *sound][:_MOST_EXAMPLES]

    async def example(evaluator: Evaluator) -> Example:
        rollout = search.rollout(baseline, evaluator.instance)
        findings = tuple(f for f in await evaluator.findings(rollout) if shown and f.source != "signal")
        return Example(evaluator.instance, rollout if shown else None, evaluator in sound, findings)

    evaluator = evaluators[0]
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
        examples=tuple([await example(each) for each in evaluators]),
        checks=tuple((await evaluator.written.proven()).values()) if evaluator.written else (),
        scopes=scopes,
        offers=recall.model_copy(update={"edits": recall.edits + removals}),
        earlier=tuple(verdict for verdict in all_verdicts(run.folder) if verdict.round < round),
        vet=Vetter(run, instance, harness, reference, await search.facts()),
    )
