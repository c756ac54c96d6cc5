"""The results of a workbook's formulas: from formualizer, and from LibreOffice for what that lacks.

A result that may be wrong is left out. That is one which rests on a function that the engine does not know,
or on a cell for which the engine does not give what Excel stored in the file that this one was made from.
"""

import re
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import formualizer
from openpyxl.utils import quote_sheetname
from openpyxl.utils.cell import coordinate_to_tuple

from .. import libreoffice
from ..errors import Refusal, naming
from ..layout import count
from .book import open_book
from .cells import EMPTY, address
from .editing import SheetXml, serialize, to_be_calculated
from .results import Cells, Place, agree, filled_by, formula_cells

_QUOTED = re.compile(r""""[^"]*"|'[^']*'|\[[^\]]*\]""")
_CALLED = re.compile(r"([A-Za-z_][\w.]*)\(")
_VOLATILE = {"NOW", "TODAY", "RAND", "RANDBETWEEN", "_XLFN.RANDARRAY", "CELL", "INFO"}
_INDIRECT = {"INDIRECT", "OFFSET"}


@dataclass
class Calculation:
    results: Cells = field(default_factory=dict)
    missing: list[Place] = field(default_factory=list)
    unknown: set[str] = field(default_factory=set)
    """The functions that the last engine did not know."""
    causes: list[str] = field(default_factory=list)
    """Why an engine gave no result."""

    def __str__(self) -> str:
        errors = [f"{place} {cell.value}" for place, cell in self.results.items() if cell.kind == "e"]
        lists: dict[str, Sequence[object]] = {
            "Errors": errors,
            f"Not calculated ({'; '.join(dict.fromkeys(self.causes))})": self.missing,
        }
        lines = [
            f"{what}: {', '.join(map(str, cells[:20]))}{', …' * (len(cells) > 20)}"
            for what, cells in lists.items()
            if cells
        ]
        return "\n".join([f"Calculated {count(len(self.results), 'cell')}.", *lines])


def calculate(path: Path, original: Path | None = None) -> Calculation:
    """`original` is the workbook that this one was made from. Its stored results test the engines."""
    with naming(path):
        formulas, done = formula_cells(path), Calculation()
        for engine in (_formualizer, _libreoffice) if libreoffice.find_program() else (_formualizer,):
            # An error gets a second opinion, since it may be the engine's.
            waiting = [each for each in formulas if done.results.get(each, EMPTY).kind in ("", "e")]
            try:
                results = _trusted_results(engine, path, formulas, original, done) if waiting else {}
            except Refusal as refusal:
                done.causes.append(str(refusal))
                continue
            for place in filter(results.__contains__, waiting):
                if place not in done.results or results[place].kind != "e":
                    done.results[place] = results[place]
        done.missing = [each for each in formulas if each not in done.results]
        return done


def store_results(path: Path, original: Path | None = None) -> Calculation:
    """Put fresh results into the file. A cell that could not be calculated is left with none."""
    done = calculate(path, original)
    with naming(path), open_book(path) as book:
        stored = formula_cells(path)
        fresh = dict.fromkeys(done.missing, EMPTY) | done.results
        stale = {place: cell for place, cell in fresh.items() if not agree(cell, stored[place])}
        changed: dict[str, bytes | None] = {}
        for sheet in book.sheets:
            if own := [place for place in stale if place.sheet == sheet.name]:
                xml = SheetXml(book, sheet)
                for place in own:
                    xml.store(xml.cell(place.row, place.column), stale[place].kind, stale[place].value)
                changed[sheet.part] = serialize(xml.root)
        if changed:
            book.package.save(path, changed | to_be_calculated(book))
    return done


Engine = Callable[[Path, Cells], tuple[Cells, set[str]]]
"""Gives the results for these cells of a file, and the functions in them that it does not know."""


def _formualizer(path: Path, formulas: Cells) -> tuple[Cells, set[str]]:
    with tempfile.TemporaryDirectory() as folder:
        try:
            (copy := Path(folder, "book.xlsx")).write_bytes(
                formualizer.recalculate_xlsx_bytes(path.read_bytes())["bytes"]
            )
        except (OSError, RuntimeError, ValueError) as error:
            raise Refusal(str(error).rpartition("failed: ")[2]) from error
        names = {name for cell in formulas.values() for name in _functions(cell.formula)}
        return formula_cells(copy, formulas), set(filter(_is_unknown, names))


@cache
def _is_unknown(function: str) -> bool:
    """Asked apart, because IFERROR would hide it in the workbook."""
    book = formualizer.Workbook()
    book.sheet("S").set_formula(1, 1, f"={function}()")
    return bool(book.evaluate_cell("S", 1, 1) == {"type": "Error", "kind": "Name"})


def _libreoffice(path: Path, formulas: Cells) -> tuple[Cells, set[str]]:
    with libreoffice.converted(path, ".xlsx") as copy:
        results = formula_cells(copy, formulas)
    # It saves the names that it does not know in small letters.
    saved = {name for cell in results.values() for name in _CALLED.findall(_QUOTED.sub("", cell.formula))}
    return results, {name.upper() for name in saved if name.islower()}


def _trusted_results(
    engine: Engine, path: Path, formulas: Cells, original: Path | None, done: Calculation
) -> Cells:
    results, done.unknown = engine(path, formulas)
    done.causes += [f"unknown function {name.removeprefix('_XLFN.')}" for name in sorted(done.unknown)]
    doubtful = _downstream(path, _calling(done.unknown, formulas), formulas)
    if original and (differing := _miscalculated(engine, original) & formulas.keys() - doubtful):
        done.causes.append(f"the engine does not give the result that was stored in {min(differing)}")
        doubtful |= _downstream(path, differing, formulas)
    return {place: cell for place, cell in results.items() if cell.kind and place not in doubtful}


def _miscalculated(engine: Engine, original: Path) -> set[Place]:
    with suppress(Exception):  # An original that cannot be read or calculated tests nothing.
        with open_book(original) as book:
            # Libraries that write formulas store a placeholder, and ask for a calculation on opening.
            if book.is_set("calcPr", "fullCalcOnLoad"):
                return set()
        stored = formula_cells(original)
        results, _ = engine(original, stored)
        differing = {
            place for place, cell in stored.items() if cell.value and not agree(cell, results[place])
        }
        return differing and differing - _downstream(original, _calling(_VOLATILE, stored), stored)
    return set()


def _downstream(path: Path, places: set[Place], formulas: Cells) -> set[Place]:
    """These cells and all whose results may rest on them; every formula, if that cannot be told."""
    if not places:
        return set()
    waiting = [*places, *_calling(_INDIRECT, formulas)]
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


def _calling(functions: set[str], formulas: Cells) -> set[Place]:
    return {place for place, cell in formulas.items() if functions and functions & _functions(cell.formula)}


def _functions(formula: str) -> set[str]:
    return {name.upper() for name in _CALLED.findall(_QUOTED.sub("", formula))} if "(" in formula else set()
