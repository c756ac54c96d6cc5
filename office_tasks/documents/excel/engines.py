"""The two programs that calculate a workbook, and the cells for which each cannot be believed."""

import io
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import formualizer
from openpyxl.utils import quote_sheetname
from openpyxl.utils.cell import coordinate_to_tuple

from .. import libreoffice
from ..errors import Refusal
from .book import open_book
from .cells import EMPTY, address
from .formulas import calls, functions, is_excels, needs_array, rounded
from .results import Cells, Place, agree, filled_by, formula_cells
from .sheet_xml import SheetXml, serialize

_INDIRECT = {"INDIRECT", "OFFSET"}
_STEPPING = {
    "FLOOR",
    "CEILING",
    *(f"_XLFN.{f}.{kind}" for f in ("FLOOR", "CEILING") for kind in ("MATH", "PRECISE")),
}
"""formualizer gives 0.2 for FLOOR(0.3, 0.1)."""


class Answer(NamedTuple):
    results: Cells
    unknown: set[str]
    """The functions that the engine does not know."""
    inexact: set[Place]
    """The cells whose result turns on rounding or on arrays, which Excel treats otherwise."""


Engine = Callable[[Path, Cells], Answer]


def available() -> list[Engine]:
    return [_formualizer, _libreoffice] if libreoffice.find_program() else [_formualizer]


def _formualizer(path: Path, formulas: Cells) -> Answer:
    results = _recalculated(path.read_bytes(), formulas)
    names = {name for cell in formulas.values() for name in functions(cell.formula)}
    inexact = calling(names & _STEPPING, formulas)
    if not libreoffice.find_program():  # Otherwise the engines' disagreement finds these.
        inexact |= {place for place, cell in formulas.items() if not cell.fills and needs_array(cell.formula)}
    if probe := _with_rounding(path, formulas):
        others = _recalculated(probe, formulas)
        inexact |= {place for place in formulas if not agree(results[place], others[place])}
    return Answer(results, {name for name in names if not (is_excels(name) and is_known(name))}, inexact)


def _recalculated(content: bytes, formulas: Cells) -> Cells:
    with tempfile.TemporaryDirectory() as folder:
        try:
            (copy := Path(folder, "book.xlsx")).write_bytes(
                formualizer.recalculate_xlsx_bytes(content)["bytes"]
            )
        except (OSError, RuntimeError, ValueError) as error:
            raise Refusal(str(error).rpartition("failed: ")[2]) from error
        return formula_cells(copy, formulas)


def _with_rounding(path: Path, formulas: Cells) -> bytes:
    """A copy of the workbook that rounds where Excel does, if it has any such place."""
    texts = {
        place: text for place, cell in formulas.items() if (text := rounded(cell.formula)) != cell.formula
    }
    changed = {}
    with open_book(path) as book, io.BytesIO() as file:
        for sheet in book.sheets:
            if any(place.sheet == sheet.name for place in texts):
                xml = SheetXml(book, sheet)
                xml.unshare()
                for place in (each for each in texts if each.sheet == sheet.name):
                    xml.cell(place.row, place.column).find("{*}f").text = texts[place][1:]
                changed[sheet.part] = serialize(xml.root)
        if changed:
            book.package.copy_to(file, changed)
        return file.getvalue()


@cache
def is_known(function: str) -> bool:
    """To formualizer. It is asked apart, because IFERROR would hide the answer in a workbook."""
    book = formualizer.Workbook()
    book.sheet("S").set_formula(1, 1, f"={function}()")
    return bool(book.evaluate_cell("S", 1, 1) != {"type": "Error", "kind": "Name"})


def _libreoffice(path: Path, formulas: Cells) -> Answer:
    with libreoffice.converted(path, ".xlsx") as copy:
        results = formula_cells(copy, formulas)
    # It saves the names that it does not know in small letters.
    saved = {name for cell in results.values() for name in calls(cell.formula)}
    return Answer(results, {name.upper() for name in saved if name.islower()}, set())


def calling(names: set[str], formulas: Cells) -> set[Place]:
    return {place for place, cell in formulas.items() if names and names & functions(cell.formula)}


def downstream(path: Path, places: set[Place], formulas: Cells) -> set[Place]:
    """These cells and all whose results may rest on them; every formula, if that cannot be told."""
    if not places:
        return set()
    waiting = [*places, *calling(_INDIRECT, formulas)]
    found = set(waiting)
    try:
        book = formualizer.load_workbook_bytes(path.read_bytes())
        book.evaluate_all()
        while waiting:
            place = waiting.pop()
            name = f"{quote_sheetname(place.sheet)}!{address(place.column, place.row)}"
            report = book.dependents(name, max_results=len(formulas), max_work=10**8)
            if report.truncation.incomplete:
                return set(formulas)
            filled = filled_by(formulas.get(place, EMPTY), place.sheet)
            waiting += (new := ({_place(each.cell) for each in report.dependents} | filled) - found)
            found |= new
    except Exception:  # The engine raises types of its own.
        return set(formulas)
    return found


def _place(name: str) -> Place:
    sheet, _, cell = name.rpartition("!")
    return Place(
        sheet[1:-1].replace("''", "'") if sheet.startswith("'") else sheet, *coordinate_to_tuple(cell)
    )
