"""How far the harness moves scores, against how far the model does (arXiv 2605.23950)."""

from typing import Literal

import numpy as np
import pandas as pd

from optimizer.studies.statistics.grid import Grid
from optimizer.studies.statistics.table import CELL, TASK, TIE, Figures


class Interaction(Figures):
    partial_eta_squared: float
    error_term: Literal["runs", "tasks"]


class Variance(Figures):
    models: list[str]
    harnesses: list[str]
    tasks: int
    harness_variance: float
    model_variance: float
    ratio: float | None
    """None when the models do not differ at all."""
    reversals: int
    comparisons: int
    interaction: Interaction | None


def decompose(grid: Grid, table: pd.DataFrame) -> Variance:
    cells = grid.scores.mean(axis=2)
    of_harness, of_model = cells.var(axis=1).mean(), cells.var(axis=0).mean()
    leads = grid.leads()[np.triu_indices(len(grid.models), 1)]
    harnesses = len(grid.harnesses)
    return Variance(
        models=grid.models,
        harnesses=grid.harnesses,
        tasks=len(grid.tasks),
        harness_variance=of_harness,
        model_variance=of_model,
        ratio=of_harness / of_model if of_model > TIE**2 else None,
        reversals=int(((leads > 0).sum(axis=1) * (leads < 0).sum(axis=1)).sum()),
        comparisons=len(leads) * harnesses * (harnesses - 1) // 2,
        interaction=_interaction_over_runs(grid, table) or _interaction_over_tasks(grid),
    )


def _interaction_over_runs(grid: Grid, table: pd.DataFrame) -> Interaction | None:
    """An observation is one run of a cell over all tasks. Least squares allows unequal numbers of runs."""
    on_grid = table["model"].isin(grid.models) & table["harness"].isin(grid.harnesses)
    rows = table[on_grid & pd.MultiIndex.from_frame(table[TASK]).isin(grid.tasks)]
    rows = rows.sort_values("run", kind="stable")
    rows = rows.assign(run=rows.groupby([*CELL, *TASK]).cumcount())
    runs = rows.groupby([*CELL, "run"])["score"].agg(["mean", "count"]).reset_index()
    runs = runs[runs["count"] == len(grid.tasks)]
    by_cell = runs.groupby(CELL)["mean"]
    if by_cell.ngroups < len(grid.models) * len(grid.harnesses) or len(runs) == by_cell.ngroups:
        return None
    cell_means = by_cell.transform("mean").to_numpy()
    additive = pd.get_dummies(runs[CELL]).to_numpy(dtype=float)
    fitted = additive @ np.linalg.lstsq(additive, cell_means, rcond=TIE)[0]
    return _share(((cell_means - fitted) ** 2).sum(), ((runs["mean"] - cell_means) ** 2).sum(), "runs")


def _interaction_over_tasks(grid: Grid) -> Interaction | None:
    """With no repeated runs, the error is how much the interaction differs from task to task."""
    if len(grid.tasks) < 2:
        return None
    by_task = grid.scores - grid.scores.mean(axis=0, keepdims=True)
    by_task -= by_task.mean(axis=1, keepdims=True)
    overall = by_task.mean(axis=2, keepdims=True)
    return _share(len(grid.tasks) * (overall**2).sum(), ((by_task - overall) ** 2).sum(), "tasks")


def _share(effect: float, error: float, term: Literal["runs", "tasks"]) -> Interaction | None:
    if effect + error < TIE**2:
        return None
    return Interaction(partial_eta_squared=effect / (effect + error), error_term=term)
