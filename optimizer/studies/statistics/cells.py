"""What one model did under one harness."""

import pandas as pd

from optimizer.studies.statistics.intervals import Estimate, estimate, estimate_share
from optimizer.studies.statistics.table import TIE, Figures, known_mean


class Cell(Figures):
    model: str
    harness: str
    runs: int
    missing: int
    """Runs with no score. They are in `runs`, and in no mean."""
    statuses: dict[str, int]
    score: Estimate | None
    tokens: float | None
    usd: float | None
    """Both costs are means for one task."""
    gain_over_reference: Estimate | None
    share_worse_than_reference: float | None
    worse_than_reference: Estimate | None = None
    """The same share, with its interval."""
    best_in_pool: Estimate | None = None
    """The score if the best rollout had always been picked."""
    selector_loss: Estimate | None
    edits: int | None
    edits_refused: int | None
    refusal_rate: float | None


def summarize_cell(runs: pd.DataFrame, means: pd.DataFrame, full_marks: float | None) -> Cell:
    over_reference = means["gain_over_reference"].dropna()
    worse = over_reference < -TIE
    counted = runs[["edits", "edits_refused"]].dropna()
    edits, refused = (None, None) if counted.empty else (int(total) for total in counted.sum())
    return Cell(
        model=runs["model"].iloc[0],
        harness=runs["harness"].iloc[0],
        runs=len(runs),
        missing=int(runs["score"].isna().sum()),
        statuses={status: count for status, count in runs["status"].value_counts().items() if status},
        score=_estimate(means["score"], full_marks),
        tokens=known_mean(means["tokens"]),
        usd=known_mean(means["usd"]),
        gain_over_reference=_estimate(over_reference),
        share_worse_than_reference=known_mean(worse),
        worse_than_reference=None if worse.empty else estimate_share(worse),
        best_in_pool=_estimate(means["best_score"], full_marks),
        selector_loss=_estimate(means["selector_loss"], full_marks),
        edits=edits,
        edits_refused=refused,
        refusal_rate=refused / edits if edits and refused is not None else None,
    )


def _estimate(by_task: pd.Series, full_marks: float | None = None) -> Estimate | None:
    """Over the tasks with a value. With `full_marks`, the interval is kept within the scale."""
    if (known := by_task.dropna()).empty:
        return None
    return estimate(known) if full_marks is None else estimate(known).within(0.0, full_marks)
