"""A long table in little room: its first rows, and those that are unlike most."""

from collections import Counter
from collections.abc import Callable, Hashable
from functools import partial
from typing import Generic, TypeVar

from .layout import cut, printable

Row = TypeVar("Row")
_RARE_SHARE = 0.1
_MOST_PATTERNS = 500
_ROWS_A_PATTERN = 4
_LONGEST_ROW = 300


class Oddities(Generic[Row]):
    """Rows are told apart by a pattern, such as the kinds of their cells."""

    def __init__(self, line_of: Callable[[Row], str]) -> None:
        self.rows = 0
        self._line_of = line_of
        self._counts: Counter[Hashable] = Counter()
        self._first: dict[tuple[bool, Hashable], list[tuple[int, Row]]] = {}

    def add(self, row: Row, pattern: Hashable, *, marked: bool = False) -> None:
        """A row that somebody marked, by colour or otherwise, goes before one that only differs."""
        self.rows += 1
        key = marked, pattern
        if marked or key in self._first or len(self._first) < _MOST_PATTERNS:
            self._counts[key] += 1
            if self._counts[key] <= _ROWS_A_PATTERN:
                self._first.setdefault(key, []).append((self.rows, row))

    def lines(self, room: int, after: int) -> list[str]:
        """Those that fit, of the rows after the first few. Every pattern gets one before any gets two."""
        rare = [
            key for key in self._first if self._counts[key] <= self.rows * (0.4 if key[0] else _RARE_SHARE)
        ]
        waiting = [
            ((not key[0], turn, self._counts[key], place), partial(self._line, row, self._counts[key], turn))
            for key in rare
            for turn, (place, row) in enumerate(each for each in self._first[key] if each[0] > after)
        ]
        chosen = {}
        for (*_, place), line in sorted(waiting, key=lambda each: each[0]):
            if (room := room - len(text := line()) - 1) < 0:
                break
            chosen[place] = text
        return [chosen[place] for place in sorted(chosen)]

    def _line(self, row: Row, alike: int, turn: int) -> str:
        text = printable(self._line_of(row))
        if len(text) > _LONGEST_ROW:
            text = cut(text, _LONGEST_ROW * 2 // 3) + text[-_LONGEST_ROW // 3 :]
        return text + (f" (one of {alike:,} like it)" if alike > 1 and not turn else "")
