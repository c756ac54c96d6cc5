"""The one answer to "is this rollout better than that one?"."""

import asyncio

from optimizer.evaluate.evidence import Basis, Finding, Preference, Scorer, Source
from optimizer.evaluate.sources.agreement import Agreement
from optimizer.evaluate.sources.commands import Commands
from optimizer.evaluate.sources.facts import Facts, damage
from optimizer.evaluate.sources.grading import Grading
from optimizer.evaluate.sources.judge import Judge, Judgement
from optimizer.evaluate.sources.metric import Metric
from optimizer.evaluate.sources.outputs import Outputs
from optimizer.evaluate.sources.signals import Signals, doubts
from optimizer.evaluate.sources.written_checks import WrittenChecks
from optimizer.rollouts.run import Instance, Run
from optimizer.trajectory.contrast import contrast
from optimizer.trajectory.types import Rollout

IDENTICAL = Preference(reason="They deliver the same.")


class Evaluator:
    """For the rollouts of one instance."""

    def __init__(self, run: Run, instance: Instance) -> None:
        self._run, self.instance, settings = run, instance, run.settings
        given: dict[type[Scorer], object] = {
            Outputs: settings.output,
            Commands: settings.check,
            Metric: run.metric,
            Grading: settings.use_grading,
        }
        self._users = [source(run, instance) for source, wanted in given.items() if wanted]
        self._signals, self.agreement = Signals(run, instance), Agreement(run, instance)
        self.judge = Judge(run, instance, self._findings_for_judge) if run.profiles.judge.judges else None
        self.written = WrittenChecks(run, instance) if run.profiles.editor.agentic else None
        ranked = [*self._users, Facts(run, instance), self.judge, self.written, self.agreement, self._signals]
        self._sources: list[Source] = [source for source in ranked if source]

    async def compare(self, incumbent: Rollout, challenger: Rollout) -> Preference:
        """The highest source with an opinion decides."""
        if await asyncio.to_thread(self._identical, incumbent, challenger):
            return IDENTICAL
        preference = Preference(reason="Nothing tells them apart.")
        for source in self._sources:
            if said := await source.prefer(incumbent, challenger):
                preference = said
                break
        delivering = [each for each in (incumbent, challenger) if self._made_something(each)]
        if not preference.better and len(delivering) == 1:
            return Preference(better=delivering[0].id, reason=f"Only {delivering[0].id} delivered.")
        return preference

    async def findings(self, rollout: Rollout) -> list[Finding]:
        """The highest source's first."""
        return [finding for source in self._sources for finding in await source.findings(rollout)]

    async def users_findings(self, rollout: Rollout) -> list[Finding]:
        return [finding for source in self._users for finding in await source.findings(rollout)]

    async def ruled_out(self, rollout: Rollout) -> list[str]:
        """What the user's own evidence, or a file that will not open, holds against it."""
        return [f.feedback for f in await self.users_findings(rollout) if not f.passed] + damage(rollout)

    async def doubts(self, rollout: Rollout) -> list[str]:
        """All that the sources hold against it. Hints are left out once a higher source has looked."""
        hints = await self.basis(rollout) not in ("checked", "judged")
        return [
            finding.feedback
            for finding in await self.findings(rollout)
            if not finding.passed or _lost_marks(finding) or (hints and finding.source == Signals.name)
        ]

    def judgements(self, rollout: Rollout) -> list[Judgement]:
        return self.judge.judgements(rollout) if self.judge else []

    async def delivered(self, rollout: Rollout) -> bool:
        """Whether it has something to hand over that the user's own evidence lets stand."""
        users = await self.users_findings(rollout)
        all_damaged = 0 < len(rollout.changed_files) <= len(damage(rollout))
        return all(f.passed for f in users) and self._made_something(rollout) and not all_damaged

    async def is_sound(self, rollout: Rollout) -> bool:
        """Whether nothing that is known speaks against it."""
        lost_marks = any(map(_lost_marks, await self.users_findings(rollout)))
        if lost_marks or damage(rollout) or not await self.delivered(rollout):
            return False
        return await self.basis(rollout) == "checked" or not doubts(rollout)

    async def basis(self, rollout: Rollout) -> Basis:
        """The highest source that vouches for it. That a file exists says nothing of its content."""
        if not await self.delivered(rollout):
            return "unverified"
        if any(finding.source != Outputs.name for finding in await self.users_findings(rollout)):
            return "checked"
        for judgement in self.judgements(rollout):
            # To be better than nothing is no evidence.
            rivals = map(self._run.rollout, (judgement.incumbent, judgement.challenger))
            tied = not (judgement.preferred or judgement.ignored or judgement.disputes)
            if (tied or judgement.preferred == rollout.id) and all(map(self._made_something, rivals)):
                return "judged"
        written = await self.written.findings(rollout) if self.written else ()
        vouched = all(f.passed for f in written) and (written or await self.agreement.findings(rollout))
        return "agreed" if vouched else "unverified"

    def _made_something(self, rollout: Rollout) -> bool:
        expected, trajectory = self.instance.expectations, rollout.trajectory
        if rollout.changed_files or rollout.deleted or not rollout.deliverables:
            return bool(rollout.changed_files or rollout.deleted)
        if expected.wants_files is not None:
            return not expected.wants_files or bool(expected.wants_answer and not expected.files)
        # Nobody has said whether words will do. They cannot be about inputs that the agent never saw.
        looked = trajectory.opening or any(
            not call.failed for step in trajectory.steps for call in step.calls
        )
        return bool(looked) or not self.instance.task.inputs

    def _identical(self, one: Rollout, other: Rollout) -> bool:
        said = {each.trajectory.final_message.strip() for each in (one, other)}
        same_answer = len(said) == 1 or not self.instance.expectations.wants_answer
        return same_answer and contrast(one, other).same_deliverables

    async def _findings_for_judge(self, one: Rollout, other: Rollout) -> dict[str, list[Finding]]:
        """Less its own, and less agreement, which names rollouts."""
        if self.written:
            await self.written.write(one, other)
        sources = [source for source in self._sources if source not in (self.judge, self.agreement)]
        return {
            each.id: [finding for source in sources for finding in await source.findings(each)]
            for each in (one, other)
        }


def _lost_marks(finding: Finding) -> bool:
    return finding.source == Grading.name and finding.score < 100
