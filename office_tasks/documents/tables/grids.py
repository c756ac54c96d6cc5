"""CSV files and sheets as tables: which row is the header, and how cells and figures are written."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from ..reader import read_text

_COMMA_DECIMAL = re.compile(r"-?(?:[1-9]\d{0,2}(?:[.\xa0\u202f]\d{3})+|\d+)(?:,\d+)?")
_POINT_DECIMAL = re.compile(r"-?(?:[1-9]\d{0,2}(?:,\d{3})+|\d+)(?:\.\d+)?")


def sheets(path: Path) -> dict[str, pd.DataFrame]:
    read = partial(pd.read_excel, dtype=object, keep_default_na=False)
    with pd.ExcelFile(path, engine="calamine") as book:
        whole = read(book, sheet_name=None, header=None)
        starts = {name: _header_place(cells.to_numpy().tolist()) for name, cells in whole.items()}
        return {name: read(book, sheet_name=name, skiprows=start) for name, start in starts.items()}


def delimited(path: Path) -> pd.DataFrame:
    text = read_text(path)
    marks = "\t" if path.suffix.lower() == ".tsv" else ",;\t"
    splits = {mark: list(csv.reader(io.StringIO(text), delimiter=mark)) for mark in marks}
    separator = max(splits, key=lambda mark: sum(len(row) > 1 for row in splits[mark]))
    rows = splits[separator]
    start = _header_place(rows)
    # With no blank line or empty cells after it, a short line may be a title or the header.
    if start and any(rows[start - 1]) and len(rows[start - 1]) < len(rows[start]):
        raise ValueError(_too_long(path))
    table = pd.read_csv(io.StringIO(text), sep=separator, skiprows=start, dtype=object, keep_default_na=False)
    if not isinstance(table.index, pd.RangeIndex):
        # The rows are longer than the header, so pandas has taken their first cells for an index.
        cells, width = table.reset_index(allow_duplicates=True).fillna(""), table.shape[1]
        if any(cell.strip() for cell in cells.iloc[:, width:].to_numpy().flat):
            raise ValueError(_too_long(path))
        table = cells.iloc[:, :width].set_axis(table.columns, axis="columns")
    return _with_decimal_points(table.fillna(""), path) if separator == ";" else table


def _too_long(path: Path) -> str:
    return f"the rows of {path.name} have more cells than its header; after a title, leave a blank line"


def _header_place(rows: Sequence[Sequence[object]]) -> int:
    """A title fills at most half as many cells as the usual row, and not its last."""
    filled = [tuple(place for place, cell in enumerate(row) if str(cell).strip()) for row in rows]
    counts = Counter(filter(None, filled))
    usual = max(counts, key=lambda row: (counts[row], len(row)), default=())
    headers = (n for n, row in enumerate(filled) if row and (2 * len(row) > len(usual) or usual[-1] in row))
    return next(headers, 0)


def _with_decimal_points(table: pd.DataFrame, path: Path) -> pd.DataFrame:
    """Semicolons often go with decimal commas. The file's own figures must show whether they do."""
    cells = {cell.strip() for cell in table.to_numpy().flat if not set(cell).isdisjoint(",.\xa0\u202f")}
    commas, points = (set(filter(form.fullmatch, cells)) for form in (_COMMA_DECIMAL, _POINT_DECIMAL))
    if (either := commas & points) and bool(commas - either) == bool(points - either):
        raise ValueError(f"{min(either)} in {path.name} may have a decimal comma or point; save it as .xlsx")
    if not commas - either:
        return table
    return table.map(
        lambda cell: re.sub(r"[.\s]", "", cell).replace(",", ".") if cell.strip() in commas else cell
    )
