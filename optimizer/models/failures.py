"""What a failed call means: wait and try again, ask in another way, or stop and name the cause."""

import json
import random
import re
import time
from collections.abc import Collection
from contextlib import suppress
from email.utils import parsedate_to_datetime

import tenacity

from optimizer.errors import ContextOverflowError, ModelError
from optimizer.models import provider
from optimizer.models.model import Model
from optimizer.support.secrets import without_secrets

LONGEST_WAIT = 300.0
_LONGEST_BODY = 2000
_backoff = tenacity.wait_exponential(multiplier=0.5, max=8) + tenacity.wait_random(0, 0.5)
# Providers agree on few status codes, so their wording decides too.
_OVERFLOW = re.compile(r"context.(size|length|window)|prompt is too long|request.too.large", re.I)
_NO_TOOLS = re.compile(
    r"(not|found that) support.{0,20}(tool|function)|(tool|function).{0,60}(not (support|enabled)|requires)",
    re.I,
)
_NO_SCHEMA = re.compile(r"response_format|json.schema|JSON mode|output_(format|config\.format)", re.I)
_BAD_KEY = re.compile(
    r"api_key client option|Missing (credentials|.{0,30}API key)"
    r"|API.key.(expired|not valid|invalid)|(incorrect|invalid).API.key",
    re.I,
)
_FILTERED = re.compile(r"content_filter|content_policy")
_ECHOES = ("input", "failed_generation")
"""Fields in which a refusal repeats the request or the reply, whose words say nothing about its cause."""
_NO_CREDIT = re.compile(r"insufficient_quota|credit balance|API usage limits", re.I)
_NO_MODEL = re.compile(r"not a valid model|invalid model|model not exist", re.I)
_BAD_CALL = re.compile(r"MALFORMED_FUNCTION_CALL|tool_use_failed|pars(e|ing) tool call", re.I)
_EXPENDABLE = {
    "seed": r"\bseed\b",
    "stop": r"\bstop\b",
    "top_p": r"\btop_p\b",
    "temperature": r"\b[Tt]emperature\b",
    "max_tokens": "max_completion_tokens",
}
"""Parameters that a request can do without or rename, each with the word that shows in its refusal."""


class TransientError(ModelError):
    """A fault that may be gone on the next try."""

    retry_after: float | None = None
    rate_limited = False
    crashed = False
    """The server itself answered with status 500, as some do when they cannot parse a model's reply."""


class AccessError(ModelError):
    """A wrong key, name or endpoint, or an empty account, which every later call would meet too."""


class ToolsUnsupportedError(ModelError):
    """The endpoint has no native tool calls."""


class SchemaUnsupportedError(ModelError):
    """The endpoint cannot hold a reply to a JSON schema."""


class MalformedCallError(ModelError):
    """The model wrote a tool call that its server could not parse. With the same seed it would again."""


class ParameterError(ModelError):
    """The endpoint refuses a parameter that the request can do without."""

    def __init__(self, message: str, parameter: str) -> None:
        super().__init__(message)
        self.parameter = parameter


class UnexplainedError(ModelError):
    """A refusal in words that we do not know. Only a changed request can show what it was about."""

    may_be_overflow = False

    def __init__(self, message: str, sent: Collection[str] = ()) -> None:
        super().__init__(message)
        self.sent = sent


def explain(error: Exception, model: Model, sent: Collection[str], accepted: Collection[str]) -> ModelError:
    """`sent` names the parts of the request, and `accepted` those that the endpoint has taken before."""
    status = getattr(error, "status_code", None) or 500
    real_status, body = provider.server_answer(error)
    summary = str(error).partition("Traceback")[0]
    said = f"{summary} {body[:_LONGEST_BODY]}"
    # Providers like to quote a wrong key back.
    keys = [model.api_key.get_secret_value()] if model.api_key else []
    cause = without_secrets(" ".join((summary if _quotes(summary, body) else said).split()), keys)[:500]
    said = _without_echoes(body) or said
    endpoint = model.settings.api_base
    where = f"{model.label} at {without_secrets(endpoint, keys)}" if endpoint else model.label
    rejected = status in (400, 404, 413, 422)
    if isinstance(error, provider.litellm().ContextWindowExceededError) or (
        (rejected or status in (429, 500)) and _OVERFLOW.search(said)
    ):
        return ContextOverflowError(f"The request was too long for {where}: {cause}")
    if status == 402 or _NO_CREDIT.search(said):
        return AccessError(f"{where} has no credit or quota left; check your account. {cause}")
    if status == 401 or (status == 403 and "flagged" not in said) or _BAD_KEY.search(said):
        variable = provider.key_variable(model) or "the key"
        return AccessError(
            f"{where} did not accept the API key; check {variable} in your environment. {cause}"
        )
    if "tools" in sent and _BAD_CALL.search(said):
        return MalformedCallError(f"{where} wrote a malformed tool call: {cause}")
    if rejected and "response_format" in sent and _NO_SCHEMA.search(said):
        return SchemaUnsupportedError(f"{where} takes no JSON schema: {cause}")
    refusal = f"{where} refused the request: {cause}"
    if rejected and "tool_choice" in sent and "tool_choice" in said:
        return ParameterError(refusal, "tool_choice")
    if rejected and "tools" in sent and "tools" not in accepted and _NO_TOOLS.search(said):
        return ToolsUnsupportedError(f"{where} has no native tool calls: {cause}")
    if status in (404, 405) or (rejected and _NO_MODEL.search(said)):
        return AccessError(f"{where} was not found; check the model's name and --api-base. {cause}")
    if status in (408, 409, 429) or status >= 500:
        trouble = "is over its rate limit" if status == 429 else "could not be reached"
        passing = TransientError(f"{where} {trouble}: {cause}")
        passing.retry_after, passing.rate_limited = _asked_wait(error), status == 429
        passing.crashed = real_status == 500 and bool(body)
        return passing
    if isinstance(error, provider.litellm().ContentPolicyViolationError) or _FILTERED.search(said):
        return ModelError(refusal)
    for parameter, word in _EXPENDABLE.items():
        if parameter in sent and re.search(word, said):
            return ParameterError(refusal, parameter)
    return UnexplainedError(refusal, sent) if rejected else ModelError(refusal)


def _without_echoes(body: str) -> str | None:
    """None if the body has no echo."""
    with suppress(ValueError):
        kept = json.loads(body, object_hook=lambda part: {k: v for k, v in part.items() if k not in _ECHOES})
        if kept != json.loads(body):
            return json.dumps(kept)
    return None


def _quotes(summary: str, body: str) -> bool:
    """Whether litellm's message has the server's words already, which are its body's longest string."""
    return max(re.findall(r'[^"\\]+', body), key=len, default="") in summary


def _asked_wait(error: Exception) -> float | None:
    """Retry-After holds seconds or a date. Gemini gives its seconds in the body."""
    header = str((getattr(error, "litellm_response_headers", None) or {}).get("retry-after", ""))
    with suppress(ValueError):
        return max(parsedate_to_datetime(header).timestamp() - time.time(), 0)
    seconds = r"(\d+(?:\.\d+)?)"
    found = re.fullmatch(seconds, header) or re.search(rf'"retryDelay": ?"{seconds}s"', str(error))
    return float(found[1]) if found else None


def latest(state: tenacity.RetryCallState) -> TransientError:
    error = state.outcome.exception() if state.outcome else None
    assert isinstance(error, TransientError)
    return error


def wait(state: tenacity.RetryCallState) -> float:
    error = latest(state)
    if error.retry_after is not None:
        # Calls that were turned away together must not all come back together.
        return error.retry_after * random.uniform(1, 1.25)
    # Quotas are counted by the minute.
    return _backoff(state) * (8 if error.rate_limited else 1)
