import json
import subprocess
import sys

import pytest
from click.testing import CliRunner
from scripted import ScriptedServer, bash, steps

from office_tasks.suite.writer import generate
from optimizer.api.score import score
from optimizer.api.tasks import write_task
from optimizer.cli.commands import score as score_command
from optimizer.cli.commands import tasks as tasks_command
from optimizer.errors import UsageError


def call(module, *arguments):
    return CliRunner().invoke(module.command, list(map(str, arguments)), catch_exceptions=False)


def test_list_names_every_family():
    listed = json.loads(call(tasks_command, "list", "--json").stdout)
    assert "starter/column-total" in [family["name"] for family in listed]
    assert len(call(tasks_command, "list").stdout.splitlines()) == len(listed)


def test_listing_imports_nothing_heavy():
    code = "import sys, optimizer.api.tasks as t; t.list_tasks(); assert 'pydantic' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_written_task_scores_like_the_built_in_one(tmp_path, folder):
    name, instance = "starter/group-totals@7", generate("starter/group-totals", 7)
    written = json.loads(call(tasks_command, "write", name, tmp_path / "a/b", "--json").stdout)
    for task in (name, *written["tasks"]):
        result = json.loads(call(score_command, task, folder(instance.solution), "--json").stdout)
        assert result["score"] == 100
        assert all(check["passed"] for check in result["checks"])
        assert call(score_command, task, folder()).stdout.endswith("Score: 0\n")


def test_writing_overwrites_nothing(folder):
    taken = folder({"starter-sort-list@2/task.md": "mine"})
    for name, target in [("starter/sort-list@1-2", taken), ("starter/sort-list", taken)]:
        with pytest.raises(UsageError, match="already exists"):
            write_task(name, target)
    assert [path.read_text(encoding="utf-8") for path in taken.rglob("*.md")] == ["mine"]
    assert write_task("starter/sort-list@3-4", taken) == [taken / f"starter-sort-list@{n}" for n in (3, 4)]


def test_the_output_folder_of_a_run_is_graded_by_its_deliverables(task_folder, folder):
    out = folder({"result.json": "{}", "deliverables/answer.md": "3"})
    assert score(task_folder([{"kind": "number", "value": 3}]), out).score == 100


def test_wrong_calls(folder, tmp_path):
    for task, files, message in [
        ("starter", folder(), "Name one"),
        ("starter/sort-list", tmp_path / "absent", "not a folder"),
        (folder({"task.md": "Go."}), folder(), "has no grading"),
    ]:
        with pytest.raises(UsageError, match=message):
            score(task, files)


@pytest.fixture
def judge_server():
    """Passes the criterion `good`, fails `bad`, and rambles about any other."""

    def script(request):
        verdict = {"good": "pass", "bad": "fail"}.get(request.prompt.split("<criterion>")[1].split()[0])
        return {"reason": "seen", "verdict": verdict} if verdict else "Hard to say."

    with ScriptedServer(script) as server:
        yield server


def test_the_judge_is_billed_as_grader_and_its_failure_is_unscored(judge_server, task_folder, folder):
    def scored(*criteria):
        task = task_folder([{"kind": "rubric", "criterion": criterion} for criterion in criteria])
        options = ["--judge", "openai/judge", "--api-base", judge_server.url, "--json"]
        done = call(score_command, task, folder({"memo.md": "Dear all"}), *options)
        return done.exit_code, json.loads(done.stdout)

    code, result = scored("good", "bad")
    assert (code, result["score"], result["tokens"]["by_role"]["grader"]) == (0, 50, judge_server.tokens)
    code, result = scored("good", "unclear")
    assert (code, result["score"]) == (1, None)
    assert "the judge failed" in result["reason"]


def test_a_run_that_deleted_an_input_is_graded_for_it(play, folder):
    checks = "checks: [{kind: inputs_unchanged}, {kind: number, value: 3}]"
    task = folder({"task.md": "Count.", "inputs/a.txt": "a b c", "grading/checks.yaml": checks})
    for command, expected in (("cat a.txt", 100), ("rm a.txt", 0)):
        result, _ = play(lambda request, c=command: steps(request, bash(c), "3"), "run", task=task, input=())
        assert score(task, result.out).score == expected


def test_a_folder_of_ours_with_no_deliverables_gets_no_score(folder):
    with pytest.raises(UsageError, match="work with no result yet"):
        score("starter/sort-list@1", folder({".harnessopt-run": "", "result.json": "{}"}))


@pytest.mark.needs("git")
def test_what_the_agent_was_never_given_does_not_count_as_deleted(play, folder):
    checks = "checks: [{kind: inputs_unchanged}, {kind: number, value: 3}]"
    inputs = {"inputs/a.txt": "a b c", "inputs/.gitignore": "*.log", "inputs/old.log": "x"}
    task = folder({"task.md": "Count.", "grading/checks.yaml": checks, **inputs})
    subprocess.run(["git", "init", "-q"], cwd=task / "inputs", check=True)
    result, _ = play(lambda request: steps(request, bash("git add ."), "3"), "run", task=task, input=())
    assert score(task, result.out).score == 100
