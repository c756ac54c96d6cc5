"""Writing a folder's page. `import optimizer` imports this module, so the rest is imported late."""

from pathlib import Path

import optimizer.report  # noqa: F401  (a later first import would replace the function `optimizer.report`)
from optimizer.errors import UsageError
from optimizer.streams import PLAN_FILE as STREAM_FILE
from optimizer.studies import PLAN_FILE as STUDY_FILE
from optimizer.support.extras import require_studies_extra


def report(folder: str | Path) -> Path:
    """Write the page of a finished run or stream, or of a study as far as it has got, and return its path."""
    from optimizer.rollouts.folder import MARKER, locate

    run, number = locate(Path(folder))
    if (run.path / STUDY_FILE).is_file():
        require_studies_extra("A study's page")
        from optimizer.report.study_page import write_study_page
        from optimizer.studies.folder import StudyFolder

        return write_study_page(StudyFolder(run.path))
    if not (run.out(number) / "result.json").is_file():
        if (run.path / MARKER).exists():
            raise UsageError(f"{folder} has no result yet. Finish it with: harnessopt resume {folder}")
        raise UsageError(f"{folder} is not the folder of a run or a study: it has no result.json.")
    if run.manifest_file.is_file():
        from optimizer.report.run_page import write_run_page
        from optimizer.report.stream_page import write_set_pages

        return write_set_pages(run) if run.manifest().members and not number else write_run_page(run, number)
    if (run.path / STREAM_FILE).is_file():
        from optimizer.report.stream_page import write_stream_page

        return write_stream_page(run.path)
    raise UsageError(f"{folder} is not the folder of a run or a study: it has no run.json.")
