"""`harnessopt diff`."""

import json
import shutil
from pathlib import Path

import docx
import openpyxl
import pptx
import pytest
from click.testing import CliRunner
from documents.workbook_files import workbook
from openpyxl.comments import Comment
from openpyxl.styles import PatternFill
from PIL import Image

from office_tasks.documents.excel.calculation import store_results
from office_tasks.documents.excel.editing import set_cells
from optimizer import diff
from optimizer.cli.main import cli
from optimizer.errors import UsageError

RECEIVABLES = Path(__file__).parents[1] / "replay/receivables/inputs/receivables.xlsx"


@pytest.fixture
def changed(tmp_path):
    """The lines of the diff that an edit of a 300-row sheet makes."""

    def changed(edit, **options):
        book = openpyxl.Workbook()
        for row in (["id", "sum"], *([f"r{number}", number] for number in range(2, 301))):
            book.active.append(row)
        book.active["A2"].comment = Comment("Check", "A")
        book.save(tmp_path / "a.xlsx")
        edit(book.active)
        book.save(tmp_path / "b.xlsx")
        return [
            line
            for each in diff(tmp_path / "a.xlsx", tmp_path / "b.xlsx", **options).files
            for line in each.diff.splitlines()
        ]

    return changed


def test_a_right_run_names_its_four_cells_on_one_screen(tmp_path):
    after = shutil.copyfile(RECEIVABLES, tmp_path / "after.xlsx")
    set_cells(
        after, {"Ledger!F890": 572.6, "Ledger!F893": 500, "Ledger!F895": 1585.24, "Summary!B1": "2026-03-13"}
    )
    store_results(after, RECEIVABLES)
    shown = CliRunner().invoke(cli, ["diff", str(RECEIVABLES), str(after)]).output.splitlines()
    assert shown[1:5] == [
        "Ledger!F890 (INV-10887, Paid): 0 → 572.6",
        "Ledger!F893 (INV-10890, Paid): 0 → 500",
        "Ledger!F895 (INV-10892, Paid): 0 → 1585.24",
        "Summary!B1 (As of): 2026-03-06 → 2026-03-13",
    ]
    assert len(shown) == 7 and "B10 26619.64 → 23961.8" in shown[-1]


@pytest.mark.filterwarnings("ignore:Sparkline Group")
def test_a_plain_save_names_what_it_lost(tmp_path):
    openpyxl.load_workbook(RECEIVABLES).save(tmp_path / "after.xlsx")
    printed = (
        CliRunner().invoke(cli, ["diff", str(RECEIVABLES), str(tmp_path / "after.xlsx"), "--json"]).output
    )
    lost = json.loads(printed)["files"][0]["lost"]
    assert lost == ["6 sparklines", "1 text box", "the stored results of 1,807 formulas"]


@pytest.mark.parametrize(
    ("edit", "lines"),
    [
        (lambda s: None, []),
        (lambda s: s.cell(9, 2, "9"), ['Sheet!B9 (r9, sum): 9 → "9"']),
        (lambda s: s.cell(9, 2, "=4+5"), ["Sheet!B9 (r9, sum): 9 → [=4+5]"]),
        (lambda s: setattr(s["B9"], "number_format", "0%"), ["Sheet!B9: number format General → 0%"]),
        (
            lambda s: setattr(s["D9"], "fill", PatternFill("solid", "FFFF00")),
            ["Sheet!D9: fill none → yellow FFFF00"],
        ),
        (lambda s: setattr(s.row_dimensions[9], "hidden", True), ["Sheet row 9 is now hidden"]),
        (lambda s: setattr(s, "title", "New"), ["Sheet Sheet → New"]),
        (lambda s: setattr(s["A2"], "comment", None), ["(lost: 1 comment)", "-Sheet [Comment on A2] Check"]),
        (
            lambda s: s.delete_rows(9),
            ["-Sheet row 9: r9 | 9", "Sheet: rows have shifted, starting with 10 → 9"],
        ),
        (lambda s: s.append(["r301", 1]), ["+Sheet row 301: r301 | 1"]),
    ],
)
def test_each_kind_of_change_to_a_sheet(changed, edit, lines):
    assert changed(edit) == lines


def test_one_odd_change_is_not_drowned_by_many_alike(changed):
    def edit(sheet):
        for number in range(2, 301):
            sheet.cell(number, 2, -number)
        sheet["A250"] = "odd"

    lines = changed(edit, limit=1000)
    assert lines[0] == "(299 cells changed in column B of Sheet, starting with these)"
    assert lines[-1] == "Sheet!A250 (id): r250 → odd" and len(lines) < 10


def test_folders_with_paragraphs_slides_and_text(tmp_path):
    for side, word in (("a", "thirty"), ("b", "forty")):
        (folder := tmp_path / side).mkdir()
        document, deck = docx.Document(), pptx.Presentation()
        for number in range(1, 41):
            text = f"Pay in {word} days." if number == 20 else f"Point {number}"
            document.add_paragraph(text)
            deck.slides.add_slide(deck.slide_layouts[5]).shapes.title.text = text
        document.save(folder / "terms.docx")
        deck.save(folder / "terms.pptx")
        (folder / f"{side}.txt").write_text("x")
        (folder / ".hidden").write_text(f"{word}\x1b[2J")
        (folder / "same.csv").write_bytes("café\n".encode("cp1252" if side == "a" else "utf-8"))
    found = diff(tmp_path / "a", tmp_path / "b")
    files = {each.path: each for each in found.files}
    assert [each.status for each in found.files] == ["changed", "removed", "added", "changed", "changed"]
    assert files["terms.docx"].diff == "@@\n Point 19\n-Pay in thirty days.\n+Pay in forty days.\n Point 21"
    assert files["terms.pptx"].diff.startswith("@@ Slide 20\n")
    assert found.resaved == ("same.csv",) and "\x1b" not in str(found)


def test_what_cannot_be_compared_is_said(tmp_path):
    (tmp_path / "bad.xlsx").write_text("no workbook")
    assert "+ is not readable: damaged" in str(diff(RECEIVABLES, tmp_path / "bad.xlsx"))
    for other, cause in ((tmp_path, "two files or two folders"), (tmp_path / "none", "no such file")):
        with pytest.raises(UsageError, match=cause):
            diff(RECEIVABLES, other)


@pytest.mark.parametrize(("formula", "told"), [("=Data!A2", True), ("=Data!A3", False)])
def test_a_formula_must_follow_a_row_of_another_sheet(tmp_path, formula, told):
    before = workbook(tmp_path / "a.xlsx", Top=[["=Data!A2"]], Data=[["a"], ["b"]])
    after = workbook(tmp_path / "b.xlsx", Top=[[formula]], Data=[["new"], ["a"], ["b"]])
    assert ("Top!A1" in str(diff(before, after))) == told


@pytest.mark.parametrize(("total", "told"), [("=SUM(B1:B3)", False), ("=SUM(B2:B3)", True)])
def test_a_total_does_not_follow_a_sort(tmp_path, total, told):
    def rows(names, last):
        return [*([name, ord(name), f"=B{n}*2"] for n, name in enumerate(names, 1)), ["Total", last]]

    before = workbook(tmp_path / "a.xlsx", S=rows("abc", "=SUM(B1:B3)"))
    shown = str(diff(before, workbook(tmp_path / "b.xlsx", S=rows("bac", total))))
    assert ("S!B4" in shown, "S!C" in shown, "another order" in shown) == (told, False, True)


def test_the_end_of_a_long_formula_is_shown(tmp_path):
    one, other = (workbook(tmp_path / f"{n}.xlsx", S=[["=" + "B2+" * 60 + f"B2*1.{n}"]]) for n in (19, 7))
    assert "*1.19] → …" in str(diff(one, other)) and str(diff(one, other)).endswith("*1.7]")


def test_changes_among_many_repeated_lines(tmp_path):
    for name, paid in (("a.txt", 5), ("b.txt", 900)):
        (tmp_path / name).write_text("".join(f"id: {n}\npaid: {n == paid}\n" for n in range(1200)))
    lines = diff(tmp_path / "a.txt", tmp_path / "b.txt").files[0].diff.splitlines()
    assert [line for line in lines if line[0] in "+-"] == [
        "-paid: True",
        "+paid: False",
        "-paid: False",
        "+paid: True",
    ]


def test_pictures_that_differ_under_the_same_text(tmp_path):
    for colour in ("red", "blue"):
        Image.new("RGB", (20, 20), colour).save(tmp_path / f"{colour}.pdf")
        Image.new("RGB", (20, 20), colour).save(tmp_path / "logo.png")
        document = docx.Document()
        document.add_picture(str(tmp_path / "logo.png"))
        document.save(tmp_path / f"{colour}.docx")
    assert "pages look different: 1" in str(diff(tmp_path / "red.pdf", tmp_path / "blue.pdf"))
    assert "1 image replaced" in str(diff(tmp_path / "red.docx", tmp_path / "blue.docx"))
