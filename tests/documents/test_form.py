"""Files that miss their form."""

import pytest
from trajectory.runs import excel, save

from office_tasks.documents.form import misfit


@pytest.mark.parametrize(
    ("name", "text", "fault"),
    [
        ("o.csv", "sku,price\nA,1\n", None),
        ("o.csv", "Price;SKU\n1;A\n", None),
        ("o.csv", "sku,price,stock\nA,1,2\n", "has the columns sku, price, stock"),
        ("o.csv", ",sku,price\n0,A,1\n", "has the columns"),
        ("o.csv", "sku,price\nA,1\nB,\nC,\n", None),
        ("o.csv", 'sku,price\nA,"' + "x" * 200_000, None),
        ("o.xlsx", excel(["Prices"], ["sku", "price"], ["A", 1]), None),
        ("o.xlsx", excel(["sku", "cost"], ["A", 1]), "has the columns sku, cost"),
        ("o.txt", "['A', 'B']", "printed Python object"),
        ("o.txt", "A    3\nName: n, dtype: int64\n", "printed Python object"),
        ("o.txt", "[1] A source\n[2] Another", None),
        ("o.json", '"{\\"a\\": 1}"', "JSON inside a string"),
        ("o.py", "def f(:\n", "not valid Python"),
        ("o.py", "PATTERN = '\\d'\n", None),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "",
)
def test_a_misfit_is_named(tmp_path, name, text, fault):
    found = misfit(save(tmp_path, {name: text}) / name, ["sku", "price"])
    assert fault in found if fault else found is None
