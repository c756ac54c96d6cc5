"""Clearing the mess of an export, where that can mean only one thing."""

import datetime
import re
from collections import Counter
from itertools import pairwise

import pandas as pd

_CURRENCIES = "$€£"
_DIGITS = r"(?:[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d{0,14}|0)(?:\.\d+(?:[eE][-+]\d\d)?)?"
_AMOUNT = re.compile(
    rf"(?P<sign>-?)[{_CURRENCIES}]? ?(?P<minus>-?)(?P<digits>{_DIGITS})"
    rf"|\([{_CURRENCIES}]?(?P<owed>{_DIGITS})\)"
)


def tidy(tables: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """Text is stripped, amounts become numbers, and of spellings that differ in case the commonest wins."""
    stripped = {
        name: _without_blanks(table.rename(columns=lambda label: str(label).strip()).map(_stripped))
        for name, table in tables.items()
    }
    for label in {label for table in stripped.values() for label in table} - {"line"}:
        holders = [table for table in stripped.values() if label in table]
        counts = Counter(cell for table in holders for cell in table[label] if isinstance(cell, str))
        usual = _usual_spellings(counts)
        for table in holders:
            cells = [usual[cell] if isinstance(cell, str) else cell for cell in table[label]]
            table[label] = _as_numbers(pd.Series(cells, table.index, object))
    return {name: _without_totals(table).reset_index(drop=True) for name, table in stripped.items()}


def _without_blanks(table: pd.DataFrame) -> pd.DataFrame:
    """Empty rows, and the nameless empty columns that a margin or a last separator makes."""
    blank = [label for label in table if label.startswith("Unnamed: ") and table[label].isna().all(axis=None)]
    return table.drop(columns=blank).dropna(how="all")


def _usual_spellings(counts: Counter[str]) -> dict[str, str]:
    """Careless typing does not put a capital after a small letter, so beside mW or a0Bx, case has meaning."""
    if any(a.islower() and b.isupper() for text in counts for a, b in pairwise(re.sub(r"\d", "", text))):
        return {text: text for text in counts}
    commonest = {text.casefold(): text for text, _ in reversed(counts.most_common())}
    return {text: commonest[text.casefold()] for text in counts}


def _stripped(cell: object) -> object:
    if isinstance(cell, datetime.datetime):
        return cell.isoformat(" ").removesuffix(" 00:00:00")
    return cell.strip() or None if isinstance(cell, str) else cell


def _as_numbers(column: pd.Series) -> pd.Series:
    """Only if every cell is one. A leading zero makes a code, and two currencies do not add up."""
    if len({sign for cell in column if isinstance(cell, str) for sign in _CURRENCIES if sign in cell}) > 1:
        return column
    # Versions 1.1 and 1.10 are not the same.
    dotted = {cell for cell in column if isinstance(cell, str) and re.fullmatch(r"\d+\.\d+", cell)}
    if any(cell.endswith("0") and cell[:-1] in dotted and not cell.endswith("00") for cell in dotted):
        return column
    numbers = []
    for cell in column:
        if isinstance(cell, str) and (found := _AMOUNT.fullmatch(cell)):
            sign = "-" if found["sign"] or found["minus"] or found["owed"] else ""
            numbers.append(sign + (found["digits"] or found["owed"]).replace(",", ""))
        elif cell is None or type(cell) in (int, float):
            numbers.append(cell)
        else:
            return column
    return pd.to_numeric(pd.Series(numbers, column.index, object))


def _without_totals(table: pd.DataFrame) -> pd.DataFrame:
    """A last row that adds up all the others is no record, unless it may do so by chance."""
    numbers = table.select_dtypes("number")
    if len(table) < 5 or not (last := numbers.iloc[-1].dropna()).any():
        return table
    above = numbers.iloc[:-1][last.index].fillna(0)
    adds_up = ((above.sum() - last).abs() < 0.01).all() and above.ne(0).sum().max() > 1
    words = table.drop(columns=numbers.columns).map(str)
    is_like_a_record = (
        words.size and table.iloc[-1].notna().all() and words.apply(pd.Series.duplicated).iloc[-1].all()
    )
    return table.iloc[:-1] if adds_up and not is_like_a_record else table
