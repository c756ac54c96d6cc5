import asyncio
import json
from contextlib import closing

import aiohttp
import pytest
from scripted import Failure, Reply, ScriptedServer, bash

from optimizer.errors import ModelError
from optimizer.models import provider
from optimizer.models.budget import Budget
from optimizer.models.connect import Models
from optimizer.models.gateway import Gateway
from optimizer.models.ledger import CallTag, Ledger
from optimizer.models.meter.history import steady
from optimizer.models.meter.server import Meter
from optimizer.models.model import ModelSettings

HELLO = {"messages": [{"role": "user", "content": "Hello"}]}
BODIES = {"chat/completions": HELLO, "messages": HELLO, "responses": {"input": "Hello"}}


class Bystander:
    async def asked(self, request, headers):
        return request

    def answered(self, request, headers, reply):
        pass


@pytest.fixture
def talk(tmp_path):
    """Runs `conversation(post)` against a meter in front of a script. Gives its result and the server."""

    def talk(script, conversation, budget=None, **settings):
        async def run(server):
            model = await Models().connect("openai/scripted", ModelSettings(api_base=server.url, **settings))
            meter = Meter(Gateway(ledger, budget), model, CallTag("r", "agent", "s"), 0, Bystander())
            async with meter.serving({}), aiohttp.ClientSession() as client:

                async def post(path, body, token=meter.token):
                    headers = {"Authorization": f"Bearer {token}"}
                    async with client.post(f"{meter.url}/v1/{path}", json=body, headers=headers) as response:
                        return response.status, await response.text()

                return await conversation(post)

        with ScriptedServer(script) as server, closing(Ledger(tmp_path / "ledger.db")) as ledger:
            return asyncio.run(run(server)), server

    return talk


@pytest.mark.parametrize("path", BODIES)
def test_only_the_runs_token_and_a_readable_request_get_through(talk, path):
    async def conversation(post):
        return [await post(path, BODIES[path], "guess"), await post(path, []), await post(path, BODIES[path])]

    answers, server = talk(lambda request: "Hi there", conversation)
    assert [status for status, _ in answers] == [401, 400, 200]
    assert "Hi there" in answers[2][1]
    assert [request.messages for request in server.requests] == [HELLO["messages"]]


def test_a_repeat_is_sampled_anew_and_a_resume_is_replayed(talk):
    replies = iter("abc")

    def asking(*texts):
        async def conversation(post):
            answers = [
                await post("chat/completions", {"messages": [{"role": "user", "content": t}]}) for t in texts
            ]
            return "".join(json.loads(text)["choices"][0]["message"]["content"] for _, text in answers)

        return conversation

    assert talk(lambda request: next(replies), asking("x", "x"))[0] == "ab"
    again, server = talk(lambda request: next(replies), asking("y", "x", "x"))
    assert (again, len(server.requests)) == ("cab", 1)


def test_a_resume_is_replayed_although_a_tools_timing_differs(talk):
    def after(seconds):
        result = {"role": "tool", "tool_call_id": "c", "content": f"Wall time: {seconds} seconds\nDone."}
        return lambda post: post("chat/completions", {"messages": [*HELLO["messages"], result]})

    talk(lambda request: "Paid for", after(0.1))
    (_, answer), server = talk(lambda request: "Paid again", after(0.2))
    assert "Paid for" in answer and not server.requests


def test_thinking_blocks_and_call_ids_go_back_to_the_provider_intact(talk, monkeypatch):
    thinking, send, sent = [{"type": "thinking", "thinking": "Hm.", "signature": "sig"}], provider.send, []

    async def thoughtful(model, **request):
        sent.append(request["messages"])
        response = await send(model, **request)
        response.choices[0].message.thinking_blocks = thinking
        return response

    async def conversation(post):
        [used] = json.loads((await post("messages", HELLO))[1])["content"]
        result = {"type": "tool_result", "tool_use_id": used["id"], "content": "ok"}
        turns = [{"role": "assistant", "content": [used]}, {"role": "user", "content": [result]}]
        await post("messages", {"messages": HELLO["messages"] + turns})

    monkeypatch.setattr(provider, "send", thoughtful)
    talk(lambda request: bash("ls"), conversation)
    _, reply, result = sent[1]
    assert reply["thinking_blocks"] == thinking
    assert reply["tool_calls"][0]["id"] == result["tool_call_id"] == "call_1_0"


def test_an_agent_can_send_no_address_endpoint_or_hosted_tool_through_the_meter(talk):
    with ScriptedServer(lambda request: "wrong") as other:
        pictures = [
            {"type": "image_url", "image_url": {"url": url}}
            for url in (other.url, "data:image/png;base64,AA")
        ]
        body = {"model": "other", "api_base": other.url, "tools": [{"type": "web_search"}]}
        body["messages"] = [{"role": "user", "content": pictures}]
        _, server = talk(lambda request: "Hi", lambda post: post("chat/completions", body))
    [request] = server.requests
    assert (request.model, request.tools, request.messages[0]["content"]) == ("scripted", [], pictures[1:])
    assert other.requests == []


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("messages", "prompt is too long"),
        *((p, "context_length_exceeded") for p in ("responses", "chat/completions")),
    ],
)
def test_an_overflow_comes_in_the_words_that_the_agent_knows(talk, path, words):
    (_, text), _ = talk(
        lambda request: Failure(400, "over the context size"), lambda post: post(path, BODIES[path])
    )
    assert words in text


def test_a_spent_budget_is_a_refusal_that_no_agent_retries(talk):
    (status, text), server = talk(
        lambda request: "Hi", lambda post: post("messages", HELLO), Budget(tokens=5)
    )
    assert (status, server.requests) == (400, [])
    assert not any(character.isdigit() for character in text)


def test_a_result_is_the_same_however_long_it_took():
    countdown = "\n\n<system-reminder>\n<total_tokens>14999895 tokens left</total_tokens>\n</system-reminder>"
    assert steady({"content": f"ok{countdown}"}) == "ok"
    assert steady({"content": "Chunk ID: c54561\nWall time: 0.06 seconds\nOutput:\nok"}) == "Output:\nok"


def test_responses_keep_their_format_and_may_not_lean_on_a_stored_history(talk):
    schema = {"name": "sum", "schema": {"type": "object"}, "strict": True}

    async def conversation(post):
        await post("responses", {"input": "Hello", "text": {"format": {"type": "json_schema", **schema}}})
        return await post("responses", {"input": "And then?", "previous_response_id": "resp_1"})

    (status, text), server = talk(lambda request: "{}", conversation)
    assert (status, "previous_response_id" in text) == (400, True)
    [request] = server.requests
    assert request.body["response_format"] == {"type": "json_schema", "json_schema": schema}


SCHEMA = {"type": "object", "properties": {"command": {"type": "string"}}}
OFFERS = {
    "chat/completions": {"type": "function", "function": {"name": "bash", "parameters": SCHEMA}},
    "messages": {"name": "bash", "input_schema": SCHEMA},
    "responses": {"type": "function", "name": "bash", "parameters": SCHEMA},
}
FORCED = {"type": "function", "function": {"name": "bash"}}
WITH_TOOLS = {**HELLO, "tools": [OFFERS["chat/completions"]]}


@pytest.mark.parametrize(
    ("path", "choice", "sent"),
    [
        ("chat/completions", FORCED, FORCED),
        ("chat/completions", {"type": "function", "function": {"name": "withheld"}}, None),
        ("messages", {"type": "any"}, "required"),
        ("messages", {"type": "tool", "name": "bash"}, FORCED),
        ("responses", "required", "required"),
        ("responses", {"type": "function", "name": "bash"}, FORCED),
    ],
)
def test_a_caller_keeps_its_sampling_and_its_choice_of_tool(talk, path, choice, sent):
    body = {**BODIES[path], "tools": [OFFERS[path]], "tool_choice": choice, "temperature": 0, "top_p": 0.3}
    _, server = talk(lambda request: "Hi", lambda post: post(path, body))
    assert [server.requests[0].body.get(name) for name in ("temperature", "top_p", "tool_choice")] == [
        0,
        0.3,
        sent,
    ]


def test_the_users_temperature_wins_over_the_callers(talk):
    body = {**HELLO, "temperature": 1}
    _, server = talk(lambda request: "Hi", lambda post: post("chat/completions", body), temperature=0.2)
    assert server.requests[0].body["temperature"] == 0.2


def test_a_cut_off_response_is_incomplete(talk):
    async def conversation(post):
        return [(await post("responses", {"input": "Hello", "stream": each}))[1] for each in (False, True)]

    (whole, stream), _ = talk(lambda request: Reply("The sum is 4", finish_reason="length"), conversation)
    assert json.loads(whole)["status"] == "incomplete"
    assert json.loads(whole)["incomplete_details"] == {"reason": "max_output_tokens"}
    assert "event: response.incomplete" in stream and "response.completed" not in stream


@pytest.mark.parametrize(
    "first",
    [
        Reply(),
        Reply("<think>I should list"),
        Reply("I will", finish_reason="abort"),
        Reply("<function=bash><parameter=command>ls</parameter></function>"),
        Reply('<tool_call>{"name": "bash", "arguments": {"command": "ls"}}</tool_call>'),
        Failure(500, "error parsing tool call"),
    ],
)
def test_an_agent_is_not_handed_a_reply_that_is_no_answer(talk, first):
    replies = iter([first, bash("ls")])
    (_, text), _ = talk(lambda request: next(replies), lambda post: post("chat/completions", WITH_TOOLS))
    [call] = json.loads(text)["choices"][0]["message"]["tool_calls"]
    assert json.loads(call["function"]["arguments"]) == {"command": "ls"}


def test_results_find_their_calls_when_the_server_gave_them_one_id(talk):
    async def conversation(post):
        said = json.loads((await post("chat/completions", WITH_TOOLS))[1])["choices"][0]["message"]
        results = [
            {"role": "tool", "tool_call_id": call["id"], "content": call["function"]["arguments"]}
            for call in reversed(said["tool_calls"])
        ]
        await post("chat/completions", {**WITH_TOOLS, "messages": [*HELLO["messages"], said, *results]})

    both = Reply(calls=[("bash", {"command": "a"}), ("bash", {"command": "b"})], call_id="same")
    _, asked, *results = talk(lambda request: both, conversation)[1].requests[1].messages
    calls = {call["id"]: call["function"]["arguments"] for call in asked["tool_calls"]}
    assert len(calls) == 2 and calls == {result["tool_call_id"]: result["content"] for result in results}


def test_an_unexplained_refusal_is_an_overflow_only_if_a_shorter_request_passes(talk):
    long = {
        "messages": [*HELLO["messages"], {"role": "assistant", "content": "Hi " * 2000}, *HELLO["messages"]]
    }

    def script(request):
        return Failure(400, "Input is out of range") if request.turn else "Hi"

    async def shortens(post):
        return [await post("chat/completions", body) for body in (long, HELLO)]

    (refused, answered), _ = talk(script, shortens)
    assert "context_length_exceeded" in refused[1] and answered[0] == 200
    with pytest.raises(ModelError, match="out of range"):
        talk(script, lambda post: post("chat/completions", long))
