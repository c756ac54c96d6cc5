"""`run` over several tasks, against a scripted server."""

import json
import re
import threading

import pytest
from click.testing import CliRunner
from scenes import (
    INSTRUCTION,
    sales,
    works,
)
from scripted import Failure, ScriptedServer

from optimizer import optimize, resume, run
from optimizer.cli.main import cli
from optimizer.errors import UsageError
from optimizer.runs.result import Result, RunFailedError


@pytest.fixture
def tasks(tmp_path):
    """Makes a folder of tasks that differ in a number, which `number` reads off a request."""

    def make(count):
        for index in range(1, count + 1):
            folder = tmp_path / "set" / f"secretname-{index}"
            sales(folder / "inputs")
            (folder / "task.md").write_text(f"{INSTRUCTION} Batch {index}.", encoding="utf-8")
        return tmp_path / "set"

    return make


@pytest.fixture
def stream(tasks, tmp_path):
    def go(count, script, command=run, **options):
        with ScriptedServer(script) as server:
            return command(tasks(count), out=tmp_path / "out", **server.options, **options), server

    return go


def number(request):
    return int(re.search(r"Batch (\d)", request.text)[1])


def test_the_budget_holds_over_the_stream_and_across_resume(tasks, tmp_path):
    with ScriptedServer(works) as server:
        batch = run(tasks(9), out=tmp_path / "out", budget_tokens=2000, **server.options)
        (batch.out / "result.json").unlink()
        again = resume(batch.out)
    assert again.tokens.total == batch.tokens.total == server.tokens <= 2000
    assert batch.budget_spent and (batch.tasks[0].status, batch.tasks[-1].status) == (
        "completed",
        "not_started",
    )
    assert not batch.tasks[-1].out.exists()


def test_the_first_task_runs_alone_and_the_rest_within_the_limit(stream):
    pair, lock, active, seen = threading.Barrier(2, timeout=60), threading.Lock(), set(), []

    def agent(request):
        with lock:
            active.add(number(request))
            seen.append(set(active))
        if request.turn == 0 and number(request) > 1:
            pair.wait()
        if request.turn == 1:
            with lock:
                active.remove(number(request))
        return works(request)

    batch, _ = stream(5, agent, concurrency=2)
    assert {task.status for task in batch.tasks} == {"completed"}
    assert max(map(len, seen)) == 2 and all(each == {1} for each in seen if 1 in each)


def test_failed_tasks_sink_no_other_and_resume_pays_only_for_them(tasks, tmp_path):
    folder, refusing = tasks(3), [2]
    (folder / "secretname-1" / "task.toml").write_text("not toml", encoding="utf-8")
    with ScriptedServer(lambda r: Failure(400, "no") if number(r) in refusing else works(r)) as server:
        batch = run(folder, out=tmp_path / "out", **server.options)
        assert [task.status for task in batch.tasks] == ["failed", "failed", "completed"]
        assert "task.toml" in batch.tasks[0].error and batch.resumable
        (folder / "secretname-1" / "task.toml").unlink()
        refusing.clear()
        server.requests.clear()
        batch = resume(batch.out)
    assert {task.status for task in batch.tasks} == {"completed"} and not batch.resumable
    assert set(map(number, server.requests)) == {1, 2} and batch.tokens.total == server.tokens


@pytest.mark.parametrize(("status", "calls"), [(401, 1), (400, 12)])
def test_a_wrong_key_stops_at_once_and_other_refusals_soon(tasks, tmp_path, status, calls):
    with ScriptedServer(lambda r: Failure(status)) as server, pytest.raises(RunFailedError) as raised:
        run(tasks(5), out=tmp_path / "out", **server.options)
    batch = raised.value.result
    assert (len(server.requests), batch.status, batch.exit_code) == (calls, "failed", 1)
    assert batch.tasks[-1].status == "not_started"


def test_the_command_prints_the_fixed_keys(tasks, tmp_path):
    with ScriptedServer(works) as server:
        options = ["--model", "openai/scripted", "--api-base", server.url, "--out", str(tmp_path / "out")]
        done = CliRunner().invoke(cli, ["run", *map(str, tasks(2).iterdir()), *options, "--json"])
    result = json.loads(done.stdout)
    assert (done.exit_code, result["status"], result["tokens"]["total"]) == (0, "completed", server.tokens)
    assert [(r["stage"], r["files"].endswith("files")) for r in result["rollouts"]] == [
        ("reference", True)
    ] * 2


def test_one_task_named_twice_is_one_run(tasks, tmp_path):
    folder = tasks(1)
    with ScriptedServer(works) as server:
        assert isinstance(
            run(folder, folder / "secretname-1", out=tmp_path / "out", **server.options), Result
        )


@pytest.mark.parametrize(
    ("given", "options", "message"),
    [
        (("write", "a", "memo"), {}, "^If this is an instruction, quote it: 'write a memo'"),
        (("summarize", "office"), {"input": "."}, "quote it"),
        (("Write a memo", "b.csv"), {"input": "a.csv"}, "--input before each"),
        (("starter/sort-table", "starter/sort-tabel"), {}, r"Did you mean starter/sort-table\?[^:]*$"),
        (("starter/sort-table@1", "starter/sort-table@2"), {"input": "."}, "own inputs"),
        (("starter",), {"reference": "log.json"}, "record of one task"),
        (("starter",), {"harness": "no-such-harness"}, "no-such-harness"),
        (("starter",), {"concurrency": 0}, "concurrency"),
        ((), {}, "Name a task"),
    ],
)
def test_a_wrong_call_is_explained_and_leaves_no_folder(tmp_path, given, options, message):
    with ScriptedServer(works) as server, pytest.raises(UsageError, match=message):
        optimize(*given, out=tmp_path / "out", **server.options, **options)
    assert not (tmp_path / "out").exists()
