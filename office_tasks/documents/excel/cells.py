"""A worksheet's rows and cells, as they are stored."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple
from xml.etree.ElementTree import Element

from openpyxl.formula.translate import Translator
from openpyxl.utils import column_index_from_string, get_column_letter
from openpyxl.utils.escape import unescape

from ..layout import Emphasis, marked_up
from .styles import is_on


class Cell(NamedTuple):
    column: int
    kind: str
    """`n` for a number, `s` text, `b` a truth value, `e` an error, `d` a date, and nothing for no value."""
    value: str
    formula: str
    style: int
    fills: str = ""
    """The range that an array formula fills."""


EMPTY = Cell(0, "", "", "", 0)


class Row(NamedTuple):
    number: int
    cells: list[Cell]
    hidden: bool = False


def address(column: int, row: int) -> str:
    return f"{get_column_letter(column)}{row}"


def rich_text(item: Element, formatting: bool = False) -> str:
    """A string's runs, without its phonetic guide."""
    if len(item) == 1 and item[0].tag.endswith("}t"):
        text = item[0].text or ""
    else:
        text = marked_up(_run(child, formatting) for child in item if not child.tag.endswith("}rPh"))
    return str(unescape(text)) if "_x" in text else text


def _run(run: Element, formatting: bool) -> tuple[str, list[Emphasis]]:
    text = (run.text if run.tag.endswith("}t") else run.findtext("{*}t")) or ""
    shown: dict[Emphasis, bool] = {
        "struck": is_on(run.find("{*}rPr/{*}strike")),
        "superscript": run.find("{*}rPr/{*}vertAlign[@val='superscript']") is not None,
        "subscript": run.find("{*}rPr/{*}vertAlign[@val='subscript']") is not None,
    }
    return text, [emphasis for emphasis in shown if formatting and shown[emphasis]]


def read_rows(elements: Iterable[Element], strings: list[str], formatting: bool) -> Iterator[Row]:
    shared: dict[str, Translator] = {}
    number = 0
    for row in elements:
        number = int(row.get("r") or number + 1)
        namespace = row.tag.removesuffix("row")
        value_tag, formula_tag, text_tag = f"{namespace}v", f"{namespace}f", f"{namespace}is"
        cells, column = [], 0
        for cell in row:
            place = cell.get("r")
            column = _column(place.rstrip("0123456789")) if place else column + 1
            kind, value = cell.get("t", "n"), cell.findtext(value_tag)
            if kind == "inlineStr" and (item := cell.find(text_tag)) is not None:
                kind, value = "s", rich_text(item, formatting)
            elif kind in ("str", "inlineStr") and value is not None:
                kind, value = "s", unescape(value)
            elif not value:
                kind = value = ""
            elif kind == "s":
                value = strings[int(value)]
            elif kind == "n" and not value.isdigit():
                # Excel's own precision, which hides the noise of binary fractions.
                value = f"{float(value):.15g}"
            source = fills = ""
            if (formula := cell.find(formula_tag)) is not None:
                source = formula_of(formula, place or address(column, number), shared)
                fills = formula.get("ref", "") if formula.get("t") in ("array", "dataTable") else ""
            style = cell.get("s")
            cells.append(_new(Cell, (column, kind, value, source, int(style) if style else 0, fills)))
        yield Row(number, cells, row.get("hidden") in ("1", "true"))


_new = tuple.__new__
"""Twice as quick as calling the class, which tells over millions of cells."""
_column = lru_cache(maxsize=None)(column_index_from_string)


def formula_of(element: Element, place: str, shared: dict[str, Translator]) -> str:
    """Excel stores a formula that was filled down once, and leaves the other cells to derive theirs."""
    group = element.get("si")
    if not element.text and group in shared:
        return str(shared[group].translate_formula(place))
    source = f"={element.text or ''}"
    if group is not None:
        shared[group] = Translator(source, place)
    return source
