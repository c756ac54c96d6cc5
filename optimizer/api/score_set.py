"""Finding the finished work in an output folder, and grading every task of a set's."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from pydantic import BaseModel

from office_tasks import Score
from optimizer.errors import UsageError
from optimizer.loop.records import REFERENCE, HoldoutPair, attempts_on
from optimizer.models.ledger import Tokens
from optimizer.rollouts.folder import MARKER, Member, RunFolder, key_on, locate
from optimizer.streams import PLAN_FILE
from optimizer.streams.batch import Batch
from optimizer.support.json_files import read_json


@dataclass(frozen=True)
class Work:
    files: Path
    source: tuple[RunFolder, str] | None = None
    """The run and the instance's number, if the files are a whole workspace of one."""

    @property
    def member(self) -> Member | None:
        return self.source[0].manifest().by_number[self.source[1]] if self.source else None


Grader = Callable[[Work], Awaitable[Score]]


class TaskScore(Score, frozen=True):
    task: str


class GradedHoldout(BaseModel, frozen=True):
    before: float
    after: float
    pairs: tuple[HoldoutPair, ...]


class SetScore(BaseModel, frozen=True):
    score: float | None
    """The mean; None if a task is unscored, since a mean without it would mislead."""
    reason: str | None = None
    tasks: tuple[TaskScore, ...]
    passed_over: tuple[str, ...] = ()
    """The folder's tasks that were not named, or that have no expected output."""
    holdout: GradedHoldout | None = None
    """The held-out runs of the starting and the learned harness."""
    tokens: Tokens = Tokens()
    usd: float | None = 0


class _Outcome(BaseModel, frozen=True):
    winner: str | None = None


def work_in(folder: Path) -> Work:
    run, number = locate(folder)
    result, deliverables = folder / "result.json", folder / "deliverables"
    if result.is_file() and deliverables.is_dir():
        # The workspace also shows which inputs were deleted.
        winner = read_json(result, _Outcome).winner
        if winner and (workspace := run.rollout_folder(winner) / "files").is_dir():
            return Work(workspace, (run, number))
        return Work(deliverables)
    if (folder / MARKER).is_file():
        raise UsageError(f"{folder} holds a study, or work with no result yet. Name a finished run or set.")
    return Work(folder)


def set_in(folder: Path) -> Batch | None:
    run = RunFolder(folder)
    is_set = (run.path / PLAN_FILE).is_file() or (run.manifest_file.is_file() and run.manifest().members)
    return read_json(run.result, Batch) if is_set and run.result.is_file() else None


async def score_set(folder: Path, batch: Batch, graders: Mapping[str, Grader]) -> SetScore:
    """`graders` go by the tasks' names."""
    run, scores, pairs = RunFolder(folder), [], []
    for task in (task for task in batch.tasks if task.task in graders):
        grade, number = graders[task.task], task.out.name
        out = run.out(number)
        if (out / "result.json").is_file() and ((work := work_in(out)).source or task.deliverables):
            found = await grade(work)
        else:
            found = Score(score=0, share_passed=0, reason="It delivered nothing.")
        scores.append(TaskScore(**vars(found), task=task.task))
        if task.held_out and (pair := await _graded_pair(run, number, task.task, grade)):
            pairs.append(pair)
    unscored = next((each for each in scores if each.score is None), None)
    means = [round(fmean(getattr(pair, side) for pair in pairs), 2) for side in ("before", "after") if pairs]
    return SetScore(
        score=None if unscored else round(fmean(each.score or 0 for each in scores), 2),
        reason=unscored and f"{unscored.task}: {unscored.reason}",
        tasks=tuple(scores),
        passed_over=tuple(task.task for task in batch.tasks if task.task not in graders),
        holdout=GradedHoldout(before=means[0], after=means[1], pairs=tuple(pairs)) if pairs else None,
    )


async def _graded_pair(run: RunFolder, number: str, name: str, grade: Grader) -> HoldoutPair | None:
    """Where no harness was learned, the one run stands on both sides."""
    ids = [key_on(number, each.id) for each in attempts_on(run, number) if each.id in (REFERENCE, "final")]
    if not ids or not all(map(run.has_rollout, ids)):
        return None
    scores = [(await grade(Work(run.rollout_folder(id) / "files", (run, number)))).score for id in ids]
    before, after = scores[0], scores[-1]
    return None if before is None or after is None else HoldoutPair(instance=name, before=before, after=after)
