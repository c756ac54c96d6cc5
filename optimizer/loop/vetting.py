"""What an edit must pass before a probe is paid for."""

from collections.abc import Sequence
from dataclasses import dataclass

from harness_components.edit import Edit, apply, conflicts
from harness_components.harness import Harness, HarnessError, kind_of
from harness_components.validate import problems
from optimizer.loop.guard_trial import try_guards
from optimizer.loop.records import EditVerdict
from optimizer.privacy import TaskFacts
from optimizer.rollouts.run import Instance, Run
from optimizer.support.text import listed
from optimizer.trajectory.types import Rollout


@dataclass(frozen=True)
class Objection:
    reason: str
    holds_answer: bool = False

    def against(self, edit: Edit, round: int) -> EditVerdict:
        return EditVerdict(
            edit=edit,
            verdict="invalid",
            evidence=f"Refused: {self.reason}.",
            round=round,
            holds_answer=self.holds_answer,
        )


@dataclass(frozen=True)
class Vetter:
    run: Run
    instance: Instance
    harness: Harness
    reference: Rollout
    facts: TaskFacts

    async def __call__(self, edit: Edit, beside: Sequence[Edit] = ()) -> Objection | None:
        """`beside` are the accepted edits that would share its candidate."""
        if objection := held_results(self.facts, edit):
            return objection
        faults = self._static_faults(edit, beside) or await self._guard_faults(edit)
        return Objection("; ".join(faults)) if faults else None

    def _static_faults(self, edit: Edit, beside: Sequence[Edit]) -> list[str]:
        if any(other.name == edit.name for other in beside):
            return ["another edit has that name"]
        if clashes := [(other, path) for other, last, path in conflicts([*beside, edit]) if last is edit]:
            return [f"it and {other.name} both change {path}; make them one edit" for other, path in clashes]
        try:
            alone, together = apply(self.harness, [edit]), apply(self.harness, [*beside, edit])
        except HarnessError as error:
            return [str(error)]
        if alone == self.harness:
            return ["it changes nothing"]
        allowed = self.run.recipe.kinds
        if allowed and any(kind_of(path) not in allowed for path in (*edit.files, *edit.removes)):
            return [f"only these kinds of component may be changed: {', '.join(allowed)}"]
        return problems(alone) or problems(together, self.run.resources.model.context_window)

    async def _guard_faults(self, edit: Edit) -> list[str]:
        if edit.origin == "stock" or not Harness(files=edit.added).of_kind("guard"):
            return []
        harness, run = Harness(files=edit.added), self.run
        task, expectations = self.instance.task, self.instance.expectations
        faults = await try_guards(harness, task, run.resources, None, expectations)
        if not faults and run.recipe.replay_guards:
            faults = await try_guards(harness, task, run.resources, self.reference, expectations)
        return faults


def held_results(facts: TaskFacts, edit: Edit) -> Objection | None:
    text = "\n".join([*edit.added, *edit.added.values()])
    if edit.origin == "editor" and (results := facts.results_in(text)):
        reason = f"it holds this task's results ({listed(results, 3)}); teach only the method"
        return Objection(reason, holds_answer=True)
    return None
