"""A study's charts."""

import math
import textwrap
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, LogLocator
from matplotlib.transforms import Bbox

from optimizer.report.drawing import CARD, SERIES, SOFT, Chart, drawing, finished
from optimizer.studies.statistics.intervals import Estimate
from optimizer.support.text import dollars, one_line

_MARKERS = "osD^v"
_MARKER_SIZE = 5.5

Groups = Mapping[str, Sequence[tuple[str, Estimate]]]
"""For each model, its labelled estimates."""


def intervals(groups: Groups, axis: str, *, gains: bool = False) -> Chart:
    """One row for each estimate: a dot for the mean, and a line for its interval."""
    rows = sum(len(group) + 1 for group in groups.values())
    with drawing(0.24 * rows + 0.6) as axes:
        ticks: dict[int, str] = {}
        row = 0
        for number, (model, group) in enumerate(groups.items()):
            heading = axes.annotate(
                one_line(model, 44), (0.01, row), xycoords=("figure fraction", "data"), va="center"
            )
            heading.set(weight="bold", color=_look(number)["color"], in_layout=False)
            heading.set_bbox({"facecolor": CARD, "linewidth": 0, "pad": 2})
            for label, estimate in group:
                row += 1
                ticks[row] = one_line(label, 28)
                axes.plot(estimate.mean, row, **_look(number))
                if estimate.low is not None and estimate.high is not None:
                    axes.plot([estimate.low, estimate.high], [row, row], color=_look(number)["color"])
            row += 1
        axes.set_yticks(list(ticks), list(ticks.values()))
        axes.set(ylim=(rows - 0.4, -0.6), xlabel=axis.replace(" on ", "\non "))
        axes.locator_params(axis="x", nbins=5, steps=[1, 2, 2.5, 5, 10])
        axes.grid(axis="x")
        if gains:
            axes.axvline(0, color=SOFT, linewidth=1)
        else:
            axes.set_xlim(-4, 104)
        return finished(axes, axis)


def overtaking(
    weak: str, strong: str, before: Estimate, after: Estimate, rival: Estimate, *, unseen: bool
) -> Chart:
    """The weak model's step up, against the line of the strong model's default."""
    with drawing(3.0) as axes:
        label = f"{one_line(strong, 32)}, default: {rival.mean:.1f}"
        axes.axhline(rival.mean, color=SERIES[1], linestyle="--", label=label)
        if rival.low is not None and rival.high is not None:
            axes.axhspan(rival.low, rival.high, color=SERIES[1], alpha=0.13, linewidth=0)
        axes.plot([0, 1], [before.mean, after.mean], "o-", color=SERIES[0], label=one_line(weak, 44))
        for x, estimate in enumerate((before, after)):
            if estimate.low is not None and estimate.high is not None:
                axes.plot([x, x], [estimate.low, estimate.high], color=SERIES[0])
            # Beside the point, on the side that faces away from the strong model's line.
            offset = (6 if x else -6, 6 if estimate.mean >= rival.mean else -6)
            place: dict[str, Any] = {"textcoords": "offset points", "ha": "left" if x else "right"}
            axes.annotate(f"{estimate.mean:.1f}", (x, estimate.mean), offset, va="center", **place)
        axes.set_xticks([0, 1], ["default harness", "learned harness" if unseen else "optimized"])
        axes.set(xlim=(-0.4, 1.4), ylim=(-10, 110), ylabel="Score" + " on unseen instances" * unseen)
        axes.grid(axis="y")
        axes.figure.legend(loc="outside upper left")
        return finished(axes, "Weak against strong" + " on unseen instances" * unseen)


def score_against_cost(
    groups: Mapping[str, Sequence[tuple[int, float, float]]],
    arms: Mapping[str, list[int]],
    front: Sequence[tuple[float, float]],
    *,
    money: bool,
) -> Chart:
    """Each point is an arm's number, cost and score. `arms` gives the numbers that each name has."""
    costs = [cost for group in groups.values() for _, cost, _ in group]
    least, most = min(costs) / 2, max(costs) * 2
    # Spaces that do not break keep each entry on one line.
    entries = (
        f"{_ranges(numbers)} {one_line(name, 40)}".replace(" ", "\xa0") for name, numbers in arms.items()
    )
    key = textwrap.wrap(";  ".join(entries), 66, break_on_hyphens=False)
    with drawing(3.1 + 0.18 * len(groups) + 0.13 * len(key)) as axes:
        axes.figure.supxlabel("\n".join(key), fontsize=7.5, color=SOFT)
        if front:
            axes.step(*zip(*front, strict=True), where="post", color=SOFT, linewidth=1, linestyle=":")
        for number, (model, group) in enumerate(groups.items()):
            axes.plot(*list(zip(*group, strict=True))[1:], label=one_line(model, 44), **_look(number))
        axes.set_xscale("log")
        unit = "Cost" if money else "Tokens"
        axes.set(xlim=(least, most), ylim=(-10, 114), xlabel=f"{unit} a task (log scale)", ylabel="Score")
        decades = math.log10(most / least)
        axes.xaxis.set(
            major_formatter=(lambda usd, _: dollars(float(usd))) if money else EngFormatter(sep=""),
            major_locator=LogLocator(subs=(1, 2, 5) if decades < 1.4 else (1, 3) if decades < 2.2 else (1,)),
        )
        axes.minorticks_off()
        axes.grid()
        axes.figure.legend(loc="outside upper left")
        _number(axes, [point for group in groups.values() for point in group])
        return finished(axes, f"Score against {unit.lower()}")


def _number(axes: Axes, points: Sequence[tuple[int, float, float]]) -> None:
    """Points that touch share a label, and each label takes the nearest place that is free."""
    axes.figure.draw_without_rendering()  # type: ignore[union-attr]
    reach = _MARKER_SIZE * axes.figure.dpi / 72
    taken: list[Bbox] = []
    touching: defaultdict[tuple[float, float], list[int]] = defaultdict(list)
    for arm, cost, score in points:
        x, y = axes.transData.transform((cost, score))
        taken.append(Bbox.from_bounds(x - reach / 2, y - reach / 2, reach, reach))
        near = (at for at in touching if math.dist(axes.transData.transform(at), (x, y)) < 1.3 * reach)
        touching[next(near, (cost, score))].append(arm)
    for at, arms in touching.items():
        label = axes.annotate(textwrap.fill(_ranges(arms), 18), at, (0, 0), textcoords="offset points")
        label.set(fontsize=8, in_layout=False, bbox={"facecolor": CARD, "linewidth": 0, "pad": 0.3})
        for gap, (across, up) in product(
            (5, 9, 15, 24), ((0, 1), (1, 0), (-1, 0), (0, -1), (1, 1), (-1, -1))
        ):
            label.set(ha=("center", "left", "right")[across], va=("center", "bottom", "top")[up])
            label.xyann = (across * gap, up * gap)
            box = label.get_window_extent().padded(1)
            if not box.count_overlaps(taken) and axes.bbox.count_contains(box.corners()) == 4:
                break
        taken.append(box)


def _ranges(numbers: list[int]) -> str:
    firsts = [number for number in sorted(numbers) if number - 1 not in numbers]
    lasts = [number for number in sorted(numbers) if number + 1 not in numbers]
    return ", ".join(str(a) if a == b else f"{a}–{b}" for a, b in zip(firsts, lasts, strict=True))


def _look(series: int) -> dict[str, Any]:
    """Shape as well as colour, for readers who cannot tell the colours apart."""
    index = series % len(SERIES)
    return {"color": SERIES[index], "marker": _MARKERS[index], "markersize": _MARKER_SIZE, "linestyle": ""}
