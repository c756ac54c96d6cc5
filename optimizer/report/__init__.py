"""The pages of runs and studies. The command line imports this package, so the rest is imported late."""

from pathlib import Path

from optimizer import studies
from optimizer.errors import UsageError
from optimizer.streams import PLAN_FILE

PAGE = "report.html"


def report(folder: str | Path) -> Path:
    """Write the page of a finished run or stream, or of a study as far as it has got, and return its path."""
    from optimizer.rollouts.folder import MARKER, RunFolder

    run = RunFolder(Path(folder))
    if (run.path / studies.PLAN_FILE).is_file():
        from optimizer.report.study_page import write_study_page
        from optimizer.studies.folder import StudyFolder

        return write_study_page(StudyFolder(run.path))
    if not run.result.is_file():
        if (run.path / MARKER).exists():
            raise UsageError(f"{folder} has no result yet. Finish it with: harnessopt resume {folder}")
        raise UsageError(f"{folder} is not the folder of a run or a study: it has no result.json.")
    if run.manifest_file.is_file():
        from optimizer.report.run_page import write_run_page

        return write_run_page(run)
    if (run.path / PLAN_FILE).is_file():
        from optimizer.streams.page import write_stream_page

        return write_stream_page(run.path)
    raise UsageError(f"{folder} is not the folder of a run or a study: it has no run.json.")


def try_report(folder: Path) -> tuple[str, ...]:
    """Like `report`, for work that is paid for already: any failure becomes a warning."""
    try:
        report(folder)
    except Exception as error:
        if (folder / PAGE).is_file():
            (folder / PAGE).unlink()  # it tells of an earlier result
        return (f"{PAGE} could not be written ({error}). `harnessopt report` tries again.",)
    return ()
