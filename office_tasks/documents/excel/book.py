"""An open workbook: its sheets, their rows, and each value as a person reads it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from xml.etree.ElementTree import Element

from openpyxl.styles.numbers import is_date_format, is_timedelta_format
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel

from .. import limits
from ..package import Package, link_id
from .cells import Cell, Row, read_rows, rich_text
from .layout import value_text
from .styles import Look, Styles


@dataclass
class Sheet:
    name: str
    part: str
    hidden: bool
    rest: Element = field(default_factory=lambda: Element("worksheet"))
    """All that it holds besides cells, once its rows have been read."""


class Book:
    def __init__(self, package: Package, formatting: bool) -> None:
        self.package, self._formatting = package, formatting
        self.root = package.xml(package.main)
        if not self.root.tag.endswith("}workbook"):
            raise ValueError("it holds no workbook")
        parts = package.related(package.main, "worksheet") | package.related(package.main, "chartsheet")
        self.sheets = [
            Sheet(sheet.attrib["name"], parts[link_id(sheet)], sheet.get("state", "visible") != "visible")
            for sheet in self.root.iterfind("{*}sheets/{*}sheet")
            if link_id(sheet) in parts
        ]
        self.epoch = MAC_EPOCH if self.is_set("workbookPr", "date1904") else WINDOWS_EPOCH
        styles, theme = (
            [*package.related_xml(package.main, kind), Element(kind)][0] for kind in ("styles", "theme")
        )
        self.styles = Styles(styles, theme)
        codes = {style: look.number_format for style, look in enumerate(self.styles.looks)}
        self.date_styles = {
            style: is_timedelta_format(code) for style, code in codes.items() if is_date_format(code)
        }

    @cached_property
    def _strings(self) -> list[str]:
        parts = self.package.related(self.package.main, "sharedStrings").values()
        return [
            rich_text(item, self._formatting) for part in parts for item in self.package.stream(part, "sst")
        ]

    def is_set(self, element: str, setting: str) -> bool:
        return any(each.get(setting) in ("1", "true") for each in self.root.iterfind(f"{{*}}{element}"))

    def rows(self, sheet: Sheet) -> Iterator[Row]:
        sheet.rest.clear()
        return read_rows(
            self.package.stream(sheet.part, "sheetData", sheet.rest), self._strings, self._formatting
        )

    def look(self, cell: Cell) -> Look:
        return self.styles.looks[cell.style if cell.style < len(self.styles.looks) else 0]

    def value(self, cell: Cell) -> str:
        if cell.kind == "b":
            return value_text(cell.value in ("1", "true"))
        if cell.kind == "n" and cell.style in self.date_styles:
            # A number too large for a date stays a number.
            with suppress(OverflowError, ValueError):
                return value_text(from_excel(float(cell.value), self.epoch, self.date_styles[cell.style]))
        return cell.value

    def text(self, cell: Cell) -> str:
        """The stored value, then the formula in brackets."""
        return f"{self.value(cell)} [{cell.formula}]".lstrip() if cell.formula else self.value(cell)


@contextmanager
def open_book(path: Path, *, formatting: bool = True) -> Iterator[Book]:
    limits.check_package(path)
    with Package(path) as package:
        yield Book(package, formatting)
