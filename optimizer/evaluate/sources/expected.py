"""The right outputs that the user gave for an instance."""

import asyncio

from office_tasks.documents.imports import IMPORT_LOCK
from office_tasks.grading.score import CheckResult
from optimizer.evaluate.evidence import Finding, Scorer
from optimizer.rollouts.run import Instance
from optimizer.support.text import clip
from optimizer.trajectory.types import Rollout


class Expected(Scorer):
    """It has no finding on free prose that differs, which is left to the judge."""

    name, basis = "expected", "checked"

    async def examine(self, rollout: Rollout) -> list[Finding]:
        with IMPORT_LOCK:  # Imported late because it brings openpyxl and python-docx.
            from optimizer.evaluate.examples import compare_with, free_prose

        examples, task = self.instance.expected, self.instance.task
        assert examples
        results = await asyncio.to_thread(compare_with, examples, task, rollout.files)
        if undecided := [each for each in results if each.earned is None]:
            prose = await asyncio.to_thread(free_prose, examples, task)
            for each in (each for each in undecided if each.name not in prose):
                self.run.note_failure("comparison with --expected", rollout.id, f"{each.name}: {each.detail}")
        return [
            Finding(source=self.name, passed=each.earned > 0, score=100 * each.earned, feedback=_said(each))
            for each in results
            if each.earned is not None
        ]


def examples_for_judge(instance: Instance, room: int) -> dict[str, str]:
    if not instance.expected:
        return {}
    with IMPORT_LOCK:
        from optimizer.evaluate.examples import free_prose

    prose = free_prose(instance.expected, instance.task)
    return {name: clip(text, room // len(prose)) for name, text in prose.items()}


def _said(result: CheckResult) -> str:
    if result.passed:
        return f"{result.name} has the expected content."
    return clip(f"{result.name} differs from the expected output: {result.detail}.", 3000)
