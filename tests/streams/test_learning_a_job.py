"""`optimize` over a set: one harness, proved on the instances that no editor saw."""

import json
import math
import threading
import time

import pytest
from months import ACT, LOOK, delivered, helped_in, month_of, months, on_months, total
from scenes import ADD_UP, CAPABLE, INSTRUCTION, WEAK, cast, edit, is_editor, prefers, works, writes
from scripted import Failure, Reply, ScriptedServer, bash, steps

from case_library import Library
from harness_components.load import base, load, stock
from optimizer import optimize, report, resume, run
from optimizer.disclosure import disclosure_card
from optimizer.runs.result import Result, RunFailedError
from optimizer.streams.batch import Batch

ALWAYS = helped_in(*range(1, 20))
LEARNS = cast(ALWAYS, writes(ACT))


def test_with_the_users_evidence_the_advice_is_to_deploy(tmp_path):
    batch, _ = on_months(tmp_path, LEARNS, check="test -s total.txt")
    assert batch.summary.startswith("Deploy the learned harness.") and "Quality" in batch.summary


def test_a_harness_that_holds_is_handed_over_with_its_evidence(tmp_path):
    batch, server = on_months(tmp_path, LEARNS)

    held = batch.holdout
    assert (held.instances, held.before, held.after, held.deploy) == (("month-4",), 0, 100, True)
    assert (held.better, held.worse, held.tied) == (1, 0, 0) and "thin evidence" in held.reason
    spent = {each.id: each.tokens for each in batch.rollouts if each.stage == "holdout"}
    assert spent == {"reference@0004": held.tokens_before, "final@0004": held.tokens_after}
    assert held.runs_to_pay_back == math.ceil(server.tokens / (held.tokens_before - held.tokens_after))
    assert batch.summary.startswith("Check one result by hand before") and "Quality" not in batch.summary
    assert (batch.status, batch.exit_code, batch.adopted, batch.candidate) == ("improved", 0, ("act",), None)
    assert load(batch.harness).hash == next(r.harness for r in batch.rollouts if r.id == "final@0004")
    assert [delivered(task) for task in batch.tasks] == [[total(number)] for number in (1, 2, 3, 4)]
    assert batch.tokens.total == server.tokens > sum(task.tokens for task in batch.tasks)
    assert sum(request.schema == "TaskReading" for request in server.requests) == 1
    assert not any("month-" in str(path) for path in batch.out.rglob("*"))
    assert not any("month-" in request.text for request in server.requests)
    stored = (batch.out / "result.json").read_bytes()
    assert Batch.model_validate_json(stored) == batch == resume(batch.out)
    assert json.loads(stored)["adopted"] == ["act"]
    assert disclosure_card(batch.out).attempts == len(batch.rollouts) == 8
    for task in batch.tasks:
        result = Result.model_validate_json((task.out / "result.json").read_bytes())
        assert (result.task, result.tokens.total, load(task.out / "harness")) == (
            task.task,
            task.tokens,
            load(batch.harness),
        )
        (task.out / "report.html").unlink()
        assert delivered(task)[0] in report(task.out).read_text(encoding="utf-8")
    page = (batch.out / "report.html").read_text(encoding="utf-8")
    assert "<h1>Check one result by hand before" in page and 'href="tasks/0004/report.html"' in page
    assert str(tmp_path) not in page


def test_a_harness_that_works_only_where_it_was_learned_is_not_handed_over(tmp_path):
    batch, _ = on_months(tmp_path, cast(helped_in(1, 2, 3), writes(ACT)))

    assert (batch.holdout.before, batch.holdout.after, batch.holdout.deploy) == (0, 0, False)
    assert batch.summary.startswith("Keep the starting harness.") and batch.adopted == ()
    assert load(batch.harness) == load(batch.tasks[0].out / "harness") == base()
    assert "Act now." in load(batch.candidate).files["tools.md"]
    assert [task.status for task in batch.tasks] == [*["improved"] * 3, "no_deliverable"]
    library = Library()
    assert not library.proven(INSTRUCTION, "openai/scripted")
    case = library.get(json.loads((batch.tasks[0].out / "result.json").read_bytes())["case"])
    assert not case.adopted and not case.solution


def test_a_harness_that_does_worse_loses_its_deliverable_too(tmp_path):
    def agent(request):
        right = ("Act now" in request.system) != (month_of(request) == 4)
        return steps(request, LOOK, bash(f"echo {'sound' if right else 'off'} > total.txt"), "Done.")

    batch, _ = on_months(tmp_path, cast(agent, writes(ACT), judge=prefers("sound")), **CAPABLE)
    held = batch.holdout
    assert (held.before, held.after, held.worse, held.deploy) == (100, 0, 1, False)
    assert "a judge can be wrong" in held.measure and "did worse" in held.reason
    assert [delivered(task) for task in batch.tasks] == [["sound"]] * 4


@pytest.mark.parametrize(("mended", "adopted"), [((1, 2), ("act",)), ((2,), ())])
def test_one_harness_is_accepted_over_all_instances_and_each_gets_its_best_work(tmp_path, mended, adopted):
    def agent(request):
        right = ("Act now" in request.system) == (month_of(request) in mended)
        return steps(request, LOOK, bash(f"echo {'sound' if right else 'off'} > total.txt"), "Done.")

    script = cast(agent, writes(ACT), judge=prefers("sound"))
    batch, _ = on_months(tmp_path, script, 3, holdout=0, rounds=1, **CAPABLE)
    assert batch.adopted == adopted and len(batch.rollouts) == 6
    assert [delivered(task) for task in batch.tasks] == [["sound"]] * 3
    assert (batch.holdout.instances, batch.holdout.after, batch.holdout.deploy) == ((), None, False)
    assert "nothing was proved" in batch.summary


def test_without_a_learned_harness_only_the_starting_one_runs(tmp_path):
    batch, _ = on_months(tmp_path, cast(works), 3, **CAPABLE)
    assert [each.id for each in batch.rollouts if each.stage == "holdout"] == ["reference@0003"]
    held = batch.holdout
    assert (held.before, held.after, held.deploy, held.runs_to_pay_back) == (100, 100, False, None)
    assert batch.candidate is None and delivered(batch.tasks[2]) == [total(3)]


@pytest.mark.parametrize(("looks", "deploy"), [(0, True), (2, False)])
def test_at_equal_quality_only_a_cheaper_harness_is_deployed_and_it_pays_in_dollars(tmp_path, looks, deploy):
    def agent(request):
        if month_of(request) != 3:
            return ALWAYS(request)
        dawdling = [bash(f"ls; echo {n}") for n in range(looks if "Act now" in request.system else 1)]
        return steps(request, LOOK, *dawdling, bash(ADD_UP), "Saved the sum.")

    prices = {"agentic": True, "judges": True, "input_price": 2, "output_price": 8}
    batch, _ = on_months(tmp_path, cast(agent, writes(ACT)), 3, models={"openai/scripted": prices})
    held = batch.holdout
    assert (held.before, held.after, held.tied, held.deploy) == (100, 100, 1, deploy)
    runs = math.ceil(batch.usd / (held.usd_before - held.usd_after)) if deploy else None
    assert (held.runs_to_pay_back, held.pay_back_in) == (runs, "dollars")


def test_a_weak_model_with_no_judge_is_told_that_only_form_was_measured(tmp_path):
    def agent(request):
        shown = "Brightwater" in request.prompt
        return works(request) if shown else "I would add them up."

    script = cast(agent, Plan=lambda request: {"adopt": ["preview-inputs"], "write": "nothing"})
    batch, _ = on_months(tmp_path, script, **WEAK)
    assert (batch.adopted, batch.holdout.before, batch.holdout.after) == (("preview-inputs",), 0, 100)
    assert "does not show that the content is right" in batch.holdout.measure


def test_a_task_with_side_effects_runs_no_more_often_for_the_holdout(tmp_path):
    on_months(tmp_path, LEARNS, 3, **CAPABLE)
    (tmp_path / "out").rename(tmp_path / "first")
    batch, _ = on_months(tmp_path, LEARNS, allow_side_effects=1, **CAPABLE)
    assert len(batch.rollouts) == 3 and not batch.holdout.deploy and "only once" in batch.holdout.reason


def test_nothing_of_a_held_out_instance_reaches_whoever_makes_the_harness(tmp_path):
    (months(tmp_path / "months") / "month-4" / "unseen-note.txt").write_text("Quokka", encoding="utf-8")
    (tmp_path / "rates.txt").write_text("none", encoding="utf-8")

    def editor(request):
        calls = [("write", {"path": path, "content": text}) for path, text in ACT.items()]
        return steps(request, bash("find . -type f | xargs tail -n 9"), Reply(calls=calls), "Written.")

    batch, server = on_months(tmp_path, cast(ALWAYS, editor), input=tmp_path, **CAPABLE)
    makers = [r for r in server.requests if is_editor(r) or r.schema in ("Review", "PrivacyReview")]
    assert batch.holdout.deploy and any("Client1x" in request.text for request in makers)
    for secret in ("Client4x", total(4), "unseen-note", "Quokka", "0004"):
        assert not any(secret in request.text for request in makers), secret
    copied = [path.name for path in (batch.out / "task" / "0001").rglob("*") if path.is_file()]
    assert "rates.txt" in copied and copied.count("sales.csv") == 1


def test_the_baseline_is_the_users_own_harness_and_not_the_warm_start(tmp_path):
    on_months(tmp_path, LEARNS, **CAPABLE)
    (tmp_path / "out").rename(tmp_path / "first")
    batch, _ = on_months(tmp_path, LEARNS, **CAPABLE)
    ran = {each.id: each for each in batch.rollouts}
    assert ran["reference@0001"].edits == ("act",) and ran["reference@0004"].harness == base().hash
    assert (batch.holdout.before, batch.holdout.after, batch.adopted) == (0, 100, ("act",))


@pytest.mark.parametrize(
    ("options", "words", "after"),
    [
        ({"check": "test -s total.txt"}, "passed your checks", 100),
        ({"metric": lambda task, files: 0.8 * (files / "total.txt").exists()}, "your metric, times 100", 80),
        ({"metric": lambda task, files: -1 / (files / "total.txt").stat().st_size}, "did not put below", 100),
    ],
)
def test_the_measure_is_the_best_that_the_user_gave(tmp_path, options, words, after):
    batch, _ = on_months(tmp_path, LEARNS, 2, holdout=1, **CAPABLE, **options)
    assert words in batch.holdout.measure and (batch.holdout.before, batch.holdout.after) == (0, after)


def test_the_cost_of_a_run_is_what_a_plain_run_pays(tmp_path):
    [reopen] = [each for each in stock() if each.name == "reopen-output"]
    guard = edit("act", {"tools.md": "Act now.", **reopen.files})
    batch, _ = on_months(tmp_path, cast(ALWAYS, writes(guard)), 2, holdout=1, **CAPABLE)
    with ScriptedServer(LEARNS) as server:
        given = {"input": tmp_path / "months" / "month-2", **server.options, **CAPABLE}
        before = run(INSTRUCTION, out=tmp_path / "before", **given)
        after = run(INSTRUCTION, out=tmp_path / "after", harness=batch.harness, **given)
    assert "expect" in after.tokens.by_stage and "expect" not in before.tokens.by_stage
    assert batch.holdout.tokens_before == pytest.approx(before.tokens.total, rel=0.02)
    assert batch.holdout.tokens_after == pytest.approx(after.tokens.total, rel=0.02)


def test_learning_leaves_enough_of_the_budget_for_the_holdout(tmp_path):
    def tireless(request):
        return bash(f"echo {request.turn}")

    batch, server = on_months(tmp_path, cast(ALWAYS, tireless), 3, budget_tokens=25_000, **CAPABLE)
    assert batch.budget_spent and server.tokens <= 25_000
    assert [each.stop for each in batch.rollouts if each.stage == "holdout"] == ["finished"]
    assert batch.holdout.before == 0


def test_a_harness_that_the_budget_left_unproved_is_not_handed_over(tmp_path):
    def agent(request):
        return bash(f"seq {request.turn} 2000") if month_of(request) == 3 else ALWAYS(request)

    batch, server = on_months(tmp_path, cast(agent, writes(ACT)), 3, budget_tokens=40_000, **CAPABLE)
    assert "budget ran out before the held-out runs ended" in batch.summary and server.tokens <= 40_000
    assert (batch.holdout.deploy, batch.holdout.after, load(batch.harness)) == (False, None, base())
    assert batch.candidate.is_dir()


def test_one_failing_instance_sinks_no_other_and_resume_pays_only_for_it(tmp_path):
    refused = [1, 5]
    months(tmp_path / "months", 5)
    (tmp_path / "months" / "month-2x.csv").symlink_to("nowhere")
    with ScriptedServer(lambda r: Failure(400, "no") if month_of(r) in refused else LEARNS(r)) as server:
        options = {"each": tmp_path / "months", "out": tmp_path / "out", "holdout": 2}
        batch = optimize(INSTRUCTION, **options, **server.options, **CAPABLE)
        failed = {task.task: task.error for task in batch.tasks if task.status == "failed"}
        assert (
            list(failed) == ["month-1", "month-2x.csv", "month-5"] and "not exist" in failed["month-2x.csv"]
        )
        assert batch.holdout.deploy and batch.resumable and "failed on 1 held-out" in batch.holdout.reason
        refused.clear()
        (tmp_path / "months" / "month-2x.csv").unlink()
        (months(tmp_path / "more", 9) / "month-9").rename(tmp_path / "months" / "month-2x.csv")
        server.requests.clear()
        batch = resume(batch.out)
    assert set(map(month_of, server.requests)) - {None} == {1, 5, 9} and batch.tokens.total == server.tokens
    assert [delivered(batch.tasks[index]) for index in (0, 2, 5)] == [[total(n)] for n in (1, 9, 5)]
    assert not batch.resumable and batch.holdout.instances == ("month-4", "month-5")


@pytest.mark.parametrize("month", [2, 4])
def test_a_stop_in_learning_or_in_the_holdout_is_resumed_without_paying_twice(tmp_path, month):
    down = [True]

    def script(request):
        return (
            Failure(401)
            if down and month_of(request) == month and "Act now" in request.system
            else LEARNS(request)
        )

    with ScriptedServer(script) as server:
        options = {"each": months(tmp_path / "months"), "out": tmp_path / "out", **server.options, **CAPABLE}
        with pytest.raises(RunFailedError) as raised:
            optimize(INSTRUCTION, **options)
        stopped = raised.value.result
        assert (stopped.status, stopped.resumable, load(stopped.harness)) == ("failed", True, base())
        down.clear()
        batch = resume(stopped.out)
    whole, again = on_months(
        months(tmp_path / "again" / "months").parent, LEARNS, library=tmp_path / "other.db", **CAPABLE
    )
    assert batch.holdout.deploy and batch.tokens.total == server.tokens
    assert batch.tokens.calls == whole.tokens.calls == len(again.requests)


def test_a_manual_editor_holds_the_set_until_it_is_resumed(tmp_path):
    batch, _ = on_months(tmp_path, cast(works), 3, editor="manual", **CAPABLE)
    assert [task.status for task in batch.tasks] == [*["waiting_for_editor"] * 2, "not_started"]
    assert batch.resumable and batch.summary.count(f"harnessopt resume {batch.out}\n") == 1


def test_concurrency_bounds_the_rollouts_under_way(tmp_path):
    lock, active, most = threading.Lock(), [0], [0]

    def agent(request):
        with lock:
            active[0] += {0: 1, 1: -1}[request.turn]
            most[0] = max(most[0], active[0])
        time.sleep(0.05)
        return steps(request, bash(ADD_UP), "Done.")

    on_months(tmp_path, cast(agent), 6, holdout=3, concurrency=2, **CAPABLE)
    assert most == [2]
