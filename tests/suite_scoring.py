"""Scores files against the grading of a generated task."""

import asyncio
import subprocess
import tempfile
from pathlib import Path

from office_tasks.formats import folder
from office_tasks.grading.grade import grade
from office_tasks.loaded import LoadedTask
from office_tasks.suite.writer import write_files, write_folder
from optimizer.sandbox import Completed


async def run_directly(argv, cwd, timeout):
    """No sandbox is needed: all the code run here is the suite's own."""
    done = subprocess.run(argv, cwd=cwd, timeout=timeout, capture_output=True, encoding="utf-8")
    return Completed(done.returncode, done.stdout + done.stderr)


def scorer(instance, root):
    """Scores files laid over the inputs, by the checks that need no judge."""
    write_folder(instance, root / "task")
    task, grader = folder.load(root / "task")
    by_code = tuple(check for check in grader.checks if check.kind != "rubric")
    loaded = LoadedTask(name="", family="", task=task, grader=grader.model_copy(update={"checks": by_code}))

    def score(files):
        with tempfile.TemporaryDirectory(dir=root) as work:
            write_files({**instance.inputs, **files}, Path(work))
            result = asyncio.run(grade(loaded, Path(work), runner=run_directly, whole_workspace=True))
        assert result.score is not None, result.reason
        return result.score, [check.detail for check in result.checks if not check.passed]

    return score
