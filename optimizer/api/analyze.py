"""Reading results from wherever they are, for their statistics."""

from pathlib import Path

from optimizer.errors import UsageError
from optimizer.studies import PLAN_FILE
from optimizer.studies.analysis import Analysis, analyze_rows
from optimizer.studies.lm_eval import read_sample_logs
from optimizer.studies.results import RESULTS_FILE, ResultRow, read_results
from optimizer.support.extras import require_studies_extra
from optimizer.support.paths import user_path


def analyze(path: str | Path, *, baseline: str | None = None, pass_mark: float | None = None) -> Analysis:
    """Analyze a results CSV, a study's folder, or a folder of lm-evaluation-harness sample logs."""
    require_studies_extra("Analyzing results")
    rows, reruns = _read(user_path(path)), _reruns(user_path(path))
    try:
        return analyze_rows(rows, baseline=baseline, pass_mark=pass_mark, reruns=reruns)
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None


def _read(path: Path) -> list[ResultRow]:
    if not path.is_dir():
        return read_results(path)
    if (path / RESULTS_FILE).exists():
        return read_results(path / RESULTS_FILE)
    if rows := read_sample_logs(path):
        return rows
    raise UsageError(
        f"{path}: holds neither {RESULTS_FILE} nor lm-evaluation-harness logs (samples_*.jsonl)."
    )


def _reruns(path: Path) -> set[str]:
    """Only a study's plan tells which of its arms are reruns."""
    folder = path.parent if path.name == RESULTS_FILE else path
    if not (folder / PLAN_FILE).is_file():
        return set()
    from optimizer.rollouts.folder import MARKER
    from optimizer.studies.folder import StudyFolder

    return StudyFolder(folder).plan().reruns if (folder / MARKER).exists() else set()
