import io
from datetime import datetime

import pytest
import xlsxwriter

EXPECTED = [["code", "amount"], ["007", 1200.5], ["B-2", -3]]
TABLE = {"kind": "table", "file": "out.csv", "expected": EXPECTED}


@pytest.mark.parametrize(
    "text",
    [
        "code,amount\n007,1200.5\nB-2,-3\n",
        '\ufeffAmount, Code\r\n-3.001,b-2\r\n\r\n"$1,200.50",007\r\n,\r\n',
        "Totals for May\n\ncode,amount,\n007,1200.5,\nB-2,(3.00),\n",
        "sep=;\ncode;amount\n007;1.200,50\nB-2;-3,0\n",
        "code\tamount\n007\t1200.5\nB-2\t-3\n",
    ],
)
def test_a_table_may_be_saved_in_any_usual_way(points, text):
    assert points(TABLE, text) == 100


@pytest.mark.parametrize(
    "text",
    [
        "code,amount\n7,1200.5\nB-2,-3\n",
        "code,amount\n007,1200.51\nB-2,-3\n",
        "code,amount\n007,1200.5\nB-2,3\n",
        "code,amount\n007,1200.5\nB-2,-3\nB-2,-3\n",
        "code,amount\n007,1200.5\n",
        "code,amount,amount\n007,1200.5,9\nB-2,-3,9\n",
        "007,1200.5\nB-2,-3\n",
        b"\xff\xfe\x00",
    ],
)
def test_a_wrong_table_fails(points, text):
    assert points(TABLE, text) == 0


def test_table_options(points):
    assert points(TABLE | {"ordered": True}, "code,amount\nB-2,-3\n007,1200.5") == 0
    assert points(TABLE | {"extra_columns": True}, "n,code,amount\n1,007,1200.5\n2,B-2,-3") == 100
    assert points(TABLE | {"partial": True}, "code,amount\nB-2,-3") == 50


def test_one_decimal_comma_settles_a_files_numbers(points):
    check = {"kind": "table", "file": "o.csv", "expected": [["a", "b"], [1200, 1234.5]]}
    texts = ["a;b\n1.200;1.234,5", "a;b\n1 200;1 234,50", "a;b\n1,200;1234.5", "a;b\n1,200;1234,5"]
    assert [points(check, text) for text in texts] == [100, 100, 100, 0]


def test_dates_in_another_spelling(task_folder, graded, points):
    check = {"kind": "table", "file": "o.csv", "expected": [["day"], ["2025-01-02"], ["2025-01-31"]]}
    strict = graded(task_folder([check]), {"o.csv": "day\n1/2/2025\n1/31/2025"})
    assert strict.score == 0
    assert "any_date_spelling" in strict.checks[0].detail
    texts = ["day\n1/2/2025\n1/31/2025", "day\n02.01.2025\n31.01.2025", "day\n1/2/2025\n31/1/2025"]
    assert [points(check | {"any_date_spelling": True}, text) for text in texts] == [100, 100, 0]


def test_an_empty_workbook_is_no_deliverable(points, workbook):
    assert [points({"kind": "file", "file": "o.xlsx"}, workbook(S=rows)) for rows in ([], [[0]])] == [0, 100]


def test_shuffled_rows_match_within_the_tolerance(points):
    check = {
        "kind": "table",
        "file": "o.csv",
        "expected": [["a", "b"], [1, 2], [2, 1], [9, 9]],
        "partial": True,
    }
    assert points(check, "a,b\n9.005,9.005\n1.995,0.995\n1.004,2") == 100
    assert points(check, "a,b\n9.006,8.994\n2,1\n1,2") == 33.33


def test_long_ids_are_not_rounded(points):
    check = {"kind": "table", "file": "o.csv", "expected": [["id"], ["12345678901234567890"]]}
    assert [points(check, f"id\n1234567890123456789{digit}") for digit in "01"] == [100, 0]


def test_a_workbook_against_an_expected_csv(points, workbook, no_libreoffice):
    check = {"kind": "table", "file": "out.xlsx", "expected_file": "key.csv"}
    hidden = {"key.csv": "day,sum\n2025-01-31,10.50\n"}
    book = workbook(Notes=[["read me"]], Sums=[["Title"], [], ["Day", "Sum"], [datetime(2025, 1, 31), 10.5]])
    assert points(check, book, hidden=hidden) == 100
    assert points(check | {"sheet": "Notes"}, book, hidden=hidden) == 0


def test_a_damaged_answer_key_is_not_the_workers_fault(points):
    check = {"kind": "json", "file": "o.json", "expected_file": "key.json"}
    assert points(check, "{}", hidden={"key.json": "{"}) is None


CELL = {"kind": "cell", "file": "out.xlsx", "cell": "c1", "value": 5}


def test_formulas_are_calculated_whatever_result_a_library_saved(task_folder, graded):
    saved = io.BytesIO()
    with xlsxwriter.Workbook(saved) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, [2, 3])
        sheet.write_formula("C1", "=A1+B1", value=0)
        sheet.write_formula("D1", "=A1*B1", value=5)
        sheet.write_formula("E1", "=_xlfn.NOTYETKNOWN(A1)")
    checks = [CELL | {"formula": True}, CELL | {"cell": "D1"}, CELL | {"cell": "E1"}]
    result = graded(task_folder(checks), {"out.xlsx": saved.getvalue()})
    assert [check.passed for check in result.checks] == [True, False, None]


def test_only_a_needed_formula_that_cannot_be_calculated_is_unscored(
    task_folder, graded, points, workbook, no_libreoffice
):
    result = graded(task_folder([CELL]), {"out.xlsx": workbook(S=[[2, 3, "=_xlfn.NOTYETKNOWN(A1)"]])})
    assert result.score is None and "LibreOffice" in result.reason
    assert points(CELL, workbook(S=[[2, "=_xlfn.NOTYETKNOWN(A1)", "=A1+3"]])) == 100
    assert points(CELL, workbook(S=[[2, 3, "=SUMM(A1:B1)"]])) == 0


@pytest.mark.parametrize("typed", [5, "=5", '="A1"'])
def test_a_constant_is_no_formula(points, workbook, typed):
    assert points(CELL | {"formula": True}, workbook(S=[[2, 3, typed]])) == 0


@pytest.mark.parametrize(
    ("text", "ordered", "expected"),
    [
        ('\ufeff{"b": ["x", "y"], "a": 1.0}', True, 100),
        ('{"a": 1, "b": ["y", "x"]}', True, 0),
        ('{"a": 1, "b": ["y", "x"]}', False, 100),
        ('{"a": 1, "b": ["x", "x"]}', False, 0),
        ('{"a": true, "b": ["x", "y"]}', True, 0),
        ('{"a": "1", "b": ["x", "y"]}', True, 0),
        ('{"a": NaN, "b": ["x", "y"]}', True, 0),
        ('{"a": 1, "b": ["x", "y"], "c": 0}', True, 0),
        ("{", True, 0),
    ],
)
def test_json(points, text, ordered, expected):
    check = {"kind": "json", "file": "o.json", "expected": {"a": 1, "b": ["x", "y"]}, "ordered": ordered}
    assert points(check, text) == expected
