"""Files as tables: CSV, workbooks, JSON records, logs and lists."""

import json
import keyword
import re
import unicodedata
from collections import Counter
from pathlib import Path

import pandas as pd

from ..reader import read_text
from . import grids
from .tidying import tidy

_FIELD = re.compile(r"""[\w.-]+="[^"]*"|"[^"]*"|\[[^\]]*\]|\S+""")
_SETTING = re.compile(r"([A-Za-z_]\w*)=(.*)")
_REGULAR_SHARE = 0.9
_NAMES = {"9-9-9": "date", "9:9:9": "time", "9-9-9a9:9:9": "time", "9-9-9a9:9:9a": "time"}
_LEVELS = {"TRACE", "DEBUG", "INFO", "NOTICE", "WARN", "WARNING", "ERROR", "SEVERE", "CRITICAL", "FATAL"}


def load(*paths: str | Path) -> dict[str, pd.DataFrame]:
    """Each file's table, named for the file; a workbook with several sheets gives one for each."""
    found: dict[str, pd.DataFrame] = {}
    for path in map(Path, paths):
        for label, table in _read(path).items():
            name = re.sub(r"\W+", "_", unicodedata.normalize("NFKC", label)).strip("_").lower()
            name = name if name.isidentifier() and not keyword.iskeyword(name) else f"table_{name}"
            found[f"{name}_{len(found) + 1}" if name in found else name] = table
    return tidy(found)


def _read(path: Path) -> dict[str, pd.DataFrame]:
    kind = path.suffix.lower()
    if kind in (".xlsx", ".xlsm", ".xls"):
        sheets = grids.sheets(path)
        return {path.stem if len(sheets) == 1 else name: sheet for name, sheet in sheets.items()}
    if kind in (".csv", ".tsv"):
        return {path.stem: grids.delimited(path)}
    text = read_text(path)
    if kind == ".json":
        return {path.stem: _records(json.loads(text), path)}
    lines = [line for line in text.splitlines() if line.strip()]
    return {path.stem: _records(list(map(json.loads, lines)), path) if kind == ".jsonl" else _fields(lines)}


def _records(data: object, path: Path) -> pd.DataFrame:
    lists = [each for each in data.values() if isinstance(each, list)] if isinstance(data, dict) else [data]
    if len(lists) != 1 or not isinstance(lists[0], list) or not all(isinstance(r, dict) for r in lists[0]):
        raise ValueError(f"{path.name} is not one list of records")
    return pd.json_normalize(lists[0], sep="_").astype(object)


def _fields(lines: list[str]) -> pd.DataFrame:
    """The leading fields that nearly all lines share, any key=value pairs, and the whole `line`."""
    rows = [_FIELD.findall(line) for line in lines]
    shapes: list[str] = []
    for fields in zip(*rows, strict=False):
        shape, count = Counter(map(_shape, fields)).most_common(1)[0]
        if count < _REGULAR_SHARE * len(rows):
            break
        shapes.append(shape)
    # Where lines differ in length, plain words at the end of that run are the start of a message.
    while len(set(map(len, rows))) > 1 and shapes[-1:] == ["a"] and _is_prose(rows, len(shapes) - 1):
        shapes.pop()
    columns: dict[str, list[str | None]] = {}
    # Lines without a figure are names or prose, which have no fields.
    for place, shape in enumerate(shapes if any("9" in shape for shape in shapes) else ()):
        if "=" not in shape:
            cells = [row[place].strip('[]"').rstrip(":,") for row in rows]
            name = "level" if {cell.upper() for cell in cells} <= _LEVELS else _NAMES.get(shape)
            columns[name if name and name not in columns else f"field{place + 1}"] = list(cells)
    settings = [{m[1]: m[2].strip('"') for m in map(_SETTING.fullmatch, row) if m} for row in rows]
    for key in dict.fromkeys(key for row in settings for key in row):
        columns[key] = [row.get(key) for row in settings]
    return pd.DataFrame({**columns, "line": lines}, dtype=object)


def _is_prose(rows: list[list[str]], place: int) -> bool:
    return not any(row[place].isupper() for row in rows)


def _shape(field: str) -> str:
    """Its runs of letters and of digits, as a and 9. What is quoted, or a path, is known by its mark."""
    shape = re.sub(r"\d+", "9", re.sub(r"[^\W\d]+(?:[-_.][^\W\d]+)*", "a", field))
    return field[0] if field[0] in '"/' else "[a]" if shape.startswith("[a") else shape.strip("[]")
