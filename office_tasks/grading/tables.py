"""Checks of a whole table, and of one workbook cell."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from openpyxl.formula import Tokenizer
from openpyxl.utils import coordinate_to_tuple

from office_tasks.grading.base import PASSED, CheckFailed, Finding, Unscored, parsing
from office_tasks.grading.checks import Cell, Table
from office_tasks.grading.matching import match_rows
from office_tasks.grading.spellings import Rows, with_decimal_points, with_iso_dates
from office_tasks.grading.submission import Submission
from office_tasks.grading.values import comparable, excerpt, fold, same
from office_tasks.grading.workbook import Formula, rows


def check_table(check: Table, work: Submission) -> Finding:
    header, *expected = check.expected or _expected_rows(work.grading / str(check.expected_file), work)
    wanted = _names(header)
    for table in readings(work.path(check.file), check.sheet, work):
        for number, row in enumerate(table):
            if set(wanted) <= set(names := _names(row)):
                return _compare(check, expected, wanted, names, table[number + 1 :])
    raise CheckFailed(f"{check.file} has no header row with the columns {excerpt(', '.join(wanted))}")


def _compare(check: Table, expected: Rows, wanted: list[str], names: list[str], body: Rows) -> Finding:
    columns: list[int] = []
    for name in wanted:
        free = [column for column, found in enumerate(names) if found == name and column not in columns]
        if not free:
            raise CheckFailed(f"{check.file} lacks a second column {name!r}")
        columns.append(free[0])
    if not check.extra_columns:
        for row in (names, *body):
            for column, cell in enumerate(row):
                if column not in columns and not _blank(cell):
                    raise CheckFailed(f"{check.file} has an extra column, which holds {excerpt(cell)}")
    found = [[row[column] if column < len(row) else None for column in columns] for row in body]
    as_written = _match(check, expected, found)
    if as_written.earned == 1:
        return as_written
    by_meaning = _match(check, with_iso_dates(expected), with_iso_dates(found))
    if by_meaning.earned <= as_written.earned:
        return as_written
    if check.any_date_spelling:
        return by_meaning
    hint = "dates are spelt differently, which any_date_spelling would allow"
    return Finding(earned=as_written.earned, detail=f"{hint}; {as_written.detail}")


def _match(check: Table, expected: Rows, found: Rows) -> Finding:
    expected_rows, found_rows = (
        [tuple(comparable(cell, check.case_sensitive) for cell in row) for row in _filled(table)]
        for table in (expected, found)
    )
    return match_rows(
        expected_rows, found_rows, ordered=check.ordered, partial=check.partial, tolerance=check.tolerance
    )


def _expected_rows(path: Path, work: Submission) -> Rows:
    try:
        tables = [table for reading in readings(path, None, work) if (table := _filled(reading))]
    except CheckFailed as error:
        raise Unscored(f"the expected table {error}") from error
    if not tables:
        raise Unscored(f"the expected table {path.name} is empty")
    table = tables[0] if _is_workbook(path) else max(tables, key=lambda table: len(table[0]))
    columns = [column for column, name in enumerate(table[0]) if not _blank(name)]
    for row in table:
        if any(column not in columns and not _blank(cell) for column, cell in enumerate(row)):
            raise Unscored(f"the first row of the expected table {path.name} must name every column")
    return [[row[column] if column < len(row) else None for column in columns] for row in table]


def readings(path: Path, sheet: str | None, work: Submission) -> Iterator[Rows]:
    """Each sheet of a workbook; a text file under each delimiter, since the header shows which is right."""
    if _is_workbook(path):
        book = work.workbook(path)
        for name in [book.sheet_name(sheet)] if sheet else book.written:
            yield rows(book.values(name))
        return
    for delimiter in ",;\t":
        with parsing(path):
            text = io.StringIO(re.sub(r"\Asep=.\n", "", path.read_text(encoding="utf-8-sig")))
            table = list(csv.reader(text, delimiter=delimiter, skipinitialspace=True))
        yield with_decimal_points(table) if delimiter == ";" else table


def _is_workbook(path: Path) -> bool:
    return path.suffix.lower() in (".xlsx", ".xlsm")


def _names(row: Sequence[Any]) -> list[str]:
    return ["" if cell is None else fold(str(cell)) for cell in row]


def _blank(cell: Any) -> bool:
    return cell is None or not str(cell).strip()


def _filled(table: Rows) -> Rows:
    return [row for row in table if not all(map(_blank, row))]


def check_cell(check: Cell, work: Submission) -> Finding:
    book = work.workbook(work.path(check.file))
    sheet, position = book.sheet_name(check.sheet), coordinate_to_tuple(check.cell)
    if check.formula and not _refers_to_cells(book.written[sheet].get(position)):
        raise CheckFailed(f"{sheet}!{check.cell} holds no formula that refers to other cells")
    value = book.values(sheet, [position]).get(position)
    if not same(comparable(check.value), comparable(value), check.tolerance):
        raise CheckFailed(f"{sheet}!{check.cell} is {excerpt(value)}, not {excerpt(check.value)}")
    return PASSED


def _refers_to_cells(written: Any) -> bool:
    return isinstance(written, Formula) and any(
        token.subtype == "RANGE" for token in Tokenizer(written).items
    )
