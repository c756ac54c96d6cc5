"""Signals in the files that a run left."""

import pytest
from trajectory.runs import (
    archive,
    bash,
    excel,
    of_kind,
    picture,
    python,
    run,
    save,
    signals_with_files,
    word,
)

from office_tasks.suite import catalog, writer
from optimizer.trajectory.files import Folder, source_of
from optimizer.trajectory.signals import FileEvidence, read_signals

SALES = {"sales.csv": "name,amount\nAnn,1200.50\nBob,310.256\n"}
BOOK = {"in.xlsx": excel(["name", "amount"], ["Ann", 3])}
CLAUSES = ("The term is one year.", "Fees are due monthly.", "Notice is in writing.", "Ohio law applies.")


PROCESS = {"unread_input", "output_not_reopened", "untraced_figure"}


def flaws(folder, inputs, made, **expected):
    signals = signals_with_files(folder, run("Done."), inputs, made, **expected)
    return [signal.kind for signal in signals if signal.kind not in PROCESS]


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("o.txt", " \n", "empty_deliverable"),
        ("o.json", "[\n]", "empty_deliverable"),
        ("o.csv", "name,amount\r\n", "empty_deliverable"),
        ("o.xlsx", excel(["name", "amount"]), "empty_deliverable"),
        ("o.docx", word(), "empty_deliverable"),
        ("o.docx", "", "unreadable_deliverable"),
        ("o.docx", "plain text", "unreadable_deliverable"),
        ("o.pptx", archive(), "unreadable_deliverable"),
        ("o.xlsx", "a,b\n1,2", "unreadable_deliverable"),
        ("o.pdf", "plain text", "unreadable_deliverable"),
        ("o.json", "{'a': 1}", "unreadable_deliverable"),
        ("o.json", '{"a": ', "unreadable_deliverable"),
        ("o.png", picture()[:50], "unreadable_deliverable"),
        ("o.jpg", "plain text", "unreadable_deliverable"),
        ("o.zip", archive()[:40], "unreadable_deliverable"),
        ("o.json", '// Ours\n{"a": 1}', "wrong_form"),
        ("o.json", '{"a": 1}\n{"a": 2}\n', "wrong_form"),
        ("o.txt", "['Ann', 'Bob']", "wrong_form"),
        ("o.csv", SALES["sales.csv"], "copied_input"),
        ("o.txt", "Dear [Customer Name], thanks.", "placeholder"),
        ("o.docx", word("The total is {total:.2f}."), "placeholder"),
        ("o.txt", "0", None),
        ("o.csv", "amount,1510.76\n", None),
        ("o.csv", "name\nZoë\n".encode("cp1252"), None),
        ("o.json", '{"a": 1}'.encode("utf-16"), None),
        ("o.xlsx", excel(["amount", "=1+1"]), "uncalculated_formula"),
        ("o.png", picture(), None),
        ("o.jpeg", picture("JPEG"), None),
        ("o.zip", archive(), None),
        ("o.py", "# TODO: your code here\nprint(f'{total}')", None),
        ("o.md", "See [Date](x.md), [1], [sic], `{name}` and row[Name].", None),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
@pytest.mark.parametrize("named", [True, False])
def test_a_flaw_in_a_result(tmp_path, name, content, expected, named):
    found = flaws(tmp_path, SALES | BOOK, {name: content}, files=[name] * named)
    assert found == ([expected] if expected else [])


@pytest.mark.parametrize(
    ("inputs", "made", "expected"),
    [
        (SALES, {"o.csv": SALES["sales.csv"]}, {"may_be_trivial": True}),
        (SALES, {"o.csv": "name,amount\n"}, {"may_be_trivial": True}),
        (SALES, {"o.json": "[]"}, {"may_be_trivial": True}),
        (SALES, {}, {"files": ["sales.csv"], "may_be_trivial": True}),
        (SALES, {"o.txt": "Dear [Name],"}, {"wants_blanks": True}),
        ({"a.txt": "Dear [Name], a long letter"}, {"o.txt": "Dear [Name]"}, {}),
        (SALES, {"a.py": "x = 1", "__init__.py": ""}, {}),
        (SALES, {"results/o.txt": "3", "scratch.json": "{"}, {"files": ["o.txt"]}),
        (SALES, {"o.csv": "a,b\n1,\n2,\n"}, {"files": ["o.csv"], "columns": ["a", "b"]}),
        (SALES, {"answer.md": "Ann"}, {"wants_files": False}),
        (SALES, {"answer.md": "Ann"}, {}),
        (SALES, {"Board memo.txt": "Ann"}, {"files": ["memo.txt"]}),
    ],
)
def test_sound_work_shows_no_flaw(tmp_path, inputs, made, expected):
    assert flaws(tmp_path, inputs, made, **expected) == []


@pytest.mark.parametrize("name", ["old.docx", "copy.docx"])
def test_damage_that_came_with_the_inputs_is_only_a_doubt(tmp_path, name):
    made = {name: "no zip" if name == "copy.docx" else "still no zip"}
    assert flaws(tmp_path, {"old.docx": "no zip"}, made) == ["wrong_form"]


@pytest.mark.parametrize(
    ("made", "expected"),
    [
        ({"total.txt": "3"}, {"files": ["o.txt"]}),
        ({"o.txt": "3"}, {"files": ["out/o.txt"]}),
        ({}, {"files": ["sales.csv"]}),
        ({"answer.md": "Done."}, {"wants_files": True}),
    ],
)
def test_missing(tmp_path, made, expected):
    assert flaws(tmp_path, SALES, made, **expected) == ["missing_deliverable"]


@pytest.mark.parametrize("family", [entry.name for entry in catalog.families() if entry.suite == "starter"])
def test_no_known_solution_shows_a_flaw(tmp_path, family):
    task = writer.generate(family, 1)
    assert flaws(tmp_path, dict(task.inputs), dict(task.solution), files=list(task.solution)) == []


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
    ("tracked", "result", "expected"),
    [
        (True, word(*CLAUSES, inserted=" It renews."), "only as tracked changes"),
        (True, word("The term is two years.", *CLAUSES[1:]), "does not mark"),
        (False, word(*CLAUSES) + b" ", "no change shows"),
        (True, word(*CLAUSES, "Changes: it now renews.", inserted=" It renews."), None),
        (False, word("The term is two years.", *CLAUSES[1:]), None),
    ],
    ids=range(5),
)
def test_invisible_changes(tmp_path, tracked, result, expected):
    signals = signals_with_files(
        tmp_path, run("Done."), {"a.docx": word(*CLAUSES)}, {"a.docx": result}, wants_tracked_changes=tracked
    )
    found = of_kind("invisible_change", signals)
    assert expected in found[0][1] if expected else not found


@pytest.mark.parametrize(("name", "kept"), [("a.docx", 0), ("marked-up.docx", 2)])
def test_a_heavy_revision_must_mark_its_changes_too(tmp_path, name, kept):
    made = {name: word(*CLAUSES[:kept], *map(str.upper, CLAUSES[kept:]))}
    given = {"a.docx": word(*CLAUSES)}
    assert flaws(tmp_path, given, made, wants_tracked_changes=True) == ["invisible_change"]


def test_of_inputs_on_one_template_the_closest_is_the_source(tmp_path):
    rows = [[f"Account {number}", number] for number in range(20)]
    given = {"april.xlsx": excel(*rows, ["April", 400]), "may.xlsx": excel(*rows, ["May", 500])}
    made = {"checked.xlsx": excel(*rows, ["May", 500], ["Checked"])}
    folders = Folder(save(tmp_path / "in", given)), Folder(save(tmp_path / "out", made))
    assert source_of("checked.xlsx", *folders) == "may.xlsx"
