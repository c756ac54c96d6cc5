from unicodedata import normalize

import pytest

from optimizer.trajectory.requested import asks_for_file, requested_files

INPUTS = ["data.csv", "src/parser.py", "tests/test_parser.py", "Q3 sales.xlsx", "contract.docx"]


@pytest.mark.parametrize(
    ("instruction", "expected"),
    [
        ("Sum data.csv and write the total to total.txt.", ["total.txt"]),
        ("Count how many rows data.csv has and save the count in out/count.txt", ["out/count.txt"]),
        ("List every order that exceeds 100 in big.csv.", ["big.csv"]),
        ("Write the names in data.csv but not in Q3 sales.xlsx to rest.txt.", ["rest.txt"]),
        ('Create "Board memo (final).docx" from Q3 sales.xlsx.', ["Board memo (final).docx"]),
        ("Review the drafts.\n\nOutput: `log.docx` and `report.docx`.", ["log.docx", "report.docx"]),
        ("Deliver these files:\n- `a.csv`: totals\n- **b.md**: a note on data.csv", ["a.csv", "b.md"]),
        ("Save a copy of data.csv without the cost column as short.csv.", ["short.csv"]),
        ("The summary should be saved as résumé.md", ["résumé.md"]),
        ("Save the list to отчёт.txt, then write 报告.docx.", ["отчёт.txt", "报告.docx"]),
        ("把结果保存到result.txt中", ["result.txt"]),
        ("Speichere das Ergebnis als Übersicht.xlsx.", ["Übersicht.xlsx"]),
        ("Write your report to: `~/work/output/report.md`", ["report.md"]),
        ("Write the total to ./total.txt", ["total.txt"]),
        ("Do not edit data.csv. Put the totals in totals.csv.", ["totals.csv"]),
        ("Update contract.docx with the new dates.", ["contract.docx"]),
        ("Add a tokenize function to parser.py.", ["src/parser.py"]),
        ("Add a row to Q3 sales.xlsx.", ["Q3 sales.xlsx"]),
        ("Sort data.csv in place.", ["data.csv"]),
        ("Correct contract.docx and save it as final.docx.", ["final.docx"]),
        ("Write a script clean.py that reads raw.csv and writes out.csv.", ["clean.py"]),
        ("Your task is to write the totals to totals.csv.", ["totals.csv"]),
        ("I want you to save the totals as totals.csv.", ["totals.csv"]),
        ("You must create totals.csv.", ["totals.csv"]),
        ("Use pandas to write the totals to totals.csv.", ["totals.csv"]),
        ("Rename data.csv to old.csv.", ["old.csv"]),
        ("Sum data.csv and save it as Board memo.docx.", ["Board memo.docx"]),
        ("Sum data.csv and save it as tab-separated totals.tsv.", ["totals.tsv"]),
        ("Plot data.csv and save it as PNG chart.png.", ["chart.png"]),
        ("Save the findings as PowerPoint deck.pptx.", ["deck.pptx"]),
        ("Write the totals to Отчёт за март.txt", ["Отчёт за март.txt"]),
        ("Save it as a new file totals.csv.", ["totals.csv"]),
        ("Save it as plain text totals.txt.", ["totals.txt"]),
        ("Please update q3 Sales.xlsx.", ["Q3 sales.xlsx"]),
        ("Fill in contract.docx in place.", ["contract.docx"]),
        ("Read contract.docx, the deal in place since May, and write memo.docx.", ["memo.docx"]),
        ("Write the total to total.txt, e.g. 12.5, using Node.js 20.1 or os.path.", ["total.txt"]),
    ],
)
def test_requested_files(instruction, expected):
    assert list(requested_files(instruction, INPUTS)) == expected


@pytest.mark.parametrize(
    "instruction",
    [
        "Write a summary of the figures in data.csv.",
        "Write a summary of https://example.com/report.pdf and send it to ann@firm.md.",
        "Write a guide to example.com/docs/index.html",
        "Write a server in Node.js.",
        "Add a call to console.log and to response.json().",
        "Write each person's letter to <name>.txt.",
        "Save each as letter_{id}.txt, or as out_*.txt, or as report_YYYY.csv.",
        "Save one file for each, e.g. write to north.csv.",
        "Save it as a.csv or b.csv.",
        "If some rows are bad, write them to errors.txt.",
        "Write the bad rows to errors.txt if any exist.",
        "You may save notes in notes.md.",
        "Do not create summary.txt.",
        "Don't modify data.csv in place.",
        "Fix test_parser.py, which fails.",
        "Write a memo in the style described in guide.md.",
        "Write a memo based on missing.docx.",
        "Change the function so that it writes to out.txt.",
        "How do I write to config.json?",
        "Delete old.txt.",
        "Explain what would happen if I add a row to data.csv.",
        "Suggest how we could change contract.docx.",
        "Review the plan to create backup.sql and give your opinion.",
        "Write an email telling Bob to save his hours in hours.xlsx.",
        "Explain that users must put their key in config.yaml.",
        "Make the app write its log to app.log.",
        "Add a button to export the table as export.csv.",
        "Add a link to docs/guide.md on the front page.",
        "Return the names listed under staff.csv.",
        "Summarize the change in revenue in Q3 sales.xlsx.",
        "Read the complete contract.docx and summarise it.",
        "Add up the amounts according to data.csv.",
        "Review contract.docx and list the indemnities we have in place.",
        "Fill in contract.docx for each client in data.csv.",
        "Redline contract.docx against our playbook.",
        "Update contract.docx as needed.",
        "Add an endpoint which returns the users as users.csv.",
        "Add support for exporting to report.pdf.",
        "Write a letter to Anna enclosing invoice.pdf.",
        "Write a robots.txt checker.",
        "I have put the figures in sales.zip.",
        "Steps to reproduce:\n1. Create a file test.txt\n\nFix the crash.",
        "What is the best way to fix parser.py?",
        "It fails:\n```\nwrite to out.txt\n```",
    ],
)
def test_a_doubtful_name_is_not_requested(instruction):
    assert requested_files(instruction, INPUTS) == ()


@pytest.mark.parametrize(
    ("instruction", "inputs", "expected"),
    [
        ("Write a Word memo on the budget.", [], True),
        ("fix the bug", [], True),
        ("Put the totals in a new spreadsheet.", INPUTS, True),
        ("Delete Alice's row in the score sheet.", INPUTS, True),
        ("Convert the notes to PDF.", INPUTS, True),
        ("Redline contract.docx against our playbook.", INPUTS, True),
        ("Save the result as Board memo (final).docx", INPUTS, True),
        ("Compute the average of data.csv. Replace missing values with 0.", INPUTS, False),
        ("Compare the contracts. Change of control matters most.", INPUTS, False),
        ("Give me the result as a CSV in your reply.", INPUTS, False),
        ("Which region sold most in data.csv?", INPUTS, False),
        ("Add up the amounts in the Excel file.", INPUTS, False),
        ("Remove the duplicates and tell me how many are left.", INPUTS, False),
        ("Write a summary of the PDF.", INPUTS, False),
        ("Write a one word answer.", INPUTS, False),
        ("Write a presentation script for me to say aloud.", [], False),
        ("Draft a response to a CSV import complaint.", [], False),
        ("Change nothing; just check data.csv.", INPUTS, False),
        ("Edit the notes for tone and reply with the result.", INPUTS, False),
        ("How do I create a PDF?", [], False),
        ("Fix this sentence: me and him goes.", [], False),
        ("Do not write a file; just answer.", INPUTS, False),
    ],
)
def test_asks_for_file(instruction, inputs, expected):
    assert asks_for_file(instruction, inputs) is expected


@pytest.mark.parametrize("name", ["résumé.docx", "Übersicht März.xlsx"])
@pytest.mark.parametrize(("typed", "stored"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_an_input_is_known_however_its_accents_are_stored(name, typed, stored):
    inputs = [normalize(stored, name)]
    assert requested_files(normalize(typed, f"Summarize the figures in {name}."), inputs) == ()
    assert requested_files(normalize(typed, f"Update {name}."), inputs) == tuple(inputs)
