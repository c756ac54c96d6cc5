"""The one answer to "is this rollout better than that one?"."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from optimizer.evaluate.evidence import Basis, Finding, Preference, Scorer, Source
from optimizer.evaluate.sources.agreement import Agreement
from optimizer.evaluate.sources.commands import Commands
from optimizer.evaluate.sources.expected import Expected
from optimizer.evaluate.sources.facts import Facts, damage
from optimizer.evaluate.sources.grading import Grading
from optimizer.evaluate.sources.judge import Judge, Judgement
from optimizer.evaluate.sources.metric import Metric
from optimizer.evaluate.sources.outputs import Outputs
from optimizer.evaluate.sources.programs import Programs
from optimizer.evaluate.sources.signals import SLIGHT, Signals, doubts
from optimizer.evaluate.sources.written_checks import WrittenChecks
from optimizer.rollouts.run import Instance, Run
from optimizer.trajectory.contrast import contrast
from optimizer.trajectory.expectations import Expectations
from optimizer.trajectory.files import Folder
from optimizer.trajectory.names import is_same_file, mentions
from optimizer.trajectory.types import Rollout

IDENTICAL = Preference(reason="They deliver the same.")


class Evaluator:
    """For the rollouts of one instance."""

    def __init__(self, run: Run, instance: Instance) -> None:
        self._run, self.instance, settings = run, instance, run.settings
        given: dict[type[Scorer], object] = {
            Outputs: settings.output,
            Expected: instance.expected,
            Commands: settings.check,
            Metric: run.metric,
            Grading: settings.use_grading,
        }
        self._users = [source(run, instance) for source, wanted in given.items() if wanted]
        self.agreement = Agreement(run, instance)
        self.judge = Judge(run, instance, self._findings_for_judge) if run.profiles.judge.judges else None
        self.written = WrittenChecks(run, instance) if run.profiles.editor.agentic else None
        self._programs = Programs(run, instance)
        agreeing = self._programs, self.agreement
        ranked = [Facts(run, instance), self.judge, self.written, *agreeing, Signals(run, instance)]
        self._ours: list[Source] = [source for source in ranked if source]
        self._sources: list[Source] = [*self._users, *self._ours]

    async def compare(self, incumbent: Rollout, challenger: Rollout) -> Preference:
        """The highest source with an opinion decides."""
        # The user's check may mind a line ending or a file's mode, which count as the same below.
        if preference := await _first_opinion(self._users, incumbent, challenger):
            return preference
        if await asyncio.to_thread(self._identical, incumbent, challenger):
            return IDENTICAL
        tie = Preference(reason="Nothing tells them apart.")
        preference = await _first_opinion(self._ours, incumbent, challenger) or tie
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

    async def objections(self, rollout: Rollout) -> list[str]:
        """All that the sources hold against it. Hints are left out once a higher source has looked."""
        hints = await self.basis(rollout) not in ("checked", "judged")
        return [
            finding.feedback
            for finding in await self.findings(rollout)
            if not finding.passed or lost_marks(finding) or (hints and finding.source == Signals.name)
        ]

    def judgements(self, rollout: Rollout) -> list[Judgement]:
        return self.judge.judgements(rollout) if self.judge else []

    async def delivered(self, rollout: Rollout) -> bool:
        """Whether it has something to hand over that the user's own evidence lets stand."""
        users = await self.users_findings(rollout)
        all_damaged = 0 < len(rollout.changed_files) <= len(damage(rollout))
        # A judge may find that it was right to change nothing.
        stands = self._made_something(rollout) or any(
            self._made_something(self._run.rollout(j.rival_of(rollout.id)))
            for j in self.judgements(rollout)
            if j.preferred == rollout.id
        )
        return all(f.passed for f in users) and stands and not all_damaged

    async def is_sound(self, rollout: Rollout) -> bool:
        """Whether nothing that is known speaks against it."""
        marked_down = any(map(lost_marks, await self.users_findings(rollout)))
        if marked_down or damage(rollout) or not await self.delivered(rollout):
            return False
        miscalled = not all(finding.passed for finding in await self._programs.findings(rollout))
        basis, weights = await self.basis(rollout), doubts(rollout).values()
        # The judge was shown the slight hints, and need not have agreed with them.
        cleared = self.judge and basis == "judged" and not await self.judge.findings(rollout)
        doubted = any(weight > SLIGHT for weight in weights) if cleared else bool(weights)
        return basis == "checked" or not (doubted or miscalled)

    async def basis(self, rollout: Rollout) -> Basis:
        """The highest source that vouches for it. That a file exists says nothing of its content."""
        if not await self.delivered(rollout):
            return "unverified"
        if any(finding.source != Outputs.name for finding in await self.users_findings(rollout)):
            return "checked"
        for judgement in self.judgements(rollout):
            # A win over a rollout that delivered nothing is no evidence.
            tied = not (judgement.preferred or judgement.ignored or judgement.disputes)
            rival = self._run.rollout(judgement.rival_of(rollout.id))
            if (tied or judgement.preferred == rollout.id) and self._made_something(rival):
                return "judged"
        written = await self.written.findings(rollout) if self.written else ()
        said = [*written, *await self._programs.findings(rollout), *await self.agreement.findings(rollout)]
        return "agreed" if said and all(finding.passed for finding in said) else "unverified"

    def _made_something(self, rollout: Rollout) -> bool:
        if rollout.changed_files or rollout.deleted:
            return True
        return bool(rollout.deliverables) and words_will_do(self.instance, rollout)

    def _identical(self, one: Rollout, other: Rollout) -> bool:
        said = {each.trajectory.final_message.strip() for each in (one, other)}
        same_answer = len(said) == 1 or not self.instance.expectations.wants_answer
        return same_answer and contrast(one, other).same_deliverables

    async def _findings_for_judge(self, one: Rollout, other: Rollout) -> dict[str, list[Finding]]:
        """Agreement is left out, because its findings would tell the judge which rollout is which."""
        if self.written:
            await self.written.write(one, other)
        telling = self.judge, self._programs, self.agreement
        sources = [source for source in self._sources if source not in telling]
        return {
            each.id: [finding for source in sources for finding in await source.findings(each)]
            for each in (one, other)
        }


async def _first_opinion(sources: Sequence[Source], one: Rollout, other: Rollout) -> Preference | None:
    for source in sources:
        if preference := await source.prefer(one, other):
            return preference
    return None


def words_will_do(instance: Instance, rollout: Rollout) -> bool:
    """Whether a reply can be the whole result of a rollout that changed no file."""
    expected, task, files = instance.expectations, instance.task, Folder(rollout.files)
    if expected.wants_files is False or (expected.wants_answer and not expected.files):
        return True
    if expected.wants_files and not expected.may_be_trivial:
        return False
    # There may be nothing to change. Then the agent has looked, and no file that the task names is lacking.
    looked = any(not call.failed for step in rollout.trajectory.steps for call in step.calls)
    named = expected.files or [each.name for each in mentions(task.instruction, files.names)]
    lacking = [n for n in named if not files.path(n) and not any(is_same_file(n, p) for p in files.names)]
    return (looked or not task.inputs) and not lacking


def is_reply_in_doubt(run: Run, instance: Instance, rollout: Rollout) -> bool:
    """Whether a plain run must read its task, to tell an answer in words from work left undone."""
    has_only_words = rollout.deliverables and not (rollout.changed_files or rollout.deleted)
    calls = (call for step in rollout.trajectory.steps for call in step.calls)
    if not has_only_words or any(call.own and not call.failed for call in calls):
        return False
    is_stated = run.settings.output or instance.task.answer_file
    return not is_stated and words_will_do(replace(instance, expectations=Expectations()), rollout)


def lost_marks(finding: Finding) -> bool:
    return finding.source in (Grading.name, Expected.name) and finding.score < 100
