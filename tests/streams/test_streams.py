"""Several tasks through the real loop, against a scripted server."""

import json
import re
import threading

import pytest
from click.testing import CliRunner
from scenes import (
    ADD_UP,
    INSTRUCTION,
    TOTAL,
    cast,
    edit,
    narrates,
    prefers,
    sales,
    skill,
    sums,
    works,
    writes,
)
from scripted import Failure, ScriptedServer, bash, call, steps

from case_library import Library
from harness_components.load import base, load
from optimizer import optimize, resume, run
from optimizer.cli.main import cli
from optimizer.errors import UsageError
from optimizer.runs.result import Result, RunFailedError
from optimizer.streams.batch import Batch

ACT = edit("act", {"tools.md": "Act now."})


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
    def go(count, script, command=optimize, **options):
        with ScriptedServer(script) as server:
            return command(tasks(count), out=tmp_path / "out", **server.options, **options), server

    return go


def number(request):
    return int(re.search(r"Batch (\d)", request.text)[1])


def acts_when_told(request):
    return works(request) if "Act now" in request.system else narrates(request)


def at_first(*edits):
    """An editor that has something to say about the first task alone."""
    return lambda request: (writes(*edits) if number(request) == 1 else writes())(request)


def test_a_stream_learns_checks_and_bills_everything(stream, library_home):
    batch, server = stream(4, cast(acts_when_told, at_first(ACT)), library=False)

    assert [task.status for task in batch.tasks] == ["improved", *["kept_reference"] * 3]
    assert (batch.status, batch.exit_code, batch.adopted) == ("improved", 0, ("act",))
    assert "Act now." in load(batch.out / "harness").files["tools.md"]
    [act] = batch.components
    assert (act.standing, act.made_from) == ("helped_on_several", batch.tasks[0].task)
    assert [(c.task, c.verdict, c.reused) for c in act.checks] == [
        (task.task, "helped", False) for task in batch.tasks[1:3]
    ]
    assert batch.tokens.total == server.tokens == sum(t.tokens for t in batch.tasks) + batch.check_tokens
    assert batch.check_tokens > sum(r.tokens for r in batch.rollouts if r.stage == "check") > 0
    page = (batch.out / "report.html").read_text(encoding="utf-8")
    assert "helped on several" in page and 'href="tasks/0004/report.html"' in page
    assert str(batch.out.parent) not in page
    assert not list(library_home.glob("library*")) and Library(batch.out / "library.db").count() == 4
    assert not any("secretname" in str(path) for path in batch.out.rglob("*"))
    assert not any("secretname" in request.text for request in server.requests)
    assert Batch.model_validate_json((batch.out / "result.json").read_bytes()) == batch == resume(batch.out)


def test_a_contrast_that_is_paid_for_is_not_run_again(stream):
    batch, _ = stream(2, cast(acts_when_told, writes(ACT)), recipe="paper")
    [act] = batch.components
    assert (act.standing, [c.reused for c in act.checks], batch.check_tokens) == (
        "helped_on_several",
        [True],
        0,
    )


def test_carried_unharmed_is_told_apart_from_helped(stream):
    def agent(request):
        return acts_when_told(request) if number(request) == 1 else works(request)

    batch, _ = stream(2, cast(agent, at_first(ACT)))
    [act] = batch.components
    assert (act.standing, act.checks[0].verdict) == ("carried_unharmed", "no_effect")
    assert "carried into play on 1 task, unharmed" in batch.summary


def test_a_role_that_failed_is_named_in_the_summary(stream):
    batch, _ = stream(2, cast(sums("51000", TOTAL), at_first(ACT), judge=lambda request: "rubbish"))
    assert "The judge failed on 1 task." in batch.summary


def test_what_the_blind_judge_finds_harmful_elsewhere_is_left_out(stream):
    def agent(request):
        if number(request) == 1:
            return acts_when_told(request)
        return (
            steps(request, bash("echo 3 > total.txt"), "Done.")
            if "Act now" in request.system
            else works(request)
        )

    batch, _ = stream(2, cast(agent, at_first(ACT), judge=prefers(TOTAL)))
    [act] = batch.components
    assert (act.standing, act.hurt_on) == ("left_out", (batch.tasks[1].task,))
    assert "judge preferred" in act.checks[0].evidence
    assert load(batch.out / "harness") == base()


def test_what_never_comes_into_play_is_pruned_at_no_cost(stream):
    def agent(request):
        if number(request) > 1:
            return works(request)
        using = steps(request, call("skill", name="sums"), bash(ADD_UP), "Done.")
        return using if "sums" in request.system else narrates(request)

    batch, _ = stream(2, cast(agent, at_first(edit("sums", skill("sums", "Add up with code.")))))
    assert batch.tasks[1].adopted == ("sums",)
    assert (batch.adopted, batch.check_tokens) == ((), 0)
    assert "never came into play" in batch.components[0].reason


def test_without_another_task_the_summary_says_that_nothing_was_checked(stream):
    script = cast(acts_when_told, at_first(ACT))
    batch, _ = stream(2, lambda r: Failure(400, "refused") if "Batch 2" in r.text else script(r))
    assert [task.status for task in batch.tasks] == ["improved", "failed"]
    assert not batch.adopted and "no such task was available" in batch.summary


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

    batch, _ = stream(5, agent, run, concurrency=2)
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


@pytest.mark.parametrize(("status", "calls"), [(401, 1), (400, 3)])
def test_a_wrong_key_stops_at_once_and_other_refusals_soon(tasks, tmp_path, status, calls):
    with ScriptedServer(lambda r: Failure(status)) as server, pytest.raises(RunFailedError) as raised:
        run(tasks(5), out=tmp_path / "out", **server.options)
    batch = raised.value.result
    assert (len(server.requests), batch.status, batch.exit_code) == (calls, "failed", 1)
    assert batch.tasks[-1].status == "not_started"


def test_a_manual_editor_holds_the_stream_at_its_task(stream):
    batch, _ = stream(2, cast(works), editor="manual")
    assert [task.status for task in batch.tasks] == ["waiting_for_editor", "not_started"]
    assert f"harnessopt resume {batch.out}\n" in batch.summary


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
