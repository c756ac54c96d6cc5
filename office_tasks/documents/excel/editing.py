"""Changing cells of a workbook in its XML, so that everything else in the file stays as it is."""

import datetime
import math
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import formualizer
from openpyxl.utils.cell import coordinate_to_tuple
from openpyxl.utils.datetime import to_excel
from openpyxl.worksheet.cell_range import CellRange

from ..errors import Refusal, naming
from .book import Book, Sheet, open_book
from .engines import is_known
from .formulas import functions, is_excels, prefixed
from .sheet_xml import SheetXml, Xml, serialize, to_be_calculated

Value = str | float | bool | datetime.date | datetime.time | None

_NEEDS_MORE_MARKUP = {
    "LET",
    "LAMBDA",
    "FILTER",
    "SORT",
    "SORTBY",
    "UNIQUE",
    "SEQUENCE",
    "RANDARRAY",
    "TEXTSPLIT",
}
_PLACE = re.compile(r"(?:(.+)!)?\$?([A-Za-z]{1,3})\$?([1-9]\d*)")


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
        is_first = (row, column) == (area.min_row, area.min_col)
        if holds(area) and not (is_first and (what == "a merged range" or ":" not in area.coord)):
            yield f"lies inside {what}, {area}"
    for table in book.package.related_xml(sheet.part, "table"):
        area = CellRange(table.get("ref"))
        if holds(area) and row == area.min_row and table.get("headerRowCount") != "0":
            yield f"is a header of the table {table.get('displayName')}, which formulas may name"


def _set(book: Book, xml: SheetXml, cell: Xml, value: Value, place: str) -> None:
    for formula in cell.findall("{*}f"):
        if formula.get("si"):
            xml.unshare()
        cell.remove(formula)
    cell.attrib.pop("cm", None)
    holds_dates = int(cell.get("s") or 0) in book.date_styles
    if isinstance(value, str) and holds_dates and value[:1].isdigit():
        value = _moment(value, place)
    if value is None or value == "":
        xml.store(cell, "", "")
    elif isinstance(value, str) and value.startswith("="):
        xml.store(cell, "", "")
        xml.add(cell, "f", _formula(value, place)[1:])
    elif isinstance(value, str):
        xml.store(cell, "s", value.removeprefix("'"))
    elif isinstance(value, bool):
        xml.store(cell, "b", str(int(value)))
    elif isinstance(value, datetime.date | datetime.time):
        if not holds_dates:
            raise Refusal(f"{place} is not formatted as a date, and would show a number")
        xml.store(cell, "n", str(to_excel(value, book.epoch)))
    elif hasattr(value, "__float__") and math.isfinite(value):
        xml.store(cell, "n", f"{float(value):.15g}")
    else:
        raise Refusal(f"{place} cannot hold {value!r}")


def _moment(text: str, place: str) -> datetime.datetime | datetime.time:
    with suppress(ValueError):
        moment = (datetime.time if text[2:3] == ":" else datetime.datetime).fromisoformat(text)
        if not moment.tzinfo:
            return moment
    raise Refusal(f"{place} holds a date or time, so give one as 2025-03-01 or 09:30, with no zone")


def _formula(text: str, place: str) -> str:
    try:
        formualizer.parse(text)
    except formualizer.ParserError as error:
        raise Refusal(f"the formula for {place} is not valid: {error}") from error
    for name in sorted(functions(text)):
        if name in _NEEDS_MORE_MARKUP or not (is_excels(name) or is_known(name)):
            raise Refusal(f"the formula for {place} calls {name}, which cannot be written here")
    return prefixed(text)
