"""The built-in agent, driven by a scripted model."""

import json

import pytest
from scenes import ADD_UP, TOTAL, cast, skill, works
from scripted import Failure, Reply, bash, call, steps

from optimizer.errors import UsageError
from optimizer.rollouts.folder import RunFolder


@pytest.fixture
def act(play):
    """Runs the given replies in order. Gives the rollout and the requests."""

    def act(*replies, **options):
        queue = iter(replies)
        result, server = play(cast(lambda request: next(queue, "Done.")), "run", **options)
        return RunFolder(result.out).rollout("reference"), [r for r in server.requests if not r.schema]

    return act


def outputs(rollout):
    return [call.output for step in rollout.trajectory.steps for call in step.calls]


def guard(event, body):
    return {"guards/g.py": f"def {event}(event):\n    {body}\n"}


@pytest.mark.parametrize("native", [True, False])
def test_all_eight_components_work(act, native):
    files = {
        name: f"Text of {name}." for name in ("instructions.md", "guardrails.md", "memory.md", "tools.md")
    }
    files |= skill("sums", "Body of the skill.", "When adding.")
    files |= {
        "scripts/hello.py": '"""Greets."""\nprint("hello")',
        "helpers/checker.md": "Checks sums.\nBe strict.",
    }
    files |= guard(
        "after_tool", "return {'action': 'note', 'text': 'Noted.'} if event['tool'] == 'bash' else None"
    )
    script = "python .harness/scripts/hello.py"
    calls = [call("skill", name="sums"), bash(script), call("delegate", helper="checker", task="Check it.")]
    fences = ["```skill\nsums\n```", f"```bash\n{script}\n```", "```delegate checker\nCheck it.\n```"]

    rollout, requests = act(*(calls if native else fences), "All correct.", files=files, tools=native)

    first, helper = requests[0], requests[3]
    assert all(
        f"Text of {name}.md." in first.system for name in ("instructions", "guardrails", "memory", "tools")
    )
    assert all(text in first.system for text in ("When adding.", "Greets.", "Checks sums."))
    assert "Body of the skill" not in first.text and bool(first.tools) == native
    assert outputs(rollout) == ["Body of the skill.", "hello\n\nNoted.", "All correct."]
    assert "Be strict." in helper.system and len(helper.messages) == 2
    assert [step.helper for step in rollout.trajectory.steps] == [None, None, None, "checker", None]


def test_file_tools(act, tmp_path):
    rollout, _ = act(
        call("write", path="a dir/заметка.txt", content="one\r\ntwo\r\ntwo\r\n"),
        call("edit", path="a dir/заметка.txt", old="two", new="2"),
        call("edit", path="a dir/заметка.txt", old="one\ntwo", new="1\n2"),
        bash(
            'python -c "import docx, openpyxl, pandas; d = docx.Document(); '
            "d.add_paragraph('Hi'); d.save('a.docx')\""
        ),
        call("read", path="a.docx"),
        call("write", path="sales.csv", content="spoiled"),
    )
    assert "occurs 2 times" in outputs(rollout)[1] and outputs(rollout)[4].strip() == "Hi"
    assert (rollout.files / "a dir/заметка.txt").read_bytes() == b"1\r\n2\r\ntwo\r\n"
    assert rollout.deliverables == ("a dir/заметка.txt", "a.docx", "sales.csv")
    assert "Halvorsen" in (tmp_path / "inputs" / "sales.csv").read_text()


def test_file_tools_keep_to_the_workspace(act, tmp_path):
    private = tmp_path / "private.txt"
    private.write_text("private")
    rollout, _ = act(
        bash(f"ln -s {private} link; cat {private} ../../../run.json"),
        call("read", path="link"),
        call("read", path="../../../run.json"),
        call("write", path="link", content="x"),
        call("write", path=".harness/x", content="x"),
    )
    assert all(call.failed for step in rollout.trajectory.steps for call in step.calls)
    assert (private.read_text(), rollout.changed_files) == ("private", ())


def test_long_output_is_clipped_with_the_rest_on_disk(act):
    rollout, _ = act(bash("seq 100000"), bash("grep -x 54321 .harness/output/1-0.txt"))
    clipped, found = outputs(rollout)
    assert len(clipped) < 9000 and "100000" in clipped and ".harness/output/1-0.txt" in clipped
    assert found == "54321"


def test_a_long_file_is_read_in_parts(act):
    rollout, _ = act(
        bash("seq 5000 > n.txt"), call("read", path="n.txt"), call("read", path="n.txt", offset=8192)
    )
    _, first, second = (output.partition("\n[... read on")[0] for output in outputs(rollout))
    assert (rollout.files / "n.txt").read_text().startswith(first + second) and len(second) == 8192


def test_the_context_grows_at_its_end_and_is_compacted_before_it_overflows(act):
    replies = [bash(f"yes word{n} | head -300") for n in range(20)]
    rollout, requests = act(*replies, context_window=4096, max_steps=30)
    assert max(len(request.text) for request in requests) / 4 < 4096
    assert any(step.compacted for step in rollout.trajectory.steps)
    for step, before, after in zip(rollout.trajectory.steps[1:], requests, requests[1:], strict=False):
        assert (after.messages[: len(before.messages)] == before.messages) != step.compacted
        if step.compacted:
            oldest = after.messages[2]["tool_calls"][0]["function"]["arguments"]
            assert f"word{step.dropped_through} " in oldest
    assert "word0" in requests[-1].prompt


def test_an_overflow_that_the_server_reports_is_compacted_away(act):
    too_long = Failure(400, "This model's maximum context length is 100 tokens.")
    rollout, requests = act(bash("seq 900"), bash("echo b"), too_long, bash(ADD_UP))
    assert "removed to make room" in requests[3].prompt and rollout.deliverables == ("total.txt",)
    assert act(too_long)[0].trajectory.stop == "overflow"


def test_broken_calls_are_answered_and_never_run(act):
    rollout, requests = act(
        Reply(calls=[("bash", '{"command": "touch x')]), call("bash", cmd="ls"), call("fly")
    )
    assert [
        "JSON" in outputs(rollout)[0],
        "command" in outputs(rollout)[1],
        "no tool" in outputs(rollout)[2],
    ] == [True] * 3
    assert json.loads(requests[1].messages[2]["tool_calls"][0]["function"]["arguments"]) == {}


def test_fences_as_models_write_them(act):
    rollout, requests = act(
        "First:\n\n1. Run\n   ```sh\n   echo a\n   ```\n2. Then\n```python\nprint('unseen')\n```",
        "```text\nnot code\n```\n```Python\nprint('b')",
        Reply("```python\nopen('half', 'w')\nprint(", finish_reason="length"),
        tools=False,
    )
    assert outputs(rollout)[:2] == ["a", "b"] and "cut off" in outputs(rollout)[2]
    assert "unseen" not in requests[-1].text and not rollout.changed_files


def test_an_answer_that_the_stop_sequence_cut_is_asked_for_whole(act):
    whole = "Here:\n```csv\na,b\n```\n\nThat is all."
    rollout, requests = act("Here:\n```csv\na,b", whole, task="What is in it?", tools=False)
    assert rollout.trajectory.final_message == whole and "stop" not in requests[1].body


def test_an_endpoint_without_tools_gets_fences(play):
    def script(request):
        if request.tools:
            return Failure(400, "this model does not support tools")
        return steps(request, f"```bash\n{ADD_UP}\n```", "Done.")

    assert play(script, "run")[0].deliverables[0].read_text().strip() == TOTAL


def test_step_and_time_limits(act):
    assert act(*[bash("true")] * 5, max_steps=2)[0].trajectory.stop == "step_limit"
    rollout, _ = act(bash("sleep 60"), max_seconds=1)
    assert rollout.trajectory.stop == "time_limit" and "stopped after" in outputs(rollout)[0]


def test_a_guard_blocks_a_call_and_a_finish(act):
    files = guard(
        "before_tool",
        "return {'action': 'block', 'text': 'No.'} if 'rm' in str(event['arguments']) else None",
    )
    files["guards/h.py"] = (
        "def before_finish(e):\n if not e['times_fired']: return {'action': 'block', 'text': 'Again.'}"
    )
    rollout, requests = act(bash("rm sales.csv"), "Finished.", files=files)
    assert outputs(rollout) == ["Blocked: No."] and not rollout.deleted
    assert (requests[-1].last, len(requests)) == ("Again.", 3)


def test_a_rewound_step_leaves_context_and_workspace_but_is_billed(act):
    files = guard("after_tool", "return {'action': 'rewind' if event['failed'] else 'finish'}")
    rollout, requests = act(bash("echo x | tee junk > sales.csv; false"), bash(ADD_UP), files=files)
    assert (
        requests[0].messages == requests[1].messages and requests[0].body["seed"] != requests[1].body["seed"]
    )
    assert [step.rewound for step in rollout.trajectory.steps] == [True, False]
    assert (rollout.trajectory.stop, rollout.deliverables) == ("guard", ("total.txt",))
    assert (rollout.files / "total.txt").read_text().strip() == TOTAL


def test_a_guard_that_cannot_answer_a_sample_event_is_refused(play):
    with pytest.raises(UsageError, match=r"guard g failed.*must return"):
        play(works, "run", files=guard("start", "return 'allow'"))


def test_a_model_that_only_thinks_until_it_is_cut_off_is_not_paid_for_every_step(act):
    rollout, requests = act(*[Reply(finish_reason="length")] * 5)
    assert (rollout.trajectory.stop, len(requests)) == ("stuck", 3)
