"""How two texts differ, as a unified diff that is no longer than the change calls for."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate, takewhile
from operator import eq

from optimizer.support.text import clip, one_line

MAX_DIFF_CHARS = 6000
_MOST_CHANGES = 50_000
_LONG_TEXT = 2000
_LONG_LINE = 240
_CONTEXT = 50
_SHORTEST_HUNK = 300
_UNCHANGED_LINE = re.compile(r"\n .*")


def text_difference(old: str, new: str, limit: int = MAX_DIFF_CHARS, *, headed: bool = False) -> str:
    """If the changes do not all fit, those shown are spread over the whole text.

    In a `headed` text, each change is named for the slide, page or heading above it.
    """
    one, other = ([line.rstrip() for line in text.rstrip().splitlines()] for text in (old, new))
    hunks = list(_hunks(one, other, headed)) if one != other else []
    if sum(map(len, hunks)) > limit:
        hunks = [_UNCHANGED_LINE.sub("", hunk) for hunk in hunks]
    if sum(map(len, hunks)) <= limit:
        return "\n".join(hunks)
    count = min(len(hunks), max(limit // _SHORTEST_HUNK, 1))
    shown = [hunks[round(at * (len(hunks) - 1) / max(count - 1, 1))] for at in range(count)]
    more = [f"({len(hunks) - count} more changes lie between these)"] if count < len(hunks) else []
    return "\n".join([*(clip(hunk, limit // count) for hunk in shown), *more])


def _aligned(one: list[str], other: list[str]) -> SequenceMatcher[str]:
    """difflib only groups the changes. Its own search is quadratic, and misses repeated lines."""
    from rapidfuzz.distance import Levenshtein

    matcher: SequenceMatcher[str] = SequenceMatcher()
    if Levenshtein.distance(one, other, score_cutoff=_MOST_CHANGES, score_hint=64) <= _MOST_CHANGES:
        found = Levenshtein.opcodes(one, other, score_hint=64).as_list()
    else:
        found = [("replace", 0, len(one), 0, len(other))]
    matcher.opcodes = found  # type: ignore[attr-defined]
    return matcher


def _hunks(one: list[str], other: list[str], headed: bool) -> Iterator[str]:
    # In a long table, the first line tells what the columns are.
    header = one[0] if len(one) > _LONG_TEXT and not headed else ""
    above = list(
        accumulate(other, lambda last, line: line if headed and line[:1] == "#" else last, initial=header)
    )
    for group in _aligned(one, other).get_grouped_opcodes(1):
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
