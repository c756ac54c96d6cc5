import datetime
import shutil
import subprocess
import zipfile

import openpyxl
import pytest
from documents.workbook_files import workbook
from openpyxl.comments import Comment
from openpyxl.utils.datetime import MAC_EPOCH

from office_tasks.documents import preview, read_text


@pytest.mark.parametrize("from_1904", [False, True])
def test_values_addresses_and_comments(tmp_path, from_1904):
    book = openpyxl.Workbook()
    if from_1904:
        book.epoch = MAC_EPOCH
    sheet = book.active
    sheet.append(["Item", "Cost", "Due"])
    sheet.append(["a|b\nc", 0.1 + 0.2, datetime.date(2024, 3, 1)])
    sheet.append([True, None, datetime.datetime(2024, 3, 1, 9, 30)])
    sheet.append(["007", "=SUM(B2:B3)", 0])
    sheet["XFD1048576"] = "stray"
    sheet["B2"].comment = Comment("Check this", "A")
    book.create_sheet("Old").sheet_state = "hidden"
    book.save(tmp_path / "a.xlsx")
    assert read_text(tmp_path / "a.xlsx").splitlines() == [
        "## Sheet: Sheet",
        "A1: Item | B1: Cost | C1: Due",
        r"A2: a\|b<br>c | 0.3 | 2024-03-01",
        "A3: TRUE | C3: 2024-03-01 09:30:00",
        "A4: 007 | [=SUM(B2:B3)] | 0",
        "XFD1048576: stray",
        "[Comment on B2] Check this",
        "## Sheet: Old (hidden)",
    ]


def test_shared_formulas_and_cells_without_addresses(tmp_path):
    rows = (
        '<row><c t="inlineStr"><is><r><t>a</t></r><r><t>b</t></r></is></c>'
        '<c><f t="shared" si="0" ref="B1:B2">A1*$C$1</f><v>2</v></c></row>'
        '<row><c r="B2" t="e"><f t="shared" si="0"/><v>#VALUE!</v></c></row>'
    )
    blank = workbook(tmp_path / "blank.xlsx", S=[])
    with zipfile.ZipFile(blank) as source, zipfile.ZipFile(tmp_path / "a.xlsx", "w") as target:
        for name in source.namelist():
            content = source.read(name).replace(b"<sheetData/>", b"<sheetData></sheetData>")
            target.writestr(name, content.replace(b"<sheetData>", f"<sheetData>{rows}".encode()))
    assert read_text(tmp_path / "a.xlsx") == "## Sheet: S\nA1: ab | B1: 2 [=A1*$C$1]\nB2: #VALUE! [=A2*$C$1]"


def test_preview_shows_every_sheet(tmp_path):
    long = [["Name", "Sum"], *([f"n{index}", index] for index in range(2000))]
    path = workbook(tmp_path / "a.xlsx", First=long, Tiny=[["x"]], Last=long)
    text = preview(path, 300)
    assert len(text) <= 300
    for name in ("First", "Last"):
        assert f"## Sheet: {name} (2,001 rows)\nA1: Name | B1: Sum\nA2: n0 | 0\n" in text
    assert "## Sheet: Tiny (1 row)\nA1: x\n" in text
    assert text.endswith("left out]")
    assert read_text(path).count("| 1999") == 2


def test_public_workbooks_agree_with_openpyxl(public):
    paths = sorted(public.glob("spreadsheetbench-verified/**/*golden.xlsx"))
    assert paths
    for path in paths:
        text = read_text(path)
        for sheet in openpyxl.load_workbook(path):
            words = (value for row in sheet.values for value in row if isinstance(value, str))
            assert not [word for word in words if word.replace("\n", "<br>").replace("|", r"\|") not in text]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_legacy_workbook(tmp_path):
    path = workbook(tmp_path / "a.xlsx", S=[[], [None, "Item", 2, datetime.date(2024, 3, 1)]])
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    subprocess.run(["soffice", profile, "--headless", "--convert-to", "xls", path], cwd=tmp_path, check=True)
    assert read_text(tmp_path / "a.xls", formatting=False) == read_text(path)
