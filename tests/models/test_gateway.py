import asyncio
import sqlite3
import threading

import pytest
from scripted import Failure, Reply, ScriptedServer

from optimizer.errors import BudgetSpentError, ModelError, UsageError
from optimizer.models import provider
from optimizer.models.budget import Budget
from optimizer.models.connect import Models
from optimizer.models.failures import AccessError
from optimizer.models.gateway import ATTEMPTS, Gateway
from optimizer.models.ledger import CallTag, Ledger
from optimizer.models.model import ModelSettings, Usage, function_call, function_tool, picture_parts
from optimizer.models.replies import read

AT_ONCE = {"Retry-After": "0"}


def connect(name, **settings):
    return asyncio.run(Models().connect(name, ModelSettings(**settings)))


@pytest.fixture
def ledger(tmp_path):
    ledger = Ledger(tmp_path / "ledger.db")
    yield ledger
    ledger.close()


def complete(ledger, server, keys=("a",), budget=None, **settings):
    model, gateway = connect("scripted", api_base=server.url, **settings), Gateway(ledger, budget)
    messages = [{"role": "user", "content": "Say a great deal about nothing. " * 10}]

    async def all_calls():
        calls = [
            gateway.complete(model, messages, CallTag(key, "agent", "reference"), seed=7) for key in keys
        ]
        return await asyncio.gather(*calls, return_exceptions=True)

    return asyncio.run(all_calls())


@pytest.mark.parametrize("status", [429, 500, 529, 0])
def test_a_passing_fault_is_retried_and_booked(ledger, status):
    replies = iter([Failure(status, headers=AT_ONCE), "fine"])
    with ScriptedServer(lambda request: next(replies)) as server:
        [reply] = complete(ledger, server)
    assert reply.text == "fine"
    assert [row["state"] for row in ledger.rows()] == ["failed" if status else "lost", "done"]
    assert ledger.bill()[0].total == server.tokens


def test_a_time_out_is_retried(ledger):
    retried = threading.Event()

    def script(request):
        if len(server.requests) == 1:
            retried.wait()
            return Failure(0)
        retried.set()
        return "fine"

    with ScriptedServer(script) as server:
        [reply] = complete(ledger, server, timeout=1)
    assert reply.text == "fine" and "Timeout" in ledger.rows()[0]["error"]
    assert ledger.bill()[0].lost_tokens > 8192


def test_a_reply_that_the_connection_cut_short_is_retried(ledger):
    half = Failure(200, headers={"Content-Length": "9999", "Connection": "close"})
    replies = iter([half, "fine"])
    with ScriptedServer(lambda request: next(replies)) as server:
        [reply] = complete(ledger, server)
    assert reply.text == "fine" and [row["state"] for row in ledger.rows()] == ["lost", "done"]


def test_retries_do_not_multiply(ledger):
    with ScriptedServer(lambda request: Failure(500, headers=AT_ONCE)) as server:
        [error] = complete(ledger, server)
    assert isinstance(error, ModelError) and len(server.requests) == ATTEMPTS


@pytest.mark.parametrize(("status", "cause"), [(401, "API key"), (404, "model's name"), (400, "refused")])
def test_a_lasting_fault_fails_at_once_and_quotes_no_key(ledger, monkeypatch, status, cause):
    monkeypatch.setenv("OUR_CREDENTIAL", "hunter2hunter2")
    with ScriptedServer(
        lambda request: Failure(status, f"Bad: {request.headers['authorization']}")
    ) as server:
        [error] = complete(ledger, server, api_key_env="OUR_CREDENTIAL")
    assert cause in str(error) and len(server.requests) == (
        2 if status == 400 else 1
    )  # Once without the seed.
    assert "hunter2" not in str(error) + str(ledger.rows())


def test_missing_usage_is_estimated_and_an_unknown_price_is_not_zero(ledger):
    with ScriptedServer(lambda request: Reply("Some words.", usage=False)) as server:
        complete(ledger, server)
    tokens, usd = ledger.bill()
    assert (tokens.input > 50, tokens.output > 0, tokens.estimated_calls, usd) == (True, True, 1, None)


def test_the_parameters_sent_are_recorded_and_a_finished_call_is_not_repeated(ledger):
    with ScriptedServer(lambda request: "fine") as server:
        assert complete(ledger, server) == complete(ledger, server)
    [request], [row] = server.requests, ledger.rows()
    assert (
        "temperature" not in request.body and request.body["seed"] == 7 and '"seed": 7' in row["parameters"]
    )


def test_a_budget_holds_under_concurrency(ledger):
    with ScriptedServer(lambda request: "word " * (request.body["max_tokens"] * 3 // 4)) as server:
        replies = complete(ledger, server, map(str, range(30)), Budget(tokens=3000), max_output_tokens=200)
    assert 2500 < server.tokens <= 3000
    assert any(isinstance(reply, BudgetSpentError) for reply in replies)


def test_prices_count_cached_tokens():
    usage = Usage(input=1_000_000, cached=400_000, output=100_000)
    own = connect(
        "openai/own", api_base="http://127.0.0.1:1", input_price=2, output_price=10, cached_price=0.5
    )
    assert provider.price(own, usage) == pytest.approx(1.2 + 0.2 + 1.0)
    known = connect("openai/gpt-4o")
    assert 0 < provider.price(known, usage) < provider.price(known, usage.model_copy(update={"cached": 0}))


def test_only_claude_gets_cache_markers():
    def sent(name):
        return provider.parameters(connect(name), seed=1, max_tokens=10)

    assert "cache_control_injection_points" in sent("anthropic/claude-sonnet-4-5")
    assert "seed" not in sent("anthropic/claude-sonnet-4-5")
    assert set(sent("gpt-4o")) == {"seed", "max_tokens"}


def test_ollama_is_told_the_context_and_a_reasoning_model_gets_no_stop():
    ollama = connect("ollama/qwen3", context_window=16_000)
    assert (ollama.name, provider.parameters(ollama, seed=1, max_tokens=9)["num_ctx"]) == (
        "ollama_chat/qwen3",
        16_000,
    )
    assert "stop" not in provider.parameters(connect("gpt-5"), seed=1, max_tokens=9, stop=["x"])


def test_an_unknown_model_suggests_the_nearest():
    with pytest.raises(UsageError, match="Did you mean local"):
        connect("locl")


def test_a_ledger_from_a_newer_version_is_refused(tmp_path):
    database = sqlite3.connect(tmp_path / "new.db")
    database.execute("pragma user_version = 99")
    database.close()
    with pytest.raises(UsageError, match="newer"):
        Ledger(tmp_path / "new.db")


@pytest.mark.parametrize(
    "body",
    [
        [{"error": {"message": 'Unknown name "seed"'}}],
        {"detail": [{"loc": ["seed"]}]},
        {"error": "Bad argument"},
    ],
)
def test_a_refused_seed_is_left_out_whatever_the_refusal_looks_like(ledger, body):
    with ScriptedServer(lambda r: Failure(400, body=body) if "seed" in r.body else "fine") as server:
        [reply] = complete(ledger, server)
    assert (reply.text, len(server.requests)) == ("fine", 2)


@pytest.mark.parametrize(
    "more",
    [{"total_tokens": 3110}, {"total_tokens": 110, "completion_tokens_details": {"reasoning_tokens": 3000}}],
)
def test_thinking_outside_the_completion_is_booked_and_held_back(ledger, more):
    reply = Reply("fine", usage={"prompt_tokens": 100, "completion_tokens": 10, **more})
    with ScriptedServer(lambda request: reply) as server:
        *_, last = complete(ledger, server, "abc", Budget(tokens=8500))
    tokens = ledger.bill()[0]
    assert (tokens.total, tokens.reasoning, type(last)) == (6220, 6000, BudgetSpentError)


def test_lost_calls_count_against_the_budget_also_after_a_resume(ledger):
    settings = {"max_output_tokens": 1000, "input_price": 1, "output_price": 1}
    with ScriptedServer(lambda request: Failure(0)) as server:
        [error] = complete(ledger, server, budget=Budget(tokens=2300), **settings)
    tokens, usd = ledger.bill()
    assert (type(error), tokens.total, usd, tokens.lost_calls) == (BudgetSpentError, 0, 0, 2)
    assert 2200 < tokens.lost_tokens == Gateway(ledger).budget.spent_tokens <= 2300
    assert tokens.lost_usd == pytest.approx(tokens.lost_tokens / 1e6)


def test_a_call_that_reached_no_server_costs_nothing(ledger, monkeypatch):
    monkeypatch.setattr("optimizer.models.gateway.ATTEMPTS", 1)
    with ScriptedServer(lambda request: "fine") as server:
        pass
    complete(ledger, server)
    assert [row["state"] for row in ledger.rows()] == ["failed"]


@pytest.mark.parametrize(
    ("said", "kind"),
    [
        ({"message": "API key not valid. Please pass a valid API key."}, AccessError),
        ({"message": "Incorrect API key provided"}, AccessError),
        ({"message": "The prompt was filtered.", "code": "content_filter"}, ModelError),
    ],
)
def test_a_bad_key_or_a_filter_with_status_400_is_not_tried_again(ledger, said, kind):
    with ScriptedServer(lambda request: Failure(400, body={"error": said})) as server:
        [error] = complete(ledger, server)
    assert (type(error), len(server.requests)) == (kind, 1)


@pytest.mark.parametrize("words", ["Sum the credit balance column", "Explain a context window"])
@pytest.mark.parametrize(
    "body",
    [
        lambda words: {"detail": [{"loc": ["seed"], "input": words}]},
        lambda words: {
            "error": {"message": "Failed.", "code": "tool_use_failed", "failed_generation": words}
        },
    ],
)
def test_words_that_a_refusal_only_repeats_are_not_its_cause(ledger, body, words):
    with ScriptedServer(lambda r: Failure(400, body=body(words)) if "seed" in r.body else "fine") as server:
        [reply] = complete(ledger, server)
    assert not isinstance(reply, Exception)


def test_a_picture_reaches_a_server_that_takes_no_user_after_a_tool(ledger):
    def strict(request):
        roles = " ".join(message["role"] for message in request.messages)
        return Failure(400, "Unexpected role") if "tool user" in roles else "fine"

    picture = {"role": "user", "content": picture_parts("a.png:", b"jpeg")}
    messages = [
        {"role": "user", "content": "Look."},
        {"role": "assistant", "tool_calls": [function_call("a", "read", "{}")]},
        {"role": "tool", "tool_call_id": "a", "content": "It follows."},
    ]
    with ScriptedServer(strict) as server:
        model, gateway = connect("scripted", api_base=server.url), Gateway(ledger)
        for sent in (messages, [*messages, picture]):
            reply = asyncio.run(gateway.complete(model, sent, CallTag("a", "agent", "reference")))
    assert (reply.text, server.requests[-1].messages[-1]) == ("fine", picture)


def test_an_answer_asked_for_as_json_is_no_call(ledger):
    plan, asked = '{"name": "search", "arguments": {}}', [{"role": "user", "content": "Plan."}]
    options = {"tools": [function_tool("search", "", None)], "response_format": {"type": "json_object"}}
    with ScriptedServer(lambda request: plan) as server:
        model, tag = connect("scripted", api_base=server.url), CallTag("a", "agent", "reference")
        reply = asyncio.run(Gateway(ledger).complete(model, asked, tag, **options))
    assert reply.text == plan and not reply.calls


def test_tags_that_the_prompt_asks_for_stay_in_the_answer(ledger):
    answer, asked = "<thought>Add.</thought>\n<sum>2</sum>", "Reply with <thought>...</thought> and <sum>."
    with ScriptedServer(lambda request: f"Hm.\n</think>\n{answer}") as server:
        model, tag = connect("scripted", api_base=server.url), CallTag("a", "agent", "reference")
        reply = asyncio.run(Gateway(ledger).complete(model, [{"role": "user", "content": asked}], tag))
    assert reply.text == answer


def test_thinking_that_litellm_overestimates_for_bedrock_is_not_billed_twice():
    usage = {"inputTokens": 100, "outputTokens": 50, "totalTokens": 150}
    litellm = provider.litellm()
    counted = litellm.AmazonConverseConfig().transform_usage(usage, reasoning_content="語" * 80)
    response = litellm.ModelResponse(choices=[{"message": {"content": "fine"}}], usage=counted)
    model = connect("bedrock/us.deepseek.r1-v1:0")
    assert read(model, {"messages": []}, response, 100).usage.output == 50
