"""A workbook as text: every sheet's values, formulas, marks and drawings."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from openpyxl.utils import get_column_letter

from ..excerpt import Oddities
from ..layout import View, count, cut, first_lines, printable
from .book import Book, Sheet, open_book
from .cells import Row
from .features import comments, features, names
from .layout import RowWriter, heading

_STANDING_OUT = "[Rows that stand out]"
_LEFT_OUT = "[A long sheet's other rows are left out]"
_LONGEST_FEATURE = 200


def lines(path: Path, view: View) -> Iterator[str]:
    with open_book(path, formatting=view.formatting) as book:
        for sheet in book.sheets:
            yield heading(sheet.name, sheet.hidden)
            yield from _Rows(book, view.formatting).lines(sheet)
            yield from features(book, sheet) if view.formatting else comments(book, sheet)
        yield from names(book) if view.formatting else ()


class _Rows:
    def __init__(self, book: Book, formatting: bool = True) -> None:
        self._book, self._formatting, self._writer = book, formatting, RowWriter()
        remarks = {style: look.remark for style, look in enumerate(book.styles.looks)}
        self._remarks = {style: remark for style, remark in remarks.items() if remark and formatting}

    def lines(self, sheet: Sheet) -> Iterator[str]:
        """Empty rows that are marked alike share a line."""
        blank: list[int] = []
        shared = ""
        for row in self._book.rows(sheet):
            cells, marks = self.cells(row), self.marks(row)
            if blank and (cells or marks != shared or row.number != blank[-1] + 1):
                yield _blank_rows(blank, shared)
                blank = []
            if cells:
                yield f"{cells} {marks}" if marks else cells
            elif marks not in ("", "{hidden row}"):
                blank.append(row.number)
                shared = marks
        if blank:
            yield _blank_rows(blank, shared)

    def line(self, row: Row) -> str:
        return f"{self.cells(row)} {self.marks(row)}".rstrip()

    def cells(self, row: Row) -> str:
        text = self._book.text
        return self._writer.line(row.number, [(c.column, text(c)) for c in row.cells if c.value or c.formula])

    def marks(self, row: Row) -> str:
        spans: list[tuple[int, int, str]] = []
        for cell in row.cells if self._remarks else ():
            if remark := self._remarks.get(cell.style):
                goes_on = spans and spans[-1][1:] == (cell.column - 1, remark)
                spans.append((spans.pop()[0] if goes_on else cell.column, cell.column, remark))
        marks = [f"{':'.join(map(get_column_letter, sorted({a, b})))} {remark}" for a, b, remark in spans]
        marks += ["hidden row"] * (row.hidden and self._formatting)
        return f"{{{'; '.join(marks)}}}" if marks else ""


def _blank_rows(numbers: list[int], marks: str) -> str:
    return f"Rows {numbers[0]} to {numbers[-1]}: {marks}" if numbers[1:] else f"Row {numbers[0]}: {marks}"


class _Outline(NamedTuple):
    title: str
    start: list[str]
    oddities: Oddities[Row]
    last: str
    features: list[str]

    def within(self, room: int) -> str:
        """The first rows come first, and then what is particular to the sheet."""
        if len(whole := "\n".join([*self.start, *self.features])) <= room:
            return whole
        head = cut("\n".join(self.start[:3]), max(room // 3, min(room, 150)))
        room -= len(head)
        odd = self.oddities.lines(room * 2 // 3 - len(_STANDING_OUT), after=3)
        extras = "\n".join([*[_STANDING_OUT] * bool(odd), *odd])
        kept = _whole_lines([*self.features, self.last], room - len(extras) - 2)
        extras = "\n".join(filter(None, [extras, *kept]))
        start = cut("\n".join(self.start), room + len(head) - len(extras) - 1)
        return "\n".join(filter(None, [start, extras]))


def _whole_lines(lines: list[str], room: int) -> list[str]:
    return [line for line in lines if (room := room - len(line) - 1) >= 0]


def preview(path: Path, limit: int) -> str:
    """Every sheet's name and size, its first rows, the rows that stand out, and its drawings and rules."""
    with open_book(path) as book:
        outlines = [_outline(book, sheet, limit) for sheet in book.sheets]
    room = limit - len(_LEFT_OUT) - sum(len(each.title) + 2 for each in outlines)
    texts = {}
    # The shortest go first, so that what they leave over goes to the rest.
    for done, each in enumerate(sorted(outlines, key=lambda each: each.oddities.rows)):
        texts[each.title] = each.within(room // (len(outlines) - done))
        room -= len(texts[each.title])
    return "\n".join(
        [*(text for each in outlines for text in (each.title, texts[each.title]) if text), _LEFT_OUT]
    )


def _outline(book: Book, sheet: Sheet, limit: int) -> _Outline:
    rows = _Rows(book)
    start = first_lines(rows.lines(sheet), limit).splitlines()
    oddities, last = Oddities(rows.line), Row(0, [])
    for row in book.rows(sheet):
        if kinds := [(c.column, c.kind, not c.formula) for c in row.cells if c.value or c.formula]:
            marks = rows.marks(row)
            last = row
            oddities.add(row, marks or tuple(kinds), marked=bool(marks))
    title = f"{printable(heading(sheet.name, sheet.hidden))} ({count(oddities.rows, 'row')})"
    notes = [
        cut(printable(each), _LONGEST_FEATURE)
        for each in (f"[Last row] {rows.line(last)}", *features(book, sheet))
    ]
    return _Outline(title, start, oddities, notes[0], notes[1:])
