"""The form that a task states, and files that miss it."""

import pytest

from office_tasks.documents.form import misfit, stated_columns


@pytest.mark.parametrize(
    ("task", "columns"),
    [
        ("Save out.csv with the columns sku and price.", ["sku", "price"]),
        ("Save out.csv with only the columns a, b, and c, to two decimals.", ["a", "b", "c"]),
        ("Save out.csv with two columns: team and gap (goal minus actual).", ["team", "gap"]),
        ('Save out.csv with the columns "First name" and `Net (EUR)`.', ["First name", "Net (EUR)"]),
        ('Save out.csv with the columns "Net (EUR)" and “R and D”.', ["Net (EUR)", "R and D"]),
        ("Copy in.csv to out.csv, keeping just the sku and price columns.", ["sku", "price"]),
        ("Write out.csv with the header sku,price,stock", ["sku", "price", "stock"]),
        ("Save out.csv with the columns sku and price in that order.", ["sku", "price"]),
        ("Save out.csv with the columns sku and price removed.", []),
        ("Save out.csv with the columns sku and unit price.", []),
        ("Save out.csv with the columns sku, name, unit price and stock.", []),
        ("Save out.csv without the columns sku and price.", []),
        ("Save out.csv. Do not keep the columns sku and price.", []),
        ("Take in.csv, with the columns sku and price, and save its cheap rows as out.csv.", []),
        ("Save out.csv with the columns sku and price. Add a column for tax.", []),
        ("Save out.csv with the same columns.", []),
        ("I have a sheet with columns client and amount. Save the orders of each client in out.csv.", []),
        ("Write out.csv from the export, which comes with columns sku and price.", []),
        ("Save out.csv with the columns sku and note. Leave note empty unless it is late.", []),
        ("Save out.csv with the columns sku and price. Do not write a header.", []),
        ("Save out.csv with the columns sku and price. Also include each rank.", []),
        ("Save it as out.csv. It should have the columns sku and price.", ["sku", "price"]),
    ],
)
def test_columns_count_only_when_the_task_lists_them_all(task, columns):
    assert stated_columns(task, ["out.csv"]) == columns


def test_columns_are_not_guessed_for_one_of_two_tables():
    assert stated_columns("Save a.csv with the columns x and y. Also save b.csv.", ["a.csv", "b.csv"]) == []


@pytest.mark.parametrize(
    ("name", "text", "fault"),
    [
        ("o.csv", "sku,price\nA,1\n", None),
        ("o.csv", "Price;SKU\n1;A\n", None),
        ("o.csv", "sku,price,stock\nA,1,2\n", "has the columns sku, price, stock"),
        ("o.csv", ",sku,price\n0,A,1\n", "has the columns"),
        ("o.csv", "sku,price\nA,1\nB,\nC,\n", "leaves the column price blank"),
        ("o.csv", "sku,price\nA,1\nB,2\nC,\n", None),
        ("o.csv", 'sku,price\nA,"' + "x" * 200_000, None),
        ("o.xlsx", "## Sheet: S\nA1: Prices\nA2: sku | B2: price\nA3: A | 1", None),
        ("o.xlsx", "## Sheet: S\nA1: sku | B1: cost\nA2: A | 1", "has the columns sku, cost"),
        ("o.xlsx", "## Sheet: Notes\nA1: See next\n## Sheet: S\nA1: sku | B1: price", None),
        ("o.txt", "['A', 'B']", "printed Python object"),
        ("o.txt", "A    3\nName: n, dtype: int64\n", "printed Python object"),
        ("o.txt", "[1] A source\n[2] Another", None),
        ("o.json", '"{\\"a\\": 1}"', "JSON inside a string"),
        ("o.py", "def f(:\n", "not valid Python"),
        ("o.py", "PATTERN = '\\d'\n", None),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_misfit_is_named(name, text, fault):
    found = misfit(name, text, ["sku", "price"])
    assert fault in found if fault else found is None
