"""The meter's server: one for each run of an outside agent, with a token of its own."""

import asyncio
import hashlib
import json
import secrets
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial
from typing import Protocol

from aiohttp import web

from optimizer.errors import ContextOverflowError
from optimizer.models import provider
from optimizer.models.failures import UnexplainedError
from optimizer.models.gateway import Gateway, request_digest
from optimizer.models.history import with_note
from optimizer.models.ledger import CallTag
from optimizer.models.meter.anthropic import Anthropic
from optimizer.models.meter.chat import Chat
from optimizer.models.meter.history import Originals, plain, steady
from optimizer.models.meter.responses import Responses
from optimizer.models.meter.wire import SAMPLING, Json, Request, Wire, forced_tool, refusal
from optimizer.models.model import Message, Model, Reply
from optimizer.models.replies import callable_in_text, objection

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]

WIRES: dict[str, type[Wire]] = {"chat/completions": Chat, "responses": Responses, "messages": Anthropic}
LOOPBACK = "127.0.0.1"
_LARGEST_REQUEST = 64 << 20
_COMMON_EFFORTS = ("low", "medium", "high")
_SECOND_TRIES = 2


class Observer(Protocol):
    async def asked(self, request: Request, headers: Mapping[str, str]) -> Request:
        """The request to send. An exception halts the meter."""

    def answered(self, request: Request, headers: Mapping[str, str], reply: Reply) -> None: ...


class Meter:
    def __init__(self, gateway: Gateway, model: Model, tag: CallTag, seed: int, observer: Observer) -> None:
        self.token = secrets.token_urlsafe(24)
        self.port = 0
        self.halted: asyncio.Future[Exception] = asyncio.get_running_loop().create_future()
        """Why no more requests are served. The agent is then to be killed, since some retry for ever."""
        self.overflowed = False
        """Whether the latest request was too long for the model."""
        self._gateway, self._model, self._tag, self._seed = gateway, model, tag, seed
        self._observer = observer
        self._originals = Originals()
        self._suspected_overflow: UnexplainedError | None = None
        self._times_seen: Counter[str] = Counter()
        self._in_flight: set[asyncio.Task[Reply]] = set()

    @property
    def url(self) -> str:
        return f"http://{LOOPBACK}:{self.port}"

    @asynccontextmanager
    async def serving(self, extra_routes: Mapping[str, Handler]) -> AsyncIterator[None]:
        routes: dict[str, Handler] = {
            f"/v1/{path}": partial(self._exchange, wire) for path, wire in WIRES.items()
        }
        app = web.Application(client_max_size=_LARGEST_REQUEST)
        for path, handler in {**routes, **extra_routes}.items():
            app.router.add_post(path, partial(self._admit, handler))
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await runner.setup()
        try:
            await web.TCPSite(runner, LOOPBACK, 0).start()
            self.port = runner.addresses[0][1]
            yield
            # The provider bills a call that the agent no longer waits for, so it is booked too.
            await asyncio.gather(*self._in_flight, return_exceptions=True)
            if self._suspected_overflow and not self.halted.done():
                raise self._suspected_overflow
        finally:
            for call in self._in_flight:
                call.cancel()
            await runner.cleanup()

    async def _admit(self, handler: Handler, http: web.Request) -> web.StreamResponse:
        keys = (http.headers.get("x-api-key", ""), http.headers.get("Authorization", "").rpartition(" ")[2])
        if not any(key.isascii() and secrets.compare_digest(key, self.token) for key in keys):
            return refusal("The API key is not this run's token.", "invalid_api_key", status=401)
        if not self.halted.done():
            try:
                return await handler(http)
            except (web.HTTPException, ConnectionError):
                raise
            except Exception as error:
                if not self.halted.done():
                    self.halted.set_result(error)
        return refusal("This run is over.")  # No digits: OpenCode retries on whatever looks like a status.

    async def _exchange(self, protocol: type[Wire], http: web.Request) -> web.Response:
        try:
            body = await http.json()
            wire = protocol(body)
            request = replace(wire.request, messages=plain(wire.request.messages))
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            return refusal(f"The request cannot be read: {error!r}")
        request = await self._observer.asked(request, http.headers)
        reply_id = self._identify(request)
        call = asyncio.create_task(self._complete(request, reply_id))
        self._in_flight.add(call)
        call.add_done_callback(self._in_flight.discard)
        try:
            reply = self._originals.hand_out(await call, reply_id)
        except ContextOverflowError:
            self.overflowed = True
            return wire.overflow()
        except UnexplainedError as error:
            # If the agent's shorter request passes, it was the length. If not, the refusal stands.
            if self._suspected_overflow or not error.may_be_overflow:
                raise
            self._suspected_overflow = error
            return wire.overflow()
        self.overflowed, self._suspected_overflow = False, None
        self._observer.answered(request, http.headers, reply)
        if body.get("stream"):
            return web.Response(text="".join(wire.events(reply, reply_id)), content_type="text/event-stream")
        return web.json_response(wire.whole(reply, reply_id))

    def _identify(self, request: Request) -> str:
        """The same after a resume for the same request, and new each time that one run repeats a request."""
        options = {name: value for name, value in request.options.items() if name not in SAMPLING}
        content = json.dumps([_steady_messages(request), request.tools, options])
        self._times_seen[digest := hashlib.sha256(content.encode()).hexdigest()] += 1
        return hashlib.sha256(f"{digest}/{self._times_seen[digest]}".encode()).hexdigest()[:20]

    async def _complete(self, request: Request, reply_id: str) -> Reply:
        """Agents end their work at any reply without a call, so one that is no answer is asked for again."""
        turn = 1 + sum(message["role"] == "assistant" for message in request.messages)
        tag, seed = self._tag.under(turn).under(reply_id), self._seed + int(reply_id, 16)
        reply = await self._ask(request, tag, seed)
        for again in range(1, _SECOND_TRIES + 1):
            if not (note := _objection(request, reply)):
                break
            reply = await self._ask(request, tag.under(again), seed + again, note)
        return reply

    async def _ask(self, request: Request, tag: CallTag, seed: int, note: str = "") -> Reply:
        messages, model = self._originals.restore(request.messages), self._model
        reasons = provider.known_facts(model.name).get("supports_reasoning")
        return await self._gateway.complete(
            model,
            with_note(messages, note) if note else messages,
            tag,
            seed=seed % 2**31,
            max_tokens=request.max_tokens,
            tools=request.tools,
            reasoning_effort=request.effort if reasons and request.effort in _COMMON_EFFORTS else None,
            digest=request_digest(
                model, _steady_messages(request), request.tools, request.options.get("response_format")
            ),
            **self._options(request),
        )

    def _options(self, request: Request) -> Json:
        """The caller's own, less a temperature that the user has set, and a choice of tools not on offer."""
        options = dict(request.options)
        if self._model.settings.temperature is not None and not self._model.default_temperature:
            options.pop("temperature", None)
        choices = ["none", "required", *(forced_tool(tool["function"]["name"]) for tool in request.tools)]
        if not request.tools or options.get("tool_choice") not in choices:
            options.pop("tool_choice", None)
        return options


def _objection(request: Request, reply: Reply) -> str:
    """A reply that ended at the caller's own limit or stop sequence is the caller's to judge."""
    at_limit = reply.cut_off and not reply.broken
    if reply.calls or at_limit or ("stop" in request.options and not reply.broken):
        return ""
    return objection(reply, callable_in_text(request.tools, request.options))


def _steady_messages(request: Request) -> list[Message]:
    return [{**m, "content": steady(m)} if m["role"] == "tool" else m for m in request.messages]
