"""The results of formulas, which libraries leave out when they save a workbook."""

import asyncio
import filecmp
import logging
from pathlib import Path

from office_tasks.documents import DocumentError, parts
from office_tasks.documents.reader import WORKBOOKS
from optimizer.sandbox import Sandbox, workspace
from optimizer.sandbox.documents import calculate
from optimizer.trajectory.files import Folder, source_of

logger = logging.getLogger(__name__)


async def store_results(sandbox: Sandbox, files: Path, inputs: Path | None) -> None:
    """Give each workbook that was made or changed the results of its formulas."""
    for name, original in (await asyncio.to_thread(_to_calculate, files, Folder(inputs))).items():
        try:
            await calculate(sandbox, files / name, original)
        except (DocumentError, OSError) as error:
            logger.warning(
                "The formulas of %s were not calculated, so its results may be old: %s", name, error
            )


def _to_calculate(files: Path, inputs: Folder) -> dict[str, Path | None]:
    """Each with the input that it was made from."""
    found = {}
    for name in workspace.file_names(files):
        if name.lower().endswith(WORKBOOKS):
            source = source_of(name, inputs, Folder(files))
            original = inputs.path(source) if source else None
            is_untouched = original and filecmp.cmp(files / name, original, shallow=False)
            if not is_untouched and parts.has_formulas(files / name):
                found[name] = original
    return found
