"""What a table's columns hold, so that a tool can tell when its input has drifted."""

import re
from collections.abc import Mapping
from typing import Any

import pandas as pd

_FEW_VALUES = 12
_FEW_SHAPES = 3


def outline(table: pd.DataFrame) -> dict[str, dict[str, Any]]:
    """For each column its `kind`; and its `values` if they are few, or else the `shapes` of its codes."""
    return {label: _outline(table[label]) for label in table}


def _outline(column: pd.Series) -> dict[str, Any]:
    cells = column.dropna()
    if pd.api.types.is_numeric_dtype(column):
        return {"kind": "number"}
    if any(isinstance(cell, list) for cell in cells):
        return {"kind": "list"}
    values = sorted(set(map(str, cells)))
    if len(values) <= min(_FEW_VALUES, len(cells) / 3) and not any(_is_code(each) for each in values):
        return {"kind": "text", "values": values}
    shapes = sorted(set(map(_shape, values)))
    if len(shapes) <= _FEW_SHAPES and all(map(_is_code, values)):
        return {"kind": "text", "shapes": shapes}
    return {"kind": "text"}


def require(table: pd.DataFrame, expected: Mapping[str, Mapping[str, Any]]) -> None:
    """Raise unless the table has these columns, each with only the kind, values and shapes listed for it."""
    for label, wanted in expected.items():
        if label not in table:
            raise ValueError(f"there is no column {label}; the columns are {', '.join(table)}")
        cells = sorted(set(map(str, table[label].dropna())))
        if cells and (kind := _outline(table[label])["kind"]) != wanted["kind"]:
            raise ValueError(f"{label} used to hold a {wanted['kind']}, and now holds a {kind}")
        for key, seen in (("values", str), ("shapes", _shape)):
            if new := [cell for cell in cells if key in wanted and seen(cell) not in wanted[key]]:
                raise ValueError(f"{label} holds {new[0]!r}, which is unlike all that this tool was made for")


def _is_code(text: str) -> bool:
    """Such as a date, a time or an invoice's number."""
    return len(text) < 40 and sum(map(str.isdigit, text)) >= 2 and text.count(" ") < 2


def _shape(text: str) -> str:
    return re.sub(r"[^\W\d]+", "a", re.sub(r"\d+", "9", text))
