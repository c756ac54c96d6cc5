"""One arm against another, on the tasks that both have a score for."""

from collections.abc import Iterable

import pandas as pd

from optimizer.studies.results import ResultRow
from optimizer.studies.statistics.intervals import Estimate, estimate, estimate_ratio
from optimizer.studies.statistics.table import TIE, Figures, known_mean, task_means, to_table


class Difference(Figures):
    gain: Estimate
    share_better: float
    share_worse: float
    unpaired_tasks: int
    """Tasks left out because only one side has a score."""
    extra_tokens: float | None
    extra_usd: float | None
    """Both extras are means for one task."""
    gain_per_1k_tokens: float | None
    """Points for each 1,000 extra tokens; None unless the arm is known to spend more."""
    token_ratio: Estimate | None = None
    """The arm's tokens over the other's, on the same tasks."""
    usd_ratio: Estimate | None = None
    scores: tuple[float, float] | None = None
    tokens: tuple[float, float] | None = None
    usd: tuple[float, float] | None = None
    """All three are the arm's mean and the other's, on the same tasks."""


def paired_difference(
    rows_a: Iterable[ResultRow], rows_b: Iterable[ResultRow], full_marks: float | None = None
) -> Difference | None:
    """A minus B, whatever their models and harnesses. None if they share no scored task."""
    return difference(task_means(to_table(rows_a)), task_means(to_table(rows_b)), full_marks)


def difference(means_a: pd.DataFrame, means_b: pd.DataFrame, full_marks: float | None) -> Difference | None:
    """With `full_marks`, the interval is kept within what the scale allows."""
    if means_a.empty or means_b.empty:
        return None
    either = means_a - means_b
    both = either.dropna(subset="score")
    if both.empty:
        return None
    gain = estimate(both["score"])
    tokens = known_mean(both["tokens"])
    a, b = means_a.loc[both.index], means_b.loc[both.index]
    return Difference(
        gain=gain if full_marks is None else gain.within(-full_marks, full_marks),
        share_better=(both["score"] > TIE).mean(),
        share_worse=(both["score"] < -TIE).mean(),
        unpaired_tasks=len(either) - len(both),
        extra_tokens=tokens,
        extra_usd=known_mean(both["usd"]),
        gain_per_1k_tokens=1000 * gain.mean / tokens if tokens is not None and tokens > TIE else None,
        token_ratio=estimate_ratio(a["tokens"], b["tokens"]),
        usd_ratio=estimate_ratio(a["usd"], b["usd"]),
        scores=_means(a["score"], b["score"]),
        tokens=_means(a["tokens"], b["tokens"]),
        usd=_means(a["usd"], b["usd"]),
    )


def _means(a: pd.Series, b: pd.Series) -> tuple[float, float] | None:
    first, second = known_mean(a), known_mean(b)
    return None if first is None or second is None else (first, second)
