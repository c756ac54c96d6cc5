"""The results that a workbook has stored for its formulas."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from openpyxl.worksheet.cell_range import CellRange

from ..errors import naming
from .book import open_book
from .cells import EMPTY, Cell, address

_LARGEST_ARRAY = 1_000_000


class Place(NamedTuple):
    sheet: str
    row: int
    column: int

    def __str__(self) -> str:
        return f"{self.sheet}!{address(self.column, self.row)}"


Cells = dict[Place, Cell]


def formula_cells(path: Path, also: Iterable[Place] = ()) -> Cells:
    """With those that an array formula fills."""
    found: Cells = {}
    wanted = set(also)
    with naming(path), open_book(path, formatting=False) as book:
        for sheet in book.sheets:
            for row in book.rows(sheet):
                for cell in row.cells:
                    wanted.update(filled_by(cell, sheet.name) if cell.fills else ())
                    if cell.formula or (sheet.name, row.number, cell.column) in wanted:
                        found[Place(sheet.name, row.number, cell.column)] = cell
    return found | dict.fromkeys(sorted(wanted - found.keys()), EMPTY)


def filled_by(cell: Cell, sheet: str) -> set[Place]:
    if not cell.fills or math.prod((area := CellRange(cell.fills)).size.values()) > _LARGEST_ARRAY:
        return set()
    return {Place(sheet, *each) for each in area.cells}


def agree(one: Cell, other: Cell, digits: int = 12) -> bool:
    """Numbers may differ by the noise of binary fractions, which a subtraction leaves near zero."""
    if one.kind == other.kind == "n":
        return math.isclose(
            float(one.value), float(other.value), rel_tol=10**-digits, abs_tol=10 ** (3 - digits)
        )
    return (one.kind, one.value) == (other.kind, other.value)
