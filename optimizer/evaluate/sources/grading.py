"""The task's own grading, where the user has handed it over."""

import asyncio
import tempfile
from pathlib import Path

from office_tasks import load_task, names_task
from office_tasks.documents.imports import IMPORT_LOCK
from optimizer.errors import UsageError, task_errors
from optimizer.evaluate.evidence import Finding, Preference, Scorer
from optimizer.evaluate.graders import GatewayJudge, SandboxRunner
from optimizer.evaluate.shell import copies
from optimizer.support.text import clip
from optimizer.trajectory.types import Rollout


class Grading(Scorer):
    name, basis = "grading", "checked"

    async def examine(self, rollout: Rollout) -> list[Finding]:
        with IMPORT_LOCK:  # Imported late because it brings the libraries of every office format.
            from office_tasks import grade

        run = self.run
        async with copies() as scratch:
            with task_errors():
                name = run.manifest.by_number[self.instance.name].name
                loaded = await asyncio.to_thread(load_task, name, scratch)
            result = await grade(
                loaded.model_copy(update={"task": self.instance.task}),
                rollout.files,
                runner=SandboxRunner(run.resources.sandbox),
                judge=GatewayJudge(run.gateway, run.resources.judge),
                whole_workspace=True,
            )
        if result.score is None:
            run.note_failure("grader", rollout.id, f"it could not score {rollout.id}: {result.reason}")
            return []
        missed = [f"{check.name}: {check.detail}" for check in result.checks if check.passed is False]
        feedback = clip("\n".join([f"The task's grading gave {result.score:g} of 100.", *missed]), 3000)
        return [Finding(source=self.name, score=result.score, passed=result.score > 0, feedback=feedback)]

    async def prefer(self, one: Rollout, other: Rollout) -> Preference | None:
        """A rollout that could not be graded has not scored 0."""
        scored = await self.findings(one) and await self.findings(other)
        return await super().prefer(one, other) if scored else None


def require_grading(name: str) -> None:
    with tempfile.TemporaryDirectory() as scratch, task_errors():
        if not names_task(name) or load_task(name, Path(scratch)).grader is None:
            raise UsageError("--use-grading needs a task folder with grading/, or a built-in task.")
