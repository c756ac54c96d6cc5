"""A study's charts, as inline SVG that takes its colours from the page."""

import io
import math
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib.style
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator

from optimizer.studies.statistics.intervals import Estimate
from optimizer.support.text import one_line

# Each stand-in colour becomes one of the page's CSS variables, so a chart follows light and dark.
_VARIABLES = ("ink", "soft", "rule", "card", *(f"series-{number}" for number in range(5)))
_INK, _SOFT, _RULE, _CARD, *_SERIES = (f"#abcde{index}" for index in range(len(_VARIABLES)))
_MARKERS = "osD^v"
_WIDTH = 4.1
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.size": 9,
    **dict.fromkeys(("text.color", "ytick.labelcolor", "xtick.labelcolor"), _INK),
    "axes.labelcolor": _SOFT,
    **dict.fromkeys(("axes.edgecolor", "grid.color"), _RULE),
    **dict.fromkeys(("axes.spines.top", "axes.spines.right", "axes.spines.left", "legend.frameon"), False),
    **dict.fromkeys(("xtick.major.size", "ytick.major.size"), 0),
    "axes.axisbelow": True,
    "figure.constrained_layout.use": True,
}

Groups = Mapping[str, Sequence[tuple[str, Estimate]]]
"""For each model, its labelled estimates."""


def intervals(groups: Groups, axis: str, *, gains: bool = False) -> Markup:
    """One row for each estimate: a dot for the mean, and a line for its interval."""
    rows = sum(len(group) + 1 for group in groups.values())
    with _drawing(0.24 * rows + 0.6) as axes:
        ticks: dict[int, str] = {}
        row = 0
        for number, (model, group) in enumerate(groups.items()):
            heading = axes.annotate(
                one_line(model, 44), (0.01, row), xycoords=("figure fraction", "data"), va="center"
            )
            heading.set(weight="bold", color=_look(number)["color"], in_layout=False)
            heading.set_bbox({"facecolor": _CARD, "linewidth": 0, "pad": 2})
            for label, estimate in group:
                row += 1
                ticks[row] = one_line(label, 28)
                axes.plot(estimate.mean, row, **_look(number))
                if estimate.low is not None and estimate.high is not None:
                    axes.plot([estimate.low, estimate.high], [row, row], color=_look(number)["color"])
            row += 1
        axes.set_yticks(list(ticks), list(ticks.values()))
        axes.set(ylim=(rows - 0.4, -0.6), xlabel=axis)
        axes.grid(axis="x")
        if gains:
            axes.axvline(0, color=_SOFT, linewidth=1)
        else:
            axes.set_xlim(-4, 104)
        return _svg(axes, axis)


def overtaking(
    weak: str, strong: str, before: Estimate, after: Estimate, rival: Estimate, edited: str
) -> Markup:
    """The weak model's step up, against the line of the strong model's default."""
    with _drawing(3.0) as axes:
        axes.axhline(rival.mean, color=_SERIES[1], linestyle="--", label=f"{one_line(strong, 36)}, default")
        if rival.low is not None and rival.high is not None:
            axes.axhspan(rival.low, rival.high, color=_SERIES[1], alpha=0.13, linewidth=0)
        axes.plot([0, 1], [before.mean, after.mean], "o-", color=_SERIES[0], label=one_line(weak, 44))
        for x, estimate in enumerate((before, after)):
            if estimate.low is not None and estimate.high is not None:
                axes.plot([x, x], [estimate.low, estimate.high], color=_SERIES[0])
            _label(axes, f"{estimate.mean:.1f}", x, estimate.mean, left=not x)
        axes.set_xticks([0, 1], ["default harness", edited])
        axes.set(xlim=(-0.4, 1.4), ylim=(-5, 110), ylabel="Score")
        axes.grid(axis="y")
        axes.figure.legend(loc="outside upper left")
        return _svg(axes, f"The weak model's default and {edited} against the strong model")


def score_against_tokens(
    groups: Mapping[str, Sequence[tuple[int, float, float]]], front: Sequence[tuple[float, float]]
) -> Markup:
    """Each point is an arm's number, tokens and score."""
    costs = [tokens for group in groups.values() for _, tokens, _ in group]
    least, most = min(costs) / 1.6, max(costs) * 1.6

    def across(tokens: float) -> float:
        return math.log(tokens / least, most / least)

    with _drawing(3.0 + 0.18 * len(groups)) as axes:
        if front:
            axes.step(*zip(*front, strict=True), where="post", color=_SOFT, linewidth=1, linestyle=":")
        # Arms often tie, and then they share one label.
        neighbours: defaultdict[tuple[float, float], list[int]] = defaultdict(list)
        for number, (model, group) in enumerate(groups.items()):
            axes.plot(*list(zip(*group, strict=True))[1:], label=one_line(model, 44), **_look(number))
            for arm, tokens, score in group:
                level = (point for point in neighbours if abs(point[1] - score) < 5)
                near = (point for point in level if abs(across(point[0]) - across(tokens)) < 0.06)
                neighbours[next(near, (tokens, score))].append(arm)
        for (x, y), arms in neighbours.items():
            _label(axes, _ranges(arms), x, y, left=across(x) > 0.5)
        axes.set_xscale("log")
        axes.set(xlim=(least, most), ylim=(-5, 112), xlabel="Tokens a task (log scale)", ylabel="Score")
        marks = (1, 2, 5) if most / least < 300 else (1,)
        axes.xaxis.set(major_formatter=EngFormatter(sep=""), major_locator=LogLocator(subs=marks))
        axes.minorticks_off()
        axes.grid()
        axes.figure.legend(loc="outside upper left")
        return _svg(axes, "Score against tokens")


def _ranges(numbers: list[int]) -> str:
    firsts = [number for number in sorted(numbers) if number - 1 not in numbers]
    lasts = [number for number in sorted(numbers) if number + 1 not in numbers]
    return ", ".join(str(a) if a == b else f"{a}–{b}" for a, b in zip(firsts, lasts, strict=True))


def _look(series: int) -> dict[str, Any]:
    """Shape as well as colour, for readers who cannot tell the colours apart."""
    index = series % len(_SERIES)
    return {"color": _SERIES[index], "marker": _MARKERS[index], "markersize": 5.5, "linestyle": ""}


def _label(axes: Axes, text: str, x: float, y: float, *, left: bool) -> None:
    offset, side = (-5, "right") if left else (5, "left")
    axes.annotate(text, (x, y), (offset, 5), textcoords="offset points", ha=side, fontsize=8)


@contextmanager
def _drawing(height: float) -> Iterator[Axes]:
    with matplotlib.style.context(_STYLE, after_reset=True), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser's fonts draw the text
        yield Figure(figsize=(_WIDTH, height)).add_subplot()


def _svg(axes: Axes, title: str) -> Markup:
    file, figure = io.StringIO(), axes.figure
    assert isinstance(figure, Figure)
    # The salt keeps the ids of a page's charts apart.
    with matplotlib.rc_context({"svg.hashsalt": title}):
        metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(file, format="svg", transparent=True, metadata=metadata)
    svg = re.sub(r'<g id="[^"]*"', "<g", file.getvalue().partition("<svg")[2])
    svg = re.sub(r"(?<=: )#abcde(\d)", lambda colour: f"var(--{_VARIABLES[int(colour[1])]})", svg)
    return Markup('<svg role="img" aria-label="{}"').format(title) + Markup(svg)
