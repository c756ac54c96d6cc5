"""CPU time and peak memory of the readers and of `diff` on large files: `python benchmarks/readers.py`."""

import random
import subprocess
import sys
import tempfile
from datetime import date, timedelta
from pathlib import Path

import docx
import xlsxwriter
from docx.oxml.ns import qn
from docx.oxml.parser import OxmlElement

PAGES, ROWS = 300, 200_000
MOST_SECONDS, MOST_MEGABYTES = 15, 500
WORDS = [
    "party",
    "shall",
    "notice",
    "within",
    "days",
    "of",
    "the",
    "tribunal",
    "any",
    "document",
    "to",
    "produce",
]

# A fresh process for each figure, start-up and imports included. VmHWM, unlike ru_maxrss, is not inherited.
MEASURE = r"""
import re, sys, time
from pathlib import Path
from office_tasks.documents import preview, read_text
path = Path(sys.argv[1])
if sys.argv[2].endswith(".xlsx"):
    from optimizer import diff
    text = str(diff(path, path.with_name(sys.argv[2])))
else:
    text = preview(path, 2000) if sys.argv[2] == "preview" else read_text(path)
peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text(encoding="utf-8"))[1]
print(time.process_time(), int(peak) * 1024 / 1e6, len(text))
"""


def write_contract(path: Path) -> None:
    """Each page: a heading, 8 numbered paragraphs of 60 words in 12 runs with 2 revisions, and a table."""
    pick = random.Random(0).choices
    document = docx.Document()
    for page in range(PAGES):
        document.add_heading(f"Section {page}").paragraph_format.page_break_before = True
        for _ in range(8):
            paragraph = document.add_paragraph(style="List Number")
            runs = [paragraph.add_run(" ".join(pick(WORDS, k=5)) + " ").element for _ in range(12)]
            runs[3][0].tag = qn("w:delText")
            for run, tag in ((runs[3], "w:del"), (runs[4], "w:ins")):
                run.addprevious(OxmlElement(tag, {qn("w:author"): "Reviewer"}))
                run.getprevious().append(run)
        for row in document.add_table(2, 4).rows:
            for cell, word in zip(row.cells, pick(WORDS, k=4), strict=True):
                cell.text = word
    document.save(str(path))


def write_ledger(path: Path, changed_row: int = -1, gap: int = 0) -> None:
    """Ten columns: three of text (one unique), a date, five numbers, and a formula with its value."""
    chance = random.Random(0)
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as book:
        sheet = book.add_worksheet()
        for number in range(ROWS):
            units, price = chance.randrange(1, 99) + (number == changed_row), chance.randrange(10_000) / 100
            day, row = date(2024, 1, 1) + timedelta(number % 900), number + gap * (number > 5)
            words = chance.choices(WORDS, k=2)
            sheet.write_row(row, 0, [f"INV-{number}", *words, day, units, price, number, 0.2, 7])
            sheet.write_formula(row, 9, f"=E{row + 1}*F{row + 1}", None, units * price)


def main() -> None:
    within = True
    with tempfile.TemporaryDirectory() as folder:
        write_ledger(Path(folder, "edited.xlsx"), changed_row=ROWS - 9)
        write_ledger(Path(folder, "shifted.xlsx"), changed_row=ROWS - 9, gap=1)
        for name, write in (("contract.docx", write_contract), ("ledger.xlsx", write_ledger)):
            path = Path(folder, name)
            write(path)
            diffs = ["edited.xlsx", "shifted.xlsx"] if path.suffix == ".xlsx" else []
            for call in ("read_text", "preview", *diffs):
                output = subprocess.check_output(
                    [sys.executable, "-c", MEASURE, path, call], encoding="utf-8"
                )
                seconds, megabytes, size = map(float, output.split())
                print(
                    f"{name:14} {call:12} {seconds:5.1f} s CPU {megabytes:5.0f} MB {size:12,.0f} characters"
                )
                within &= seconds < MOST_SECONDS and megabytes < MOST_MEGABYTES
    sys.exit(0 if within else f"Past {MOST_SECONDS} s or {MOST_MEGABYTES} MB")


if __name__ == "__main__":
    main()
