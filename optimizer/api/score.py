"""Grading finished work: supplies the sandbox and the judge that checks ask for."""

import asyncio
import tempfile
from contextlib import closing
from pathlib import Path

from pydantic import BaseModel

from office_tasks import Score, grade, load_task
from office_tasks.grading.checks import Rubric
from optimizer.api.blocking import blocking
from optimizer.errors import UsageError, task_errors
from optimizer.evaluate.graders import GatewayJudge, SandboxRunner, as_given
from optimizer.models.connect import Models
from optimizer.models.gateway import Gateway
from optimizer.models.ledger import Ledger, Tokens
from optimizer.rollouts.folder import MARKER, RunFolder
from optimizer.settings import load_settings
from optimizer.support.json_files import read_json


class BilledScore(Score, frozen=True):
    tokens: Tokens = Tokens()
    """What the judge used."""
    usd: float | None = 0


async def ascore(
    task: str | Path,
    folder: str | Path,
    *,
    judge: str | None = None,
    api_base: str | None = None,
    sandbox: str | None = None,
) -> BilledScore:
    """Grade `folder`: a finished workspace, its deliverables, or the output folder of a run."""
    named = Path(folder).expanduser()
    files, whole = _finished_work(named)
    settings = load_settings(judge=judge, judge_api_base=api_base, sandbox=sandbox)
    if api_base and not settings.judge:
        raise UsageError("--api-base is the judge's address, so it needs --judge too.")
    with tempfile.TemporaryDirectory() as scratch, closing(Ledger(Path(scratch, "ledger.db"))) as ledger:
        with task_errors():
            loaded = await asyncio.to_thread(load_task, str(task), Path(scratch))
        if not files.is_dir():
            raise UsageError(f"{files} is not a folder. Name the folder that holds the finished work.")
        if loaded.grader is None:
            raise UsageError(f"{task} has no grading. Add grading/checks.yaml to it.")
        async with Models() as models:
            asked = None
            if settings.judge and any(isinstance(check, Rubric) for check in loaded.grader.checks):
                model = await models.connect(*settings.for_model("judge"))
                asked = GatewayJudge(Gateway(ledger), model)
            runner = SandboxRunner(settings.sandbox)
            loaded = as_given(loaded, RunFolder(named)) if whole else loaded
            result = await grade(loaded, files, runner=runner, judge=asked, whole_workspace=whole)
        tokens, usd = ledger.bill()
    return BilledScore(**vars(result), tokens=tokens, usd=usd)


score = blocking(ascore)


class _Outcome(BaseModel, frozen=True):
    winner: str | None = None


def _finished_work(folder: Path) -> tuple[Path, bool | None]:
    """The files to grade, and True if they are known to be a whole workspace."""
    run, deliverables = RunFolder(folder), folder / "deliverables"
    if run.result.is_file() and deliverables.is_dir():
        # The workspace also shows which inputs were deleted.
        winner = read_json(run.result, _Outcome).winner
        if winner and (workspace := run.rollout_folder(winner) / "files").is_dir():
            return workspace, True
        return deliverables, None
    if (folder / MARKER).is_file():
        raise UsageError(f"{folder} holds an unfinished run, a stream or a study. Name one finished run.")
    return folder, None
