"""litellm's real code for each provider, against loopback servers that speak their protocols."""

import asyncio
import json
import time
from contextlib import closing
from email.utils import formatdate

import pytest
from models import native
from models.native import CACHED, READ, WRITTEN, NativeServer
from scenes import INSTRUCTION, TOTAL, cast, edit, narrates, sales, works, writes

from optimizer import optimize
from optimizer.errors import ContextOverflowError, ModelError
from optimizer.models import failures, gateway, provider
from optimizer.models.connect import Models
from optimizer.models.failures import AccessError, SchemaUnsupportedError, ToolsUnsupportedError
from optimizer.models.ledger import CallTag, Ledger
from optimizer.models.model import ModelSettings, Usage

CLAUDE, GEMINI, GPT = "anthropic/claude-sonnet-4-5", "gemini/gemini-3.5-flash", "openai/gpt-5"
OLLAMA, ROUTER = "ollama/qwen3", "openrouter/anthropic/claude-sonnet-4.5"
TOOLS = {"tools": [{"type": "function", "function": {"name": "ping", "parameters": {"type": "object"}}}]}
SCHEMA = {"response_format": {"type": "json_schema", "json_schema": {"name": "A", "schema": {}}}}
FINE = 200, native.OpenAI().write(native.Reply("fine"), None)


@pytest.fixture(autouse=True)
def key(monkeypatch):
    monkeypatch.setenv("OUR_KEY", "made-up-for-a-test")


def connect(name, **settings):
    return asyncio.run(Models().connect(name, ModelSettings(**settings)))


def ask(server, name, times=1, settings=(), **options):
    model = connect(name, api_base=server.url, **{"api_key_env": "OUR_KEY", **dict(settings)})
    with closing(Ledger(":memory:")) as ledger:
        way, messages = gateway.Gateway(ledger), [{"role": "user", "content": "Hello."}]
        for number in range(times):
            reply = asyncio.run(way.complete(model, messages, CallTag(str(number), "", ""), **options))
    return reply


def error(message, **more):
    return {"error": {"message": message, **more}}


@pytest.mark.parametrize(
    ("name", "effort", "protocol"),
    [
        (CLAUDE, "high", native.Anthropic),
        ("anthropic/claude-opus-5", None, native.Anthropic),
        (GEMINI, None, native.Gemini),
        (GPT, None, native.OpenAI),
        ("openai/gpt-5-codex", "low", native.Responses),
        (OLLAMA, None, native.Ollama),
        (ROUTER, None, native.OpenRouter),
    ],
)
def test_a_whole_optimization(tmp_path, name, effort, protocol):
    def agent(request):
        return works(request) if "Act now" in request.system else narrates(request)

    with NativeServer(cast(agent, writes(edit("act", {"tools.md": "Act now."}))), protocol) as server:
        table = {"api_base": server.url, "api_key_env": "OUR_KEY", "reasoning_effort": effort}
        result = optimize(
            INSTRUCTION, input=sales(tmp_path / "in"), out=tmp_path / "out", model=name, models={name: table}
        )
    assert (result.status, result.deliverables[0].read_text().strip()) == ("improved", TOTAL)
    calls, tokens = len(server.requests), result.tokens
    assert (tokens.input, tokens.output) == (READ * calls, WRITTEN * calls)
    if name == OLLAMA:
        assert (tokens.cached, result.usd) == (0, None)
        return
    facts = provider.known_facts(name)
    written = 100 * (protocol is native.Anthropic)
    kinds = {
        "input_cost_per_token": READ - CACHED - written,
        "cache_creation_input_token_cost": written,
        "cache_read_input_token_cost": CACHED,
        "output_cost_per_token": WRITTEN,
    }
    listed = sum(facts.get(kind, 0) * count for kind, count in kinds.items())
    assert result.usd == pytest.approx(calls * (protocol.COST if name == ROUTER else listed))
    assert (tokens.cached, result.warnings) == (CACHED * calls, ())
    for body in server.requests:
        assert ("cache_control" in json.dumps(body)) == ("claude" in name and "tools" in body)


@pytest.mark.parametrize(
    ("name", "status", "body", "options", "kind", "words"),
    [
        (CLAUDE, 401, error("invalid x-api-key"), {}, AccessError, "check OUR_KEY"),
        (CLAUDE, 404, error("model: claude-sonet"), {}, AccessError, "model's name"),
        (CLAUDE, 400, error("Your credit balance is too low"), {}, AccessError, "no credit"),
        (CLAUDE, 400, error("prompt is too long: 210000 tokens"), {}, ContextOverflowError, ""),
        (CLAUDE, 413, error("Too big", type="request_too_large"), {}, ContextOverflowError, ""),
        (GEMINI, 400, error("API key not valid. Please pass a valid API key."), {}, AccessError, "API key"),
        (GEMINI, 400, error("API key expired. Please renew the API key."), {}, AccessError, "API key"),
        (GEMINI, 400, error("JSON mode is not enabled for it"), SCHEMA, SchemaUnsupportedError, ""),
        (GEMINI, 400, error("Function calling is not enabled for it"), TOOLS, ToolsUnsupportedError, ""),
        (
            GEMINI,
            429,
            error("Quota", details=[{"retryDelay": "7200s"}]),
            {},
            failures.TransientError,
            "limit",
        ),
        (GPT, 429, error("You exceeded your quota", code="insufficient_quota"), {}, AccessError, "no credit"),
        (GPT, 429, error("Request too large for gpt-5 on tokens per min"), {}, ContextOverflowError, ""),
        (OLLAMA, 404, {"error": "model 'qwen3' not found"}, {}, AccessError, "model's name"),
        (OLLAMA, 400, {"error": "qwen3 does not support tools"}, TOOLS, ToolsUnsupportedError, ""),
        (ROUTER, 402, error("Insufficient credits"), {}, AccessError, "no credit"),
        (ROUTER, 400, error("x is not a valid model ID"), {}, AccessError, "model's name"),
        (ROUTER, 404, error("No endpoints found that support tool use."), TOOLS, ToolsUnsupportedError, ""),
        (ROUTER, 403, error("Your input was flagged"), {}, ModelError, "refused"),
    ],
)
def test_a_refusal_is_understood_at_once(name, status, body, options, kind, words):
    with NativeServer(lambda request: (status, body)) as server, pytest.raises(ModelError) as raised:
        ask(server, name, **options)
    assert (type(raised.value), len(server.requests)) == (kind, 1) and words in str(raised.value)


@pytest.mark.parametrize("name", [CLAUDE, GEMINI, ROUTER])
def test_a_missing_key_is_named(monkeypatch, name):
    variable = f"{name.partition('/')[0].upper()}_API_KEY"
    for each in (variable, "GOOGLE_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OR_API_KEY"):
        monkeypatch.delenv(each, raising=False)
    with (
        NativeServer(lambda request: (401, error("No."))) as server,
        pytest.raises(AccessError, match=variable),
    ):
        ask(server, name, settings={"api_key_env": None})


@pytest.mark.parametrize(
    ("name", "status", "body"),
    [
        (GEMINI, 200, {"candidates": [{"finishReason": "MALFORMED_FUNCTION_CALL"}], "usageMetadata": {}}),
        (OLLAMA, 500, {"error": "error parsing tool call: raw='{'"}),
        ("groq/any", 400, error("Failed to call a function.", code="tool_use_failed")),
    ],
)
def test_a_call_that_the_server_cannot_parse_is_a_broken_reply_not_an_outage(name, status, body):
    with NativeServer(lambda request: (status, body)) as server:
        reply = ask(server, name, **TOOLS)
    assert (reply.cut_off, reply.calls, reply.usage.estimated, len(server.requests)) == (True, [], True, 1)


def test_refused_parameters_are_learned_once():
    def picky(body):
        if "max_tokens" in body:
            return 400, error("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
        unwanted = [name for name in ("stop", "seed") if name in body]
        return (400, error(f"Unsupported parameter: '{unwanted[0]}'")) if unwanted else FINE

    with NativeServer(picky) as server:
        assert ask(server, "openai/newer-than-litellm", times=3, seed=1, stop=["x"]).text == "fine"
    assert len(server.requests) == 3 + 3 and server.requests[-1]["max_completion_tokens"] == 8192


def test_a_short_reply_leaves_claude_no_room_to_think():
    with NativeServer(lambda request: "fine", native.Anthropic) as server:
        for longest in (256, 5000):
            assert (
                ask(server, CLAUDE, settings={"reasoning_effort": "high"}, max_tokens=longest).text == "fine"
            )
    assert ["thinking" in body for body in server.requests] == [False, True]


def test_rows_of_the_table_that_litellm_cannot_route_or_price():
    assert connect("deepseek-chat").name == "deepseek/deepseek-chat"
    assert provider.price(connect("azure/mistral-large-latest"), Usage(input=1)) != 0


def test_limits_of_reasoning_and_routed_models():
    assert (connect("gpt-4o").max_output_tokens, connect(GPT).max_output_tokens) == (16_384, 25_000)
    for routed, own in ((ROUTER, CLAUDE), ("openrouter/google/gemini-3.5-flash:nitro", GEMINI)):
        assert connect(routed).context_window == connect(own).context_window


@pytest.mark.parametrize(
    ("name", "header", "details", "seconds"),
    [(CLAUDE, "40", [], 40), (GPT, "a date", [], 100), (GEMINI, "", [{"retryDelay": "41s"}], 41)],
)
def test_a_rate_limit_is_waited_out_as_asked(monkeypatch, name, header, details, seconds):
    waits, wait = [], failures.wait
    monkeypatch.setattr(failures, "wait", lambda state: waits.append(wait(state)) or 0)

    def limited(request):
        after = formatdate(time.time() + seconds, usegmt=True) if header == "a date" else header
        return 429, error("Slow down.", details=details), {"Retry-After": after} if after else {}

    with NativeServer(limited) as server, pytest.raises(ModelError, match="rate limit"):
        ask(server, name)
    assert len(server.requests) == gateway.RATE_LIMITED_ATTEMPTS
    assert seconds * 0.8 < min(waits) < max(waits) <= seconds * 1.25


@pytest.mark.parametrize("name", ["azure/our-deployment", "openai/our-model"])
def test_an_effort_is_sent_to_a_model_that_litellm_does_not_know(name):
    with NativeServer(lambda request: FINE) as server:
        ask(server, name, settings={"reasoning_effort": "low"})
    assert server.requests[0]["reasoning_effort"] == "low"


@pytest.mark.parametrize(
    "name",
    [
        "dashscope/qwen3-coder-plus",
        "bedrock/converse/us.anthropic.claude-sonnet-4-5-20250929-v1:0",
        "bedrock/us-east-1/us.anthropic.claude-sonnet-4-5-20250929-v1:0",
        "openai/responses/gpt-5",
        "azure/o_series/o3",
    ],
)
def test_tiered_and_routed_models_have_their_price_and_limits(name):
    assert provider.price(connect(name), Usage(input=10, output=10)) > 0 and not connect(name).assumed_context


def test_a_price_of_zero_for_an_unknown_model_is_no_price():
    assert provider.price(connect("anthropic/claude-opus-99"), Usage(input=10, output=10)) is None


@pytest.mark.parametrize("kept", [1, 2])
def test_an_incomplete_response_is_cut_off_even_if_it_is_all_thought(kept):
    body = native.Responses().write(native.Reply("The sum is"), None)
    body |= {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
    with NativeServer(lambda request: (200, {**body, "output": body["output"][:kept]})) as server:
        reply = ask(server, "openai/gpt-5-codex")
    assert (reply.cut_off, reply.usage.output, len(server.requests)) == (True, WRITTEN, 1)
