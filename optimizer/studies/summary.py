"""A study's opening as text."""

import textwrap
from collections.abc import Callable

from tabulate import tabulate

from optimizer.studies.outcome import Line, Opening
from optimizer.support.text import counted

HEADERS = ("Comparison", "Scores", "Difference (95% interval)", "Cost a task")
_WIDTH = 100


def summarize(opening: Opening) -> str:
    """For a terminal."""
    paragraphs = [
        textwrap.fill(text, _WIDTH, break_long_words=False, break_on_hyphens=False)
        for text in opening.paragraphs
    ]
    return "\n\n".join(filter(None, [*paragraphs, differences(opening, "simple"), rest(opening)]))


def differences(opening: Opening, form: str, escape: Callable[[str], str] = str) -> str:
    rows = [[escape(cell) for cell in cells(line)] for line in opening.lines[: opening.shown]]
    return str(tabulate(rows, HEADERS, tablefmt=form, disable_numparse=True)) if rows else ""


def cells(line: Line) -> tuple[str, ...]:
    interval = f" ({line.interval})" * bool(line.interval)
    return line.comparison, line.scores, line.difference + interval, line.cost


def rest(opening: Opening) -> str:
    more = len(opening.lines) - opening.shown
    return f"report.html has {counted(more, 'more comparison')}." if more else ""
