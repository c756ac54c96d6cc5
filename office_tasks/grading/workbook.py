"""A workbook's cells, with formulas recalculated when a check needs their values."""

import re
import shutil
import tempfile
import warnings
import zipfile
from collections.abc import Iterable
from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.worksheet.cell_range import CellRange
from openpyxl.worksheet.formula import ArrayFormula

from office_tasks.documents import DocumentError
from office_tasks.documents.excel.calculation import Calculation, store_results
from office_tasks.documents.excel.formulas import is_excels
from office_tasks.documents.excel.results import Place
from office_tasks.documents.libreoffice import find_program
from office_tasks.grading.base import CheckFailed, Unscored, parsing

Position = tuple[int, int]
"""Row and column, from 1."""
Cells = dict[Position, Any]
"""The cells that are not empty."""


class Workbook:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.written, self.active_sheet = _read(path, formulas=True)
        """Each sheet as it was typed: a formula is its text."""

    @cached_property
    def stored(self) -> dict[str, Cells]:
        """Each sheet with the results that were saved in the file."""
        return _read(self.path, formulas=False)[0]

    def sheet_name(self, wanted: str | None) -> str:
        for name in self.written:
            if wanted is None or name.casefold() == wanted.casefold():
                return name
        raise CheckFailed(f"{self.path.name} has no sheet {wanted!r}")

    def values(self, sheet: str, needed: Iterable[Position] | None = None) -> Cells:
        """A sheet's values, with formulas worked out in the `needed` cells (by default, in all)."""
        cells = self.written[sheet]
        wanted = cells if needed is None else needed
        formulas = [position for position in wanted if isinstance(cells.get(position), Formula)]
        return cells | {position: self._result(sheet, position) for position in formulas}

    def _result(self, sheet: str, position: Position) -> Any:
        # What Excel saved is better evidence than another engine, which differs from it here and there.
        if self._results_are_current and position in self.stored[sheet]:
            return self.stored[sheet][position]
        values, done = self._calculated
        if (place := Place(sheet, *position)) in done.results:
            return values[sheet].get(position)
        if not all(map(is_excels, done.unknown)):
            return "#NAME?"
        advice = "" if find_program() else "; LibreOffice may be able to"
        raise Unscored(f"{place} of {self.path.name} cannot be calculated ({'; '.join(done.causes)}){advice}")

    @cached_property
    def _results_are_current(self) -> bool:
        """Libraries that write formulas save a placeholder result, and ask for a calculation on opening."""
        with parsing(self.path), zipfile.ZipFile(self.path) as package:
            return not re.search(rb'fullCalcOnLoad="(?:1|true)"', package.read("xl/workbook.xml"))

    @cached_property
    def _calculated(self) -> tuple[dict[str, Cells], Calculation]:
        with tempfile.TemporaryDirectory() as folder:
            copy = shutil.copyfile(self.path, Path(folder, "book.xlsx"))
            try:
                done = store_results(copy, cautious=False)
            except DocumentError as error:
                raise Unscored(str(error).replace(str(copy), self.path.name)) from error
            return _read(copy, formulas=False)[0], done


class Formula(str):
    """Tells a formula from text that starts with an equals sign."""


def _read(path: Path, *, formulas: bool) -> tuple[dict[str, Cells], str]:
    with parsing(path), path.open("rb") as stream, warnings.catch_warnings(action="ignore"):  # noqa: SIM117
        with closing(openpyxl.load_workbook(stream, read_only=True, data_only=not formulas)) as book:
            sheets = {sheet.title: _cells(sheet) for sheet in book.worksheets}
            active = getattr(book.active, "title", "")
            return sheets, active if active in sheets else next(iter(sheets))


def _cells(sheet: Any) -> Cells:
    sheet.reset_dimensions()  # some writers state a wrong size
    cells: Cells = {}
    for cell in (cell for row in sheet.iter_rows() for cell in row if cell.value is not None):
        if isinstance(cell.value, ArrayFormula):
            cells |= dict.fromkeys(CellRange(cell.value.ref).cells, Formula(cell.value.text))
        else:
            cells.setdefault(
                (cell.row, cell.column), Formula(cell.value) if cell.data_type == "f" else cell.value
            )
    return cells


def rows(cells: Cells) -> list[list[Any]]:
    """The rows that are not empty, without the columns that are."""
    columns = sorted({column for _, column in cells})
    return [[cells.get((row, column)) for column in columns] for row in sorted({row for row, _ in cells})]
