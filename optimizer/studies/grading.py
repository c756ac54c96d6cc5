"""Scoring a finished run: every rollout of it, by one grader with a ledger of its own."""

import asyncio
from contextlib import closing
from pathlib import Path

from harness_components.harness import Harness
from harness_components.load import read_components
from office_tasks import LoadedTask, grade
from optimizer.evaluate.graders import GatewayJudge, SandboxRunner, as_given
from optimizer.loop.records import Proposal, rollouts_of
from optimizer.models.connect import Models
from optimizer.models.gateway import Gateway
from optimizer.models.ledger import Ledger
from optimizer.rollouts.folder import RunFolder
from optimizer.runs.result import Result
from optimizer.settings import Settings
from optimizer.studies.folder import Record
from optimizer.trajectory.contrast import contrast
from optimizer.trajectory.types import Rollout


def finished_harness(run: RunFolder) -> Harness:
    return Harness(files=read_components(run.path / "harness"))


async def graded(
    blank: Record, run: RunFolder, result: Result, task: LoadedTask, grading: Settings, models: Models
) -> Record:
    """An agent that ran out of time or steps is scored on what it left."""
    task = as_given(task, run)
    with closing(Ledger(run.path.parent / "grading.db")) as ledger:
        judge = None
        if grading.judge:
            judge = GatewayJudge(Gateway(ledger), await models.connect(*grading.for_model("judge")))
        before, runner = ledger.bill()[0].total, SandboxRunner(grading.sandbox)
        scores = {
            each.id: await grade(task, each.files, runner=runner, judge=judge, whole_workspace=True)
            for each in result.rollouts
        }
        grading_tokens = blank.grading_tokens + ledger.bill()[0].total - before
    shipped = scores[str(result.winner)]
    if shipped.score is None:
        failure = f"It could not be graded: {shipped.reason}"
        return blank.model_copy(update={"failure": failure, "grading_tokens": grading_tokens})
    row = {
        "score": shipped.score,
        "status": result.status,
        "tokens": result.tokens.total,
        "usd": result.usd,
        "folder": Path(*run.path.parts[-3:]).as_posix(),
    }
    if run.manifest().command == "optimize":
        pool, proposals = [each.score for each in scores.values()], run.all(Proposal)
        row |= {
            "reference_score": pool[0],
            "best_score": max(score for score in pool if score is not None),
            "edits": sum(len(each.edits) + len(each.refused) for each in proposals),
            "edits_refused": sum(finding.holds_answer for each in proposals for finding in each.refused),
        }
    return Record(
        row=blank.row.model_copy(update=row),
        tokens=result.tokens,
        grading_tokens=grading_tokens,
        rollouts=len(scores),
        distinct_rollouts=await asyncio.to_thread(_distinct, run),
        harness=finished_harness(run).hash,
        editor_failed=result.editor_failed,
        failed_roles=result.failed_roles,
    )


def _distinct(run: RunFolder) -> int:
    kinds: list[Rollout] = []
    for rollout in rollouts_of(run):
        if not any(contrast(other, rollout).same_deliverables for other in kinds):
            kinds.append(rollout)
    return len(kinds)
