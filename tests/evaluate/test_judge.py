"""What the judge and the written checks are shown, and what their word is worth."""

import re

import openpyxl
import pytest
from PIL import Image
from scenes import TOTAL, cast, edit, prefers, says, sums, writes
from scripted import bash, steps

ACT = writes(edit("act", {"tools.md": "Act now."}))
NO_JUDGE = {"models": {"openai/scripted": {"agentic": True, "judges": False}}}
RECOMPUTES = {
    "claim": "The total is the sum of the amounts.",
    "code": "total = sum(float(line.split(',')[1]) for line in list(open('../inputs/sales.csv'))[1:])\n"
    "assert float(open('total.txt').read()) == total, 'off'",
    "spoil": "open('total.txt', 'w').write('1')",
}


def either(plain, when_told):
    return lambda request: steps(request, bash(when_told if "Act now" in request.system else plain), "Done.")


def judged(server):
    return [request.prompt for request in server.requests if request.schema == "ReasonedPreference"]


@pytest.mark.parametrize("right_first", [True, False])
@pytest.mark.parametrize(
    ("task", "right", "wrong"),
    [
        ("List any sales below 10 in low.csv.", "echo client > low.csv", "printf 'client\\nZed' > low.csv"),
        (
            "Save the refunds, if any, as refunds.json.",
            "echo [] > refunds.json",
            """echo '["Zed"]' > refunds.json""",
        ),
        (
            "Drop repeated rows, into clean.csv.",
            "cp sales.csv clean.csv",
            "sed s/1000/Zed/ sales.csv > clean.csv",
        ),
        ("Add trace.log to .gitignore", "echo trace.log > .gitignore", "echo Zed > trace.log"),
        ("In mail.txt, promise plan.xlsx for May.", "echo In May > mail.txt", "echo Zed > mail.txt"),
        ("Draft a reusable letter.txt", "echo 'Dear [Name],' > letter.txt", "echo Dear Zed > letter.txt"),
    ],
)
def test_no_guess_from_the_wording_rules_out_right_work(play, task, right, wrong, right_first):
    def judge(request):
        verdict = prefers("Zed")(request)
        return verdict | {"better": {"A": "B", "B": "A"}[verdict["better"]]}

    agent = either(right, wrong) if right_first else either(wrong, right)
    result, _ = play(cast(agent, ACT, judge=judge), task=task, rounds=1)
    assert (result.status, result.basis) == ("kept_reference" if right_first else "improved", "judged")
    assert result.deliverables and not any("Zed" in path.read_text() for path in result.deliverables)


def test_a_file_that_will_not_open_loses_whatever_the_judge_says(play):
    sound = "python -c \"import docx; docx.Document().save('memo.docx')\""
    result, server = play(
        cast(either("echo text > memo.docx", sound), ACT), task="Write memo.docx.", rounds=1
    )
    assert (result.winner, list(result.selection.disqualified)) == ("probe-behavior", ["reference"])
    assert not judged(server)


def test_the_judge_sees_the_changed_rows_and_not_the_others(play, tmp_path):
    book = openpyxl.Workbook()
    for number in range(1, 3001):
        book.active.append([f"ROW-{number}", number, f"=B{number}*2"])
    book.save(tmp_path / "inputs" / "ledger.xlsx")
    code = "import openpyxl as o; n = 'ledger.xlsx'; b = o.load_workbook(n); b.active['B{}'] = 0; b.save(n)"
    agent = either(*(f'python -c "{code.format(row)}"' for row in (2890, 1777)))
    _, server = play(cast(agent, ACT), task="Post the payment.", rounds=1)
    [prompt] = judged(server)
    assert re.search(
        r"_A>.*B2890 \(ROW-2890.*2890 → 0.*<deliverable_B>.*B1777 \(ROW-1777.*1777 → 0", prompt, re.S
    )
    assert len(prompt) < 5000


def test_the_judge_sees_a_difference_in_the_middle_of_a_long_report(play):
    report = "(seq -f 'Paragraph %g.' 3000; echo We owe {}.; seq -f 'Note %g.' 3000) > report.md"
    agent = either(report.format("nothing"), report.format("much"))
    _, server = play(cast(agent, ACT), task="Write report.md.", rounds=1)
    [prompt] = judged(server)
    assert "-We owe nothing.\n+We owe much." in prompt and len(prompt) < 8000


def test_the_judge_is_told_how_two_charts_differ_and_were_made(play):
    draw = "python -c \"from PIL import Image; Image.new('RGB', (30, 20), '{}').save('chart.png')\""
    agent = either(draw.format("red"), draw.format("blue"))
    result, server = play(cast(agent, ACT, judge=prefers("'blue'")), task="Draw chart.png", rounds=1)
    assert "differ within the box (0, 0, 30, 20)" in judged(server)[0]
    assert Image.open(result.deliverables[0]).getpixel((0, 0)) == (0, 0, 255)


def test_the_judge_has_a_shell_on_copies_and_is_then_asked_in_one_order(play):
    def judge(request):
        if "<output>" not in request.prompt:
            command = "grep -c . inputs/sales.csv; grep -l 48213 ?/total.txt; rm A/* B/*"
            return {"command": command, "comparison": "", "better": ""}
        return {"comparison": "Added up.", "better": re.search(r"exit 0\n4\n(.)/total", request.prompt)[1]}

    result, server = play(cast(sums("51000", TOTAL), ACT, judge=judge))
    assert (result.deliverables[0].read_text().strip(), result.basis) == (TOTAL, "judged")
    assert len(judged(server)) == 2


def test_a_judge_that_never_stops_running_commands_is_said_to_have_failed(play):
    endless = {"command": "ls", "comparison": "", "better": "A"}
    result, _ = play(cast(sums("51000", TOTAL), ACT, judge=lambda _: endless))
    assert "The judge failed" in result.summary and result.basis == "unverified"


def test_a_tie_goes_to_the_edits_that_helped_and_the_open_point_is_told(play):
    def agent(request):
        total = 40 + ("First rule" in request.system) + 2 * ("Second rule" in request.system)
        return steps(request, bash(f"cat sales.csv; expr {total - 7} + 7 > total.txt"), "Done.")

    def judge(request):
        a, b = re.findall(r"--- total.txt\n(\d+)", request.prompt)
        return {"comparison": "", "unsettled": [{"point": "The sum", "a": a, "b": b}], "better": "tie"}

    edits = (
        edit("one", {"tools.md": "First rule."}),
        edit("two", {"memory.md": "Second rule."}, scope="domain"),
    )
    result, _ = play(cast(agent, writes(*edits), judge=judge))
    assert (result.winner, result.basis) == ("final", "unverified")
    [dispute] = result.handover.disputed
    assert dispute.said["final"] == "43" and len(set(dispute.said.values())) == 2


@pytest.mark.parametrize(("first", "second"), [(TOTAL, "51000"), ("51000", TOTAL)])
def test_a_written_check_decides_where_there_is_no_judge(play, first, second):
    script = cast(sums(first, second), ACT, CheckList=lambda _: {"checks": [RECOMPUTES]})
    result, server = play(script, rounds=1, **NO_JUDGE)
    assert (result.deliverables[0].read_text().strip(), result.basis) == (TOTAL, "agreed")
    [asked] = [request for request in server.requests if request.schema == "CheckList"]
    assert "Act now" not in asked.text and not list(result.harness.rglob("*.py"))


@pytest.mark.parametrize("spoil", ["pass", "import os; os.remove('total.txt')", "raise SystemExit(1)"])
def test_a_check_that_never_caught_a_spoiled_copy_does_not_count(play, spoil):
    checks = {"checks": [RECOMPUTES | {"spoil": spoil}]}
    result, _ = play(
        cast(sums("51000", TOTAL), ACT, says("confounded"), CheckList=lambda _: checks), **NO_JUDGE
    )
    assert (result.status, result.basis) == ("kept_reference", "unverified")


def test_the_judge_sees_the_written_checks_and_outranks_them(play):
    script = cast(
        sums("51000", TOTAL), ACT, judge=prefers("51000"), CheckList=lambda _: {"checks": [RECOMPUTES]}
    )
    result, server = play(script)
    assert "does not hold: AssertionError: off" in judged(server)[0]
    assert result.status == "kept_reference" and "does not hold" in result.handover.doubts[0]


def test_a_fact_that_the_judge_left_open_is_settled_by_a_written_check(play):
    undecided = {"comparison": "", "unsettled": [{"point": "The sum", "a": "1", "b": "2"}], "better": "tie"}
    script = cast(
        sums(TOTAL, "51000"), ACT, judge=lambda _: undecided, CheckList=lambda _: {"checks": [RECOMPUTES]}
    )
    result, _ = play(script)
    assert (result.status, result.basis) == ("kept_reference", "agreed")


def test_probes_side_by_side_share_one_set_of_checks(play):
    editor = writes(
        edit("act", {"tools.md": "Act now."}), edit("too", {"memory.md": "Act now!"}, scope="domain")
    )
    _, server = play(cast(sums("51000", TOTAL), editor))
    assert sum(request.schema == "CheckList" for request in server.requests) == 1


@pytest.mark.parametrize(("foreseen", "options"), [(True, NO_JUDGE), (False, {})])
def test_it_can_be_right_to_change_nothing(play, foreseen, options):
    reading = {"saves": ["sales.csv"], "asks": "change", "form": "findings" if foreseen else "plain"}
    agent = either("cat sales.csv", "sed -i s/1000/-1/ sales.csv")
    script = cast(agent, ACT, says("confounded"), prefers("answer.md"), TaskReading=lambda _: reading)
    result, _ = play(script, task="Correct any negative amounts in sales.csv.", rounds=1, **options)
    assert (result.status, result.handover.changed) == ("kept_reference", ())


def test_a_token_in_a_file_that_nobody_opened_is_shown_to_no_model(play, tmp_path):
    (tmp_path / "inputs" / "config.yaml").write_text("service: ghp_" + "madeUp0123" * 3)
    _, server = play(cast(sums("51000", TOTAL), ACT))
    assert "config.yaml" in judged(server)[0] and not any("madeUp" in r.text for r in server.requests)
