"""The one way to a model: every call is budgeted, retried and booked here."""

import asyncio
import hashlib
import json
import pickle
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import tenacity

from optimizer.errors import BudgetSpentError
from optimizer.models import failures, provider, replies
from optimizer.models.budget import SHORTEST_USEFUL_REPLY, Budget, against_budget, cost
from optimizer.models.endpoint import Endpoint, Variant
from optimizer.models.history import with_note
from optimizer.models.ledger import CallTag, Ledger
from optimizer.models.model import Message, Model, Reply, Usage, estimate_json

ATTEMPTS = 5
RATE_LIMITED_ATTEMPTS = 10
"""More, because a run's own calls compete for one quota."""
_UNREADABLE = "(The server could not read your last reply. Write a tool call with care, and keep it simple.)"


@dataclass(frozen=True)
class _Call:
    model: Model
    messages: list[Message]
    tools: list[dict[str, Any]]
    tag: CallTag
    digest: str
    seed: int | None
    max_tokens: int
    options: dict[str, Any]

    def request(self, messages: list[Message]) -> dict[str, Any]:
        return {"messages": messages, **({"tools": self.tools} if self.tools else {})}

    def after_crashes(self, count: int) -> "_Call":
        """A server that fails each time may fail on what the model writes, so that is made to differ."""
        if count < 2:
            return self
        noted = with_note(self.messages, _UNREADABLE) if self.tools and count > 2 else self.messages
        return replace(self, messages=noted, seed=None if self.seed is None else (self.seed + count) % 2**31)


class Gateway:
    def __init__(
        self, ledger: Ledger, budget: Budget | None = None, on_reply: Callable[[CallTag], None] | None = None
    ) -> None:
        self.ledger = ledger
        self.budget = budget or Budget()
        self._on_reply = on_reply
        self._endpoints: dict[Model, Endpoint] = defaultdict(Endpoint)
        ledger.migrate()
        self.budget.charge(*against_budget(ledger.bill()))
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
        if not (reply := self.ledger.reply_to(tag.key, digest)):
            longest = min(max_tokens or model.max_output_tokens, model.max_output_tokens)
            call = _Call(model, list(messages), tools or [], tag, digest, seed, longest, options)
            try:
                reply = await self._negotiate(call)
            except BudgetSpentError:
                self.budget.refused = True
                self.ledger.refuse(tag, model.label)
                raise
            if self._on_reply:
                self._on_reply(tag)
        endpoint = self._endpoints[model]
        endpoint.extra_thinking = max(endpoint.extra_thinking, reply.extra_thinking)
        return reply

    async def _negotiate(self, call: _Call) -> Reply:
        """Put a refused request in other ways, until one is answered. A refusal costs nothing."""
        endpoint = self._endpoints[call.model]
        variant, first = endpoint.variant, None
        others: Iterator[Variant] = iter(())
        while True:
            try:
                return await self._persist(call, variant)
            except failures.ParameterError as error:
                variant = variant.without([error.parameter])
            except failures.UnexplainedError as error:
                if not first:
                    first, others = error, endpoint.alternatives(variant, call.messages, error.sent)
                if not (other := next(others, None)):
                    first.may_be_overflow = endpoint.may_overflow(estimate_json(call.request(call.messages)))
                    raise first from None
                variant = other

    async def _persist(self, call: _Call, variant: Variant) -> Reply:
        """Wait out passing faults."""
        crashes = 0

        async def attempt() -> Reply:
            nonlocal crashes
            try:
                return await self._attempt(call.after_crashes(crashes), variant)
            except failures.TransientError as error:
                crashes += error.crashed
                raise

        retrying = tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception_type(failures.TransientError),
            wait=failures.wait,
            stop=_is_hopeless,
            reraise=True,
        )
        return await retrying(attempt)

    async def _attempt(self, call: _Call, variant: Variant) -> Reply:
        model, endpoint = call.model, self._endpoints[call.model]
        messages = variant.messages(call.messages)
        request = call.request(messages)
        size = estimate_json(request)
        while True:
            # Thinking that a server counts apart may not be bound by `max_tokens`.
            thinking = endpoint.extra_thinking
            async with self.budget.reserve(model, size, call.max_tokens + thinking) as allowed:
                if thinking < endpoint.extra_thinking:
                    continue  # A reply that came while this call waited shows that more must be held back.
                if (longest := allowed - thinking) < min(call.max_tokens, SHORTEST_USEFUL_REPLY):
                    raise BudgetSpentError("The budget is spent.")
                parameters = provider.parameters(
                    model, seed=call.seed, max_tokens=longest, refused=variant.left_out, **call.options
                )
                reply = await self._send(call, request, parameters, cost(model, size, allowed))
                endpoint.accept(variant, messages, {*request, *parameters}, size)
                return reply

    async def _send(
        self, call: _Call, request: dict[str, Any], parameters: dict[str, Any], held: Usage
    ) -> Reply:
        model, started = call.model, time.monotonic()
        row = self.ledger.open_call(call.tag, model.label, call.digest, parameters, held)

        def close(outcome: Reply | str, *, lost: bool = False) -> None:
            self.ledger.close_call(row, time.monotonic() - started, outcome, lost=lost)
            if usage := outcome.usage if isinstance(outcome, Reply) else held if lost else None:
                self.budget.charge(usage.input + usage.output, usage.usd)

        try:
            # litellm may change what it is given, which would change the next request's digest.
            # Pickling copies ten times as fast as `deepcopy`.
            response = await provider.send(model, **pickle.loads(pickle.dumps(request)), **parameters)
            reply = replies.read(model, request | parameters, response, held.input)
        except asyncio.CancelledError:
            close("It was interrupted.", lost=True)
            raise
        except Exception as error:
            accepted = self._endpoints[model].accepted
            failure = failures.explain(error, model, {*request, *parameters}, accepted)
            if not isinstance(failure, failures.MalformedCallError):
                close(str(failure), lost=provider.went_unanswered(error))
                raise failure from None
            # The fault is the model's, so the agent goes on as after any reply that broke off.
            usage = cost(model, held.input, 0).model_copy(update={"estimated": True})
            reply = Reply(message={"role": "assistant"}, cut_off=True, broken=True, usage=usage)
        close(reply)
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
