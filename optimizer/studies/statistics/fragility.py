"""Which tasks a model gets right under some harnesses only (Parupudi, arXiv 2608.21382)."""

from itertools import pairwise

import numpy as np

from optimizer.studies.statistics.grid import Grid
from optimizer.studies.statistics.table import TIE, Figures

_FEWEST_TASKS = 10


class ModelFragility(Figures):
    model: str
    always_right: int
    always_wrong: int
    fragile: int
    band: tuple[float, float]
    """The mean score if each task had its worst harness, and its best. With right-or-wrong scores, that is
    from right under all harnesses to right under any."""
    harness_range: tuple[float, float]
    """The mean score under the worst single harness, and the best."""
    first_under: list[str]
    """Harnesses under which no other model is ahead."""


class Gap(Figures):
    ahead: str
    behind: str
    points: float
    share_on_fragile: float | None
    """Outside 0 to 1 when fragile and stable tasks favour different models; None for a tie."""


class Fragility(Figures):
    pass_mark: float
    harnesses: list[str]
    tasks: int
    models: list[ModelFragility]
    """Best first, by the mean over harnesses."""
    can_reach_first: list[str]
    gaps: list[Gap]

    @property
    def is_telling(self) -> bool:
        """On fewer tasks the counts mostly show luck, so only the JSON has them."""
        return self.tasks >= _FEWEST_TASKS


def fragility(grid: Grid, pass_mark: float) -> Fragility:
    worst, best = grid.scores.min(axis=1), grid.scores.max(axis=1)
    always, ever = worst >= pass_mark - TIE, best >= pass_mark - TIE
    fragile = ever & ~always
    cells, by_task = grid.scores.mean(axis=2), grid.scores.mean(axis=1)
    first = grid.leads().min(axis=1) >= 0
    ranking = np.argsort(-cells.mean(axis=1).round(9), kind="stable")
    models = [
        ModelFragility(
            model=grid.models[index],
            always_right=int(always[index].sum()),
            always_wrong=int((~ever[index]).sum()),
            fragile=int(fragile[index].sum()),
            band=(worst[index].mean(), best[index].mean()),
            harness_range=(cells[index].min(), cells[index].max()),
            first_under=[name for name, wins in zip(grid.harnesses, first[index], strict=True) if wins],
        )
        for index in ranking
    ]
    gaps = []
    for ahead, behind in pairwise(ranking):
        lead = by_task[ahead] - by_task[behind]
        on_fragile = lead[fragile[ahead] | fragile[behind]].sum()
        share = on_fragile / lead.sum() if lead.mean() > TIE else None
        gaps.append(
            Gap(
                ahead=grid.models[ahead],
                behind=grid.models[behind],
                points=lead.mean(),
                share_on_fragile=share,
            )
        )
    return Fragility(
        pass_mark=pass_mark,
        harnesses=grid.harnesses,
        tasks=len(grid.tasks),
        models=models,
        can_reach_first=[model.model for model in models if model.first_under],
        gaps=gaps,
    )
