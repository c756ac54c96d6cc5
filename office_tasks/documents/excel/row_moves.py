"""Where each row of a sheet has gone, and what a formula should then say."""

import re
from collections import Counter
from collections.abc import Mapping
from functools import cached_property
from itertools import pairwise

_CELL = r"(\$?[A-Z]{1,3}\$?)(\d+)"
# Quoted text is matched only to be passed over.
_REFERENCE = re.compile(
    rf""""[^"]*"|(?<![\w.\]])(?:('(?:[^']|'')*'|[\w.]+)!)?{_CELL}(?::{_CELL})?(?![\w(!])"""
)


class RowMoves:
    def __init__(self, old: Mapping[int, int], new: Mapping[int, int]) -> None:
        """Each row has a key of its content, or 0. A key that occurs once anchors the rows after it."""
        counts = [Counter(side.values()) for side in (old, new)]
        unique = {key: number for number, key in new.items() if key and counts[0][key] == counts[1][key] == 1}
        places = {number: unique[key] for number, key in old.items() if key in unique}
        taken, shift = set(places.values()), 0
        for number in old:
            if number in places:
                shift = places[number] - number
            elif number + shift in new and number + shift not in taken:
                places[number] = number + shift
                taken.add(number + shift)
        self.places = dict(sorted(places.items()))
        self.moved = {number: place for number, place in self.places.items() if number != place}
        self._filled = [place for number, place in self.places.items() if old[number]]

    @cached_property
    def is_sorted(self) -> bool:
        """The rows are in another order, and have not just made room or closed up."""
        return any(later < earlier for earlier, later in pairwise(self._filled))


def followed(formula: str, sheet: str, row: int, moves: Mapping[str, RowMoves]) -> str:
    """As Excel would leave it. References follow an insertion; in a sort, only those to its own row do."""

    def follow(found: re.Match[str]) -> str:
        named = (found[1] or "").strip("'").replace("''", "'") or sheet
        if not found[2] or not (target := moves.get(named)):
            return found[0]
        ends = [(found[column], int(found[column + 1])) for column in (2, 4) if found[column]]
        if target.is_sorted and (named != sheet or any(number != row for _, number in ends)):
            return found[0]
        cells = ":".join(f"{column}{target.moved.get(number, number)}" for column, number in ends)
        return f"{found[1]}!{cells}" if found[1] else cells

    return _REFERENCE.sub(follow, formula) if formula and moves else formula
