import csv

import pytest

from optimizer.errors import UsageError
from optimizer.studies.results import ResultRow, read_results, write_results

HEADER = "model,harness,task,score"


@pytest.fixture
def read(tmp_path):
    def read_text(text, encoding="utf-8"):
        (tmp_path / "r.csv").write_text(text, encoding=encoding, newline="")
        return read_results(tmp_path / "r.csv")

    return read_text


def test_formulas_stay_text_and_everything_reads_back(tmp_path):
    names = ["=1+1", "+x", "-x", "@x", "'=x", "'x", 'a,"b"\nc', "NA", "007"]
    rows = [ResultRow(model=name, harness="h", task="t", score=-1.125, usd=1e-7, tokens=0) for name in names]
    rows.append(ResultRow(model="m", harness="h", task="t", score=None))
    write_results(tmp_path / "r.csv", rows)
    with (tmp_path / "r.csv").open(encoding="utf-8", newline="") as file:
        assert not any(line[0][0] in "=+-@" for line in csv.reader(file))
    assert read_results(tmp_path / "r.csv") == rows


@pytest.mark.parametrize(
    "text",
    [
        f"\ufeff{HEADER},tokens\r\nm,h,t,52.5,1200\r\n",
        "sep=;\nmodel;harness;task;score;tokens\nm;h;t;52,5;1.200\n;;;;\n",
        'Spring results\n\n Model , HARNESS,Task,Score (%),Tokens,Remark\n\n m , h ,t,52.5 %,"1,200",fine\n',
        "tokens\tscore\ttask\tharness\tmodel\n1200.0\t5.25E+01\tt\th\tm\n",
        f"{HEADER},tokens\nm,h,t,52.5,1 200\n{HEADER},tokens\n",
    ],
)
def test_files_as_people_save_them(read, text):
    assert read(text) == [ResultRow(model="m", harness="h", task="t", score=52.5, tokens=1200)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no column named model"),
        ("model,harness,task\n", "line 1: no column named score"),
        (f"{HEADER},Score\n", "two columns are named score"),
        (f"{HEADER}\n\nm,h,t,good\n", "line 3: score 'good' is not a number"),
        (f"{HEADER}\nm,h,t,inf\n", "line 2: score 'inf'"),
        (f"{HEADER}\nm,h,t,1e999\n", "line 2: score is inf"),
        (f"{HEADER}\nm,h,t,52,5\n", "line 2: 5 cells under 4"),
        (f'{HEADER}\nm,h,t,"1,234"\n', "line 2.*fraction or thousands"),
        (f'{HEADER}\nm,h,t,0.5\nm,h,u,"0,5"\n', "line 3.*decimal mark"),
        (f"{HEADER}\nm,h,t,50%\nm,h,u,0.5\n", "line 3.*one scale"),
        (f"{HEADER}\nKimi,h,t,5\nKIMI,h,u,6\n", "line 3: model 'KIMI' is also spelt 'Kimi'"),
        (f"{HEADER}\nTotal,,,5\n", "line 2: harness is empty"),
        (f'{HEADER}\nm,h,"t,5\nm,h,u,6\n', "line 2: broken quoting"),
        (f"{HEADER},run\nm,h,t,5,1\nm,h,t,6,1\n", "lines 2 and 3"),
        (f"{HEADER},edits,edits_refused\nm,h,t,5,1,2\n", "line 2: edits_refused exceeds"),
        (f"{HEADER},results_version\nm,h,t,5,2\n", "line 2: results_version"),
    ],
)
def test_bad_files_name_line_and_cause(read, text, message):
    with pytest.raises(UsageError, match=message):
        read(text)


def test_accents_make_one_name_however_they_are_stored(read):
    rows = read(f"{HEADER}\nm,a,caf\u00e9,1\nm,b,cafe\u0301,2\n")
    assert {row.task for row in rows} == {"caf\u00e9"}


def test_a_file_past_the_limit_is_not_read(tmp_path):
    with (tmp_path / "r.csv").open("wb") as file:
        file.truncate(501 * 10**6)
    with pytest.raises(UsageError, match="limit of 500 MB"):
        read_results(tmp_path / "r.csv")


def test_another_encoding_is_named(read):
    with pytest.raises(UsageError, match="line 2: not UTF-8"):
        read(f"{HEADER}\nmodèle,h,t,1\n", "cp1252")


def test_the_family_comes_from_its_column_or_the_task(read):
    rows = read(f"{HEADER},family\nm,h,memo@3,1,\nm,h,memo@4,1,legal\n")
    assert [row.task_family for row in rows] == ["memo", "legal"]
