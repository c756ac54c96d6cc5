"""Runs hidden tests on a copy of the finished workspace."""

import asyncio
import secrets
import shutil
import stat
import sys
import tempfile
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from office_tasks.grading.base import PASSED, CheckFailed, Finding, Unscored
from office_tasks.grading.checks import Tests
from office_tasks.grading.submission import Submission

_DRIVER = Path(__file__).with_name("pytest_driver.py")


async def check_tests(check: Tests, work: Submission) -> Finding:
    async with staged(work) as folder:
        return await run_pytest(check.path, work, folder, timeout=check.timeout, partial=check.partial)


@asynccontextmanager
async def staged(work: Submission) -> AsyncIterator[Path]:
    """A temporary folder that holds copies, `workspace/` and `grading/`."""
    with tempfile.TemporaryDirectory(prefix="hidden-tests-", ignore_cleanup_errors=True) as name:
        folder = Path(name).resolve()
        await asyncio.to_thread(_copy, work, folder)
        yield folder


def _copy(work: Submission, folder: Path) -> None:
    (folder / "workspace").mkdir()
    for name, path in work.files.items():
        if "__pycache__" not in name:
            target = folder / "workspace" / name
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, target)
            # A run stores an unchanged input read-only, although the agent's copy was writable.
            status, given = path.stat(), work.inputs.get(name)
            if status.st_nlink > 1 or (given and not given.stat().st_mode & stat.S_IWUSR):
                target.chmod(status.st_mode | stat.S_IWUSR)
    left_out = shutil.ignore_patterns("checks.yaml", "__pycache__")
    shutil.copytree(work.grading, folder / "grading", ignore=left_out, copy_function=shutil.copyfile)


async def run_command(argv: Sequence[str], work: Submission, folder: Path, timeout: float) -> str:
    if work.runner is None:
        raise Unscored("hidden tests need a sandbox to run in")
    try:
        ran = await work.runner(argv, folder, timeout)
    except Exception as error:
        raise Unscored(f"the hidden tests could not be run: {error}") from error
    if ran.timed_out:
        raise CheckFailed(f"the tests did not finish in {timeout:g} s")
    return ran.output


async def run_pytest(
    tests: str, work: Submission, folder: Path, *, timeout: float, partial: bool = False
) -> Finding:
    # Marks the driver's line, so that nothing the work prints is taken for a result.
    mark, mark_file = secrets.token_hex(16), folder / "mark"
    mark_file.write_text(mark, encoding="utf-8")
    shutil.copyfile(_DRIVER, folder / _DRIVER.name)
    argv = [sys.executable, "-I", "-B", _DRIVER.name, tests]
    output = await run_command(argv, work, folder, timeout)
    if mark_file.exists():
        raise Unscored(f"the hidden tests could not start: {last_line(output)}")
    report = output.partition(mark)[2].partition("\n")[0].split(maxsplit=2)
    if not report:
        raise CheckFailed("the code ended the test run early")
    passed, total = int(report[0]), int(report[1])
    if not total:
        raise Unscored(f"grading/{tests} holds no tests")
    if passed == total:
        return PASSED
    detail = f"{passed} of {total} tests passed; {report[2]}"
    return Finding(earned=passed / total if partial else 0, detail=detail)


def last_line(output: str) -> str:
    return output.strip().rpartition("\n")[2] or "no output"
