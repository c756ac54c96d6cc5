"""Setting a workbook's cells, and calculating its formulas."""

import datetime
import zipfile

import openpyxl
import pytest
import xlsxwriter

from office_tasks.documents import DocumentError, libreoffice, parts, read_text
from office_tasks.documents.excel.calculation import calculate, store_results
from office_tasks.documents.excel.editing import set_cells
from office_tasks.documents.excel.results import agree, formula_cells


@pytest.fixture
def alone(monkeypatch):
    monkeypatch.setattr(libreoffice, "_PROGRAMS", ())


@pytest.fixture
def book(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as made:
        sheet = made.add_worksheet("My Sheet")
        sheet.write_row("A1", [2, "=A1*2"])
        sheet.write("C1", 45000, made.add_format({"num_format": "dd/mm/yyyy"}))
        sheet.merge_range("A5:B5", "wide", made.add_format())
        sheet.add_table("A7:A8")
        sheet.add_sparkline("F1", {"range": "A1:B1"})
        sheet.insert_textbox("G2", "Sign here")
    return tmp_path / "a.xlsx"


def typed(path, *formulas):
    made = openpyxl.Workbook()
    made.active.append(formulas)
    made.save(path)
    return path


def results(path):
    return list(next(openpyxl.load_workbook(path, data_only=True).active.values))


def changed(path, old, new):
    with zipfile.ZipFile(path) as package:
        contents = {name: package.read(name).replace(old, new) for name in package.namelist()}
    with zipfile.ZipFile(path, "w") as package:
        for name, content in contents.items():
            package.writestr(name, content)


def test_cells_are_set_and_all_else_is_kept(book, alone):
    before = parts.inventory(book)
    values = {
        "'My Sheet'!A1": 5,
        "c1": "2025-03-01",
        "C2": datetime.date(2025, 3, 2),
        "A2": "'=1 <b>",
        "B2": True,
    }
    set_cells(book, values | {"A3": '=B1&" in all"', "A5": None})
    store_results(book)
    assert read_text(book).splitlines()[1:4] == [
        "A1: 5 | B1: 10 [=A1*2] | C1: 2025-03-01",
        "A2: =1 <b> | TRUE | 2025-03-02",
        'A3: 10 in all [=B1&" in all"]',
    ]
    assert parts.inventory(book) == before and before["sparkline"] == before["text box"] == 1


@pytest.mark.parametrize(
    ("place", "value", "cause"),
    [
        ("Other!A1", 1, "one of the sheets: My Sheet"),
        ("A1:B2", 1, "not one cell"),
        ("B5", 1, "inside a merged range"),
        ("A7", "x", "header of the table"),
        ("A2", "=SUM(A1:A2", "not valid"),
        ("A2", "=SORT(A1:B1)", "calls SORT"),
        ("C1", "03/04/2025", "give one as 2025-03-01"),
        ("C1", "2025-03-01T10:00Z", "no zone"),
        ("A2", float("nan"), "cannot hold"),
        ("A2", datetime.date(2025, 1, 1), "not formatted as a date"),
    ],
)
def test_a_change_that_would_do_harm_writes_nothing(book, place, value, cause):
    before = book.read_bytes()
    with pytest.raises(DocumentError, match=cause):
        set_cells(book, {"A1": 9, place: value})
    assert book.read_bytes() == before


def test_formulas_that_were_filled_from_a_replaced_one_stay(tmp_path, alone):
    path = typed(tmp_path / "a.xlsx", 1, "=A1+1", "=B1+1")
    changed(path, b"<f>A1+1</f>", b'<f t="shared" si="0" ref="B1:C1">A1+1</f>')
    changed(path, b"<f>B1+1</f>", b'<f t="shared" si="0"/>')
    set_cells(path, {"B1": 7})
    store_results(path)
    assert results(path) == [1, 7, 8]


def test_a_result_that_rests_on_an_unknown_function_is_left_out(tmp_path):
    path = typed(tmp_path / "a.xlsx", "=IFERROR(OURS(1),0)", "=IFERROR(SUM(A1:A2),7)", "=1+1", "=1/0")
    changed(path, b"</f><v></v>", b"</f><v>9</v>")
    changed(path, b"</f><v />", b"</f><v>9</v>")
    assert results(path) == [9] * 4
    done = store_results(path)
    assert results(path) == [None, None, 2, "#DIV/0!"]
    assert "Not calculated (unknown function OURS): Sheet!A1, Sheet!B1" in str(done)


def test_a_small_change_to_a_large_total_is_stored(tmp_path, alone):
    store_results(path := typed(tmp_path / "a.xlsx", 2_500_000_000, 10, "=A1+B1"))
    set_cells(path, {"B1": 10.01, "D1": "=MAXIFS(A1:B1,A1:B1,10.01)"})
    store_results(path)
    assert results(path)[2:] == [2_500_000_010.01, 10.01] and "=_xlfn.MAXIFS" in read_text(path)


@pytest.mark.parametrize(
    ("formula", "result"),
    [
        ('=IF(SUM(A1:B1)=C1,"OK","CHECK")', None),
        ('="Rate "&0.07*100&"%"', None),
        ("=FLOOR(C1,A1)", None),
        ("=SUM(A1:B1*A1:B1)", None),
        ("=MAXIFS(A1:C1,A1:C1,0.1)", None),
        ('=IF(AND(A1<B1,Z9=""),Z9&"yes"&A1,"no")', "yes0.1"),
        ('=SUMPRODUCT((A1:C1>A1)*1)+COUNTIF(A1:C1,">"&B1)', 3),
    ],
)
def test_what_excel_would_work_out_otherwise_is_left_out(tmp_path, alone, formula, result):
    store_results(path := typed(tmp_path / "a.xlsx", 0.1, 0.2, 0.3, formula))
    assert results(path)[3] == result


def test_an_engine_is_not_believed_where_it_differs_from_excel(tmp_path, alone):
    original = typed(tmp_path / "a.xlsx", "=1+1", "=A1*5", "=2+2", "=TODAY()")
    store_results(original)
    changed(original, b"<v>2</v>", b"<v>3</v>")
    changed(original, b"TODAY()</f><v>", b"TODAY()</f><v>1")
    done = calculate(typed(tmp_path / "b.xlsx", "=1+1", "=A1*5", "=2+2", "=TODAY()"), original)
    assert list(map(str, done.missing)) == ["Sheet!A1", "Sheet!B1"]


def test_public_workbooks_get_no_result_but_the_stored_one_or_an_error(public, alone):
    compared = 0
    for path in public.glob("spreadsheetbench-verified/**/*golden.xlsx"):
        stored, fresh = formula_cells(path), calculate(path).results
        assert not [
            place for place, cell in fresh.items() if cell.kind != "e" and not agree(cell, stored[place])
        ]
        compared += len(fresh)
    assert compared > 100


@pytest.mark.slow
@pytest.mark.needs("soffice")
def test_libreoffice_calculates_what_the_engine_refuses(tmp_path, monkeypatch):
    made = openpyxl.Workbook()
    for value in (1, 2, "=SUBTOTAL(109,A1:A2)"):
        made.active.append([value])
    made.active.row_dimensions[1].hidden = True
    made.save(tmp_path / "a.xlsx")
    assert [cell.value for cell in calculate(tmp_path / "a.xlsx").results.values()] == ["2"]
    monkeypatch.setattr(libreoffice, "_PROGRAMS", ())
    assert not calculate(tmp_path / "a.xlsx").results


@pytest.mark.slow
@pytest.mark.needs("soffice")
def test_libreoffice_settles_rounding_and_a_dispute_gives_no_result(tmp_path):
    path = typed(tmp_path / "a.xlsx", 0.1, 0.2, '=IF(A1+B1=0.3,"OK","CHECK")', "=SUM(A1:B1*A1:B1)", "=RAND()")
    store_results(path)
    assert results(path)[2:4] == ["OK", None] and 0 <= results(path)[4] <= 1
