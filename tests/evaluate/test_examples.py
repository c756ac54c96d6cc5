"""Finished work against the user's examples."""

import docx
import openpyxl
import pytest

from office_tasks import Task
from optimizer.evaluate.examples import compare_with

SORTED = "name,sum\nAda,12.5\nBen,3\nCy,3\nDee,1\n"
UNSORTED = "name,sum\nBen,3\nAda,12.5\nDee,1\nCy,4\n"
PROSE = "The quarter closed well ahead of the plan, thanks to renewals in the north.\n"
LETTER = "Dear {}, thank you for your order, which we will send out to you early next week.\n"


@pytest.fixture
def compared(tmp_path):
    """Takes for each side a text, or a function that saves the file."""

    def compare(name, example, made, made_name=None, instruction=""):
        for side, file, content in (("right", name, example), ("work", made_name or name, made)):
            (tmp_path / side).mkdir()
            path = tmp_path / side / file
            content(path) if callable(content) else path.write_bytes(content.encode())
        (tmp_path / "inputs").mkdir()
        (tmp_path / "inputs" / "form.txt").write_text(LETTER.format("NAME"), encoding="utf-8")
        task = Task(instruction=instruction, inputs=tmp_path / "inputs")
        [result] = compare_with(tmp_path / "right", task, tmp_path / "work")
        return result

    return compare


@pytest.mark.parametrize(
    ("name", "example", "made", "earned", "detail"),
    [
        ("a.csv", SORTED, '\ufeff"name","sum"\r\nAda,12.50\r\n"Ben", 3\r\nCy,3.0\r\nDee,1,\r\n\r\n', 1, ""),
        ("a.csv", SORTED, "name;sum\nAda;12,5\nBen;3\nCy;3\nDee;1", 1, ""),
        ("a.csv", UNSORTED, "name,sum\nAda,12.5\nBen,3\nCy,4\nDee,1\n", 1, ""),
        ("a.csv", SORTED, UNSORTED.replace("4", "3"), 0.5, "order is wrong"),
        ("a.csv", "n,s\nB,1\nA,2\nD,2\nC,3", "n,s\nB,1\nD,2\nA,2\nC,3", 1, ""),
        ("a.csv", "B,1\nA,5\nC,2", "A,5\nC,2\nB,1", 1, ""),
        ("a.csv", SORTED, SORTED.replace("12.5", "12.6"), 0.5, "'Ada, 12.5'"),
        ("a.csv", SORTED, SORTED.replace("Dee,1\n", ""), 0.75, "1 missing"),
        ("a.csv", SORTED, SORTED.replace("sum", "total"), 0, "first row"),
        ("a.csv", "a,b\n1,2\n", "b,a\n2,1\n", 0.5, "first row"),
        ("a.csv", "zip\n01234\n", "zip\n1234\n", 0, "01234"),
        ("a.csv", SORTED, "name,sum\n", 0, "4 missing"),
        ("a.csv", "name,sum\n", SORTED, 0, "4 not expected"),
        ("a.csv", SORTED, "", 0, "empty"),
        ("a.json", '{"a": 1, "b": [1, 2.5]}', '\ufeff{"b":[1.0,2.50],\n"a":1}', 1, ""),
        ("a.json", "[1, 2]", "[2, 1]", 0.5, "wrong order"),
        ("a.json", '{"a": 1}', '{"a": "1"}', 0, "$.a"),
        ("a.json", "{}", "{", 0, "cannot be read"),
        ("a.json", "{", "{}", None, "the expected file"),
        ("a.txt", "Total 1200.5\nAda\n", "\ufeffTotal  1,200.50\r\n\r\nAda ", 1, ""),
        ("a.txt", "Ada\nBen\n", "Ben\nAda\n", 0.5, "order is wrong"),
        ("a.txt", "Ada\n", "ADA\n", 0, "Ada"),
        ("a.md", PROSE, "Renewals put us ahead.", None, "free prose"),
        ("a.md", PROSE, PROSE + "\n", 1, ""),
        ("a.md", LETTER.format("Ada"), LETTER.format("Ben"), 0, "Dear Ada"),
    ],
)
def test_content_counts_and_spelling_does_not(compared, name, example, made, earned, detail):
    result = compared(name, example, made)
    assert result.earned == earned and detail in result.detail


@pytest.mark.parametrize(("instruction", "earned"), [("Save the totals.", 1), ("Save them as a.csv.", 0)])
def test_another_name_will_do_only_if_the_task_names_none(compared, instruction, earned):
    assert compared("a.csv", SORTED, SORTED, "b.csv", instruction).earned == earned


@pytest.mark.parametrize(("amount", "earned"), [("12.50", 1), (13, 0)])
def test_a_workbook_is_compared_by_its_cell_values(compared, amount, earned):
    def book(title, value):
        made = openpyxl.Workbook()
        made.active.title = title
        for row in (["name", "sum"], ["Ada", value]):
            made.active.append(row)
        return made.save

    assert compared("a.xlsx", book("Totals", 12.5), book("Sheet", amount)).earned == earned


@pytest.mark.parametrize(("name", "earned"), [("Ada", 1), ("Ben", 0)])
def test_a_word_file_is_compared_by_its_text(compared, name, earned):
    def document(*runs):
        made = docx.Document()
        paragraph = made.add_paragraph()
        for text in runs:
            paragraph.add_run(text)
        return made.save

    letter = LETTER.format(name).strip()
    result = compared("a.docx", document(LETTER.format("Ada").strip()), document(letter[:7], letter[7:]))
    assert result.earned == earned
