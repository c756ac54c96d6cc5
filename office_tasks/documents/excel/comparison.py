"""Which cells, rows and sheets differ between two workbooks."""

import marshal
from collections import Counter
from itertools import chain, takewhile
from pathlib import Path
from typing import NamedTuple

from openpyxl.utils import get_column_letter

from ..errors import naming
from .book import Book, Sheet, open_book
from .cells import EMPTY, Cell, address
from .changes import Changes
from .features import features, names
from .row_moves import RowMoves, followed
from .styles import Look

_LONGEST_VALUE = 120
_LONGEST_NOTE = 2000
_ROWS_ABOVE_HEADER = 10


class _Stored(NamedTuple):
    key: int
    """Of the typed values, which a row keeps when it moves."""
    cells: bytes
    """Packed, since two large sheets of objects would take gigabytes."""
    hidden: bool


class _Side:
    def __init__(self, path: Path, book: Book, sheet: Sheet) -> None:
        self.book = book
        self.rows: dict[int, _Stored] = {}
        with naming(path):
            for row in book.rows(sheet):
                typed = [cell[:3] for cell in row.cells if cell.value and not cell.formula]
                packed = marshal.dumps(tuple(chain.from_iterable(row.cells)), 2)
                if row.cells or row.hidden:
                    self.rows[row.number] = _Stored(hash(tuple(typed)) if typed else 0, packed, row.hidden)
            self.features = list(features(book, sheet))

    def cells(self, number: int) -> dict[int, Cell]:
        packed = marshal.loads(self.rows[number].cells) if number in self.rows else ()
        cells = (
            Cell._make(packed[start : start + len(EMPTY)]) for start in range(0, len(packed), len(EMPTY))
        )
        return {cell.column: cell for cell in cells}

    def line(self, number: int) -> str:
        return _short(
            " | ".join(map(self.book.text, self.cells(number).values())).strip(" |"), 3 * _LONGEST_VALUE
        )


def compare(before: Path, after: Path) -> Changes:
    moves: dict[str, RowMoves] = {}
    changes, sheets = _compare(before, after, moves)
    # A formula may point to a later sheet, whose rows were not yet known to have moved.
    return _compare(before, after, moves)[0] if moves.keys() - sheets[:1] else changes


def _compare(before: Path, after: Path, moves: dict[str, RowMoves]) -> tuple[Changes, list[str]]:
    """`moves` gains the sheets in which rows have moved. The names are in the order of comparing."""
    changes = Changes()
    with naming(before), open_book(before) as old, naming(after), open_book(after) as new:
        gone = [sheet for sheet in old.sheets if sheet.name not in [each.name for each in new.sheets]]
        added = [sheet for sheet in new.sheets if sheet.name not in [each.name for each in old.sheets]]
        pairs = [(one, other) for other in new.sheets for one in old.sheets if one.name == other.name]
        if [one for one, _ in pairs] != [sheet for sheet in old.sheets if sheet not in gone]:
            changes.add(
                "sheets moved", f"The sheets are in another order: {', '.join(s.name for s in new.sheets)}"
            )
        if len(gone) == len(added) == 1:
            pairs.append((gone.pop(), added.pop()))
            changes.add("sheets renamed", f"Sheet {pairs[-1][0].name} → {pairs[-1][1].name}")
        for one, other in pairs:
            if one.hidden != other.hidden:
                changes.add(
                    "sheets hidden or shown",
                    f"Sheet {other.name} is now {'hidden' if other.hidden else 'shown'}",
                )
            _SheetPair(
                other.name, _Side(before, old, one), _Side(after, new, other), changes, moves
            ).compare()
        for sign, word, path, book, sheets in (
            ("-", "removed", before, old, gone),
            ("+", "added", after, new, added),
        ):
            for sheet in sheets:
                changes.add(f"sheets {word}", f"{sign}Sheet {sheet.name}")
                side = _Side(path, book, sheet)
                _whole_rows(changes, sheet.name, side, list(side.rows), sign)
                _notes(
                    changes, f"{sheet.name} ", *((side.features, []) if sign == "-" else ([], side.features))
                )
        _notes(changes, "", list(names(old)), list(names(new)))
    return changes, [other.name for _, other in pairs]


class _SheetPair:
    def __init__(
        self, name: str, old: _Side, new: _Side, changes: Changes, moves: dict[str, RowMoves]
    ) -> None:
        self._name, self._old, self._new, self._changes = name, old, new, changes
        self._own = RowMoves(*({number: row.key for number, row in side.rows.items()} for side in (old, new)))
        moves |= {name: self._own} if self._own.moved else {}
        self._moves = moves
        self._has_one_epoch = old.book.epoch == new.book.epoch
        self._is_styled_alike = old.book.styles.looks == new.book.styles.looks and self._has_one_epoch
        texts = {
            number: {cell.column: cell.value for cell in new.cells(number).values() if cell.kind == "s"}
            for number in list(new.rows)[:_ROWS_ABOVE_HEADER]
        }
        self._header_row, self._header = max(texts.items(), key=lambda each: len(each[1]), default=(0, {}))

    def compare(self) -> None:
        old, new, changes = self._old, self._new, self._changes
        for number, place in self._own.places.items():
            one, other = old.rows.get(number), new.rows.get(place)
            if one != other or self._moves or not self._is_styled_alike:
                self._row(number, place)
            if (hidden := bool(other and other.hidden)) != bool(one and one.hidden):
                state = "hidden" if hidden else "shown"
                changes.add(f"rows of {self._name} {state}", f"{self._name} row {place} is now {state}")
        _whole_rows(changes, self._name, old, sorted(old.rows.keys() - self._own.places.keys()), "-")
        _whole_rows(changes, self._name, new, sorted(new.rows.keys() - set(self._own.places.values())), "+")
        self._order()
        _notes(changes, f"{self._name} ", old.features, new.features)

    def _order(self) -> None:
        moved = [f"{number} → {place}" for number, place in self._own.moved.items()]
        if self._own.is_sorted:
            line = f"{len(moved):,} rows are in another order, such as {', '.join(moved[:4])}"
            self._changes.add("sheets sorted", f"{self._name}: {line}")
        elif moved:
            self._changes.add("sheets shifted", f"{self._name}: rows have shifted, starting with {moved[0]}")

    def _row(self, number: int, place: int) -> None:
        old, new = self._old.cells(number), self._new.cells(place)
        restyled: dict[str, list[int]] = {}
        for column in sorted(old.keys() | new.keys()):
            one, other = old.get(column, EMPTY), new.get(column, EMPTY)
            if one[:4] != other[:4] or (self._moves and one.formula) or not self._has_one_epoch:
                self._content(one, other, column, number, place, new)
            if self._is_styled_alike and one.style == other.style:
                continue
            before, after = self._old.book.look(one), self._new.book.look(other)
            # A cell that was empty shows none of its formatting but a fill.
            if before != after and (one.value or one.formula or before.fill != after.fill):
                restyled.setdefault(_restyling(before, after), []).append(column)
        for what, columns in restyled.items():
            in_a_row = len(columns) > 1 and columns[-1] - columns[0] == len(columns) - 1
            cells = [address(column, place) for column in columns]
            where = f"{cells[0]}:{cells[-1]}" if in_a_row else ", ".join(cells)
            self._changes.add(f"rows of {self._name} with {what}", f"{self._name}!{where}: {what}")

    def _content(
        self, one: Cell, other: Cell, column: int, number: int, place: int, row: dict[int, Cell]
    ) -> None:
        moved = followed(one.formula, self._name, number, self._moves)
        before, after = self._old.book.value(one), self._new.book.value(other)
        same_value = before == after or (one.value == other.value and self._has_one_epoch)
        if moved == other.formula and one.kind == other.kind and same_value:
            return
        changes, cell = self._changes, address(column, place)
        if moved != other.formula or not moved:
            first = next(
                (each.value for each in row.values() if each.kind == "s" and each.column < column), ""
            )
            heading = _short(self._header.get(column, ""), 40) * (place > self._header_row)
            labels = [each for each in (_short(first, 40), heading) if each and each != other.value]
            label = f" ({', '.join(labels)})" * bool(labels)
            was, now = _from_the_difference(
                _shown(self._old.book, one, other), _shown(self._new.book, other, one)
            )
            stuck = " (it did not follow the rows that moved)" * (one.formula == other.formula != moved)
            what = f"cells changed in column {get_column_letter(column)} of {self._name}"
            changes.add(what, f"{self._name}!{cell}{label}: {was} → {now}{stuck}")
        elif one.kind and other.kind:
            line = f"{cell} {_short(before) or 'empty'} → {_short(after) or 'empty'}"
            changes.add(self._name, line, is_result=True)
        if one.formula and other.formula:
            changes.lost_results += bool(one.kind and not other.kind)
            changes.new_results += bool(other.kind and not one.kind)


def _whole_rows(changes: Changes, name: str, side: _Side, numbers: list[int], sign: str) -> None:
    what = f"rows of {name} {'added' if sign == '+' else 'removed'}"
    for number in numbers:
        remarks = dict.fromkeys(side.book.look(each).remark for each in side.cells(number).values())
        marks = "; ".join(filter(None, remarks))
        if text := " ".join(filter(None, [side.line(number), marks and f"{{{marks}}}"])):
            changes.add(what, f"{sign}{name} row {number}: {text}")


def _notes(changes: Changes, prefix: str, old: list[str], new: list[str]) -> None:
    for sign, word, ours, theirs in (("-", "removed", old, new), ("+", "added", new, old)):
        for line in Counter(ours) - Counter(theirs):
            changes.add(
                f"comments, drawings and rules {word}", f"{sign}{prefix}{_short(line, _LONGEST_NOTE)}"
            )


def _shown(book: Book, cell: Cell, other: Cell) -> str:
    """Quotes tell text from a number that reads the same, and show spaces. A long formula has no result."""
    text = (
        f"[{cell.formula}]" if cell.formula and len(cell.formula) > _LONGEST_VALUE // 2 else book.text(cell)
    )
    is_unclear = other.kind not in ("s", "") or cell.value != cell.value.strip()
    return f'"{text}"' if cell.kind == "s" and not cell.formula and is_unclear else text or "empty"


def _from_the_difference(was: str, now: str) -> tuple[str, ...]:
    shared = sum(takewhile(bool, map(str.__eq__, was, now)))
    return tuple(
        _short(f"…{text[shared - 30 :]}" if shared > _LONGEST_VALUE // 2 else text) for text in (was, now)
    )


def _restyling(before: Look, after: Look) -> str:
    pairs = zip(Look._fields, before, after, strict=True)
    return "; ".join(
        f"{name.replace('_', ' ')} {a or 'none'} → {b or 'none'}" for name, a, b in pairs if a != b
    )


def _short(text: str, limit: int = _LONGEST_VALUE) -> str:
    text = text.replace("\n", "<br>")
    return text if len(text) <= limit else text[: limit - 1] + "…"
