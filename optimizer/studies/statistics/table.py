"""Result rows as the tables that the statistics work on."""

from collections.abc import Iterable

import pandas as pd
from pydantic import BaseModel, ConfigDict

from optimizer.studies.results import ResultRow

CELL = ["model", "harness"]
TASK = ["family", "task"]
# Scores closer than this are equal: averaging leaves rounding errors that must not break a tie.
TIE = 1e-9

_NUMBERS = ["score", "tokens", "usd", "reference_score", "best_score", "edits", "edits_refused"]


class Figures(BaseModel):
    """A statistic is a finite number or None, so its JSON is always valid."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


def to_table(rows: Iterable[ResultRow]) -> pd.DataFrame:
    records = [{**vars(row), "family": row.task_family} for row in rows]
    table = pd.DataFrame(records, columns=[*CELL, *TASK, "run", "status", *_NUMBERS])
    return table.astype(dict.fromkeys(_NUMBERS, float))


def task_means(table: pd.DataFrame) -> pd.DataFrame:
    """Average the scored repeats of each task. A cost is unknown if that of any repeat is."""
    scored = table.dropna(subset="score")
    values = scored[["score", "tokens", "usd"]].assign(
        best_score=scored["best_score"],
        selector_loss=scored["best_score"] - scored["score"],
        gain_over_reference=scored["score"] - scored["reference_score"],
    )
    repeats = values.groupby([scored[name] for name in TASK])
    means = repeats.mean()
    costs = ["tokens", "usd"]
    means[costs] = means[costs].where(repeats[costs].count().eq(repeats.size(), axis=0))
    return means


def known_mean(values: pd.Series) -> float | None:
    return None if values.empty or values.isna().any() else float(values.mean())
