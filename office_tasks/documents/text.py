"""Any text file, as it stands. CSV and TSV too: whoever parses one must see its delimiters and quotes."""

import csv
import io
import logging
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from .errors import Refusal
from .excerpt import Oddities
from .layout import View, count, cut_with_note, first_lines
from .limits import MAX_CHARACTERS, MAX_FILE, MEGABYTE

_LONGEST_SEARCHED = 20 * MEGABYTE
_LEAST_ROOM_FOR_ODD_ROWS = 600
_FOREIGN = re.compile(
    rb"([\x80-\xff])(?!\1)[\x80-\xff]{3}|(?:[\x81-\x9f][\x40-\x7e\xa0-\xfc]){3}"
    rb"|[\xc2\xc3][\x80-\xbf]|\xe2[\x80-\xbf]{2}"
)
"""What Western text in Windows-1252 never has: a word in another script, or a letter in UTF-8."""
_FIGURE = re.compile(r"[^\w]*\d[\d\W]*")

# It would print a warning for each binary file, which `lines` refuses in its own words.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())


def decode(data: bytes) -> str:
    """UTF-8, UTF-16 or Windows-1252."""
    return _decoded(data).unicode_markup or ""


def _decoded(data: bytes) -> Any:
    from bs4 import UnicodeDammit

    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])


def lines(path: Path, view: View) -> Iterator[str]:
    wanted = 4 * (min(max(view.limit or MAX_CHARACTERS, 0), MAX_CHARACTERS) + 1000)
    with path.open("rb") as file:
        data = file.read(wanted)
    read = _decoded(data[: _whole_characters(data)] if len(data) == wanted else data)
    text = read.unicode_markup or ""
    if "\0" in text:
        raise Refusal("binary, or UTF-16 with no byte order mark (if so, save it as UTF-8)")
    if not str(read.original_encoding).startswith("utf") and _FOREIGN.search(data):
        raise Refusal("text in mixed encodings, or in one that is not read; save it as UTF-8")
    return (line.removesuffix("\n") for line in io.StringIO(text, newline=None))


def _whole_characters(data: bytes) -> int:
    """Where the start of a file may be cut. Half a character at the end would pass for another encoding."""
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        return len(data) - 2 * (data[-1 if data[0] == 0xFF else -2] & 0xFC == 0xD8)
    return next(
        (end for end in range(len(data) - 1, len(data) - 5, -1) if data[end] & 0xC0 != 0x80), len(data)
    )


def preview(path: Path, limit: int) -> str:
    size = path.stat().st_size
    start = first_lines(lines(path, View(limit=limit)), limit)
    if size > _LONGEST_SEARCHED:
        return cut_with_note(start, limit, f"[The rest is left out; {_length(path)} in all]")
    every = list(lines(path, View()))
    note = f"[The rest is left out; {count(len(every), 'line')} in all]"
    if path.suffix.lower() in (".csv", ".tsv") and limit >= _LEAST_ROOM_FOR_ODD_ROWS:
        odd = _odd_rows(every, limit // 3, after=start.count("\n") // 2)
        note = "\n".join([*["[Rows that stand out]"] * bool(odd), *odd, note])
    return cut_with_note(start, limit, note)


def _length(path: Path) -> str:
    if (size := path.stat().st_size) > MAX_FILE:
        return f"{size // MEGABYTE:,} MB"
    with path.open("rb") as file:
        return count(sum(1 for _ in file), "line")


def _odd_rows(every: list[str], room: int, after: int) -> list[str]:
    """Those with a blank, a word or a figure where most have none."""
    found: Oddities[int] = Oddities(lambda number: f"Line {number}: {every[number - 1]}")
    rows = csv.reader(every, delimiter=max(",;\t", key="".join(every[:20]).count))
    with suppress(csv.Error):
        for row in filter(any, rows):
            found.add(rows.line_num, tuple(cell.strip() and bool(_FIGURE.fullmatch(cell)) for cell in row))
    return found.lines(room, after)
