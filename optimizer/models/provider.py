"""Everything that touches litellm: one request, a model's known limits, and its prices."""

import os
import re
import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

from optimizer.models.model import Message, Model, Usage
from optimizer.support.collector import lasting_objects

_ROUTE = re.compile(r"(?<=/)(converse|invoke|responses|o_series|gpt5_series|[a-z]{2}(-[a-z]+)+-\d)/")
"""A part of a name that says how to reach the model, or in which region, and not which model it is."""
_ASKED_FOR_FACTS = ("ollama", "ollama_chat", "huggingface", "lemonade")
"""To price a model of these, litellm would call a server at its default address."""
_ANY_PRICE = {"input_cost_per_token": 1e-9, "output_cost_per_token": 1e-9}
"""Without a price, litellm searches its table after each call to an unknown model. Our bill ignores this."""


@cache
def litellm() -> Any:
    """Imported late, because it takes seconds, and told first not to go online or read `.env`."""
    # This one stays set, because litellm reads it again whenever it could download something.
    os.environ["LITELLM_OFFLINE_MODE"] = "true"
    settings = {
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        "LITELLM_MODE": "PRODUCTION",
        # It would copy each conversation to shorten its pictures, for a log that nothing reads.
        "MAX_BASE64_LENGTH_FOR_LOGGING": os.environ.get("MAX_BASE64_LENGTH_FOR_LOGGING", "0"),
        # Its warnings are about its own insides, and would land amid the user's progress lines.
        "LITELLM_LOG": os.environ.get("LITELLM_LOG", "ERROR"),
    }
    warnings.filterwarnings("ignore", message=".*`ReadOnly` qualifier")
    with _variables(settings), lasting_objects():
        import litellm as module

    module.suppress_debug_info = True
    return module


@contextmanager
def _variables(settings: dict[str, str]) -> Iterator[None]:
    """They are put back afterwards, so that the calling program's own processes do not inherit them."""
    usual = {name: os.environ[name] for name in settings if name in os.environ}
    os.environ.update(settings)
    try:
        yield
    finally:
        for name in settings.keys() - usual:
            os.environ.pop(name, None)
        os.environ.update(usual)


@cache
def known_facts(name: str) -> dict[str, Any]:
    """The model's row in litellm's bundled table; empty for a model that it does not know."""
    table = litellm().model_cost
    name = name if name in table else _ROUTE.sub("", name)
    provider, _, bare = name.partition("/")
    if provider == "openrouter" and name not in table:
        # The table has few of its models. They have their makers' limits, though not always their prices.
        original = bare.partition(":")[0].replace("google/", "gemini/")
        row = known_facts(original) or known_facts(original.replace(".", "-"))
        return {fact: value for fact, value in row.items() if "cost" not in fact}
    row = table.get(name) or table.get(bare, {})
    return dict(row) if name in table or str(row.get("litellm_provider")).startswith(provider) else {}


@cache
def provider_of(name: str) -> str | None:
    prefix = name.partition("/")[0]
    if "/" in name and prefix in litellm().provider_list:
        return prefix
    return known_facts(name).get("litellm_provider")


@cache
def _supported(name: str) -> frozenset[str]:
    return frozenset(litellm().get_supported_openai_params(model=name) or ())


def parameters(
    model: Model, *, seed: int | None, max_tokens: int, refused: Collection[str] = (), **given: Any
) -> dict[str, Any]:
    """The request's settings, as they are both sent and recorded, less those that the endpoint refused."""
    sent = {"max_tokens": max_tokens, "temperature": model.settings.temperature, **given, "seed": seed}
    effort = model.settings.reasoning_effort or given.get("reasoning_effort")
    # A check or the end of a budget allows only a short reply, and Claude refuses to think for longer.
    cramped = effort and max_tokens < model.max_output_tokens and max_tokens <= _thinking(model.name, effort)
    sent["reasoning_effort"] = None if cramped else effort
    if sent["reasoning_effort"] and "reasoning_effort" not in _supported(model.name):
        # litellm goes by the name, and that of a deployment or of the user's own model tells it nothing.
        sent["allowed_openai_params"] = ["reasoning_effort"]
    for name in {"seed", "stop"} - _supported(model.name) | set(refused):
        sent.pop(name, None)
    if "max_tokens" in refused:
        sent["max_completion_tokens"] = max_tokens
    if provider_of(model.name) == "ollama_chat":
        # Ollama would otherwise cut the prompt to a few thousand tokens, without a word.
        sent["num_ctx"] = model.context_window
    # Writing to the cache costs extra, and the prompt of a structured call is not sent again.
    if "claude" in model.name and provider_of(model.name) != "openai" and "response_format" not in sent:
        sent["cache_control_injection_points"] = [
            {"location": "message", "role": "system"},
            {"location": "message", "index": -1},
        ]
    return {name: value for name, value in sent.items() if value is not None}


@cache
def _thinking(name: str, effort: str) -> int:
    """The tokens that litellm sets aside for this effort; 0 where the model decides for itself."""
    if "claude" not in name or provider_of(name) not in ("anthropic", "bedrock", "vertex_ai"):
        return 0
    mapped = litellm().AnthropicConfig().map_openai_params({"reasoning_effort": effort}, {}, name, True)
    return int(mapped.get("thinking", {}).get("budget_tokens", 0))


def takes_strict_schema(model: Model) -> bool:
    """OpenAI's models treat a schema as a hint unless it is marked strict."""
    return known_facts(model.name).get("litellm_provider") in ("openai", "azure")


def key_variable(model: Model) -> str | None:
    usual = provider_of(model.name) in ("openai", "anthropic", "gemini", "openrouter")
    return model.settings.api_key_env or (f"{provider_of(model.name)}_API_KEY".upper() if usual else None)


def server_answer(error: BaseException) -> tuple[int, str]:
    """The status and body as the server sent them. litellm's message has only bodies of the usual shape."""
    import httpx

    for cause in reversed(list(_causes(error))):
        if isinstance(response := getattr(cause, "response", None), httpx.Response):
            with suppress(httpx.ResponseNotRead):
                return response.status_code, response.text
    return 0, ""


def went_unanswered(error: BaseException) -> bool:
    """Whether the request reached the server, which may have gone on to answer and bill it."""
    import httpx

    causes = list(_causes(error))
    if any(isinstance(cause, httpx.ConnectError | httpx.ConnectTimeout) for cause in causes):
        return False
    broke = (litellm().Timeout, httpx.ReadError, httpx.RemoteProtocolError)
    return any(isinstance(cause, broke) for cause in causes)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__context__


async def send(model: Model, messages: list[Message], **request: Any) -> Any:
    if provider_of(model.name) == "openrouter":
        messages = [_with_reasoning_details(message) for message in messages]
    if str(provider_of(model.name)).startswith(("gemini", "vertex_ai")):
        # litellm would send an empty text beside a call, which Gemini may refuse.
        messages = [{**m, "content": m["content"] or None} if "tool_calls" in m else m for m in messages]
    if provider_of(model.name) == "openai" and not _priced_as(model.name):
        request |= _ANY_PRICE
    return await litellm().acompletion(
        model=model.name,
        messages=messages,
        api_base=model.settings.api_base,
        api_key=model.api_key.get_secret_value() if model.api_key else None,
        timeout=model.settings.timeout,
        max_retries=0,
        **request,
    )


def _with_reasoning_details(message: Message) -> Message:
    """OpenRouter wants a reply's signed thoughts back where it put them, and litellm moves them."""
    details = (message.get("provider_specific_fields") or {}).get("reasoning_details")
    return {**message, "reasoning_details": details} if details else message


def charged(model: Model, counts: dict[str, Any]) -> float | None:
    """What OpenRouter says that a call cost. With the user's own key, its `cost` is only its fee."""
    if provider_of(model.name) != "openrouter" or counts.get("cost") is None:
        return None
    upstream = counts.get("is_byok") and (counts.get("cost_details") or {}).get("upstream_inference_cost")
    return float(counts["cost"] + (upstream or 0))


def price(model: Model, usage: Usage, cache_writes: int = 0) -> float | None:
    """Dollars for one call; None where no price is known."""
    given = model.settings
    if given.input_price is not None and given.output_price is not None:
        cached_price = given.input_price if given.cached_price is None else given.cached_price
        fresh = (usage.input - usage.cached) * given.input_price
        return (fresh + usage.cached * cached_price + usage.output * given.output_price) / 1e6
    if not (name := _priced_as(model.name)):
        return None
    try:
        costs = litellm().cost_per_token(
            model=name,
            prompt_tokens=usage.input,
            completion_tokens=usage.output,
            cache_read_input_tokens=usage.cached,
            cache_creation_input_tokens=cache_writes,
        )
    except Exception:
        # It cannot price every row of its own table, and a paid reply must not be lost to that.
        return None
    return float(sum(costs))


@cache
def _priced_as(name: str) -> str | None:
    """The name under which litellm has a price. For some that it does not know, it gives 0."""
    if provider_of(name) not in _ASKED_FOR_FACTS or known_facts(name).get("output_cost_per_token"):
        for each in (name, _ROUTE.sub("", name)):
            with suppress(Exception):
                if any(litellm().cost_per_token(model=each, prompt_tokens=1000, completion_tokens=1000)):
                    return each
    return None
