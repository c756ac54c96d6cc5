"""Exports as tidy tables, what a tool requires of them, and saving its result."""

import json

import openpyxl
import pandas as pd
import pytest

from office_tasks.documents import tables


@pytest.fixture
def loaded(tmp_path):
    def loaded(**texts):
        paths = [tmp_path / name.replace("_", ".") for name in texts]
        for path, text in zip(paths, texts.values(), strict=True):
            path.write_bytes(text.encode())
        return tables.load(*paths)

    return loaded


def cells(table):
    return json.loads(table.to_json(orient="values"))


@pytest.mark.parametrize(
    ("written", "read"),
    [
        (['"$1,234.50"', " 7 ", "(2.25)", "-$3", '""'], [1234.5, 7, -2.25, -3, None]),
        (["$5", "€5"], ["$5", "€5"]),
        (["0123", "45"], ["0123", "45"]),
        (['"1,5"', "2"], ["1,5", "2"]),
        (["12345678901234567890", "1"], ["12345678901234567890", "1"]),
        (["NA", "None", "null"], ["NA", "None", "null"]),
        (["North", " north", "North", "NORTH "], ["North"] * 4),
        (["a0Bx", "a0bx", "A0BX"], ["a0Bx", "a0bx", "A0BX"]),
        (["mW", "MW"], ["mW", "MW"]),
        (["1.1", "1.9", "1.10"], ["1.1", "1.9", "1.10"]),
        (["1.0", "1.00", "2.50"], [1, 1, 2.5]),
    ],
)
def test_only_mess_with_one_meaning_is_cleared(loaded, written, read):
    text = "\ufeffid, value\r\n" + "".join(f"r{n},{cell}\r\n" for n, cell in enumerate(written))
    assert [row[1] for row in cells(loaded(a_csv=text)["a"][["id", "value"]])] == read


def test_a_key_is_spelt_alike_in_all_tables(loaded):
    found = loaded(a_csv="key\nAB-1\nAB-1\n", b_csv="key,n\n ab-1,2\n")
    assert cells(found["b"]) == [["AB-1", 2]]


@pytest.mark.parametrize(("last", "rows"), [("Total,15", 5), ("f,14", 6), ("f,0", 6)])
def test_a_row_that_adds_up_the_others_is_no_record(loaded, last, rows):
    assert len(loaded(a_csv=f"name,n\na,1\nb,2\nc,3\nd,4\ne,5\n{last}\n")["a"]) == rows


@pytest.mark.parametrize("rows", ["a,0 b,1 c,0 d,0 e,1", "red,1 blue,1 red,2 blue,4 red,8"])
def test_a_record_that_equals_the_sum_by_chance_stays(loaded, rows):
    assert len(loaded(a_csv="\n".join(["name,n", *rows.split()]))["a"]) == 5


def test_rows_that_are_longer_than_the_header_do_not_shift_the_columns(loaded):
    found = loaded(a_csv="id,client,amount\n1,Ann,5,\n2,Bo,7,\n3,Cy,9\n")["a"]
    assert cells(found[["id", "amount"]]) == [[1, 5], [2, 7], [3, 9]]
    with pytest.raises(ValueError, match="more cells than its header"):
        loaded(b_csv="client\nLee, Ann\nChan, Bo\n")


@pytest.mark.parametrize(
    "text",
    [
        "Sales in May,\nclient,amount\nAnn,1234.5\nBo,7\n",
        "Sales in May\n\nclient,amount\nAnn,1234.5\nBo,7\n",
        "client;amount\nAnn;1.234,50\nBo;7\n",
        "client;amount\nAnn;1,234.50\nBo;7\n",
        "client;amount\nAnn;1\xa0234,50\nBo;7\n",
        "client,amount,\nAnn,1.2345E+03,\nBo,7,\n",
        "client\tamount\nAnn\t1234.5\nBo\t7\n",
    ],
)
def test_a_title_or_another_separator_gives_the_same_table(loaded, text):
    assert cells(loaded(a_csv=text)["a"]) == [["Ann", 1234.5], ["Bo", 7]]


def test_a_sheets_header_is_found_below_its_title(tmp_path):
    book = openpyxl.Workbook()
    for row in ([], ["Sales in May"], [], ["client", "amount", "note"], ["Ann", 5], ["Bo", 7, "late"]):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    assert cells(tables.load(tmp_path / "a.xlsx")["a"][["client", "amount"]]) == [["Ann", 5], ["Bo", 7]]


def test_a_header_may_lack_its_first_name(loaded):
    assert cells(loaded(a_csv=",amount\nAnn,5\n")["a"]) == [["Ann", 5]]


def test_a_figure_that_reads_two_ways_is_refused(loaded):
    with pytest.raises(ValueError, match=r"1\.234 in a\.csv may have a decimal comma"):
        loaded(a_csv="client;amount\nAnn;1.234\n")


def test_a_tables_name_can_be_a_variable(loaded):
    assert list(loaded(**{"m²_csv": "n\n1\n"})) == ["m2"]


def test_records_logs_and_lists_are_tables_too(loaded):
    log = "2025-01-02 10:00:01 INFO [web] took long user=ann\n2025-01-02 10:00:09 ERROR [db] gone\n"
    found = loaded(a_json='{"rows": [{"who": {"name": "Ann"}}]}', b_log=log, c_txt="Ann Lee\nBo Chan\n")
    assert (list(found["a"]), list(found["c"])) == (["who_name"], ["line"])
    assert list(found["b"]) == ["date", "time", "level", "field4", "user", "line"]
    assert cells(found["b"])[1][2:5] == ["ERROR", "db", None]


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("day,state,sum\n2025-01-02,open,1\n", "no column amount"),
        ("day,state,amount\n2025-01-02,open,1 EUR\n", "amount used to hold a number"),
        ("day,state,amount\n2025-01-02,lost,1\n", "state holds 'lost'"),
        ("day,state,amount\n02/01/2025,open,1\n", "day holds '02/01/2025'"),
    ],
)
def test_a_table_that_has_drifted_is_refused(loaded, text, fault):
    usual = loaded(a_csv="day,state,amount\n" + "2024-05-06,open,2\n2024-05-07,shut,3\n" * 3)["a"]
    tables.require(loaded(b_csv="amount,state,day,more\n9,shut,2030-11-12,x\n")["b"], tables.outline(usual))
    with pytest.raises(ValueError, match=fault):
        tables.require(loaded(b_csv=text)["b"], tables.outline(usual))


SUMS = pd.Series({"a": 12.5, "b": 0.1 + 0.15}, name="amount").rename_axis("kind")


@pytest.mark.parametrize(
    ("result", "name", "columns", "text"),
    [
        (SUMS, "out.csv", ["kind", "total"], "kind,total\na,12.50\nb,0.25\n"),
        (SUMS.reset_index().assign(spare=1), "out.csv", ["amount", "kind"], "amount,kind\n12.50,a\n0.25,b\n"),
        (SUMS, "out.json", [], '{\n  "a": 12.5,\n  "b": 0.25\n}\n'),
        ({2024: 5, 2025: 7}, "out.csv", ["year", "n"], "year,n\n2024,5\n2025,7\n"),
        (pd.DataFrame({"id": [1001, None], "n": [2.25, 3]}), "out.csv", [], "id,n\n1001,2.25\n,3.00\n"),
        (pd.DataFrame({"id": [1001, None], "n": [2.25, 3]}), "out.txt", [], "1001 2.25\n 3.00\n"),
        ({"b", "a"}, "out.txt", [], "a\nb\n"),
        (0.1 + 0.2, "out.txt", [], "0.3\n"),
    ],
)
def test_a_result_is_saved_in_the_form_of_its_file(tmp_path, result, name, columns, text):
    tables.save(result, tmp_path / name, columns)
    assert (tmp_path / name).read_text() == text


def test_columns_are_not_guessed(tmp_path):
    with pytest.raises(ValueError, match="must have the columns kind, total"):
        tables.save(SUMS.reset_index().assign(spare=1), tmp_path / "out.csv", ["kind", "total"])


def test_the_data_does_not_change_the_form_of_a_json_file(tmp_path):
    with pytest.raises(ValueError, match="repeats"):
        tables.save([("a", 1), ("a", 2)], tmp_path / "out.json")


def test_text_stays_text_in_a_workbook(tmp_path):
    tables.save(["=1+1"], tmp_path / "out.xlsx")
    assert openpyxl.load_workbook(tmp_path / "out.xlsx").active["A2"].data_type == "s"
