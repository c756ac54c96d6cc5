"""95% intervals for a mean over tasks that come in families. docs/statistics.md gives the reasoning."""

import math
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import computed_field

from optimizer.studies.statistics.table import TIE, Figures

# Fewer units than this can all agree by chance: a two-sided sign test needs six to reach 5%.
_UNANIMOUS = 6
# An interval for a ratio that spans more than this on the log scale says nothing, and could overflow.
_WIDEST_LOG = 20


class Estimate(Figures):
    mean: float
    low: float | None
    high: float | None
    """Both ends are None when the data cannot support an interval."""
    tasks: int
    families: int
    resampled: Literal["families", "tasks"]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def excludes_zero(self) -> bool:
        return self.low is not None and self.high is not None and (self.low > TIE or self.high < -TIE)

    def stands_out_of(self, comparisons: int) -> bool:
        """Whether it excludes zero even as the largest of so many, by Bonferroni's correction."""
        from scipy import special

        if comparisons == 1 or self.low is None or self.high is None or not self.excludes_zero:
            return self.excludes_zero
        freedom = (self.families if self.resampled == "families" else self.tasks) - 1
        wider = special.stdtrit(freedom, 1 - 0.025 / comparisons) / special.stdtrit(freedom, 0.975)
        return bool(abs(self.mean) > wider * max(self.high - self.mean, self.mean - self.low))

    def within(self, least: float, most: float) -> "Estimate":
        """With its interval cut off where the scale ends."""
        if self.low is None or self.high is None or not least <= self.mean <= most:
            return self
        return self.model_copy(update={"low": max(self.low, least), "high": min(self.high, most)})


def estimate(by_task: pd.Series) -> Estimate:
    """The mean of one value for each task, indexed by family and task."""
    values = by_task.to_numpy(dtype=float)
    family, names = pd.factorize(by_task.index.get_level_values("family"))
    mean = float(values.mean())
    margin = _margin(values - mean, family if len(names) > 1 else np.arange(len(values)))
    if margin == 0 and abs(mean) < TIE:
        margin = None  # A few zeros do not show that the true value is zero.
    return Estimate(
        mean=mean,
        low=None if margin is None else mean - margin,
        high=None if margin is None else mean + margin,
        tasks=len(values),
        families=len(names),
        resampled="families" if 1 < len(names) < len(values) else "tasks",
    )


def estimate_ratio(above: pd.Series, below: pd.Series) -> Estimate | None:
    """The ratio of two paired means. Its interval is taken on the log scale, so either order agrees."""
    if not all(each.notna().all() and each.mean() > 0 for each in (above, below)):
        return None
    ratio = float(above.mean() / below.mean())
    log = estimate(above / above.mean() - below / below.mean())
    low, high = (
        None if end is None or abs(end) > _WIDEST_LOG else ratio * math.exp(end)
        for end in (log.low, log.high)
    )
    return log.model_copy(update={"mean": ratio, "low": low, "high": high})


def estimate_share(by_task: pd.Series) -> Estimate:
    """The share of tasks that are True. The interval is Clopper and Pearson's, on as many independent tasks
    as these are worth (after Korn and Graubard), so it has a width even where none is True."""
    from scipy import special

    plain = estimate(by_task)
    if plain.tasks < 2:
        return plain
    share, worth = plain.mean, float(plain.tasks)
    if plain.high is not None and (margin := plain.high - share) > TIE:
        worth = min(worth, share * (1 - share) * (special.stdtrit(plain.tasks - 1, 0.975) / margin) ** 2)
    true, false = worth * share, worth * (1 - share)
    low = float(special.betaincinv(true, false + 1, 0.025)) if true else 0.0
    high = float(special.betaincinv(true + 1, false, 0.975)) if false else 1.0
    return plain.model_copy(update={"low": low, "high": high})


def _margin(residuals: NDArray[np.float64], unit: NDArray[np.intp]) -> float | None:
    """A unit is drawn with all its instances; drawing those again would count their noise twice."""
    from scipy import special

    weights = np.bincount(unit) / len(unit)
    count = len(weights)
    if count < 2:
        return None
    # Each unit pulled the mean towards itself, so its residual is too small by this root.
    influence = count * np.bincount(unit, residuals) / len(unit) / np.sqrt(1 - weights)
    if np.abs(influence).max() < TIE:
        return 0.0 if count >= _UNANIMOUS else None
    # This is the standard error that resampling the units without end would give.
    standard_error = influence.std() / np.sqrt(count)
    return float(special.stdtrit(_degrees_of_freedom(weights), 0.975) * standard_error)


def _degrees_of_freedom(weights: NDArray[np.float64]) -> float:
    """Satterthwaite's, as Bell and McCaffrey use it: one fewer than the units if they are equal in size,
    and fewer still when a few large ones carry the mean."""
    odds = weights**2 / (1 - weights)
    return float(1 / ((weights**2).sum() + odds.sum() ** 2 - (odds**2).sum()))
