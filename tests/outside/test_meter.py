import asyncio
import json
from contextlib import closing

import aiohttp
import pytest
from scripted import Failure, ScriptedServer, bash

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

    def talk(script, conversation, budget=None):
        async def run(server):
            model = await Models().connect("openai/scripted", ModelSettings(api_base=server.url))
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
