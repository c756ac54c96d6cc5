"""Starting and stopping the embedded model's server."""

import asyncio
import importlib.util
import json
import secrets
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from pydantic import SecretStr

from optimizer.errors import ModelError, UsageError
from optimizer.models.model import Model, ModelSettings
from optimizer.support.extras import install_advice

CONTEXT_WINDOW = 8192
LONGEST_REPLY = 512
TEMPERATURE = 0.5


def installed() -> bool:
    return all(importlib.util.find_spec(name) for name in ("xllamacpp", "gguf", "huggingface_hub"))


def advice() -> str:
    return install_advice("Name another model with --model. The embedded one", "local")


@asynccontextmanager
async def launch(label: str, name: str, given: ModelSettings) -> AsyncIterator[Model]:
    if not installed():
        raise UsageError(advice())
    from optimizer.models.embedded import weights

    path = weights.fetch(name.partition(":")[2] or weights.DEFAULT)
    window, key = given.context_window or CONTEXT_WINDOW, secrets.token_hex(16)
    with tempfile.TemporaryFile() as log:
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "optimizer.models.embedded.server"),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=log,
            start_new_session=True,
        )
        assert process.stdin and process.stdout
        try:
            process.stdin.write(
                json.dumps({"weights": str(path), "context_window": window, "key": key}).encode() + b"\n"
            )
            address = (await process.stdout.readline()).decode().strip()
            if not address.startswith("http"):
                log.seek(0)
                raise ModelError(
                    f"llama.cpp could not load {path}: {log.read().decode(errors='replace')[-600:]}"
                )
            defaults = {"temperature": TEMPERATURE, "input_price": 0.0, "output_price": 0.0}
            yield Model(
                label=label,
                name="openai/embedded",
                settings=ModelSettings(
                    **defaults | given.model_dump(exclude_none=True) | {"api_base": f"{address}/v1"}
                ),
                api_key=SecretStr(key),
                context_window=window,
                max_output_tokens=given.max_output_tokens
                or min(LONGEST_REPLY * window // CONTEXT_WINDOW, 4096),
                tools=bool(given.tools),
            )
        finally:
            if process.returncode is None:
                process.kill()
            await process.wait()
