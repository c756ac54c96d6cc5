"""What the user hands over outranks every model."""

import pytest
from scenes import TOTAL, cast, edit, is_editor, prefers, sums, works, writes
from scripted import Failure, ScriptedServer, bash, steps

from optimizer import optimize, resume, write_task
from optimizer.errors import UsageError
from optimizer.runs.result import RunFailedError

ACT = writes(edit("act", {"tools.md": "Act now."}))
MISLED = prefers("51000")
CHECK = f"grep -qx {TOTAL} total.txt || {{ echo the sum is off; exit 1; }}"


def metric(task, workspace):
    assert "sales.csv" in task.instruction
    right = (workspace / "total.txt").read_text().strip() == TOTAL
    return 1 if right else (0.2, "the sum is off")


def texts(server, role):
    return "".join(r.text for r in server.requests if r.tools and is_editor(r) == (role == "editor"))


@pytest.mark.parametrize("evidence", [{"check": CHECK}, {"metric": metric}])
@pytest.mark.parametrize(("first", "second"), [(TOTAL, "51000"), ("51000", TOTAL)])
def test_it_overrules_the_judge_and_never_reaches_the_agent(play, evidence, first, second):
    result, server = play(cast(sums(first, second), ACT, judge=MISLED), rounds=1, **evidence)
    assert (result.deliverables[0].read_text().strip(), result.basis) == (TOTAL, "checked")
    assert result.adopted == (("act",) if second == TOTAL else ())
    assert first == TOTAL or "the sum is off" in texts(server, "editor")
    assert "the sum is off" not in texts(server, "agent")
    assert not result.selection.judgements


def test_work_that_fails_the_check_is_handed_over_as_no_success(play):
    result, _ = play(sums("51000", ""), "run", check=["true", CHECK])
    assert (result.status, result.exit_code, result.basis) == ("no_deliverable", 1, "unverified")
    assert result.deliverables and "the sum is off" in result.handover.doubts[0]


def test_a_check_works_on_a_copy_and_may_read_what_the_agent_cannot(play, tmp_path):
    (key := tmp_path / "key.txt").write_text(f"{TOTAL}\n")

    def agent(request):
        return steps(request, bash(f"cat {key}; echo {TOTAL} > total.txt"), "Done.")

    result, server = play(agent, "run", check=f"cmp total.txt {key} && rm total.txt")
    assert (result.basis, result.deliverables[0].read_text().strip()) == ("checked", TOTAL)
    assert TOTAL not in server.requests[-1].last


def test_a_named_output_rules_out_a_rollout_that_lacks_it(play):
    def agent(request):
        name = "total.txt" if "Act now" in request.system else "sum.txt"
        return steps(request, bash(f"echo 51000 > {name}"), "Done.")

    result, _ = play(cast(agent, ACT, judge=prefers("sum.txt")), output="./total.txt")
    assert (result.winner, list(result.selection.disqualified)) == ("probe-behavior", ["reference"])
    assert play(agent, "run", output="total.txt")[0].status == "no_deliverable"
    assert play(agent, "run", output="sum.txt")[0].basis == "unverified", "a file's name vouches for nothing"


def test_feedback_reaches_editor_and_judge_alone(play, tmp_path):
    (remarks := tmp_path / "remarks.txt").write_text("Last month's sum was rounded.")
    _, server = play(cast(sums("51000", TOTAL), ACT), feedback=remarks)
    told = {r.schema or is_editor(r) for r in server.requests if "was rounded" in r.text}
    assert told == {True, "ReasonedPreference", "CheckList"}


@pytest.mark.parametrize("use_grading", [True, False])
def test_a_tasks_grading_is_used_only_when_handed_over(play, tmp_path, use_grading):
    (task := tmp_path / "task" / "grading").mkdir(parents=True)
    (task / "checks.yaml").write_text(f"checks: [{{kind: number, file: total.txt, value: {TOTAL}}}]")
    task.with_name("task.md").write_text("Save the sum of the sales in total.txt.")
    script = cast(sums("51000", TOTAL), ACT, judge=MISLED)
    result, _ = play(script, task=task.parent, input=(), use_grading=use_grading, rounds=1)
    assert result.deliverables[0].read_text().strip() == (TOTAL if use_grading else "51000")
    assert ("own grading" in result.disclosure.layers["verification"]) == use_grading
    assert ("own grading" in result.summary) == use_grading


def test_a_check_decides_between_files_that_read_the_same(play):
    def agent(request):
        mode = "755" if "Act now" in request.system else "644"
        return steps(request, bash(f"echo true > run.sh; chmod {mode} run.sh"), "Done.")

    result, _ = play(cast(agent, ACT), task="Write run.sh", check="./run.sh")
    assert (result.winner, result.basis) == ("probe-behavior", "checked")


def test_an_answer_that_a_check_gave_away_does_not_reach_the_agent(play):
    editor = writes(edit("tell", {"memory.md": f"The sum is {TOTAL}."}))
    result, server = play(cast(sums("51000", ""), editor), check=f"echo expected {TOTAL}; false", rounds=1)
    assert [each.holds_answer for each in result.edits] == [True] and TOTAL not in texts(server, "agent")


def test_an_answer_in_the_feedback_stays_out_of_the_harness(play, tmp_path):
    (remarks := tmp_path / "remarks.txt").write_text(f"It should have been {TOTAL}.")
    editor = writes(edit("tell", {"memory.md": f"Act now: the sum is {TOTAL}."}))
    result, _ = play(cast(sums("51000", TOTAL), editor, judge=prefers(TOTAL)), feedback=remarks, rounds=1)
    assert result.adopted == () and result.edits[0].holds_answer


def test_a_run_that_breaks_off_hands_over_the_work_that_passed(play):
    with pytest.raises(RunFailedError) as raised:
        play(cast(sums("51000", TOTAL), ACT, lambda request: Failure(401)), check=CHECK)
    assert raised.value.result.deliverables[0].read_text().strip() == TOTAL


def test_a_metric_of_false_is_a_failure(play):
    result, _ = play(works, "run", metric=lambda task, workspace: (False, "too long"))
    assert (result.status, result.basis) == ("no_deliverable", "unverified")


def test_a_metric_that_raises_is_reported(play):
    result, _ = play(works, "run", metric=lambda task, workspace: 1 / 0)
    assert result.status == "no_deliverable" and "ZeroDivisionError" in result.handover.doubts[0]


def test_a_run_with_a_metric_resumes_only_with_it(play):
    down = True
    with ScriptedServer(lambda request: Failure(401) if down else works(request)) as server:
        with pytest.raises(RunFailedError) as raised:
            play(works, "run", metric=metric, **server.options)
        down = False
        with pytest.raises(UsageError, match="metric="):
            resume(raised.value.result.out)
        assert resume(raised.value.result.out, metric=metric).basis == "checked"


def test_a_stream_uses_the_metric_on_every_task(tmp_path):
    seen = []
    with ScriptedServer(cast(lambda request: steps(request, bash("echo 1 > x.txt"), "Done."))) as server:
        tasks = write_task("starter/sort-list@1-2", tmp_path / "tasks")
        optimize(
            *tasks, metric=lambda task, _: seen.append(task) or 1, out=tmp_path / "out", **server.options
        )
    assert len({task.inputs for task in seen}) == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"output": "../total.txt"}, "working folder"),
        ({"check": " "}, "check"),
        ({"check": "python verify.py"}, "Name it as /"),
        ({"feedback": "absent.txt"}, "no such file"),
        ({"use_grading": True}, "needs a task folder"),
        ({"metric": lambda workspace: 1}, "takes a function"),
        ({"metric": "score.py"}, "takes a function"),
    ],
)
def test_evidence_that_cannot_work_is_refused_before_any_call(play, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "verify.py").touch()
    with pytest.raises(UsageError, match=message):
        play(cast(works), **options)
    assert not list(tmp_path.glob("out-*"))
