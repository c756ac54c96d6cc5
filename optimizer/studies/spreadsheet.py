"""A CSV file as people save it: any usual delimiter, title rows, blank rows, local number formats."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from optimizer.errors import UsageError

MAX_MEGABYTES = 500
_HEADER_WITHIN_LINES = 50
_UNKNOWN = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "—"})
_TRUTH = {"true": "1", "false": "0"}
_DECORATION = re.compile(r"^\$\s*|\s*[%$]$|(?<=\d)[\s'’](?=\d{3}(?!\d))")
# 1,234 or 1.234: a fraction or a thousand, depending on who wrote it.
_AMBIGUOUS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_NUMBER = {
    mark: re.compile(
        rf"[+-]?(([1-9]\d{{0,2}}([{group}]\d{{3}})+|\d+)([{mark}]\d*)?|[{mark}]\d+)(e[+-]?\d+)?",
    )
    for mark, group in (".,", ",.")
}


@dataclass(frozen=True)
class Sheet:
    path: Path
    delimiter: str
    lines: list[int]
    columns: dict[str, list[str]]

    def error(self, line: int, cause: str) -> UsageError:
        return UsageError(f"{self.path}, line {line}: {cause}.")

    def numbers(self, *, measures: Collection[str], counts: Collection[str]) -> dict[str, list[float | None]]:
        """Parse those of the named columns that exist. Counts are whole numbers."""
        bare = {
            name: {cell: _undecorated(cell) for cell in dict.fromkeys(cells)}
            for name, cells in self.columns.items()
            if name in measures or name in counts
        }
        mark = _decimal_mark(text for texts in bare.values() for text in texts.values())
        parsed = {}
        for name, texts in bare.items():
            values = {
                cell: self._number(name, cell, text, mark, name in counts) for cell, text in texts.items()
            }
            self._refuse_mixed_scales(name, values)
            parsed[name] = [values[cell] for cell in self.columns[name]]
        return parsed

    def _number(self, name: str, cell: str, text: str, mark: str | None, whole: bool) -> float | None:
        if text in _UNKNOWN:
            return None
        if mark is None and _AMBIGUOUS.fullmatch(text) and not (self.delimiter == "," and "." in text):
            if not whole:
                raise self._bad_cell(name, cell, "may be a fraction or thousands; add a decimal place")
            return float(re.sub("[.,]", "", text))
        mark = mark or "."
        if not _NUMBER[mark].fullmatch(text):
            mixed = any(pattern.fullmatch(text) for pattern in _NUMBER.values())
            cause = f"other numbers here have the decimal mark {mark!r}" if mixed else "is not a number"
            raise self._bad_cell(name, cell, f"clashes: {cause}" if mixed else cause)
        return float(text.replace("," if mark == "." else ".", "").replace(",", "."))

    def _refuse_mixed_scales(self, name: str, values: dict[str, float | None]) -> None:
        if any(cell.endswith("%") for cell in values):
            for cell, value in values.items():
                if value and abs(value) <= 1 and not cell.endswith("%"):
                    raise self._bad_cell(name, cell, "may be a fraction, among percentages; use one scale")

    def _bad_cell(self, name: str, cell: str, cause: str) -> UsageError:
        return self.error(self.lines[self.columns[name].index(cell)], f"{name} {cell!r} {cause}")


def read_sheet(path: Path, *, required: Collection[str], known: Collection[str]) -> Sheet:
    """Read the known columns, below the first line that names all the required ones."""
    lines = io.StringIO(_text(path), newline="").readlines()
    start, delimiter, header = _find_header(path, lines, required)
    sheet = Sheet(path, delimiter, [], {name: [] for name in known if name in header})
    for name in sheet.columns:
        if header.count(name) > 1:
            raise sheet.error(start, f"two columns are named {name}")
    places = [(header.index(name), cells) for name, cells in sheet.columns.items()]
    for line, row in _records(sheet, lines, start):
        if any(row[len(header) :]):
            cause = f"{len(row)} cells under {len(header)} headings; quote cells that hold {delimiter!r}"
            raise sheet.error(line, cause)
        row += [""] * (len(header) - len(row))
        # Files joined end to end repeat their header.
        if any(row) and not all(_heading(row[place]) == header[place] for place, _ in places):
            sheet.lines.append(line)
            for place, cells in places:
                cells.append(row[place])
    return sheet


def _text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_MEGABYTES * 10**6:
            raise UsageError(f"{path} is larger than the limit of {MAX_MEGABYTES} MB.")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{path}, line {line}: not UTF-8 text. Save the file as CSV UTF-8.") from None
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}.") from None


def _records(sheet: Sheet, lines: list[str], start: int) -> Iterator[tuple[int, list[str]]]:
    # Strict, or an unclosed quote would swallow the rows after it.
    reader = csv.reader(lines[start:], delimiter=sheet.delimiter, skipinitialspace=True, strict=True)
    line = start + 1
    try:
        for row in reader:
            yield line, [cell.strip() for cell in row]
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise sheet.error(line, f"broken quoting ({error})") from None


def _find_header(path: Path, lines: list[str], required: Collection[str]) -> tuple[int, str, list[str]]:
    candidates = [
        (number, delimiter, [_heading(cell) for cell in cells])
        for number, line in enumerate(lines[:_HEADER_WITHIN_LINES], 1)
        for delimiter in ",;\t|"
        for cells in csv.reader([line[: csv.field_size_limit()]], delimiter=delimiter, skipinitialspace=True)
    ]
    best = max(candidates, key=lambda found: len({*required} & {*found[2]}), default=(1, ",", []))
    if absent := [name for name in required if name not in best[2]]:
        raise UsageError(
            f"{path}, line {best[0]}: no column named {', '.join(absent)}. "
            f"The header must name {', '.join(required)}."
        )
    return best


def _heading(cell: str) -> str:
    """'Best score (%)' becomes best_score."""
    return "_".join(re.findall(r"[^\W_]+", cell.lower()))


def _undecorated(cell: str) -> str:
    text = _DECORATION.sub("", cell.lower().replace("−", "-"))
    return _TRUTH.get(text, text)


def _decimal_mark(texts: Iterator[str]) -> str | None:
    """The mark of the first number that can be read in only one way."""
    for text in texts:
        marks = [mark for mark, pattern in _NUMBER.items() if pattern.fullmatch(text)]
        if len(marks) == 1:
            return marks[0]
    return None
