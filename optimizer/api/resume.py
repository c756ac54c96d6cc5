"""Finishing whatever was interrupted in a folder."""

from pathlib import Path
from typing import TYPE_CHECKING

from optimizer.api.blocking import blocking
from optimizer.api.pages import finish_with_page
from optimizer.models.connect import Models
from optimizer.rollouts.folder import locate
from optimizer.rollouts.run import Metric
from optimizer.runs.events import Progress
from optimizer.runs.result import Result
from optimizer.streams.batch import Batch
from optimizer.studies.folder import StudyFolder

if TYPE_CHECKING:
    from optimizer.studies.outcome import StudyResult


async def aresume(
    folder: str | Path, *, progress: Progress | None = None, metric: Metric | None = None
) -> "Result | Batch | StudyResult":
    """Finish an interrupted run, stream or study, with the settings that it was started with."""
    if (study := StudyFolder(Path(folder))).plan_file.is_file():
        from optimizer.api.study import carry_out

        return await carry_out(study, study.plan(), progress)
    async with Models() as models:
        return await finish_with_page(locate(Path(folder))[0], models, progress, metric)


resume = blocking(aresume)
