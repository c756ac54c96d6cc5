"""The one way to a model: every call is budgeted, retried and booked here."""

import copy
import hashlib
import json
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import tenacity

from optimizer.errors import BudgetSpentError
from optimizer.models import failures, provider
from optimizer.models.budget import Budget
from optimizer.models.ledger import CallTag, Ledger
from optimizer.models.model import Message, Model, Reply, Usage, estimate_tokens, well_formed

ATTEMPTS = 5
RATE_LIMITED_ATTEMPTS = 10
"""More, because a run's own calls compete for one quota."""


class Gateway:
    def __init__(
        self, ledger: Ledger, budget: Budget | None = None, on_reply: Callable[[CallTag], None] | None = None
    ) -> None:
        self.ledger = ledger
        self.budget = budget or Budget()
        self._on_reply = on_reply
        self._refused: dict[Model, frozenset[str]] = {}
        ledger.migrate()
        tokens, usd = ledger.bill()
        self.budget.charge(tokens.total, usd)
        self.budget.refused |= ledger.has_refusal()

    async def complete(
        self,
        model: Model,
        messages: Sequence[Message],
        tag: CallTag,
        *,
        seed: int | None = None,
        max_tokens: int | None = None,
        tools: list[dict[str, Any]] | None = None,
        digest: str | None = None,
        **options: Any,
    ) -> Reply:
        """The model's reply; or the recorded one, if this request was answered under this tag before.

        A caller whose request may be worded differently after a resume gives a `digest` that stays the same.
        """
        digest = digest or request_digest(model, messages, tools, options.get("response_format"))
        if recorded := self.ledger.reply_to(tag.key, digest):
            return recorded
        request = {"messages": list(messages), **({"tools": tools} if tools else {})}
        longest = min(max_tokens or model.max_output_tokens, model.max_output_tokens)
        try:
            async with self.budget.reserve(model, lambda: _estimate(request), longest) as allowed:
                parameters = partial(provider.parameters, model, seed=seed, max_tokens=allowed, **options)
                reply = await self._persist(model, request, parameters, tag, digest)
                self.budget.charge(reply.usage.input + reply.usage.output, reply.usage.usd)
        except BudgetSpentError:
            self.ledger.refuse(tag, model.label)
            raise
        if self._on_reply:
            self._on_reply(tag)
        return reply

    async def _persist(
        self,
        model: Model,
        request: dict[str, Any],
        parameters: partial[dict[str, Any]],
        tag: CallTag,
        digest: str,
    ) -> Reply:
        """Wait out passing faults, and learn which parameters the endpoint refuses."""
        retrying = tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception_type(failures.TransientError),
            wait=failures.wait,
            stop=_is_hopeless,
            reraise=True,
        )
        refused = self._refused.get(model, frozenset())
        while True:
            try:
                reply: Reply = await retrying(
                    self._attempt, model, request, parameters(refused=refused), tag, digest
                )
            except failures.ParameterError as error:
                refused |= {error.parameter}
            else:
                self._refused[model] = refused
                return reply

    async def _attempt(
        self, model: Model, request: dict[str, Any], parameters: dict[str, Any], tag: CallTag, digest: str
    ) -> Reply:
        call, started = self.ledger.open_call(tag, model.label, digest, parameters), time.monotonic()
        try:
            # litellm may change what it is given, which would change the next request's digest.
            reply = _read(model, request, await provider.send(model, **copy.deepcopy(request), **parameters))
        except Exception as error:
            failure = failures.explain(error, model, {*request, *parameters})
            if not isinstance(failure, failures.MalformedCallError):
                self.ledger.close_call(call, time.monotonic() - started, str(failure))
                raise failure from None
            # The fault is the model's, so the agent goes on as after any reply that broke off.
            usage = Usage(input=_estimate(request), estimated=True)
            usage = usage.model_copy(update={"usd": provider.price(model, usage)})
            reply = Reply(message={"role": "assistant"}, cut_off=True, usage=usage)
        self.ledger.close_call(call, time.monotonic() - started, reply)
        return reply


def request_digest(
    model: Model, messages: Sequence[Message], tools: object = None, response_format: object = None
) -> str:
    """It leaves out the endpoint and the reply's length, which may differ after a resume."""
    request = [model.identity, list(messages), tools or None, response_format]
    return hashlib.sha256(json.dumps(request, sort_keys=True).encode()).hexdigest()


def _is_hopeless(state: tenacity.RetryCallState) -> bool:
    error = failures.latest(state)
    most = RATE_LIMITED_ATTEMPTS if error.rate_limited else ATTEMPTS
    return state.attempt_number >= most or (error.retry_after or 0) > failures.LONGEST_WAIT


def _estimate(value: object) -> int:
    return estimate_tokens(json.dumps(value, ensure_ascii=False))


def _read(model: Model, request: dict[str, Any], response: Any) -> Reply:
    if not response.choices:
        raise ValueError("its answer held no reply")
    choice = response.choices[0]
    message = well_formed(choice.message.model_dump(exclude_none=True))
    counts = response.usage.model_dump() if getattr(response, "usage", None) else {}
    if counts.get("prompt_tokens"):
        usage = Usage(
            input=counts["prompt_tokens"],
            output=counts.get("completion_tokens") or 0,
            cached=(counts.get("prompt_tokens_details") or {}).get("cached_tokens") or 0,
            reasoning=(counts.get("completion_tokens_details") or {}).get("reasoning_tokens") or 0,
        )
    else:
        usage = Usage(input=_estimate(request), output=_estimate(message), estimated=True)
    usd = provider.charged(model, counts)
    if usd is None:
        usd = provider.price(model, usage, counts.get("cache_creation_input_tokens") or 0)
    return Reply(
        message=message,
        cut_off=choice.finish_reason in ("length", "content_filter"),
        usage=usage.model_copy(update={"usd": usd}),
    )
