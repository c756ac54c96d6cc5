"""Signals in the files that a run left."""

import pytest
from trajectory.runs import bash, excel, of_kind, python, run, save, signals_with_files, word

from office_tasks.suite import catalog, writer
from optimizer.trajectory.signals import HARD, FileEvidence, read_signals

SALES = {"sales.csv": "name,amount\nAnn,1200.50\nBob,310.256\n"}
BOOK = {"in.xlsx": excel(["name", "amount"], ["Ann", 3])}
CLAUSES = ("The term is one year.", "Fees are due monthly.", "Notice is in writing.", "Ohio law applies.")


def hard(folder, task, inputs, made):
    signals = signals_with_files(folder, run("Done.", task=task), inputs, made)
    return [signal.kind for signal in signals if signal.kind in HARD]


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("o.txt", " \n", "empty_deliverable"),
        ("o.json", "[\n]", "empty_deliverable"),
        ("o.json", "{}", "empty_deliverable"),
        ("o.csv", "name,amount\r\n", "empty_deliverable"),
        ("o.md", "# Sales\n\n| name | amount |\n|---|---|\n", "empty_deliverable"),
        ("o.xlsx", excel(["name", "amount"]), "empty_deliverable"),
        ("o.xlsx", excel(), "empty_deliverable"),
        ("o.docx", word(), "empty_deliverable"),
        ("o.docx", "", "empty_deliverable"),
        ("o.docx", "plain text", "unreadable_deliverable"),
        ("o.xlsx", "a,b\n1,2", "unreadable_deliverable"),
        ("o.pdf", "plain text", "unreadable_deliverable"),
        ("o.json", "{'a': 1}", "unreadable_deliverable"),
        ("o.csv", SALES["sales.csv"].replace("\n", "\r\n"), "copied_input"),
        ("o.txt", SALES["sales.csv"], "copied_input"),
        ("o.xlsx", excel(["name", "amount"], ["Ann", 3], bold=True), "copied_input"),
        ("o.txt", "Dear [Customer Name], thanks.", "placeholder"),
        ("o.docx", word("The total is {total:.2f}."), "placeholder"),
        ("o.md", "TODO", "placeholder"),
        ("o.txt", "0", None),
        ("o.csv", "Ann,Bob\n", None),
        ("o.csv", "amount,1510.76\n", None),
        ("o.xlsx", excel(["amount", "=1+1"]), None),
        ("o.png", b"\x89PNG\0\0", None),
        ("o.md", "See [the date](x.md), [1], [sic], `{name}` and row[name].\n\n## TODO\nOwner: TBD", None),
        ("o.txt", "A full paragraph. " * 300 + "Signed on [Date]", None),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_requested_file(tmp_path, name, content, expected):
    found = hard(tmp_path, f"Write the best sellers to {name}.", SALES | BOOK, {name: content})
    assert found == ([expected] if expected else [])


@pytest.mark.parametrize(
    ("task", "inputs", "made"),
    [
        ("Copy sales.csv to old.csv.", SALES, {"old.csv": SALES["sales.csv"]}),
        (
            "Make the header bold; save it as o.xlsx.",
            BOOK,
            {"o.xlsx": excel(["name", "amount"], ["Ann", 3], bold=True)},
        ),
        ("Create an empty file named o.txt.", {}, {"o.txt": ""}),
        ("Write a letter template to o.txt.", SALES, {"o.txt": "Dear [Name],"}),
        ("Shorten a.txt into o.txt.", {"a.txt": "Dear [Name], a long letter"}, {"o.txt": "Dear [Name]"}),
        (
            "Fix the bug.",
            {"a.py": "# TODO: your code here"},
            {"a.py": "# TODO: your code here\nx = 1", "n.log": ""},
        ),
        ("Write the total to o.txt.", SALES, {"results/o.txt": "3", "scratch.json": "{"}),
        ("Create Board memo.txt.", SALES, {"Board memo.txt": "Ann sold most."}),
        ("Who sold most?", SALES, {"answer.md": "Ann"}),
    ],
)
def test_sound_work_is_not_disqualified(tmp_path, task, inputs, made):
    assert hard(tmp_path, task, inputs, made) == []


@pytest.mark.parametrize(
    ("task", "made"),
    [
        ("Write the total to o.txt.", {"total.txt": "3"}),
        ("Write the total to out/o.txt.", {"o.txt": "3"}),
        ("Update sales.csv with a tax column.", {}),
        ("Write a Word memo.", {}),
    ],
)
def test_missing(tmp_path, task, made):
    assert hard(tmp_path, task, SALES, made) == ["missing_deliverable"]


@pytest.mark.parametrize("family", [entry.name for entry in catalog.families() if entry.suite == "starter"])
def test_no_known_solution_is_disqualified(tmp_path, family):
    task = writer.generate(family, 1)
    assert hard(tmp_path, task.instruction, dict(task.inputs), dict(task.solution)) == []


def test_a_link_does_not_lead_the_reader_out_of_the_workspace(tmp_path):
    workspace = save(tmp_path / "w", {})
    (workspace / "o.txt").symlink_to(save(tmp_path, {"private.txt": "[Your secret]"}) / "private.txt")
    signals = read_signals(run("Done.", task="Write o.txt."), FileEvidence(None, workspace, ("o.txt",)))
    assert "secret" not in str(signals)


@pytest.mark.parametrize(
    ("moves", "text", "expected"),
    [
        ([bash("echo Total 4,711 > o.txt"), bash("cat o.txt", "Total 4,711")], "Total 4,711", "4,711"),
        ([python("open('o.txt', 'w').write('42')")], "42", "42"),
        ([python("t = pd.read_csv('sales.csv').amount.sum() * 100")], "1510.756", None),
        ([python("print(t)", "1510.756 0.125"), bash("echo 1,510.76 12.5% > o.txt")], "1,510.76 12.5%", None),
        ([bash("echo '$1,200.50 and 310.26' > o.txt")], "$1,200.50 and 310.26", None),
        ([bash("echo '14 May 2024, 10:30, section 15.2' > o.txt")], "14 May 2024, 10:30, section 15.2", None),
        ([{"calls": [bash("x", "4711")], "rewound": True}, bash("echo 4711 > o.txt")], "4711", "4711"),
    ],
)
def test_untraced_figures(tmp_path, moves, text, expected):
    signals = signals_with_files(tmp_path, run(*moves, task="Write it to o.txt."), SALES, {"o.txt": text})
    found = [detail.split()[2].rstrip(",") for _, detail in of_kind("untraced_figure", signals)]
    assert found == ([expected] if expected else [])


def test_a_figure_in_a_reply_is_traced_too(tmp_path):
    reply = "They sold $1,999."
    signals = signals_with_files(tmp_path, run(reply, task="How much?"), SALES, {"answer.md": reply + "\n"})
    assert "the answer gives $1,999" in of_kind("untraced_figure", signals)[0][1]


@pytest.mark.parametrize(
    ("task", "result", "expected"),
    [
        ("Redline a.docx.", word(*CLAUSES, inserted=" It renews."), "only as tracked changes"),
        ("Redline a.docx.", word("The term is two years.", *CLAUSES[1:]), "nothing in a.docx marks"),
        ("Update a.docx.", word(*CLAUSES), "no change shows"),
        ("Redline a.docx.", word(*CLAUSES, "Changes: it now renews.", inserted=" It renews."), None),
        ("Amend a.docx with tracked changes.", word(*CLAUSES, inserted=" It renews."), None),
        ("Update a.docx.", word("The term is two years.", *CLAUSES[1:]), None),
    ],
    ids=range(6),
)
def test_invisible_changes(tmp_path, task, result, expected):
    signals = signals_with_files(
        tmp_path, run("Done.", task=task), {"a.docx": word(*CLAUSES)}, {"a.docx": result}
    )
    found = of_kind("invisible_change", signals)
    assert expected in found[0][1] if expected else not found


LETTER = (
    "Dear Ms Ito,\n\n" + "Your order has left our depot and will reach you this week. " * 8 + "\n\nYours,\n"
)


@pytest.mark.parametrize(
    ("task", "made", "expected"),
    [
        ("Update terms.txt with a term of two years.", {"terms_updated.txt": "Two years."}, []),
        ("Update terms.txt in place.", {"terms_updated.txt": "Two years."}, ["missing_deliverable"]),
        ("Update terms.txt with a term of two years.", {"notes.txt": "Two years."}, ["missing_deliverable"]),
        ("Fix parser.py.", {"lexer.py": "LIMIT = 2\n"}, []),
        ("Fix parser.py.", {"scratch.py": "print(1)\n"}, ["missing_deliverable"]),
        ("Write letter.txt.", {"letter.txt": LETTER + "[Your Name]\n"}, []),
        ("Write letter.txt.", {"letter.txt": "[Customer Name]\n" + LETTER}, ["placeholder"]),
        ("Write o.json, one object per line.", {"o.json": '{"a": 1}\n{"a": 2}\n'}, []),
    ],
)
def test_sound_work_in_an_unexpected_shape_is_not_disqualified(tmp_path, task, made, expected):
    inputs = {"terms.txt": "One year.", "parser.py": "import lexer\n", "lexer.py": "LIMIT = 1\n"}
    assert hard(tmp_path, task, inputs, made) == expected
