"""How a sheet's cells are set out, so that each one's address can be recovered."""

from datetime import datetime, time

from openpyxl.utils import get_column_letter

from ..layout import one_cell


def heading(name: str, hidden: bool) -> str:
    return f"## Sheet: {name}{' (hidden)' if hidden else ''}"


class RowWriter:
    """A cell has its address if it starts a row, follows a gap, or is the first in its column."""

    def __init__(self) -> None:
        self._seen: set[int] = set()

    def line(self, number: int, cells: list[tuple[int, str]]) -> str:
        """`cells` are the column and text of each that is not empty. Rows and columns count from 1."""
        texts, following = [], 0
        for column, text in cells:
            if "|" in text or not text.isprintable():
                text = one_cell(text)
            if column != following or column not in self._seen:
                self._seen.add(column)
                text = f"{get_column_letter(column)}{number}: {text}"
            texts.append(text)
            following = column + 1
        return " | ".join(texts)


def value_text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        # Excel's own precision, which hides the noise of binary fractions.
        return f"{value:.15g}"
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return str(value)
