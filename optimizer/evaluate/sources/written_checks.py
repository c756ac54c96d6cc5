"""Checks that the editor's model writes for one instance. One counts once it has caught a spoiled copy."""

import asyncio
from functools import partial
from pathlib import Path

from pydantic import BaseModel

from office_tasks.documents import DocumentError, read_text
from optimizer.errors import BudgetSpentError
from optimizer.evaluate.evidence import Finding, Preference, Scorer
from optimizer.evaluate.investigate import Inquiry, investigate
from optimizer.evaluate.shell import copies, execute
from optimizer.evaluate.views import inputs_text, work_text
from optimizer.models.ledger import CallTag
from optimizer.models.structured import BadAnswerError
from optimizer.sandbox import Completed, workspace
from optimizer.sandbox.python import HARNESS_PYTHON
from optimizer.support.templates import render
from optimizer.support.text import one_line
from optimizer.trajectory.files import Folder
from optimizer.trajectory.types import Rollout

MOST_CHECKS = 3


class WrittenCheck(BaseModel, frozen=True):
    claim: str
    code: str
    spoil: str


class CheckList(Inquiry):
    checks: tuple[WrittenCheck, ...] = ()


class CheckRun(BaseModel, frozen=True):
    passed: bool
    output: str
    caught_spoiled: bool = False


class WrittenChecks(Scorer):
    name, basis = "written-check", "agreed"

    @property
    def _key(self) -> str:
        return self.instance.key("checks")

    async def write(self, one: Rollout, other: Rollout) -> None:
        """Not before two rivals have files to tell apart, since it costs a call."""
        if one.changed_files and other.changed_files:
            await self.run.folder.once(CheckList, self._key, partial(self._ask, one))

    async def prefer(self, one: Rollout, other: Rollout) -> Preference | None:
        await self.write(one, other)
        return await super().prefer(one, other)

    async def findings(self, rollout: Rollout) -> tuple[Finding, ...]:
        """A later rollout may prove a check, so only the runs of the checks are stored."""
        return tuple(await self.examine(rollout))

    async def examine(self, rollout: Rollout) -> list[Finding]:
        found = []
        for number, check in (await self.proven()).items():
            run = await self._run_check(number, check, rollout)
            outcome = "holds" if run.passed else f"does not hold: {run.output}"
            feedback = f'The written check "{one_line(check.claim, 200)}" {outcome}'
            found.append(Finding(source=self.name, passed=run.passed, feedback=feedback))
        return found

    async def proven(self) -> dict[int, WrittenCheck]:
        written = self.run.folder.find(CheckList, self._key) or CheckList()
        rollouts = [each for each in self.run.rollouts(self.instance) if each.changed_files]
        return {
            number: check
            for number, check in enumerate(written.checks[:MOST_CHECKS])
            if any([(await self._run_check(number, check, each)).caught_spoiled for each in rollouts])
        }

    async def _ask(self, sample: Rollout) -> CheckList:
        run, task, room = self.run, self.instance.task, self.run.profiles.editor.room // 8
        prompt = render(
            "evaluate/prompts/checks",
            task=task.instruction,
            feedback=run.manifest.feedback,
            inputs=await asyncio.to_thread(inputs_text, task, room),
            sample=await asyncio.to_thread(work_text, task, sample, room // 3),
            most=MOST_CHECKS,
        )
        tag = CallTag(self._key, "editor", "checks")
        try:
            folders = {"inputs": task.inputs, "attempt": sample.files}
            return (await investigate(run, run.resources.editor, prompt, CheckList, tag, folders))[0]
        except BadAnswerError as error:
            run.note_failure("check writer", self._key, str(error))
        except BudgetSpentError:
            pass
        return CheckList()

    async def _run_check(self, number: int, check: WrittenCheck, rollout: Rollout) -> CheckRun:
        async def run_it() -> CheckRun:
            async with copies(files=rollout.files, inputs=self.instance.task.inputs) as root:
                done = await self._python(check.code, root)
                if done.exit_code:
                    return CheckRun(passed=False, output=one_line(done.output.rpartition("\n")[2], 300))
                spoiled = not (await self._python(check.spoil, root)).exit_code
                # A check that only notices a missing or broken file proves nothing about the content.
                spoiled = spoiled and await asyncio.to_thread(_still_opens, rollout, root / "files")
                caught = spoiled and bool((await self._python(check.code, root)).exit_code)
            return CheckRun(passed=True, output="", caught_spoiled=caught)

        return await self.run.folder.once(CheckRun, f"{rollout.id}.{number}", run_it)

    async def _python(self, code: str, root: Path) -> Completed:
        return await execute(
            self.run, [HARNESS_PYTHON, "-c", code], root / "files", readable=[root / "inputs"]
        )


def _still_opens(rollout: Rollout, spoiled: Path) -> bool:
    workspace.remove_unsafe(spoiled)
    original = Folder(rollout.files)
    try:
        for name in rollout.changed_files:
            if original.text(name) is not None:
                read_text(spoiled / name, limit=100)
    except DocumentError:
        return False
    return all((spoiled / name).is_file() for name in rollout.changed_files)
