"""Changing cells of a workbook in its XML, so that everything else in the file stays as it is."""

import datetime
import math
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from lxml import etree
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.formula.translate import Translator
from openpyxl.utils.cell import coordinate_to_tuple
from openpyxl.utils.datetime import to_excel
from openpyxl.worksheet.cell_range import CellRange

from ..errors import Refusal, naming
from ..limits import MAX_PARSED_XML, MEGABYTE
from .book import Book, Sheet, open_book
from .cells import address, formula_of

Value = str | float | bool | datetime.date | None
Xml = Any
"""An lxml element. Unlike ElementTree, lxml keeps the prefixes that Excel depends on."""

_PLACE = re.compile(r"(?:(.+)!)?\$?([A-Za-z]{1,3})\$?([1-9]\d*)")


class SheetXml:
    def __init__(self, book: Book, sheet: Sheet) -> None:
        if book.package.getinfo(sheet.part).file_size > MAX_PARSED_XML:
            raise Refusal(
                f"{sheet.name} is past the limit of {MAX_PARSED_XML // MEGABYTE} MB for changing a sheet"
            )
        self.root = parse(book.package.read(sheet.part))
        self._namespace = self.root.tag.rpartition("}")[0] + "}"
        self._rows: dict[int, Xml] = {}
        self.cells: dict[tuple[int, int], Xml] = {}
        number = 0
        for row in self.root.iterfind("{*}sheetData/{*}row"):
            number, column = int(row.get("r") or number + 1), 0
            row.set("r", str(number))
            self._rows[number] = row
            for cell in row.iterfind("{*}c"):
                column = coordinate_to_tuple(cell.get("r"))[1] if cell.get("r") else column + 1
                cell.set("r", address(column, number))
                self.cells[number, column] = cell

    def cell(self, row: int, column: int) -> Xml:
        """A new one takes the style of the cell above it."""
        if row not in self._rows:
            self._rows[row] = self._insert(self.root.find("{*}sheetData"), "row", str(row), int)
        if (row, column) not in self.cells:
            self._rows[row].attrib.pop("spans", None)
            cell = self._insert(self._rows[row], "c", address(column, row), coordinate_to_tuple)
            if (above := self.cells.get((row - 1, column))) is not None and (style := above.get("s")):
                cell.set("s", style)
            self.cells[row, column] = cell
            # The stated size is optional, and a wrong one hides cells from some readers.
            for size in self.root.findall("{*}dimension"):
                self.root.remove(size)
        return self.cells[row, column]

    def _insert(self, parent: Xml, tag: str, name: str, order: Any) -> Xml:
        element = parent.makeelement(self._namespace + tag, r=name)
        earlier = next(
            (each for each in reversed(parent) if each.get("r") and order(each.get("r")) < order(name)), None
        )
        parent.insert(0, element) if earlier is None else earlier.addnext(element)
        return element

    def store(self, cell: Xml, kind: str, value: str) -> None:
        """Its formula stays. The kinds are those of a Cell."""
        etree.strip_elements(cell, "{*}v", "{*}is")
        for name in ("t", "vm"):
            cell.attrib.pop(name, None)
        if kind == "s" and cell.find("{*}f") is None:
            text = self.add(self.add(cell, "is"), "t", value)
            text.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
            cell.set("t", "inlineStr")
        elif kind:
            self.add(cell, "v", value)
            cell.attrib.update({} if kind == "n" else {"t": "str" if kind == "s" else kind})

    def add(self, parent: Xml, tag: str, text: str | None = None) -> Xml:
        element = etree.SubElement(parent, self._namespace + tag)
        element.text = text and ILLEGAL_CHARACTERS_RE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
        return element

    def unshare(self, group: str) -> None:
        """Give each cell of a filled-down formula its own, since the first may be about to go."""
        shared: dict[str, Translator] = {}
        for formula in self.root.iterfind(f".//{{*}}f[@si='{int(group)}']"):
            formula.text = formula_of(formula, formula.getparent().get("r"), shared)[1:]
            formula.attrib.clear()

    @cached_property
    def blocks(self) -> list[tuple[CellRange, str]]:
        """Ranges that stand or fall with their first cell."""
        arrays = [(f, "an array formula") for f in self.root.iterfind(".//{*}f[@t='array']")]
        merged = [(each, "a merged range") for each in self.root.iterfind("{*}mergeCells/*")]
        return [(CellRange(each.get("ref")), what) for each, what in (*arrays, *merged)]


def parse(content: bytes) -> Xml:
    return etree.fromstring(content.lstrip(), etree.XMLParser(resolve_entities=False))


def serialize(root: Xml) -> bytes:
    return bytes(etree.tostring(root, xml_declaration=True, encoding="UTF-8", standalone=True))


def set_cells(path: Path, values: Mapping[str, Value]) -> None:
    """Write all of them, or nothing. The results that are stored for formulas are then out of date."""
    with naming(path), open_book(path) as book:
        opened: dict[str, SheetXml] = {}
        for place, value in values.items():
            sheet, row, column = _locate(book, place)
            if sheet.part not in opened:
                opened[sheet.part] = SheetXml(book, sheet)
            xml = opened[sheet.part]
            for reason in _obstacles(book, sheet, xml, row, column):
                raise Refusal(f"{place} {reason}")
            _set(book, xml, xml.cell(row, column), value, place)
        changed = {part: serialize(xml.root) for part, xml in opened.items()}
        book.package.save(path, {**changed, **to_be_calculated(book)})


def to_be_calculated(book: Book) -> dict[str, bytes | None]:
    """The parts that make Excel calculate afresh on opening. It would take an old chain for damage."""
    package = book.package
    root = parse(package.read(package.main))
    if (settings := root.find("{*}calcPr")) is None:
        earlier = ("sheets", "functionGroups", "externalReferences", "definedNames")
        last = list(root.iterchildren(*(f"{{*}}{name}" for name in earlier)))[-1]
        last.addnext(settings := root.makeelement(root.tag.removesuffix("workbook") + "calcPr"))
    settings.set("fullCalcOnLoad", "1")
    changed: dict[str, bytes | None] = {package.main: serialize(root)}
    for chain in package.related(package.main, "calcChain").values():
        changed[chain] = None
        for index in filter(None, [package.links_of(package.main), package.find("[Content_Types].xml")]):
            entries = parse(package.read(index))
            entries[:] = [
                each for each in entries if "calcChain" not in each.get("Type", each.get("ContentType", ""))
            ]
            changed[index] = serialize(entries)
    return changed


def _locate(book: Book, place: str) -> tuple[Sheet, int, int]:
    names = ", ".join(sheet.name for sheet in book.sheets)
    if not (found := _PLACE.fullmatch(place.strip())):
        raise Refusal(f"{place!r} is not one cell, such as Sheet1!B2")
    name = re.sub(r"^'(.*)'$", lambda quoted: quoted[1].replace("''", "'"), found[1] or "")
    sheets = [each for each in book.sheets if not name or each.name.casefold() == name.casefold()]
    if len(sheets) != 1:
        raise Refusal(f"{place} must name one of the sheets: {names}")
    row, column = coordinate_to_tuple(found[2] + found[3])
    if row > 1_048_576 or column > 16_384:
        raise Refusal(f"{place} lies outside a sheet")
    return sheets[0], row, column


def _obstacles(book: Book, sheet: Sheet, xml: SheetXml, row: int, column: int) -> Iterator[str]:
    def holds(area: CellRange) -> bool:
        return bool(area.min_row <= row <= area.max_row and area.min_col <= column <= area.max_col)

    for area, what in xml.blocks:
        if holds(area) and (row, column) != (area.min_row, area.min_col):
            yield f"lies inside {what}, {area}"
    for table in book.package.related_xml(sheet.part, "table"):
        area = CellRange(table.get("ref"))
        if holds(area) and row == area.min_row and table.get("headerRowCount") != "0":
            yield f"is a header of the table {table.get('displayName')}, which formulas may name"


def _set(book: Book, xml: SheetXml, cell: Xml, value: Value, place: str) -> None:
    for formula in cell.findall("{*}f"):
        if formula.get("si"):
            xml.unshare(formula.get("si"))
        cell.remove(formula)
    cell.attrib.pop("cm", None)
    holds_dates = int(cell.get("s") or 0) in book.date_styles
    if isinstance(value, str) and holds_dates:
        with suppress(ValueError):
            value = datetime.datetime.fromisoformat(value)
    if value is None or value == "":
        xml.store(cell, "", "")
    elif isinstance(value, str) and value.startswith("="):
        xml.store(cell, "", "")
        xml.add(cell, "f", value[1:])
    elif isinstance(value, str):
        xml.store(cell, "s", value.removeprefix("'"))
    elif isinstance(value, bool):
        xml.store(cell, "b", str(int(value)))
    elif isinstance(value, datetime.date):
        if not holds_dates:
            raise Refusal(f"{place} is not formatted as a date, and would show a number")
        xml.store(cell, "n", str(to_excel(value, book.epoch)))
    elif hasattr(value, "__float__") and math.isfinite(value):
        xml.store(cell, "n", f"{float(value):.15g}")
    else:
        raise Refusal(f"{place} cannot hold {value!r}")
