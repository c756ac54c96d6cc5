"""Grading finished work: supplies the sandbox and the judge that checks ask for."""

import asyncio
import tempfile
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import fmean

from office_tasks import Score, Task, grade, load_task, task_names
from office_tasks.grading.checks import Rubric
from optimizer.api.blocking import blocking
from optimizer.api.score_set import SetScore, Work, score_set, set_in, work_in
from optimizer.errors import UsageError, task_errors
from optimizer.evaluate.examples import compare_with
from optimizer.evaluate.graders import GatewayJudge, SandboxRunner, as_given
from optimizer.models.connect import Models
from optimizer.models.gateway import Gateway
from optimizer.models.ledger import Ledger, Tokens
from optimizer.settings import Settings, load_settings
from optimizer.streams.entries import Entry, expected_of_one, short, with_expected
from optimizer.support.paths import user_path
from optimizer.support.text import listed


class BilledScore(Score, frozen=True):
    tokens: Tokens = Tokens()
    """What the judge used."""
    usd: float | None = 0


async def ascore(
    task: str | Path | None = None,
    folder: str | Path | None = None,
    *,
    expected: str | Path | None = None,
    judge: str | None = None,
    api_base: str | None = None,
    sandbox: str | None = None,
) -> BilledScore | SetScore:
    """Grade `folder`: a finished workspace, its deliverables, or the output folder of a run or a set.

    It is graded by the grading of `task`, or against the right outputs in `expected`.
    """
    if folder is None or (task is None) == (expected is None):
        raise UsageError("Name a task and a folder, or a folder and --expected.")
    named = user_path(folder)
    settings = load_settings(judge=judge, judge_api_base=api_base, sandbox=sandbox)
    if api_base and not settings.judge:
        raise UsageError("--api-base is the judge's address, so it needs --judge too.")
    with tempfile.TemporaryDirectory() as scratch, closing(Ledger(Path(scratch, "ledger.db"))) as ledger:
        async with Models() as models:
            by_grading = partial(_by_grading, settings, models, Gateway(ledger), Path(scratch))
            result: Score | SetScore
            if batch := set_in(named):
                names = [each.task for each in batch.tasks]
                if expected:
                    entries = with_expected(
                        [Entry(name=name, task=name) for name in names], user_path(expected)
                    )
                    graders = {e.name: partial(_by_examples, e.expected) for e in entries if e.expected}
                else:
                    graders = {
                        name: partial(by_grading, own) for name, own in _same_tasks(str(task), names).items()
                    }
                result = await score_set(named, batch, graders)
            elif expected:
                work = work_in(named)
                result = await _by_examples(
                    expected_of_one(work.member.name if work.member else "", user_path(expected)), work
                )
            else:
                result = await by_grading(str(task), work_in(named))
        tokens, usd = ledger.bill()
    billed = {**vars(result), "tokens": tokens, "usd": usd}
    return SetScore(**billed) if isinstance(result, SetScore) else BilledScore(**billed)


score = blocking(ascore)


async def _by_grading(
    settings: Settings, models: Models, gateway: Gateway, scratch: Path, task: str, work: Work
) -> Score:
    with task_errors():
        loaded = await asyncio.to_thread(load_task, task, scratch)
    _require_folder(work)
    if loaded.grader is None:
        raise UsageError(f"{task} has no grading. Add grading/checks.yaml to it.")
    asked = None
    if settings.judge and any(isinstance(check, Rubric) for check in loaded.grader.checks):
        asked = GatewayJudge(gateway, await models.connect(*settings.for_model("judge")))
    loaded = as_given(loaded, *work.source) if work.source else loaded
    runner = SandboxRunner(settings.sandbox)
    return await grade(
        loaded, work.files, runner=runner, judge=asked, whole_workspace=bool(work.source) or None
    )


async def _by_examples(examples: Path, work: Work) -> Score:
    _require_folder(work)
    task = work.member.task if work.member else Task(instruction="")
    checks = tuple(await asyncio.to_thread(compare_with, examples, task, work.files))
    if earned := [check.earned for check in checks if check.earned is not None]:
        share = round(100 * fmean(earned), 2)
        return Score(score=share, share_passed=share, checks=checks)
    return Score(score=None, reason=checks[0].detail, checks=checks)


def _require_folder(work: Work) -> None:
    if not work.files.is_dir():
        raise UsageError(f"{work.files} is not a folder. Name the folder that holds the finished work.")


def _same_tasks(spec: str, ran: Sequence[str]) -> dict[str, str]:
    """For each task that ran, its name in `spec`. The tasks may have been moved since."""
    with task_errors():
        names = task_names(spec)
    endings = [short(name) for name in names]
    same = {name: name for name in ran if name in names} or {
        name: names[endings.index(short(name))] for name in ran if endings.count(short(name)) == 1
    }
    if not same:
        raise UsageError(f"The folder holds no task of {spec}. Its tasks are {listed(ran)}.")
    return same
