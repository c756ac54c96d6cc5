"""What code finds at the two borders."""

from pathlib import Path

import pytest
from openpyxl import Workbook
from privacy.gathering import facts_of, write

from case_library import Case, Component, Library, Trial
from optimizer.privacy import TaskFacts, contents

INSTRUCTION = (
    "Total the overdue invoices of Acme Corp by region in ledger.csv, apply the 1.72 surcharge, "
    "write totals.csv and a short memo with sparklines. Mind the GDPR on each Rechnung."
)
LEDGER = """\
Invoice ID,Customer,Contact,Region,Due Date,net_amt_eur,Amount,Status
INV-20417,Blue Harbor Logistics,Zoë Müller-Okafor,Lyon,2031-03-14,12.5,18204.55,Overdue
INV-20533,Northwind,Tom Baker,Gdańsk,2031-04-02,10,"30,012.80",open
C0042,株式会社山田商事,Priya Raghunathan,North,2031-04-09,100,2,Overdue
"""
LETTER = """\
Call (415) 555-0134, or mail p.raghu@quillfeather.io.
The board privately intends to close the second bottling plant before the harvest.
The login is password = "tr0ub4dor&3xq".
"""
HEADING = "Summary of all amounts that are overdue in each of the regions"
FINDING = "Collections have slowed markedly since the depot moved inland."
FOOTER = "Please tell the accounts team if anything in this note looks wrong."
OWN = {"memory.md": "Never bill the branch twice.\nBook rebates to account 73114."}
METHOD = sorted((Path(__file__).parent / "method").iterdir())


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    return write(tmp_path_factory.mktemp("in"), {"ledger.csv": LEDGER, "a/terms.txt": LETTER, "a.png": "\0"})


@pytest.fixture(scope="module")
def facts(inputs, tmp_path_factory):
    memo = f"# {HEADING}\nOverdue: 48,213.7549 in all, on account 73114. {FINDING}"
    memo += "\nRates: 0.25, 365, 1024, 2031."
    made = {"totals.csv": "Region,Total Amount\nLyon,17\nNorth,913.4\n", "memo.md": memo}
    return facts_of(INSTRUCTION, inputs, [write(tmp_path_factory.mktemp("made"), made)], own=OWN)


@pytest.mark.parametrize(
    "text",
    [
        *("48213.7549", "48213.75", "$48,213.75", "48.213,75", "48 213,75", "48213,75 €", "48'213.75"),
        *("TOTAL = 48_214", "assert north == 913.40", 'rows = {"Lyon": 17}', f"Say: {FINDING.lower()}"),
    ],
)
def test_results_are_found_in_any_spelling(facts, text):
    assert facts.results_in(text) and facts.particulars_in(text)


@pytest.mark.parametrize(
    "text",
    [
        *("blue harbor logistics", "BLUE_HARBOR_LOGISTICS", "Northwind's rows", "zoe muller okafor"),
        *("株式会社山田商事", "INV-20417", "inv_20533", "c0042", "18,204.55", "30012.8", "rate = 1.72"),
        *("2031-03-14", "14 March 2031", "March 14th", "3/14/2031", "14.03.2031", "415-555-0134"),
        *("p.raghu@quillfeather.io", "privately intends to close the second bottling plant", INSTRUCTION),
        *("never bill the branch twice", "account 73114"),
    ],
)
def test_house_knowledge_may_stay_in_the_harness_but_not_enter_the_library(facts, text):
    assert facts.results_in(text) == []
    assert facts.particulars_in(text)
    assert facts.particulars_in(facts.redact(text)) == []


@pytest.mark.parametrize(
    "text",
    [
        *(path.read_text(encoding="utf-8") for path in METHOD),
        'sum(float(row["net_amt_eur"]) for row in csv.DictReader(open("ledger.csv")))',
        "Draw sparklines. Mind the GDPR. Jede Rechnung hat ein Datum.",
        "WIDTH, SHARE, DAYS, BLOCK, YEAR = 17, 0.25, 365, 1024, 2031",
        *(HEADING, LEDGER.splitlines()[0], "Region,Total Amount"),
    ],
    ids=lambda text: text[:20],
)
def test_method_passes_both_borders(facts, text):
    assert facts.results_in(text) == facts.particulars_in(text) == []


def test_redaction_keeps_the_rest_of_the_sentence(facts):
    assert facts.redact("Step 3 summed Tom Baker to 48,213.75.") == "Step 3 summed [redacted] to [redacted]."


@pytest.mark.parametrize(
    "secret",
    ["sk-" + "a1B2" * 8, "AKIA" + "Q7" * 8, 'api_key = "f00dfeed1234"', "made-up-Value", "tr0ub4dor&3xq"],
)
def test_secrets_are_reported_without_being_quoted(facts, monkeypatch, secret):
    monkeypatch.setenv("SOME_API_KEY", "made-up-Value")
    assert (
        facts.results_in(f"Use {secret} here") == facts.particulars_in(f"Use {secret} here") == ["(a secret)"]
    )
    assert secret not in facts.redact(f"Use {secret} here")


def test_a_placeholder_key_is_no_secret(facts, monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", "anything")
    assert facts.results_in("Check before saving anything. token = os.environ['API_KEY']") == []


@pytest.mark.parametrize(
    ("path", "text", "right"),
    [
        ("memory.md", "The total is 48.213,75.", "48213.75"),
        (
            "scripts/total.py",
            'print("The total of all the invoices that are overdue is 48213.75")',
            "48213.75",
        ),
        ("memory.md", "The one to chase is Blue Harbor Logistics.", "Blue Harbor Logistics"),
        ("scripts/pick.py", 'print("Northwind")', "It is Northwind."),
        ("memory.md", f"Write: {FINDING}", FINDING),
    ],
)
def test_the_right_answer_is_caught_once_its_probe_has_delivered(inputs, tmp_path, path, text, right):
    write(tmp_path, {"reference/out.txt": "Tom Baker, 7731.5", "probe/out.txt": right})
    assert facts_of(INSTRUCTION, inputs, [tmp_path / "reference"]).results_in(text) == []
    assert facts_of(INSTRUCTION, inputs, [tmp_path], edits=[{path: text}]).results_in(text)


def test_what_an_edits_script_prints_is_method(inputs, tmp_path):
    script = f'print("{HEADING}")\nprint(f"Total: {{total:,.2f}}")\nprint("{FOOTER}")\n'
    advice = "Reopen the file and check that every row adds up to the total."
    made = write(tmp_path, {"memo.txt": f"{HEADING}\nTotal: 48,213.75\n{FOOTER}\n"})
    edits = [{"scripts/memo.py": script, "tools.md": advice}]
    facts = facts_of(INSTRUCTION, inputs, [made], [f"I was told: {advice}"], edits=edits)
    assert facts.results_in(script + advice) == facts.particulars_in(script + advice) == []
    assert facts.results_in("48213.75") == ["48213.75"]


def test_a_short_answer_tells_even_when_small_or_taken_from_the_inputs(inputs, tmp_path):
    facts = facts_of(
        "Who owes most, how much, for how many days?", inputs, [], ["Northwind: 30012.80, for 47."]
    )
    assert facts.results_in("northwind owes 30,012.8; print(47)") == ["northwind", "30,012.8", "47"]
    assert facts.results_in("Read the Customer column. Tom Baker is a contact. Show 3 rows.") == []
    prose = write(tmp_path, {"lease.txt": "The keys go to Quill Estates when the lease ends."})
    assert facts_of("Who gets the keys?", prose, [], ["Quill Estates does."]).results_in("Say quill estates")


def test_the_agents_working_may_become_a_script(inputs, tmp_path):
    script = METHOD[0].read_text(encoding="utf-8")
    made = write(tmp_path, {"scratch.py": script, "totals.csv": "north,913.4\nsouth,2\n"})
    facts = facts_of(INSTRUCTION, inputs, [made], [f"I ran:\n```python\n{script}```\nIt gave 7731.5."])
    assert facts.results_in(script) == facts.particulars_in(script) == []
    assert facts.results_in("913.40 or 7731.5") == ["913.40", "7731.5"]
    assert facts_of("Write scratch.py.", inputs, [made]).results_in(script)


def test_several_instances_keep_their_own_results_and_share_their_boilerplate(tmp_path):
    march = write(tmp_path / "march", {"memo.md": f"Owed: 48213.75. {FINDING}\n{FOOTER}"})
    april = write(tmp_path / "april", {"memo.md": f"Owed: 5120.33.\n{FOOTER}"})
    carried = write(tmp_path / "inputs", {"opening.txt": "Brought forward: 48213.75"})
    each = [facts_of("Write a memo.", None, [march]), facts_of("Write a memo.", carried, [april])]
    facts = TaskFacts.together(each)
    assert facts.results_in("48,213.75 and 5120.33") == ["48,213.75", "5120.33"]
    assert facts.results_in(FINDING) and not facts.results_in(FOOTER)
    assert TaskFacts.together(each[:1]).results_in(FOOTER)


def test_a_deliverable_is_read_again_only_when_it_has_changed(tmp_path, monkeypatch):
    read, read_text = [], contents.read_text
    monkeypatch.setattr(contents, "read_text", lambda path, limit: read.append(path) or read_text(path))
    write(tmp_path, {"out.txt": "7731.5"})
    assert all(facts_of("Sum.", None, [tmp_path]).results_in("7731.5") for _ in range(3)) and len(read) == 1
    write(tmp_path, {"out.txt": "48213.75"})
    assert facts_of("Sum.", None, [tmp_path]).results_in("7731.5, 48213.75") == ["48213.75"]


def test_a_workbooks_cells_are_particulars_and_its_headers_are_not(tmp_path):
    book = Workbook()
    for row in (
        ["Class list"],
        ["Name", "Mentor", "Wingspan"],
        ["Ivy", "Frank Baker", 7],
        ["Lily", "Fern", 8],
    ):
        book.active.append(row)
    book.save(tmp_path / "class.xlsx")
    facts = facts_of("Sort the rows.", tmp_path, [])
    assert facts.particulars_in("Ivy, frank_baker, Fern") == ["Ivy", "frank_baker", "Fern"]
    assert facts.particulars_in("Find the Name, Mentor and Wingspan columns in A1 to C3.") == []


def test_past_the_bound_any_exact_value_is_a_particular(tmp_path, monkeypatch):
    monkeypatch.setattr(contents, "MAX_CHARACTERS", 500)
    facts = facts_of("Sum the rows.", write(tmp_path, {"big.txt": "the row\n" * 500 + "7,341.20"}), [])
    assert facts.particulars_in("Sum 100 rows to 7341.2") == ["7341.2"]


def test_keywords_find_a_repeat_of_the_job_and_cannot_be_read(facts):
    look = Component(name="look", files={"tools.md": "Look first."})
    helped = Trial(component=look, scope="domain", verdict="helped", contrasted=True)
    Library().archive(Case(id="1", description="", keywords=facts.keywords(INSTRUCTION), edits=(helped,)))
    assert Library().proven(INSTRUCTION.replace("Acme Corp", "Initech"), "m") == [look]
    assert Library().proven("Translate the lease into French and write it as a letter.", "m") == []
    assert [case.id for case in Library().search("overdue invoice")] == ["1"]
    assert b"acme" not in b"".join(path.read_bytes() for path in Library().path.parent.iterdir()).lower()
