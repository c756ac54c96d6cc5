"""What the page and the terminal tell first, and that it never claims more than the evidence."""

import pytest
from months import ACT, helped_in, months, on_months
from pages import Page
from scenes import INSTRUCTION, TOTAL, cast, edit, narrates, prefers, sales, says, sums, works, writes
from scripted import Failure, ScriptedServer, bash, steps

from optimizer import optimize, resume, run
from optimizer.cli.terminal import print_result
from optimizer.recipes import Recipe
from optimizer.report.diffs import first_change
from optimizer.report.names import renamed
from optimizer.support.text import dollars

CHECK = f"grep -q {TOTAL} total.txt"


@pytest.fixture
def told(capsys):
    """Asserts that the page's first screen and the terminal both say each thing. Gives the page."""

    def told(result, *things):
        print_result(result)
        page, terminal = Page(result.out / "report.html"), " ".join(capsys.readouterr().out.split())
        for thing in things:
            assert thing in page.top and thing in terminal
        assert not page.dead_links
        page.terminal = terminal
        return page

    return told


def is_green(page):
    return "badge good" in page.html.partition("</header>")[0]


def test_a_checked_gain_is_told_in_the_files_own_words(play, told):
    result, _ = play(cast(sums("51000", TOTAL), writes(ACT)), check=CHECK)
    page = told(
        result,
        "Delivered total.txt, better than the first attempt.",
        INSTRUCTION,
        f"First attempt: `{CHECK}` failed with exit code 1.",
        f"total.txt has “{TOTAL}” where the first attempt had “51000”.",
        "It was tested by your own check",
    )
    assert is_green(page)
    assert not [word for word in ("rollout", "probe", "reference") if word in page.top]


@pytest.mark.parametrize(
    ("score", "full"), [(0, False), (0.2, False), (40, False), (True, True), (100, True)]
)
def test_a_metric_below_full_marks_is_not_a_green_success(play, told, score, full):
    result, _ = play(cast(works), "run", metric=lambda task, workspace: score)
    page = told(result, "It was tested by your own check" if full else "A score is not a pass")
    assert is_green(page) == full


def test_a_set_that_its_grading_marks_down_is_not_a_green_success(tmp_path, told):
    right, wrong = (f"{{kind: number, file: total.txt, value: {value}}}" for value in (TOTAL, 1))
    for name, checks in {"good": right, "half": f"{right}, {wrong}"}.items():
        task = sales(tmp_path / "tasks" / name / "inputs").parent
        (task / "task.md").write_text(INSTRUCTION, encoding="utf-8")
        (task / "grading").mkdir()
        (task / "grading" / "checks.yaml").write_text(f"checks: [{checks}]", encoding="utf-8")
    with ScriptedServer(cast(works)) as server:
        batch = run(tmp_path / "tasks", use_grading=True, out=tmp_path / "out", **server.options)
    assert not is_green(told(batch, "Results below full marks in your metric or grading: 1 of 2."))
    assert [is_green(Page(task.out / "report.html")) for task in batch.tasks] == [True, False]


def test_a_win_by_a_tie_is_not_called_better_and_an_edit_left_out_says_why(play, told):
    result, _ = play(cast(sums("12", "13"), writes(ACT)))
    page = told(result, "Nothing that the evidence shows.", "The judge saw a tie with the first attempt")
    assert result.status == "improved" and "better than" not in page.top and not is_green(page)
    why = "No harness with this edit was accepted over the one that is handed over."
    assert why in page.text and why in page.terminal


def test_a_file_is_better_than_none_even_if_the_judge_saw_a_tie(play, told):
    def agent(request):
        return works(request) if "Act now" in request.system else narrates(request)

    told(
        play(cast(agent, writes(ACT)))[0],
        "First attempt: the task asks for total.txt, which was never written.",
    )


def test_a_recipe_that_ships_worse_work_does_not_call_it_better(play, told):
    result, _ = play(
        cast(sums(TOTAL, "51000"), writes(ACT), judge=prefers(TOTAL)), recipe=Recipe(select=False, rounds=1)
    )
    assert result.winner != "reference"
    assert "better than the first attempt" not in told(result, "First attempt did better than").top


def test_each_rival_has_its_reason(play, told):
    def agent(request):
        return narrates(request) if "Only talk" in request.system else sums(TOTAL, "51000")(request)

    editor = writes(ACT, edit("talk", {"memory.md": "Only talk."}, scope="domain"))
    result, _ = play(cast(agent, editor, says("hurt"), prefers(TOTAL)), rounds=1)
    page = told(result, "Delivered total.txt from the first attempt.", "2 later attempts did no better")
    for reason in ("calling the delivered work A and attempt 2 B", "Attempt 3: the task asks for total.txt"):
        assert reason in page.text and reason in page.terminal


def looks(request):
    return steps(request, bash("cat sales.csv"), "Done.")


def test_looking_and_saying_done_is_no_delivery_where_a_file_was_wanted(play, told):
    result, _ = play(cast(looks), "run", task="Tidy sales.csv")
    assert (result.status, result.exit_code) == ("no_deliverable", 1)
    told(result, "Not delivered")


def test_a_reply_is_the_delivery_where_a_question_was_asked(play):
    result, _ = play(cast(looks), "run", task="Is sales.csv tidy?")
    assert (result.status, result.failures) == ("completed", ())


def test_a_reply_that_could_not_be_weighed_is_told_as_no_work(play, told):
    result, _ = play(cast(looks, TaskReading=lambda _: Failure(401)), "run", task="Tidy sales.csv")
    assert (result.status, [each.role for each in result.failures]) == ("completed", ["task reader"])
    assert not is_green(
        told(result, "Unverified", "No file was made or changed.", "Nothing checked the work.")
    )


def test_a_set_tells_of_tasks_in_which_no_file_was_made(tmp_path, told):
    with ScriptedServer(looks) as server:
        batch = run("Tidy sales.csv", each=months(tmp_path / "in", 2), out=tmp_path / "out", **server.options)
    told(batch, "no file was made or changed", "Results that nothing confirms: 2 of 2.")


def test_money_comes_first_and_is_compared_with_money(play, told):
    prices = {
        "openai/scripted": {"input_price": 0.1, "output_price": 0.1},
        "openai/dear": {"input_price": 30, "output_price": 30},
    }
    result, _ = play(cast(sums("51000", TOTAL), writes(ACT)), editor="openai/dear", models=prices)
    times = result.usd / result.reference.usd
    assert times > 10 * result.tokens.total / result.reference.tokens
    page = told(
        result, f"That is {times:,.0f} times the {dollars(result.reference.usd)} of the first attempt"
    )
    assert f"Cost {dollars(result.usd)} for" in page.top


def test_an_edit_is_shown_as_it_is(play):
    text = "Act now. /tmp is read-only, and so is /home/shared/rates."
    result, _ = play(
        cast(sums("51000", TOTAL), writes(edit("act", {"tools.md": text})), judge=prefers(TOTAL))
    )
    assert f'<div class="added">{text}</div>' in Page(result.out / "report.html").html


def test_a_key_is_left_out_of_a_quoted_difference_that_is_cut(play, told):
    key = "sk-" + "A1b2C3d4" * 5

    def agent(request):
        line = "new" if "Act now" in request.system else f"{'old ' * 14}{key}"
        return steps(request, bash(f"echo {line} > total.txt"), "Done.")

    page = told(
        play(cast(agent, writes(ACT), judge=prefers("new")), rounds=1)[0], "total.txt has “new” where"
    )
    assert key[:8] not in page.html + page.terminal


def test_evidence_links_to_the_guards_own_action(play):
    guard = "def after_tool(event):\n    return {'action': 'note', 'text': 'Mind the header.'}\n"

    result, _ = play(cast(works, writes(edit("hint", {"guards/hint.py": guard}))), rounds=1)
    assert "#probe-behavior.probe-behavior.1.guard-1" in Page(result.out / "report.html").links


def test_a_set_tells_its_gain_and_cost_and_shows_its_harness(tmp_path, told):
    batch, _ = on_months(tmp_path, cast(helped_in(1, 2, 3, 4), writes(ACT)), check="test -s total.txt")
    page = told(
        batch,
        "Deploy the learned harness.",
        "Starting harness: `test -s total.txt` failed",
        "Results tested by your own check or grading: 4 of 4.",
        f"{batch.tokens.total:,} tokens, at an unknown price",
    )
    assert "Deploy, on thin evidence" in page.top and not is_green(page)
    assert all(
        (batch.harness / name).read_text().split("\n")[0] in page.text
        for name in ("tools.md", "guardrails.md")
    )
    assert all("../../report.html" in Page(task.out / "report.html").links for task in batch.tasks)


def test_a_set_that_learned_nothing_has_no_before_and_after(tmp_path):
    batch, _ = on_months(tmp_path, cast(works), count=3, check="test -s total.txt")
    assert "100, of 100\n" in batch.summary and " after" not in batch.summary


@pytest.mark.parametrize("command", [run, optimize])
def test_resuming_a_moved_set_tells_where_its_files_are_now(tmp_path, told, command):
    batch, _ = on_months(tmp_path, cast(works), count=2, command=command)
    again = resume(batch.out.rename(tmp_path / "moved"))
    told(again, INSTRUCTION)
    assert str(batch.out) not in again.model_dump_json()
    assert [task.deliverables[0].is_file() for task in again.tasks] == [True, True]


def test_a_set_of_plain_runs_is_as_sure_as_its_weakest_task(tmp_path, told):
    batch, _ = on_months(tmp_path, cast(works), command=run)
    page = told(batch, "Results that nothing confirms: 4 of 4.")
    assert page.top.startswith("Unverified")
    assert "../../report.html" in Page(batch.tasks[0].out / "report.html").links


@pytest.mark.parametrize(
    ("stored", "shown"),
    [
        ("Against reference: no file.", "Against the first attempt: no file."),
        ("For probe-domain-r2@0003: it is.", "For the trial of edits to know-how (task 3, round 2): it is."),
        ("The reference in final-r2.txt is final.", "The reference in final-r2.txt is final."),
    ],
)
def test_ids_are_replaced_and_plain_words_are_not(stored, shown):
    assert renamed(stored) == shown


@pytest.mark.parametrize(
    ("diff", "change"),
    [
        ("@@\n head\n-total 10\n+total 12", ("", "total 10", "total 12", False)),
        ("(lost: 1 chart)\nSheet!B1 (As of): 3 → 4", ("Sheet!B1 (As of)", "3", "4", True)),
        ("@@\n+Note: a → b", ("", "", "Note: a → b", False)),
        ("(the same text, but the files differ)", None),
    ],
)
def test_the_first_change_of_a_difference(diff, change):
    assert first_change(diff) == change
