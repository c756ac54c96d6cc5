"""How two texts differ, as a unified diff that is no longer than the change calls for."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate, takewhile
from operator import eq

from optimizer.support.text import clip, one_line

MAX_DIFF_CHARS = 6000
_MOST_LINES_ALIGNED = 2000
_LONG_LINE = 240
_CONTEXT = 50
_SHORTEST_HUNK = 300
_UNCHANGED_LINE = re.compile(r"\n .*")


def text_difference(old: str, new: str, limit: int = MAX_DIFF_CHARS, *, headed: bool = False) -> str:
    """If the changes do not all fit, those shown are spread over the whole text.

    In a `headed` text, each change is named for the slide, page or heading above it.
    """
    one, other = ([line.rstrip() for line in text.rstrip().splitlines()] for text in (old, new))
    hunks = list(_hunks(*_alignable(one, other, headed), headed)) if one != other else []
    if sum(map(len, hunks)) > limit:
        hunks = [_UNCHANGED_LINE.sub("", hunk) for hunk in hunks]
    if sum(map(len, hunks)) <= limit:
        return "\n".join(hunks)
    count = min(len(hunks), max(limit // _SHORTEST_HUNK, 1))
    shown = [hunks[round(at * (len(hunks) - 1) / max(count - 1, 1))] for at in range(count)]
    more = [f"({len(hunks) - count} more changes lie between these)"] if count < len(hunks) else []
    return "\n".join([*(clip(hunk, limit // count) for hunk in shown), *more])


def _alignable(one: list[str], other: list[str], headed: bool) -> tuple[list[str], list[str]]:
    """Aligning is quadratic at worst, so long texts first lose the lines that they share."""
    if max(len(one), len(other)) <= _MOST_LINES_ALIGNED:
        return one, other
    counts, other_counts = Counter(one), Counter(other)
    if counts == other_counts:
        first = max(_shared_start(one, other) - 1, 0)
        return one[first : first + _MOST_LINES_ALIGNED], other[first : first + _MOST_LINES_ALIGNED]
    old, new = (
        [
            line
            for at, line in enumerate(side)
            if not at or counts[line] != other_counts[line] or (headed and line[:1] == "#")
        ]
        for side in (one, other)
    )
    return old, new


def _hunks(one: list[str], other: list[str], headed: bool) -> Iterator[str]:
    above = list(
        accumulate(other, lambda last, line: line if headed and line[:1] == "#" else last, initial="")
    )
    for group in SequenceMatcher(None, one, other).get_grouped_opcodes(1):
        first_change = next(place for kind, _, _, place, _ in group if kind != "equal")
        lines = [f"@@ {one_line(above[first_change].lstrip('#'), 60)}".rstrip()]
        for kind, start, end, other_start, other_end in group:
            old, new = one[start:end], other[other_start:other_end]
            if kind == "equal":
                lines += [f" {line[:_CONTEXT]}{'…' * (len(line) > _CONTEXT)}" for line in old]
                continue
            if len(old) == len(new):
                old, new = map(list, zip(*map(_around_the_change, old, new), strict=True))
            lines += [*(f"-{line}" for line in old), *(f"+{line}" for line in new)]
        yield "\n".join(lines)


def _around_the_change(old: str, new: str) -> tuple[str, str]:
    if max(len(old), len(new)) <= _LONG_LINE:
        return old, new
    start = max(_shared_start(old, new) - _CONTEXT, 0)
    end = max(_shared_start(old[start:][::-1], new[start:][::-1]) - 2 * _CONTEXT, 0)
    old, new = ("…" * bool(start) + line[start : len(line) - end] + "…" * bool(end) for line in (old, new))
    return old, new


def _shared_start(one: Sequence[str], other: Sequence[str]) -> int:
    return sum(1 for _ in takewhile(bool, map(eq, one, other)))
