"""Saving whatever a program worked out, in the form that a file's name calls for."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd


def save(result: Any, path: str | Path | None, columns: Sequence[str] = ()) -> str:
    """Write a table, series, mapping, list or single value, and say what was written. With no path, show it.

    JSON is an object if the table has two columns and `columns` is not given, and else a list of records.
    A text file has a row on each line, or the row's own `line` if it came from a text.
    """
    table = _with_columns(_as_table(result), list(columns))
    # One blank makes floats of a column of whole numbers, and order 1001 must not become 1001.00.
    for label, column in table.select_dtypes("float").items():
        if column.hasnans:
            whole = column.convert_dtypes()
            table[label] = whole if pd.api.types.is_integer_dtype(whole) else column
    fractions = table.select_dtypes("float").round(9)
    table[fractions.columns] = fractions
    # As many decimals as some figure needs, so that 12.5 stands as 12.50 beside 3.25.
    written = f"%.{next(n for n in range(10) if fractions.round(n).equals(fractions))}f"
    if path is None:
        return str(table.to_csv(index=False, header=table.size > 1, float_format=written)).strip()
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    kind = path.suffix.lower()
    if kind == ".xlsx":
        _save_workbook(table, path)
    elif kind == ".json":
        rows = json.loads(table.to_json(orient="records", double_precision=15))
        is_mapping = table.shape[1] == 2 and not columns
        if is_mapping and not table.iloc[:, 0].is_unique:
            raise ValueError(f"a key of {path.name} repeats; name the columns to save a list of records")
        data = dict(row.values() for row in rows) if is_mapping else rows
        path.write_text(json.dumps(data, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
    elif kind in (".csv", ".tsv"):
        table.to_csv(path, index=False, sep="\t" if kind == ".tsv" else ",", float_format=written)
    else:
        table = table[["line"]] if "line" in table else table
        cells = (
            table.astype(object)
            .fillna("")
            .map(lambda cell: written % cell if isinstance(cell, float) else str(cell))
        )
        path.write_text("".join(" ".join(row) + "\n" for row in cells.to_numpy()), encoding="utf-8")
    return f"Saved {len(table)} row{'s' * (len(table) != 1)} in {path}."


def _as_table(result: Any) -> pd.DataFrame:
    if isinstance(result, dict):
        result = pd.Series(result).reset_index()
    if isinstance(result, pd.Series):
        labelled = result.index.name or not pd.api.types.is_integer_dtype(result.index)
        result = result.reset_index(allow_duplicates=True) if labelled else result.to_frame()
    if not isinstance(result, pd.DataFrame):
        many = pd.api.types.is_list_like(result)
        result = pd.DataFrame(
            sorted(result) if isinstance(result, set) else list(result) if many else [result]
        )
    return result.reset_index(drop=not any(result.index.names)).rename(columns=str)


def _with_columns(table: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """Those that have the wanted names are taken. Others stand in for the rest, if there are just enough."""
    table = table.loc[:, ~table.columns.duplicated()]
    lacking, spare = [c for c in columns if c not in table], [c for c in table if c not in columns]
    if lacking and len(lacking) != len(spare):
        raise ValueError(f"the result must have the columns {', '.join(columns)}, not {', '.join(table)}")
    return table.rename(columns=dict(zip(spare, lacking, strict=False)))[columns or list(table)].copy()


def _save_workbook(table: pd.DataFrame, path: Path) -> None:
    with pd.ExcelWriter(path, engine="openpyxl") as writer:
        table.to_excel(writer, index=False)
        # Text that starts with = would become a formula.
        for cell in (cell for row in writer.book.active for cell in row if cell.data_type == "f"):
            cell.data_type = "s"
