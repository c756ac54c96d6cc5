"""The results of a workbook's formulas. One that may be wrong is left out, with all that rest on it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from ..errors import DocumentError, Refusal, naming
from ..layout import count
from .book import open_book
from .cells import EMPTY
from .engines import Engine, available, calling, downstream
from .results import Cells, Place, agree, formula_cells
from .sheet_xml import SheetXml, serialize, to_be_calculated

_VOLATILE = {"NOW", "TODAY", "RAND", "RANDBETWEEN", "_XLFN.RANDARRAY", "CELL", "INFO"}
_MOST_NAMED = 20


@dataclass
class Calculation:
    results: Cells = field(default_factory=dict)
    missing: list[Place] = field(default_factory=list)
    unknown: set[str] = field(default_factory=set)
    """The functions that an engine did not know."""
    causes: list[str] = field(default_factory=list)
    """Why an engine gave no result."""

    def __str__(self) -> str:
        errors = [f"{place} {cell.value}" for place, cell in self.results.items() if cell.kind == "e"]
        causes = "; ".join(dict.fromkeys(self.causes))
        lines = [_named("Errors", errors), _named(f"Not calculated ({causes})", self.missing)]
        return "\n".join([f"Calculated {count(len(self.results), 'cell')}.", *filter(None, lines)])


def _named(what: str, cells: Sequence[object]) -> str:
    names = [*map(str, cells[:_MOST_NAMED]), *["…"] * (len(cells) > _MOST_NAMED)]
    return f"{what}: {', '.join(names)}" if cells else ""


def calculate(path: Path, original: Path | None = None, *, cautious: bool = True) -> Calculation:
    """`original` is the workbook that this one was made from. Its stored results test the engines.

    Where the engines differ there is no result. If not `cautious`, there is the likelier one.
    """
    with naming(path):
        formulas, done = formula_cells(path), Calculation()
        volatile = cache(lambda: downstream(path, calling(_VOLATILE, formulas), formulas))
        for engine in available() if formulas else ():
            try:
                results = _believable(engine, path, formulas, original, done)
            except Refusal as refusal:
                done.causes.append(str(refusal))
                continue
            # formualizer's errors are often its own, so LibreOffice's value stands against one.
            earlier = {
                place: cell for place, cell in done.results.items() if cell.kind != "e" and place in results
            }
            disputed = {place for place, cell in earlier.items() if not agree(cell, results[place])}
            # LibreOffice's errors are mostly Excel's, and its other differences mostly its own.
            done.results |= results | {p: cell for p, cell in earlier.items() if results[p].kind != "e"}
            if cautious and disputed and (disputed := disputed - volatile()):
                done.causes.append(f"the engines differ on {min(disputed)}")
                done.results = {place: cell for place, cell in done.results.items() if place not in disputed}
        done.missing = [each for each in formulas if each not in done.results]
        return done


def store_results(path: Path, original: Path | None = None, *, cautious: bool = True) -> Calculation:
    """Put fresh results into the file. A cell that could not be calculated is left with none."""
    done = calculate(path, original, cautious=cautious)
    with naming(path), open_book(path) as book:
        stored = formula_cells(path)
        fresh = dict.fromkeys(done.missing, EMPTY) | done.results
        stale = {place: cell for place, cell in fresh.items() if not agree(cell, stored[place], digits=14)}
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


def _believable(
    engine: Engine, path: Path, formulas: Cells, original: Path | None, done: Calculation
) -> Cells:
    answer = engine(path, formulas)
    done.unknown |= answer.unknown
    done.causes += [f"unknown function {name.removeprefix('_XLFN.')}" for name in sorted(answer.unknown)]
    doubtful = downstream(path, calling(answer.unknown, formulas), formulas)
    differing = _miscalculated(engine, original) & formulas.keys() if original else set()
    for places, cause in (
        (answer.inexact, "turns on rounding or arrays"),
        (differing, "does not come out as it was stored"),
    ):
        if places - doubtful:
            done.causes.append(f"{min(places - doubtful)} {cause}")
            doubtful |= downstream(path, places, formulas)
    return {place: cell for place, cell in answer.results.items() if cell.kind and place not in doubtful}


def _miscalculated(engine: Engine, original: Path) -> set[Place]:
    with suppress(DocumentError, Refusal):  # An original that cannot be read or calculated tests nothing.
        formulas = formula_cells(original)
        with open_book(original) as book:
            # Libraries that write formulas store a 0, and ask for a calculation on opening.
            placeholders = ("", "0") if book.is_set("calcPr", "fullCalcOnLoad") else ("",)
        if stored := {place: cell for place, cell in formulas.items() if cell.value not in placeholders}:
            results = engine(original, formulas).results
            differing = {place for place, cell in stored.items() if not agree(cell, results[place])}
            return differing and differing - downstream(original, calling(_VOLATILE, formulas), formulas)
    return set()
