from pathlib import Path

import pytest
from openpyxl import Workbook
from privacy.gathering import facts_of

from case_library import Case, Component, Library, Trial
from optimizer.privacy import material, method_only

INSTRUCTION = (
    "Total the overdue invoices of Acme Corp by region in ledger.csv, apply the 1.75 surcharge, "
    "write totals.csv and a short memo for Grace, and copy in bob."
)
LEDGER = """\
Invoice ID,Customer,Contact,Region,Due Date,Unit Price,Amount,Status
INV-20417,Blue Harbor Logistics,Zoë Müller-Okafor,Lyon,2031-03-14,12.5,18204.55,Overdue
INV-20533,Northwind,Tom Baker,Gdańsk,2031-04-02,10,"30,012.80",Paid
C0042,株式会社山田商事,Priya Raghunathan,North,2031-04-09,100,2,Overdue
"""
LETTER = """\
Write to us at 418 Willow Lane, call (415) 555-0134, or mail p.raghu@quillfeather.io.
The board privately intends to close the second bottling plant before the harvest.
Our retainer is $3,000 a month. The login is password = "tr0ub4dor&3xq".
"""
MEMO = "Overdue: 48,217.3549 in all. Collections have slowed markedly since the depot moved inland."
METHOD = sorted((Path(__file__).parent / "method").iterdir())


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


@pytest.fixture(scope="module")
def facts(tmp_path_factory):
    inputs = {"ledger.csv": LEDGER, "letters/project_falcon_terms.txt": LETTER, "logo.png": "\0"}
    made = {"totals.csv": "Region,Total Amount\nLyon,17\nNorth,913.4\n", "memo.md": MEMO}
    return facts_of(
        INSTRUCTION,
        write(tmp_path_factory.mktemp("inputs"), inputs),
        write(tmp_path_factory.mktemp("made"), made).iterdir(),
    )


RESULTS = [
    "write 48217.3549",
    "expect about $48,217.35",
    "TOTAL = 48_217",
    "die Summe ist 48.217,35",
    "assert north == 913.40",
    'rows = {"Lyon": 17}',
    "Say: collections have slowed markedly since the depot moved.",
]
PARTICULARS = [
    *("Acme", "ACME", "acme_corp", "AcmeCorp", "acmecorp", "skills/acme-totals/SKILL.md", r"'a\nAcme'"),
    *("blue harbor", "BLUE_HARBOR", "northwind's rows", "Zoe", "MÜLLER", "okafor", "gdansk", "in lyon"),
    *("ask Grace first", "Grace's memo", "Bob", "tom_baker", "raghunathan", "山田"),
    *("INV-20417", "inv_20533", "invoice 20417", "c0042", "18,204.55", "30012.8", "$3000", "rate = 1.75"),
    *("2031-03-14", "14 March 2031", "March 14th", "3/14/2031", "14.03.2031"),
    *("Willow Lane", "415-555-0134", "p.raghu@quillfeather.io", "quillfeather", "project_falcon_terms.txt"),
    "it privately intends to close the second bottling plant",
    "apply the surcharge, write totals.csv and a short memo for Grace, and copy in",
]


@pytest.mark.parametrize("text", RESULTS)
def test_results_are_found(facts, text):
    assert facts.results_in(text)
    assert facts.particulars_in(text)


@pytest.mark.parametrize("text", PARTICULARS)
def test_particulars_are_found_and_redacted(facts, text):
    assert facts.particulars_in(f"Note: {text}")
    redacted = facts.redact(f"Note: {text}")
    assert text not in redacted
    assert facts.particulars_in(redacted) == []


@pytest.mark.parametrize(
    "text", [INSTRUCTION, LEDGER.splitlines()[0], "Read ledger.csv; Acme Corp is in Customer; 2 10 100 1024"]
)
def test_the_tasks_wording_and_layout_are_not_results(facts, text):
    assert facts.results_in(text) == []


@pytest.mark.parametrize(
    "text",
    [
        *(path.read_text(encoding="utf-8") for path in METHOD),
        "Total the Amount of Overdue rows by Region and Due Date, from ledger.csv into totals.csv.",
        "Allow a grace period. Colour the header blue. Unit Price times quantity gives the amount.",
    ],
    ids=lambda text: text[:20],
)
def test_method_passes(facts, text):
    assert facts.particulars_in(text) == []
    assert facts.redact(text) == text


def test_redaction_keeps_the_rest_of_the_sentence(facts):
    assert facts.redact("Step 3 summed Acme Corp to 48,217.35.") == "Step 3 summed [redacted] to [redacted]."


def test_a_bare_answer_tells_even_when_small():
    facts = facts_of("Who scored best, by how much, over how many tests?", None, [], ["Liam, by 47, in 3."])
    for text in ("print(47)", "The answer is 3", "write liam"):
        assert facts.results_in(text), text
    assert facts.results_in("Step 3: show 3 rows and total = 0") == []


def test_code_shown_in_a_final_message_may_become_a_script():
    script = METHOD[0].read_text(encoding="utf-8")
    facts = facts_of("Add up the sales.", None, [], [f"I ran:\n```python\n{script}```\nIt gave 7731.5."])
    assert facts.results_in(script) == []
    assert facts.results_in("print(7731.5)") == ["7731.5"]


def test_a_repository_keeps_its_idioms_and_guards_its_strings(tmp_path):
    code = "import os\nfor fname in os.listdir(cfgdir):\n    print(fname, 'Zentrix')  # ask Okafor\n"
    facts = facts_of("Fix the bug.", write(tmp_path, {"main.py": code}), [])
    assert facts.particulars_in("for fname in os.listdir(cfgdir): print(fname)") == []
    assert facts.particulars_in("zentrix, says Okafor") == ["zentrix", "Okafor"]


@pytest.mark.parametrize(
    "secret",
    ["sk-" + "a1B2" * 8, "AKIA" + "Q7" * 8, "ghp_" + "x9" * 18, 'api_key = "f00dfeed1234"', "made-up-Value"],
)
def test_secrets_are_reported_without_being_quoted(facts, monkeypatch, secret):
    monkeypatch.setenv("SOME_API_KEY", "made-up-Value")
    assert facts.particulars_in(f"Use {secret} here") == ["(a secret)"]
    assert secret not in facts.redact(f"Use {secret} here")


def test_a_placeholder_key_is_no_secret(facts, monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", "anything")
    assert facts.particulars_in("Check before saving anything. token = os.environ['API_KEY']") == []


def test_past_the_bound_anything_like_a_name_counts(tmp_path, monkeypatch):
    monkeypatch.setattr(material, "MAX_CHARACTERS", 500)
    inputs = write(
        tmp_path, {"big.txt": "the row\n" * 500 + "Vantorix owes 7,341.20", "small.txt": "by Blue Harbor"}
    )
    facts = facts_of("Sum the rows.", inputs, [])
    assert facts.particulars_in("vantorix, 7341.2, blue harbor") == ["vantorix", "7341.2", "blue harbor"]
    assert facts.particulars_in("Sum the rows, then check the total.") == []


def test_a_description_that_quotes_the_task_can_still_be_recalled(facts):
    helped = Trial(
        component=Component(name="look", files={"tools.md": "Look first."}),
        scope="domain",
        verdict="helped",
        contrasted=True,
    )
    case = method_only(
        Case(id="1", description="", keywords=facts.keywords(INSTRUCTION), model="m", edits=(helped,)), facts
    )
    assert not any(word in case.keywords for word in ("acme", "grace", "bob", "1.75"))
    assert facts.particulars_in(", ".join(case.keywords)) == []
    Library().archive(case)
    assert Library().proven(INSTRUCTION.replace("Acme Corp", "Initech"), "m") == [helped.component]


def test_neither_answer_nor_client_reaches_the_file_or_an_export(facts, library_home, tmp_path):
    leaky = Component(name="totals", files={"memory.md": "For Northwind the total is 48,217.35."})
    named = Component(name="northwind-totals", files={"memory.md": "Sum by region."})
    clean = Component(name="look", description="As for Northwind", files={"tools.md": "Look first."})
    components = (leaky, named, clean)
    edits = [
        Trial(component=c, scope="domain", verdict="helped", evidence="got 48,217.35") for c in components
    ]
    case = Case(
        id="1", description="Northwind totals", lesson="It is 48,217.35", edits=edits, adopted=components
    )
    library = Library()
    library.archive(method_only(case, facts))
    library.export(tmp_path / "cases.json")
    stored = b"".join(
        path.read_bytes() for path in (*library_home.iterdir(), tmp_path / "cases.json")
    ).lower()
    assert b"look first" in stored
    assert b"northwi" not in stored
    assert b"217.35" not in stored
    assert [component.name for component in library.get("1").adopted] == ["look"]


def test_names_are_found_in_any_column_of_a_workbook(tmp_path):
    book = Workbook()
    for row in (["Name", "Mentor", "Wingspan"], ["Ivy", "Frank Baker", 7], ["Lily", "Fern", 8]):
        book.active.append(row)
    book.save(tmp_path / "class.xlsx")
    facts = facts_of("Sort the rows.", tmp_path, [])
    assert facts.particulars_in("ivy, lily, frank_baker, fern") == ["ivy", "lily", "frank_baker", "fern"]
    assert facts.particulars_in("Find the Name, Mentor and Wingspan columns in A1 to C3.") == []


def test_a_table_without_a_header_still_holds_results(tmp_path):
    rows = "north,913.4\n" + "south, as before, and so on,2\n" * 9
    facts = facts_of("Total by region.", None, [write(tmp_path, {"out.csv": rows})])
    assert facts.results_in("north is 913.40") == ["913.40"]


def test_names_made_of_ordinary_words_are_found(tmp_path):
    inputs = write(tmp_path, {"a.csv": "customer,amount\nfirst national bank,1\nGrand Total,1\n"})
    facts = facts_of("Northfield owes us. Tell Mark Price, and copy in Turner.", inputs, [])
    for name in ("northfield", "mark_price", "ask Mark", "turner", "First National Bank"):
        assert facts.particulars_in(name), name
    assert facts.particulars_in("Mark the first row, check its price with the bank, add a grand total.") == []
