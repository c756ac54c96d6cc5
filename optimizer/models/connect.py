"""From the name that a user gives to a model that can be called."""

import asyncio
import difflib
import os
import re
from contextlib import AsyncExitStack
from typing import Self

from pydantic import SecretStr

from optimizer.errors import UsageError
from optimizer.models import provider
from optimizer.models.embedded.launch import describe, launch
from optimizer.models.model import Model, ModelSettings
from optimizer.support.collector import fewer_collections

ASSUMED_CONTEXT_WINDOW = 32_768
_LONGEST_REPLY = 16_384
_LONGEST_REASONED_REPLY = 25_000
"""Thinking counts against the limit, and a reply that spends it all on that is billed and empty."""


class Models(AsyncExitStack):
    """Connects to each model once, and on exit stops the embedded ones that it started."""

    def __init__(self) -> None:
        super().__init__()
        self._embedded: dict[tuple[str, ModelSettings], Model] = {}
        self._starting = asyncio.Lock()

    async def __aenter__(self) -> Self:
        self.enter_context(fewer_collections())
        return self

    async def connect(self, label: str, given: ModelSettings) -> Model:
        name = given.name or label
        if not is_embedded(name):
            return _hosted(label, name, given)
        if given.api_base:
            raise UsageError("--api-base needs the name of the model there too, as in --model openai/NAME")
        async with self._starting:
            if (label, given) not in self._embedded:
                self._embedded[label, given] = await self.enter_async_context(launch(label, name, given))
        return self._embedded[label, given]


def look_up(label: str, given: ModelSettings) -> Model:
    """What is known of a model without its key, and without starting it."""
    name = given.name or label
    if is_embedded(name):
        return describe(label, name, given)
    return _hosted(label, name, given.model_copy(update={"api_key_env": None}))


def is_embedded(name: str) -> bool:
    return name == "local" or name.startswith("local:")


def _hosted(label: str, name: str, given: ModelSettings) -> Model:
    if provider.provider_of(name) is None:
        if not given.api_base:
            near = difflib.get_close_matches(name, ["local", *provider.litellm().model_cost], n=1)
            hint = f"Did you mean {near[0]}?" if near else "Name it as PROVIDER/MODEL, or give --api-base."
            raise UsageError(f"Unknown model {name}. {hint}")
        name = f"openai/{name}"
    # litellm's table has bare names, such as deepseek-chat, that it cannot route.
    if (whole := f"{provider.provider_of(name)}/{name}") in provider.litellm().model_cost and "/" not in name:
        name = whole
    # litellm's plain Ollama route has no real tool calls.
    name = re.sub("^ollama/", "ollama_chat/", name)
    facts = provider.known_facts(name)
    window = given.context_window or facts.get("max_input_tokens") or ASSUMED_CONTEXT_WINDOW
    usual = _LONGEST_REASONED_REPLY if facts.get("supports_reasoning") else _LONGEST_REPLY
    longest = min(facts.get("max_output_tokens") or usual, usual, window // 4)
    has_tools = not facts or bool(facts.get("supports_function_calling"))
    return Model(
        label=label,
        name=name,
        settings=given,
        api_key=_key(name, given),
        context_window=window,
        max_output_tokens=given.max_output_tokens or longest,
        assumed_context=not (given.context_window or facts.get("max_input_tokens")),
        tools=has_tools if given.tools is None else given.tools,
        vision=bool(facts.get("supports_vision")) if given.vision is None else given.vision,
    )


def _key(name: str, given: ModelSettings) -> SecretStr | None:
    """None leaves it to litellm, which reads the provider's usual variable."""
    if given.api_key_env:
        if not os.environ.get(given.api_key_env):
            raise UsageError(
                f"{given.api_key_env} is not set, and the settings name it as the key for {name}"
            )
        return SecretStr(os.environ[given.api_key_env])
    keyless_server = given.api_base and provider.provider_of(name) == "openai"
    return SecretStr("none") if keyless_server and not os.environ.get("OPENAI_API_KEY") else None
