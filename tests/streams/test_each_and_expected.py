"""`--each` and `--expected`, and `score` on a set."""

import json
import subprocess

import pytest
from click.testing import CliRunner
from months import ACT, LOOK, delivered, helped_in, month_of, months, on_months, right_totals, total
from scenes import ADD_UP, CAPABLE, INSTRUCTION, cast, prefers, works, writes
from scripted import ScriptedServer, bash, steps

from harness_components.load import base, load
from optimizer import optimize, run, score
from optimizer.cli.main import cli
from optimizer.errors import UsageError


def by_heart(request):
    """Told to act, it recites the sums of the months that the harness was made from."""
    said = total(min(month_of(request) or 1, 3)) if "Act now" in request.system else "0"
    return steps(request, LOOK, bash(f"echo {said} > total.txt"), "Done.")


def test_expected_outputs_expose_a_harness_that_only_memorizes(tmp_path):
    expected = right_totals(tmp_path / "right", 1, 2, 3, 4)
    batch, _ = on_months(tmp_path, cast(by_heart, writes(ACT)), expected=expected, **CAPABLE)
    held = batch.holdout
    assert (held.measure, held.before, held.after) == ("the match with your expected outputs", 0, 0)
    assert not held.deploy and load(batch.harness) == base() and batch.candidate.is_dir()
    assert [task.basis for task in batch.tasks] == [*["checked"] * 3, "unverified"]
    graded = score(folder=batch.out, expected=expected)
    assert ([each.score for each in graded.tasks], graded.score) == ([100, 100, 100, 0], 75)


def test_the_editor_reads_the_differences_and_instances_may_lack_an_example(tmp_path):
    expected = right_totals(tmp_path / "right", 1, 3)
    script = cast(helped_in(1, 2, 3, 4), writes(ACT))
    batch, server = on_months(tmp_path, script, expected=expected, holdout=2, **CAPABLE)
    assert any("total.txt differs from the expected output" in request.text for request in server.requests)
    assert batch.holdout.measure.startswith("on 1 task, the match with your expected outputs; on 1")
    graded = score(folder=batch.out, expected=expected)
    assert (graded.holdout.before, graded.holdout.after, graded.passed_over) == (
        0,
        100,
        ("month-2", "month-4"),
    )


@pytest.mark.parametrize("place", ["months/right", "months/month-1/right", "shared/right"])
@pytest.mark.parametrize("command", [run, optimize])
def test_expected_files_never_reach_the_agent(tmp_path, place, command):
    months(tmp_path / "months", 2)
    (tmp_path / "shared").mkdir()
    (tmp_path / "shared" / "rates.txt").write_text("Rate 7", encoding="utf-8")
    expected = right_totals(tmp_path / place, 1, 2)
    (tmp_path / "shared" / "link").symlink_to(expected)

    def agent(request):
        return steps(request, bash("grep -R '' ."), "Done.")

    options = {"expected": expected, "input": tmp_path / "shared", **CAPABLE}
    batch, server = on_months(tmp_path, cast(agent), command=command, **options)
    seen = [request.text for request in server.requests if request.last.count("shared/rates.txt:Rate 7")]
    assert len(batch.tasks) == 2 and seen and all("./sales.csv:client" in text for text in seen)
    assert not any(total(1) in text or total(2) in text for text in seen)


@pytest.mark.needs("git")
def test_expected_files_are_not_in_the_history_of_a_repository_either(tmp_path):
    project = months(tmp_path / "months", 1) / "month-1"
    (project / "right").mkdir()
    (project / "right" / "total.txt").write_text(total(1), encoding="utf-8")
    for command in ("init -q", "add -A", "-c user.name=a -c user.email=a@example.com commit -qm first"):
        subprocess.run(["git", *command.split()], cwd=project, check=True)

    def agent(request):
        return steps(request, bash("git log -p; git show HEAD:right/total.txt"), bash(ADD_UP), "Done.")

    with ScriptedServer(agent) as server:
        result = run(
            INSTRUCTION, input=project, expected=project / "right", out=tmp_path / "out", **server.options
        )
    assert total(1) not in server.requests[1].text
    assert (result.basis, result.handover.checks) == ("checked", ("total.txt has the expected content.",))
    assert score(folder=result.out, expected=project / "right").score == 100


def test_free_prose_goes_to_the_judge_as_an_example(tmp_path):
    example = "Sales were steady over the month, and the clinic remains our smallest account by far."
    (tmp_path / "right" / "month-1").mkdir(parents=True)
    (tmp_path / "right" / "month-1" / "total.txt").write_text(example, encoding="utf-8")

    def agent(request):
        words = "sound words" if "Act now" in request.system else "other words"
        return steps(request, LOOK, bash(f"echo {words} > total.txt"), "Done.")

    script = cast(agent, writes(ACT), judge=prefers("sound"))
    batch, server = on_months(tmp_path, script, 1, expected=tmp_path / "right", **CAPABLE)
    assert (batch.tasks[0].basis, delivered(batch.tasks[0])) == ("judged", ["sound words"])
    assert {request.schema for request in server.requests if example in request.text} == {
        "ReasonedPreference"
    }


def test_files_and_odd_names_are_instances_in_natural_order_and_litter_is_not(tmp_path):
    each = tmp_path / "in"
    (each / "__MACOSX").mkdir(parents=True)
    names = ["Week 2 @home.csv", "week 10.csv", "week 10.txt"]
    for name in (*names, ".DS_Store", "~$week.xlsx", "Thumbs.db", "rates.csv"):
        (each / name).write_text("a\n", encoding="utf-8")
    for name in ("Week 2 @home", "week 10.txt"):
        (tmp_path / "right" / name).mkdir(parents=True)
        (tmp_path / "right" / name / "list.txt").write_text(f"rates.csv\n{names[0]}", encoding="utf-8")

    def agent(request):
        return steps(request, bash('found=$(ls | sort -f); echo "$found" > list.txt'), "Done.")

    options = {"each": each, "input": each / "rates.csv", "expected": tmp_path / "right", "out": each / "out"}
    with ScriptedServer(agent) as server:
        batch = run("List the files in list.txt.", **options, **server.options)
    assert [task.task for task in batch.tasks] == names
    assert [delivered(task) for task in batch.tasks] == [[f"rates.csv\n{name}"] for name in names]
    assert [task.basis for task in batch.tasks] == ["checked", "unverified", "unverified"]
    assert "week 10.txt: list.txt differs" in batch.summary.partition("There are doubts")[2]


def test_a_run_over_a_set_fails_if_any_instance_delivered_nothing(tmp_path):
    def agent(request):
        return steps(request, LOOK, "I cannot." if month_of(request) == 2 else bash(ADD_UP), "Done.")

    batch, _ = on_months(tmp_path, agent, 3, command=run, output="total.txt")
    assert (batch.status, batch.exit_code) == ("completed", 1)
    assert "tasks/0002  month-2: total.txt was not written." in batch.summary


@pytest.mark.parametrize(
    ("made", "options", "message"),
    [
        ([], {"each": "empty"}, "holds no instance"),
        ([], {"each": "absent"}, "cannot be listed"),
        (["months/month-3/.keep"], {}, "month-3 holds no file"),
        ([], {"holdout": 2}, "leaves no task to learn from"),
        ([], {"holdout": -1}, "holdout"),
        ([], {"use_grading": True}, "--use-grading needs"),
        ([], {"input": "absent.csv"}, "does not exist"),
        (["sales.csv"], {"input": "sales.csv"}, "Two inputs are named sales.csv"),
        (["right/month-7/total.txt"], {"expected": "right"}, "matches no instance.*month-1, month-2"),
        (["right/total.txt"], {"expected": "right"}, "must lie in a subfolder"),
        (["months/a.csv", "months/a.txt", "right/a/x"], {"expected": "right"}, "fits several"),
        ([], {"expected": "empty"}, "holds no expected output"),
        ([], {"expected": "months"}, "lies in the folder of --expected"),
        (["right/month-1/x"], {"expected": "right", "mount": "right/month-1"}, "must not see"),
        ([], {"task": "starter/sort-list"}, "goes with one instruction"),
        ([], {"task": "starter/sort-list", "each": None, "holdout": 1}, "leaves no task"),
    ],
)
def test_a_wrong_call_is_explained_and_leaves_no_folder(tmp_path, monkeypatch, made, options, message):
    monkeypatch.chdir(tmp_path)
    months(tmp_path / "months", 2)
    (tmp_path / "empty").mkdir()
    for name in made:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("1", encoding="utf-8")
    options = {"each": "months", "task": INSTRUCTION, **options}
    with ScriptedServer(works) as server, pytest.raises(UsageError, match=message):
        optimize(options.pop("task"), out="out", **server.options, **options)
    assert not (tmp_path / "out").exists() and not server.requests


@pytest.fixture
def graded_tasks(tmp_path):
    """Task folders whose names sort differently as text: 10 comes before 2."""
    for number in (1, 2, 10):
        task = tmp_path / "set" / f"task-{number}"
        (task / "grading").mkdir(parents=True)
        (months(tmp_path / f"made-{number}", number) / f"month-{number}").rename(task / "inputs")
        (task / "task.md").write_text(INSTRUCTION, encoding="utf-8")
        checks = f"checks: [{{kind: number, file: total.txt, value: {total(number)}}}]"
        (task / "grading" / "checks.yaml").write_text(checks, encoding="utf-8")
    return tmp_path / "set"


@pytest.mark.parametrize("use_grading", [False, True])
def test_score_grades_an_optimized_set_and_its_held_out_runs(graded_tasks, tmp_path, use_grading):
    with ScriptedServer(cast(helped_in(1, 10), writes(ACT))) as server:
        batch = optimize(
            graded_tasks, out=tmp_path / "out", use_grading=use_grading, **server.options, **CAPABLE
        )
    assert batch.holdout.instances == (str(graded_tasks / "task-10"),)
    assert (batch.holdout.measure == "the tasks' own grading") == use_grading
    moved = batch.out.rename(tmp_path / "moved")
    assert score(graded_tasks / "task-10", moved / "tasks" / "0003").score == 100
    lines = CliRunner().invoke(cli, ["score", str(graded_tasks), str(moved)]).stdout.splitlines()
    assert [line.split()[0] for line in lines[:3]] == ["100", "0", "100"]
    assert lines[3:] == [
        "One run on 1 held-out task: 0 with the starting harness, 100 after learning.",
        "Mean: 66.67",
    ]
    found = json.loads(CliRunner().invoke(cli, ["score", str(graded_tasks), str(moved), "--json"]).stdout)
    assert (found["score"], found["holdout"]["before"], found["holdout"]["after"]) == (66.67, 0, 100)


def test_score_counts_a_task_that_never_ran_as_zero(graded_tasks, tmp_path):
    with ScriptedServer(works) as server:
        batch = run(graded_tasks, out=tmp_path / "out", budget_tokens=1200, concurrency=1, **server.options)
    found = score(graded_tasks, batch.out)
    assert (batch.tasks[-1].status, batch.exit_code, found.holdout) == ("not_started", 1, None)
    assert (found.tasks[0].score, found.tasks[-1].score, found.tasks[-1].reason) == (
        100,
        0,
        "It delivered nothing.",
    )
    with pytest.raises(UsageError, match="holds no task of starter"):
        score("starter", batch.out)
