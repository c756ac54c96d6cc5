"""Starting a study, and resuming one."""

import sqlite3
from contextlib import AbstractAsyncContextManager, closing
from pathlib import Path
from typing import Any

from case_library import Library
from optimizer.api.blocking import blocking
from optimizer.api.pages import try_report, write_inner_page
from optimizer.errors import UsageError
from optimizer.rollouts.folder import default_out, locked, require_unused
from optimizer.runs.events import Progress
from optimizer.studies.conclusion import conclude
from optimizer.studies.design import load_design
from optimizer.studies.execution import Execution, Place, here
from optimizer.studies.folder import StudyFolder
from optimizer.studies.forecast import Forecast, forecast
from optimizer.studies.outcome import StudyResult
from optimizer.studies.plan import Plan, make_plan
from optimizer.studies.reuse import require_studies
from optimizer.studies.watching import StudyProgress
from optimizer.support.extras import require_studies_extra
from optimizer.support.json_files import write_json


async def astudy(
    design: str | Path,
    *,
    out: str | Path | None = None,
    dry_run: bool = False,
    concurrency: int | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> StudyResult | Forecast:
    """Run self-edit, weak-vs-strong, ablation, sensitivity, or the study in a YAML file.

    The options are the keys of such a file, `add` for further methods, `move_to`, and the fields of
    `Settings`. If `out` holds the same study, it is resumed. A dry run gives a Forecast.
    """
    if concurrency is not None and concurrency < 1:
        raise UsageError("The concurrency must be 1 or more.")
    plan = make_plan(load_design(design, **options))
    require_studies(plan.reuse)
    if cluster and plan.reuse:
        raise UsageError("--reuse reads folders on this machine, so it cannot be used with --cluster.")
    if dry_run:
        return forecast(plan, Path(out) if out else None)
    folder = StudyFolder(Path(out or default_out()))
    if folder.plan_file.exists():
        earlier = folder.plan()
        if not earlier.is_same_study(plan):
            raise UsageError(
                f"{folder.path} holds a study with other settings or task files. Finish it with "
                "`harnessopt resume`, or name another --out."
            )
        plan = earlier.model_copy(update={"reuse": plan.reuse or earlier.reuse})
    else:
        require_unused(folder.path)
    return await carry_out(folder, plan, progress, concurrency, cluster)


study = blocking(astudy)


async def carry_out(
    folder: StudyFolder,
    plan: Plan,
    progress: Progress | None,
    concurrency: int | None = None,
    cluster: str | None = None,
) -> StudyResult:
    """Run whatever has no score yet. An interrupted study still leaves its tables."""
    require_studies_extra("A study")
    if folder.plan_file.exists() and not folder.gaps(plan):
        # Connecting would take seconds, want the keys, and start any embedded model.
        with locked(folder.path):
            return _conclude(folder, plan, None)
    study_progress = StudyProgress(plan.name, sum(len(group.arms) for group in plan.groups()), progress)
    opening: AbstractAsyncContextManager[Place] = here(plan, study_progress.relay)
    if cluster:
        from optimizer.studies.cluster import on_cluster

        opening = on_cluster(cluster)
    async with opening as place:
        with locked(folder.path):
            if plan.library and not folder.plan_file.exists():
                _snapshot(Library(plan.library).path, folder.frozen_library)
            write_json(folder.plan_file, plan)
            execution = Execution(folder, plan, place, study_progress, write_inner_page)
            try:
                await execution.run(concurrency or plan.grading.concurrency)
            finally:
                result = _conclude(folder, plan, execution.stopped)
            return result


def _conclude(folder: StudyFolder, plan: Plan, stopped: str | None) -> StudyResult:
    result = conclude(folder, plan, stopped)
    if warning := try_report(folder.path):
        warned = {"notes": (*result.notes, warning), "summary": f"{result.summary}\n\n{warning}"}
        with folder.publishing():
            write_json(folder.result, result := result.model_copy(update=warned))
    return result


def _snapshot(library: Path, copy: Path) -> None:
    """The study works on a copy, so the library can neither be written nor change under it."""
    copy.parent.mkdir(exist_ok=True)
    try:
        with (
            closing(sqlite3.connect(f"{library.as_uri()}?mode=ro", uri=True)) as source,
            closing(sqlite3.connect(copy)) as target,
        ):
            source.backup(target)
    except sqlite3.Error as error:
        raise UsageError(f"{library} is not a case library: {error}.") from error
