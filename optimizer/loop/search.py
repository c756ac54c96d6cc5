"""What the nodes of the graph share: the open run, its evaluators, and the attempts made so far."""

import asyncio
from collections.abc import Awaitable, Sequence
from dataclasses import replace
from functools import cache
from typing import TypedDict, TypeVar, cast

from harness_components.edit import Edit, apply
from harness_components.harness import Harness
from optimizer.errors import ModelError
from optimizer.evaluate.evaluator import Evaluator
from optimizer.loop.records import Attempt, Dropped, all_attempts, all_verdicts
from optimizer.privacy import TaskFacts, read_inputs
from optimizer.rollouts.run import Instance, Run
from optimizer.trajectory.files import Folder
from optimizer.trajectory.types import Rollout

Done = TypeVar("Done")
_CONCURRENT_ROLLOUTS = 8


class State(TypedDict, total=False):
    """Only ids, so that checkpoints stay small. The records that they name are in the run folder."""

    round: int
    baselines: list[str]
    """For each lane, the attempt that this round's probes are set against."""
    planned: list[str]
    """The attempts to run next."""


class Search:
    def __init__(self, run: Run) -> None:
        self.run, self.folder, self.recipe = run, run.folder, run.recipe
        self.evaluators = [Evaluator(run, instance) for instance in run.instances]
        self.broken: dict[str, ModelError] = {}
        """The attempts that a failing model broke off."""
        self._read_inputs = cache(read_inputs)
        self.under_way: list[asyncio.Task[None]] = []
        self.lost: dict[str, ModelError] = {}
        """The instances of a set on which a failing model broke off the reference or a plain run."""
        usual = run.settings.set_concurrency if run.manifest.members else _CONCURRENT_ROLLOUTS
        self.concurrency = run.settings.concurrency or usual
        self.turns = asyncio.Semaphore(self.concurrency)
        self.leave_out_dropped()

    def leave_out_dropped(self) -> None:
        run, numbers = self.run, (self.folder.find(Dropped, "dropped") or Dropped()).numbers
        run.dropped = [*run.dropped, *(each for each in run.instances if each.name in numbers)]
        run.instances = [each for each in run.instances if each.name not in numbers]
        self.evaluators = [each for each in self.evaluators if each.instance.name not in numbers]

    def attempt(self, id: str) -> Attempt:
        return self.folder.load(Attempt, id)

    def finished(self) -> list[Attempt]:
        return [attempt for attempt in all_attempts(self.folder) if self.has_run(attempt.id)]

    def has_run(self, id: str) -> bool:
        return all(self.folder.has_rollout(instance.key(id)) for instance in self.run.instances)

    def rollout(self, attempt: Attempt, instance: Instance) -> Rollout:
        return self.run.rollout(instance.key(attempt.id))

    def harness(self, edits: Sequence[Edit]) -> Harness:
        return apply(self.run.manifest.harness, edits)

    def ran_under(self, attempt: Attempt, harness: Harness) -> bool:
        """By the rollout's own record, since a migration may have changed the attempt's files."""
        return (
            self.has_run(attempt.id) and self.rollout(attempt, self.run.instances[0]).harness == harness.hash
        )

    def lanes(self, state: State) -> list[Attempt]:
        """Each lane's baseline. A lane ends where its baseline could not be run."""
        return [self.attempt(id) for id in state["baselines"] if self.has_run(id)]

    def admit(self, attempts: Sequence[Attempt]) -> list[str]:
        """Record the plans that may run. A task with side effects runs only as often as the user allowed."""
        known = {attempt.id for attempt in self.folder.all(Attempt)}
        if limit := self.run.settings.allow_side_effects:
            attempts = attempts[: max(limit - len(known - {attempt.id for attempt in attempts}), 0)]
        # A plan that has begun stands, or its rollout would be taken for that of another harness.
        for attempt in attempts:
            if attempt.id not in known:
                self.folder.save(attempt.id, attempt)
        return [attempt.id for attempt in attempts]

    async def lead(self, incumbent: Attempt, challenger: Attempt) -> int:
        """The instances on which the challenger is better, less those on which it is worse."""
        lead = 0
        for evaluator in self.evaluators:
            one, other = (self.rollout(each, evaluator.instance) for each in (incumbent, challenger))
            lead += {one.id: -1, other.id: 1}.get((await evaluator.compare(one, other)).better or "", 0)
        return lead

    async def failing(self, attempt: Attempt) -> list[Evaluator]:
        """The evaluators of the instances on which something speaks against this attempt."""
        return [
            each for each in self.evaluators if not await each.is_sound(self.rollout(attempt, each.instance))
        ]

    async def facts(self) -> TaskFacts:
        """The facts of the instances, and of all that has been delivered on them so far."""
        own, feedback = self.run.manifest.harness.files, self.run.manifest.feedback
        edits = [edit.added for attempt in self.finished() for edit in attempt.edits]

        async def gather(evaluator: Evaluator) -> TaskFacts:
            rollouts, task = self.run.rollouts(evaluator.instance), evaluator.instance.task
            made = [rollout.files / name for rollout in rollouts for name in rollout.changed_files]
            if examples := evaluator.instance.expected:
                made += [examples / name for name in Folder(examples).names]
            answers = [rollout.trajectory.final_message for rollout in rollouts]
            # A check or a grader may give the right answer away before any rollout has found it.
            answers += [f.feedback for rollout in rollouts for f in await evaluator.users_findings(rollout)]
            given = await asyncio.to_thread(self._read_inputs, task.inputs)
            return await asyncio.to_thread(
                TaskFacts.gather, task.instruction, given, made, answers, own=own, edits=edits
            )

        facts = TaskFacts.together([await gather(evaluator) for evaluator in self.evaluators])
        # Reviewers' remarks may go into the user's harness, but not into the library.
        remarks = TaskFacts.gather(feedback, read_inputs(None), ())
        return replace(facts, particulars=facts.particulars | remarks.particulars)

    def helpful_edits(self, attempt: Attempt) -> int:
        helped = {verdict.edit.name for verdict in all_verdicts(self.folder) if verdict.verdict == "helped"}
        return sum(edit.name in helped for edit in attempt.edits)

    @property
    def goes_by_agreement(self) -> bool:
        """Only with no usable judge and a weak agent. A capable one costs too much to repeat."""
        recipe, profiles = self.recipe, self.run.profiles
        wanted = (
            self.run.manifest.command == "optimize"
            and recipe.confirm_rounds
            and recipe.stop_when_clean
            and recipe.select
            and recipe.probe
        )
        return (
            bool(wanted)
            and recipe.rerun_tokens is None
            and not (profiles.agent.agentic or profiles.judge.judges)
        )


async def all_of(work: Sequence[Awaitable[Done]]) -> list[Done]:
    """Like gather, but a failure lets the others finish first, so that nothing paid for is thrown away."""
    results = await asyncio.gather(*work, return_exceptions=True)
    for result in results:
        if isinstance(result, BaseException):
            raise result
    return cast(list[Done], results)
