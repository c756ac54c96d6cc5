"""Every statistic of a study, of anyone's results CSV, or of lm-evaluation-harness logs."""

import math
from collections.abc import Collection, Iterable

import pandas as pd

from optimizer.errors import UsageError
from optimizer.studies.results import ResultRow
from optimizer.studies.statistics import caveats
from optimizer.studies.statistics.cells import Cell, summarize_cell
from optimizer.studies.statistics.fragility import Fragility, fragility
from optimizer.studies.statistics.grid import complete_grid
from optimizer.studies.statistics.paired import Difference, difference
from optimizer.studies.statistics.pareto import Point, pareto_front
from optimizer.studies.statistics.table import CELL, Figures, task_means, to_table
from optimizer.studies.statistics.variance import Variance, decompose

_USUAL_BASELINES = ("default", "baseline", "base", "reference")


class Comparison(Difference):
    """A harness against the baseline, for one model."""

    model: str
    harness: str


class Analysis(Figures):
    """A statistic that the data cannot support is None, and `notes` says why."""

    version: int = 1
    rows: int
    missing: int
    baseline: str
    variance_ratio: float | None
    reversals: int | None
    reversal_comparisons: int | None
    cells: list[Cell]
    comparisons: list[Comparison]
    pareto_tokens: list[Point]
    pareto_usd: list[Point]
    variance: Variance | None
    fragility: Fragility | None
    notes: list[str]


def analyze_rows(
    rows: Iterable[ResultRow],
    *,
    baseline: str | None = None,
    pass_mark: float | None = None,
    reruns: Collection[str] = (),
) -> Analysis:
    """`baseline` names the harness that gains are measured from; `pass_mark` is the least right score.

    `reruns` names arms that only run another's harness again, which variance and fragility leave out.
    """
    table = to_table(rows)
    if table.empty:
        raise UsageError("there are no results.")
    if pass_mark is not None and not math.isfinite(pass_mark):
        raise UsageError(f"the pass mark must be a finite number, not {pass_mark}.")
    baseline = _baseline(list(table["harness"].unique()), baseline)
    full_marks = _full_marks(table["score"].dropna())
    pass_mark = full_marks if pass_mark is None else pass_mark
    runs = dict(iter(table.groupby(CELL, sort=False)))
    means = {cell: task_means(cell_runs) for cell, cell_runs in runs.items()}
    harnesses = table[~table["harness"].isin(reruns)]
    grid = complete_grid({cell: tasks for cell, tasks in means.items() if cell[1] not in reruns})
    variance = decompose(grid, table) if grid and len(grid.models) > 1 else None
    comparisons, notes = _compare(means, baseline, full_marks)
    if grid and (left_out := [name for name in table["harness"].unique() if name in reruns]):
        notes.append(f"Variance and fragility leave out reruns of one harness: {', '.join(left_out)}.")
    if grid and (pass_mark is None or grid.scores.max() < pass_mark):
        notes.append("No task counts as right for fragility. Set the score that does with --pass-mark.")
    return Analysis(
        rows=len(table),
        missing=int(table["score"].isna().sum()),
        baseline=baseline,
        variance_ratio=variance.ratio if variance else None,
        reversals=variance.reversals if variance else None,
        reversal_comparisons=variance.comparisons if variance else None,
        cells=[summarize_cell(runs[cell], means[cell], full_marks) for cell in runs],
        comparisons=comparisons,
        pareto_tokens=pareto_front(means, "tokens"),
        pareto_usd=pareto_front(means, "usd"),
        variance=variance,
        fragility=fragility(grid, pass_mark) if grid and pass_mark is not None else None,
        notes=[*caveats.about_rows(table), *caveats.about_grid(harnesses, grid, variance), *notes],
    )


def _baseline(harnesses: list[str], chosen: str | None) -> str:
    if chosen is None:
        usual = (name for word in _USUAL_BASELINES for name in harnesses if name.lower() == word)
        return next(usual, harnesses[0])
    if chosen not in harnesses:
        raise UsageError(f"the baseline {chosen!r} is not among the harnesses: {', '.join(harnesses)}.")
    return chosen


def _full_marks(scores: pd.Series) -> float | None:
    if (scores == 0).all():
        return 100.0
    return next((top for top in (1.0, 100.0) if scores.between(0, top).all()), None)


def _compare(
    means: dict[tuple[str, str], pd.DataFrame], baseline: str, full_marks: float | None
) -> tuple[list[Comparison], list[str]]:
    comparisons, notes = [], []
    for (model, harness), tasks in means.items():
        if harness == baseline:
            continue
        if (model, baseline) in means and (found := difference(tasks, means[model, baseline], full_marks)):
            comparisons.append(Comparison(model=model, harness=harness, **dict(found)))
        else:
            notes.append(f"No gain for {model} under {harness}: it shares no scored task with {baseline}.")
    return comparisons, notes
