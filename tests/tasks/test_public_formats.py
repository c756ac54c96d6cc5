import json
from email.message import EmailMessage

import docx
import openpyxl
import pytest

from office_tasks import load_task, load_tasks, task_names
from office_tasks.suite.content import office_bytes

SETS = {"officebench": 10, "spreadsheetbench-verified": 10, "pif-bench": 1, "liveclawbench": 3}
HIDDEN = ("golden", "reference", "subtasks", "rubric", "task.json", "flawed")


@pytest.mark.parametrize("name", SETS)
def test_every_sample_loads_without_its_answers_and_untouched_scores_0(public, tmp_path, graded, name):
    before = {path: path.stat().st_mtime_ns for path in (public / name).rglob("*")}
    tasks = load_tasks(str(public / name), tmp_path)
    assert len(tasks) == SETS[name]
    for loaded in tasks:
        inputs = loaded.task.inputs
        shown = [str(path.relative_to(inputs)) for path in inputs.rglob("*")] if inputs else []
        assert not [path for path in shown for word in HIDDEN if word in path]
        assert "~/" not in loaded.task.instruction
        assert graded(loaded.name, inputs or {}).score == 0, loaded.name
    assert before == {path: path.stat().st_mtime_ns for path in (public / name).rglob("*")}


def test_every_golden_workbook_scores_100(public, graded):
    root = public / "spreadsheetbench-verified"
    names = task_names(str(root))
    for name in names:
        (golden,) = (root / "spreadsheet" / name.rpartition("#")[2]).glob("*golden.xlsx")
        assert graded(name, {golden.name.replace("golden", "init"): golden.read_bytes()}).score == 100, name
    assert len(names) == 10


def test_a_formula_answer_needs_no_libreoffice(public, graded, no_libreoffice):
    task = public / "spreadsheetbench-verified/spreadsheet/54513"
    book = openpyxl.load_workbook(task / "1_54513_init.xlsx")
    book.worksheets[0]["F8"] = "=34.99*(1-0.55)"
    files = {"1_54513_init.xlsx": office_bytes(book)}
    assert graded(task, files).score == 100


@pytest.mark.parametrize(
    "place",
    [
        {"answer_position": "A1:B1", "answer_sheet": "Q1, Q2"},
        {"answer_position": "'Q1, Q2'!A1,'Q1, Q2'!B:B"},
        {"answer_position": "'Q1, Q2!'A1:B1"},
    ],
)
def test_the_answer_sheet_is_honoured(folder, workbook, graded, place):
    def book(first, second):
        return workbook(First=[[first]], **{"Q1, Q2": [second]})

    entry = {"id": 1, "instruction": "Fill.", "spreadsheet_path": "spreadsheet/1", **place}
    files = {"spreadsheet/1/1_1_init.xlsx": book(1, []), "spreadsheet/1/1_1_golden.xlsx": book(1, ["a", 2.5])}
    root = folder({"dataset.json": json.dumps([entry]), **files})
    answers = [book(9, ["a", "2.501"]), book(1, ["A", 2.5]), book(1, ["a", 2.51])]
    assert [graded(f"{root}#1", {"1_1_init.xlsx": answer}).score for answer in answers] == [100, 0, 0]


def word_file(text):
    document = docx.Document()
    document.add_paragraph(text)
    return office_bytes(document)


def with_event(calendar, start, end):
    event = f"BEGIN:VEVENT\nSUMMARY:Meeting\nDTSTART:{start}\nDTEND:{end}\nEND:VEVENT\nEND:VCALENDAR"
    return calendar.replace("END:VCALENDAR", event)


def test_officebench_tasks_can_be_solved(public, graded):
    tasks = public / "officebench/tasks"
    changed, shortened = (
        openpyxl.load_workbook(tasks / f"{n}/testbed/data/score.xlsx") for n in ("1-5", "1-7")
    )
    changed.active["B21"] = 98
    shortened.active.delete_rows(next(cell.row for cell in shortened.active["A"] if cell.value == "Alice"))
    message = EmailMessage()
    message["Subject"] = "Revenues"
    message.set_content("4,439,044 and 2,212,203", cte="base64")
    paragraph = (tasks / "1-16/testbed/data/random_paragraph.txt").read_text(encoding="utf-8")
    empty = "BEGIN:VCALENDAR\nEND:VCALENDAR"
    solutions = {
        "1-1/0": {"calendar/Bob.ics": with_event(empty, "20240517T103000", "20240517T110000")},
        "1-10/0": {"data/answer.txt": "The difference is 40."},
        "1-11/0": {"data/sorted_score.xlsx": (tasks / "1-11/reference/sorted_score.xlsx").read_bytes()},
        "1-16/0": {"data/random_paragraph.docx": word_file(paragraph)},
        "1-5/0": {"data/score.xlsx": office_bytes(changed)},
        "1-7/0": {"data/score.xlsx": office_bytes(shortened)},
        "2-18/2": {"data/shopping_list.docx": word_file("Apple, cabbage, onion")},
        "2-43/0": {"emails/Bob/revenues.eml": message.as_bytes()},
        "3-8/7": {"data/progress.docx": word_file("5")},
    }
    scores = {name: graded(f"{tasks.parent}#{name}", files).score for name, files in solutions.items()}
    assert scores == dict.fromkeys(solutions, 100)


def test_an_overlapping_meeting_loses_everything(public, graded):
    task = public / "officebench/tasks/1-2"

    def booked(start, end):
        calendars = (task / "testbed/calendar").iterdir()
        return {
            f"calendar/{p.name}": with_event(p.read_text(encoding="utf-8"), start, end) for p in calendars
        }

    assert graded(task, booked("20240501T020000", "20240501T030000")).score == 100
    clash = graded(task, booked("20240501T000000", "20240501T235900"))
    assert (clash.score, clash.share_passed) == (0, 50)


def test_pif_bench_is_all_pass_with_the_share_beside_it(public, graded, tmp_path):
    loaded = load_task(f"{public}/pif-bench#daf-grant-gala-table-request", tmp_path)
    name = "halvorsen-grant-memo-and-reply.md"
    assert name in loaded.task.instruction
    assert "PASS if" not in loaded.task.instruction

    async def judge(prompt, schema):
        return schema(reason="", verdict="fail" if "None of the Kestrel grant goes" in prompt else "pass")

    result = graded(loaded.name, {name: "A memo."}, judge=judge)
    assert (result.score, result.share_passed) == (0, 91.67)
    assert [check.name[:16] for check in result.checks if not check.passed] == ["C-001 (red line)"]


def test_a_legal_criterion_sees_only_its_own_deliverables(folder, graded):
    criteria = [
        {"id": n, "title": n, "match_criteria": "PASS", "deliverables": [n]} for n in ("memo", "list")
    ]
    matter = {
        "instructions": "Draft.",
        "deliverables": {"memo": "m.md", "list": "l.md"},
        "criteria": criteria,
    }
    seen = []

    async def judge(prompt, schema):
        seen.append(("first text" in prompt, "second text" in prompt))
        return schema(reason="", verdict="pass")

    task = folder({"task.json": json.dumps(matter), "documents/a.txt": "a"})
    assert graded(task, {"m.md": "first text", "l.md": "second text"}, judge=judge).score == 100
    assert sorted(seen) == [(False, True), (True, False)]


def test_a_research_report_is_weighted_by_dimension(public, graded):
    async def judge(prompt, schema):
        return schema(reason="", rating=2 if "Proposes a novel analytical framework" in prompt else 4)

    task = f"{public}/liveclawbench#defi-systemic-risk-contagion"
    assert graded(task, {"output/report.md": "word " * 499}, judge=judge).score == 0
    result = graded(task, {"output/report.md": "word " * 500}, judge=judge)
    assert result.score == pytest.approx(100 - 100 * 0.5 * 0.275 / 2, abs=0.01)
