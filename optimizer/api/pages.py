"""Giving new results their pages. The work is paid for, so a page that fails is only a warning."""

from contextlib import suppress
from pathlib import Path
from typing import TypeVar, cast

from optimizer.api.report import report
from optimizer.models.connect import Models
from optimizer.report import PAGE
from optimizer.rollouts.folder import RunFolder
from optimizer.rollouts.run import Metric
from optimizer.runs.events import Progress
from optimizer.runs.lifecycle import finish
from optimizer.runs.result import Result, RunFailedError
from optimizer.streams import PLAN_FILE
from optimizer.streams.batch import Batch
from optimizer.streams.learning import finish_set
from optimizer.streams.stream import finish_stream
from optimizer.support.json_files import read_json, write_json

Outcome = TypeVar("Outcome", bound=Result | Batch)


async def finish_with_page(
    folder: RunFolder, models: Models, progress: Progress | None, metric: Metric | None
) -> Result | Batch:
    """Finish a run or stream and write its page, even if it fails. One that had finished keeps its page."""
    before = _written_at(folder)
    result: Result | Batch
    try:
        if (folder.path / PLAN_FILE).is_file():
            result = await finish_stream(folder.path, models, progress, write_inner_page, metric)
        elif folder.manifest().members:
            result = await finish_set(folder, models, progress, metric)
        else:
            result = await finish(folder, models, progress, metric=metric)
    except RunFailedError as error:
        error.result = _add_page(folder, error.result)
        raise
    has_page = _written_at(folder) == before and (folder.path / PAGE).is_file()
    return result if has_page else _add_page(folder, result)


def write_inner_page(folder: RunFolder) -> None:
    """For a run inside a stream or study, which may have ended with no result."""
    if folder.result.is_file():
        _add_page(folder, read_json(folder.result, Result))


def try_report(folder: Path) -> str | None:
    """Write the page, or return a warning that says why it could not be written."""
    try:
        report(folder)
    except Exception as error:
        with suppress(OSError):
            (folder / PAGE).unlink()  # It would show an earlier result.
        return f"{PAGE} could not be written ({error}). `harnessopt report` tries again."
    return None


def _add_page(folder: RunFolder, result: Outcome) -> Outcome:
    if (warning := try_report(folder.path)) and warning not in result.warnings:
        result = cast(Outcome, result.model_copy(update={"warnings": (*result.warnings, warning)}))
        with suppress(OSError):  # A full disk must not hide the result from the caller.
            write_json(folder.result, result)
    return result


def _written_at(folder: RunFolder) -> int | None:
    return folder.result.stat().st_mtime_ns if folder.result.exists() else None
