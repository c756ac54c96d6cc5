"""The built-in agent on endpoints that refuse, mangle or miscount."""

import hashlib
import json

import pytest
from models import native
from scenes import ADD_UP, INSTRUCTION, TOTAL, cast, sales
from scripted import Failure, Reply, bash, steps

import optimizer
from optimizer.cli.terminal import _bill
from optimizer.models import failures
from optimizer.runs.result import RunFailedError

FENCED_SUM = f"```bash\n{ADD_UP}\n```"


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(failures, "wait", lambda state: 0)


@pytest.fixture
def finishes(play):
    """Runs an agent that must deliver the total and nothing else. Gives its requests."""

    def finishes(agent, **options):
        result, server = play(cast(agent), "run", **options)
        delivered = {file.name: file.read_text().strip() for file in result.deliverables}
        assert (result.status, result.rollouts[0].stop) == ("completed", "finished")
        assert delivered == {"total.txt": TOTAL}
        return [request for request in server.requests if not request.schema]

    return finishes


def in_order(*replies):
    queue = iter(replies)
    return lambda request: next(queue, "Done.")


@pytest.mark.parametrize(
    "reply",
    [
        Reply(),
        Reply("[no reply]"),
        Reply("<think>The draft needs work"),
        Reply("Now I will", finish_reason="abort"),
        Reply("Now I will", finish_reason="tool_calls"),
        Reply("<function=bash><parameter=command>ls</parameter></function>"),
    ],
)
def test_a_reply_that_is_no_answer_does_not_ship_the_draft(finishes, reply):
    finishes(in_order(bash("echo draft > total.txt"), reply, bash(ADD_UP)))


def test_a_call_that_arrives_as_text_is_run_but_not_one_in_thought(finishes):
    def written(command):
        return f"<tool_call>\n{json.dumps({'name': 'bash', 'arguments': {'command': command}})}\n</tool_call>"

    requests = finishes(in_order(f"{written('touch wrong')}\n</think>\n{written(ADD_UP)}"))
    assert [message["role"] for message in requests[1].messages[2:]] == ["assistant", "tool"]


WRONG = '<tool_call>{"name": "bash", "arguments": {"command": "touch wrong"}}</tool_call>'


@pytest.mark.parametrize(
    "replies",
    [
        [bash(f"echo '{WRONG}'"), f"The file holds:\n{WRONG}"],
        [Reply(f"Perhaps\n{WRONG}", finish_reason="length")],
    ],
)
def test_a_call_that_may_be_a_quotation_or_a_thought_is_not_run(finishes, replies):
    finishes(in_order(*replies, bash(ADD_UP)))


@pytest.mark.parametrize(
    "thought",
    [
        Reply("Perhaps\n```bash\ntouch wrong\n```\n\nNo.\n</think>\n```bash\nls\n```"),
        Reply("<think>Perhaps\n```bash\ntouch wrong\n```"),
        Reply("Perhaps\n```bash\ntouch wrong\n```\n\nOr", finish_reason="length"),
    ],
)
def test_a_block_in_thought_is_not_run(finishes, thought):
    assert "stop" not in finishes(in_order(thought, FENCED_SUM), tools=False)[0].body


def test_a_weak_model_that_is_stopped_in_thought_is_asked_again_without_the_stop(finishes):
    weak = {"openai/scripted": {"agentic": False}}
    requests = finishes(in_order("<think>\n```bash\ntouch wrong", FENCED_SUM), tools=False, models=weak)
    assert ["stop" in request.body for request in requests] == [True, False, True]


def test_a_weak_model_makes_one_call_a_step(finishes):
    hasty = Reply(calls=[*bash("cat sales.csv").calls, *bash("touch wrong").calls])
    requests = finishes(in_order(hasty, bash(ADD_UP)), models={"openai/scripted": {"agentic": False}})
    assert "wrong" not in json.dumps(requests[1].messages)


def test_a_model_that_only_writes_its_calls_as_text_is_stuck(play):
    result, _ = play(cast(lambda request: '[bash(command="ls")]'), "run")
    assert (result.rollouts[0].stop, result.rollouts[0].steps) == ("stuck", 3)


def test_an_overflow_in_unknown_words_drops_old_steps(finishes):
    work = in_order(*(bash(f"seq {start} 900") for start in range(3)), bash(ADD_UP))

    def agent(request):
        return Failure(400, "Range of input should be [1, 9]") if request.turn > 2 else work(request)

    requests = finishes(agent)
    assert requests[3].turn == 3 and "removed to make room" in requests[4].prompt


def test_the_refusal_of_a_short_request_drops_no_step_and_fails_in_the_servers_words(play):
    refusal = Failure(400, body={"detail": [{"msg": "The deployment is paused"}]})
    with pytest.raises(RunFailedError, match="The deployment is paused"):
        play(cast(lambda request: refusal if request.turn else bash("ls")), "run")


def test_tools_that_are_refused_in_unknown_words_become_fences(finishes):
    finishes(lambda r: Failure(422, "Extra inputs") if r.tools else steps(r, FENCED_SUM, "Done."))


@pytest.mark.parametrize("heeds_seed", [True, False])
def test_a_server_that_crashes_on_one_reply_is_asked_for_another(finishes, heeds_seed):
    seen = []

    def agent(request):
        seen.append((request.messages, heeds_seed and request.body["seed"]))
        return Failure(500, "Bad XML") if seen[-1] == seen[0] else steps(request, bash(ADD_UP), "Done.")

    assert len(finishes(agent)) == (4 if heeds_seed else 5)


def own(messages):
    return [message for message in messages if message["role"] == "assistant"]


RULES = {
    "no unknown field": lambda ms: all({*m} <= {"role", "content", "tool_calls"} for m in own(ms)),
    "reasoning and no more": lambda ms: all(
        "reasoning_content" in m and "provider_specific_fields" not in m for m in own(ms)
    ),
    "content": lambda ms: all("content" in m for m in ms),
    "no empty content": lambda ms: all(m.get("content") != "" for m in ms),
    "named results": lambda ms: all(m.get("name") == "bash" for m in ms if m["role"] == "tool"),
    "distinct ids": lambda ms: (
        len({m["tool_call_id"] for m in ms if m["role"] == "tool"})
        == sum(len(m.get("tool_calls", ())) for m in ms)
    ),
}


@pytest.mark.parametrize("rule", RULES)
def test_a_history_is_sent_in_the_form_that_the_server_takes(finishes, rule):
    first = Reply(calls=[("bash", {"command": "ls"})] * 2, fields={"reasoning": "Look."}, call_id="one")
    work = in_order(first, Reply(calls=bash("pwd").calls, call_id="one"), bash(ADD_UP))
    requests = finishes(lambda r: work(r) if RULES[rule](r.messages) else Failure(422, "Invalid body"))
    assert [request.turn for request in requests].count(3) == 1, "the form is remembered, and no step dropped"


def test_signed_thinking_is_left_out_once_the_messages_before_it_change(tmp_path, monkeypatch):
    def sign(messages):
        said = [
            [b.get("text") or b.get("id") for b in m["content"] if "signature" not in b] for m in messages
        ]
        return hashlib.sha256(json.dumps(said).encode()).hexdigest()

    work, refused = in_order(*(bash(f"seq {start} 900") for start in range(3)), bash(ADD_UP)), []

    def claude(body):
        messages = body["messages"]
        if len(messages) > 5 and not refused:
            refused.append("length")
            return 400, {"error": {"message": "prompt is too long"}}
        for index, message in enumerate(messages):
            if message["content"][0].get("signature", sign(messages[:index])) != sign(messages[:index]):
                refused.append("signature")
                return 400, {"error": {"message": "Invalid `signature` in `thinking` block"}}
        reply, protocol = work(None) if "tools" in body else "{}", native.Anthropic()
        protocol.thinks = True
        ids = iter([f"t{len(server.requests)}"])
        answer = protocol.write(Reply(reply) if isinstance(reply, str) else reply, ids)
        answer["content"][0]["signature"] = sign(messages)
        answer["usage"]["input_tokens"] = len(json.dumps(body)) // 2
        return 200, answer

    monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up")
    with native.NativeServer(claude) as server:
        options = {"model": "anthropic/claude-opus-5", "api_base": server.url, "out": tmp_path / "out"}
        result = optimizer.run(INSTRUCTION, input=sales(tmp_path / "in"), **options)
    assert (result.deliverables[0].read_text().strip(), refused) == (TOTAL, ["length", "signature"])
    assert "signature" in server.requests[-1]["messages"][-2]["content"][0], "newer thinking is still sent"


def test_the_bill_shows_a_lost_call_apart(play):
    result, server = play(cast(in_order(Failure(0), bash(ADD_UP))), "run")
    held = f"{result.tokens.lost_tokens:,} tokens"
    assert (result.tokens.total, result.tokens.lost_calls) == (server.tokens, 1)
    assert held in str(list(_bill(result))) and held in (result.out / "report.html").read_text()
