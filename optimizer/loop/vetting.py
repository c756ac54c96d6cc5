"""What an edit must pass before a probe is paid for."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness_components.edit import Edit, apply, conflicts
from harness_components.harness import Harness, HarnessError, kind_of
from harness_components.validate import problems
from office_tasks.task import Task
from optimizer.agents.guards import Answers, Guards
from optimizer.agents.workdir import Workdir, copy_files
from optimizer.loop.records import Attempt, Finding, rollouts_of
from optimizer.privacy import TaskFacts
from optimizer.rollouts.rollout import expectations_of
from optimizer.rollouts.run import Resources, Run
from optimizer.support.text import listed
from optimizer.trajectory.expectations import Expectations
from optimizer.trajectory.types import Rollout, Step, ToolCall

_SAMPLE = (
    Step(number=1, calls=(ToolCall(tool="bash", arguments={"command": "true"}, output="", wrote=()),)),
    Step(number=2, text="Done."),
)
_SAMPLE_EXPECTATIONS = Expectations(files=("result.txt",), wants_files=True)
_STEPS_REPLAYED = 40


@dataclass(frozen=True)
class Objection:
    reason: str
    holds_answer: bool = False

    def against(self, edit: Edit, round: int) -> Finding:
        return Finding(
            edit=edit,
            verdict="invalid",
            evidence=f"Refused: {self.reason}.",
            round=round,
            holds_answer=self.holds_answer,
        )


@dataclass(frozen=True)
class Vetter:
    run: Run
    harness: Harness
    reference: Rollout
    facts: TaskFacts

    async def __call__(self, edit: Edit, beside: Sequence[Edit] = ()) -> Objection | None:
        """`beside` are the accepted edits that would share its candidate."""
        if edit.origin == "editor" and (
            results := self.facts.results_in("\n".join([*edit.added, *filter(None, edit.files.values())]))
        ):
            reason = f"it holds this task's results ({listed(results, 3)}); teach only the method"
            return Objection(reason, holds_answer=True)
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
        expectations = await expectations_of(run)
        faults = await try_guards(harness, run.task, run.resources, None, expectations)
        if not faults and run.recipe.replay_guards:
            faults = await try_guards(harness, run.task, run.resources, self.reference, expectations)
        return faults


def gather_facts(run: Run) -> TaskFacts:
    """The facts of the task, and of all that has been delivered so far."""
    rollouts = list(rollouts_of(run.folder))
    made = [
        rollout.files / name
        for rollout in rollouts
        for name in rollout.deliverables
        if name != rollout.answer_file
    ]
    answers = [rollout.trajectory.final_message for rollout in rollouts]
    ran = [a for a in run.folder.all(Attempt) if run.folder.has_rollout(a.id)]
    own, edits = run.manifest.harness.files, [edit.added for attempt in ran for edit in attempt.edits]
    return TaskFacts.gather(run.task.instruction, run.input_contents, made, answers, own=own, edits=edits)


async def try_guards(
    harness: Harness,
    task: Task,
    resources: Resources,
    on: Rollout | None = None,
    expectations: Expectations | None = None,
) -> list[str]:
    """How the guards fail on sample events, or on the events of a recorded rollout."""
    if not harness.of_kind("guard"):
        return []
    steps = on.trajectory.steps if on else _SAMPLE
    with tempfile.TemporaryDirectory() as folder:
        workdir = Workdir(Path(folder).resolve() / "workdir", task.inputs)
        workdir.set_up(harness)
        guards = Guards(
            harness,
            workdir,
            resources.sandbox,
            task.instruction,
            len(steps) + 1,
            resources.model.context_window,
            expectations or _SAMPLE_EXPECTATIONS,
        )
        async with guards:
            answers = await _replay(guards, workdir, on)
    return [
        f"the guard {action.guard} failed on {where} ({action.event}): {action.text}"
        for where, answer in answers
        for action in answer.actions
        if action.action == "error"
    ][:1]


async def _replay(guards: Guards, workdir: Workdir, on: Rollout | None) -> list[tuple[str, Answers]]:
    """Each event's place and answers, up to the first error."""
    steps = on.trajectory.steps if on else _SAMPLE
    answers = [("the start", await guards.ask("start", "0", []))]
    if on:
        copy_files(on.files, on.deliverables, workdir.files)
    for index, step in list(enumerate(steps))[-_STEPS_REPLAYED:]:
        where = f"step {step.number} of the reference run" if on else "a sample event"
        before, now = steps[:index], step.model_copy(update={"calls": ()})
        for call in step.calls:
            asked = call.model_copy(update={"output": "", "failed": False, "wrote": ()})
            answers.append((where, await guards.ask("before_tool", str(len(answers)), before, now, asked)))
            answers.append((where, await guards.ask("after_tool", str(len(answers)), before, now, call)))
        if not step.calls:
            answers.append((where, await guards.ask("before_finish", str(len(answers)), before, now)))
        if any(answer.say("error") for _, answer in answers):
            break
    return answers
