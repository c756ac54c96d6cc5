"""The form that a task's wording gives its result, and how a file misses it. In doubt, nothing is said."""

import ast
import csv
import re
import warnings
from collections.abc import Collection
from pathlib import PurePosixPath

TABLES = (".csv", ".tsv", ".xlsx")
_ROWS_ABOVE_HEADER = 10

_NAME = r"""(?:"[^"\n]+"|'[^'\n]+'|`[^`\n]+`|“[^”\n]+”|\w[\w-]*)"""
_ITEM = rf"{_NAME}(?: \([^()\n]*\))?"
_NAMES = rf"(?P<names>(?:{_ITEM}, ?)*{_ITEM},? and {_ITEM}|(?:{_ITEM}, ?)+{_ITEM}(?!,))"
_COUNT = r"two|three|four|five|six|seven|eight|nine|ten|\d+"
_LEAD = (
    r"(?<!not )(?<!n't )\b(?:with|keep|keeping|containing|holding|(?:should|must) have)"
    rf" (?:(?:only|just|exactly|the|these|following|{_COUNT}) )*"
)
_END = r"(?=[.;](?:\s|$)|, (?!and\b)|\s*$| in (?:that|this) order| only\b)"
_COLUMNS = (
    re.compile(rf"{_LEAD}(?:columns|headers?)(?: named| called)?[:,]? {_NAMES}{_END}", re.I | re.M),
    re.compile(rf"{_LEAD}{_NAMES} columns{_END}", re.I | re.M),
)
_RESERVATION = re.compile(
    r"\b(?:add\w*|append|insert|plus|another|extra|at least)\b[^.]*\bcolumns?\b"
    r"|\b(?:also|empty|blank|optional\w*|unless|(?:no|not|without)(?: \w+){0,2} header)\b",
    re.IGNORECASE,
)
_SAME_SUBJECT = re.compile(r"\W*(?:(?:it|as|an?|table|sheet|workbook|csv|file)\W+)*", re.IGNORECASE)
_ONE_A_LINE = re.compile(
    r"\bone (?:\w+ ){0,2}(?:per|a|to a|on each) line\b|\bon (?:its|their) own lines?\b", re.I
)
_PRINTED_OBJECT = re.compile(
    r"\bdtype: \w+$|^Empty DataFrame$|<[\w.]+ object (?:\S+ )?at 0x\w+>|\bnp\.(?:float|int)\d+\("
    r"|^\[\d+ rows x \d+ columns\]$|\A[\[{]\(?'.*[\]}]\s*\Z",
    re.MULTILINE,
)


def stated_columns(task: str, requested: Collection[str]) -> list[str]:
    """The columns of the one table that the task asks for, if it lists them once and for all."""
    tables = [PurePosixPath(name).name for name in requested if name.lower().endswith(TABLES)]
    lists = [match for pattern in _COLUMNS for match in pattern.finditer(task)]
    if len(tables) != 1 or len(lists) != 1 or _RESERVATION.search(task):
        return []
    [match] = lists
    _, named, between = task[: match.start()].rpartition(tables[0])
    # Any other list may describe an input.
    if not (match[0].lower().startswith("keep") or (named and _SAME_SUBJECT.fullmatch(between))):
        return []
    bare = re.sub(r" \([^()]*\)(?=,| and |$)", "", match["names"])
    return [name.strip("\"'`“”") for name in re.findall(_NAME, bare) if name != "and"]


def wants_lines(task: str) -> bool:
    return bool(_ONE_A_LINE.search(task))


def misfit(name: str, text: str, columns: list[str]) -> str | None:
    """What is wrong with the form of a file's text, as the end of a sentence."""
    kind = PurePosixPath(name).suffix.lower()
    if kind in TABLES:
        return _table_misfit(_rows(text, kind), columns)
    if kind == ".json":
        return "holds JSON inside a string" if text.startswith(('"{', '"[')) else None
    if kind == ".py":
        return _syntax_error(text)
    printed = _PRINTED_OBJECT.search(text) if kind == ".txt" else None
    return f"holds a printed Python object ({printed[0][:40].strip()})" if printed else None


def _rows(text: str, kind: str) -> list[list[str]]:
    lines = list(filter(None, text.splitlines()))[:200]
    if kind != ".xlsx":
        delimiter = max(",;\t", key="".join(lines[:1]).count)
        # The csv module refuses very long cells.
        reader = csv.reader((line[:600] for line in lines), delimiter=delimiter)
        return [[cell.strip() for cell in row] for row in reader]
    if sum(line.startswith("## Sheet") for line in text.splitlines()) > 1:
        return []
    # The reader leaves blank cells out, so only the header can be checked.
    rows = [[re.sub(r"^[A-Z]+\d+: ", "", cell) for cell in line.split(" | ")] for line in lines[1:]]
    return sorted(rows[:_ROWS_ABOVE_HEADER], key=len, reverse=True)[:1]


def _table_misfit(rows: list[list[str]], columns: list[str]) -> str | None:
    if not rows or not columns:
        return None
    header, *body = rows
    if sorted(map(str.casefold, header)) != sorted(map(str.casefold, columns)):
        return f"has the columns {', '.join(header[:12])}, but the task names {', '.join(columns)}"
    for at, name in enumerate(header):
        if 2 * sum(any(row[at : at + 1]) for row in body) <= len(body) and body:
            return f"leaves the column {name} blank in half its rows or more"
    return None


def _syntax_error(source: str) -> str | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        return f"is not valid Python: {error}"
    return None
