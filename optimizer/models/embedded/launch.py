"""Starting and stopping the embedded model's server."""

import asyncio
import importlib.util
import json
import os
import secrets
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from pydantic import SecretStr

from optimizer.errors import ModelError, UsageError
from optimizer.models.embedded.known import known
from optimizer.models.model import Model, ModelSettings
from optimizer.support.extras import install_advice
from optimizer.support.paths import user_path

DEFAULT = "HuggingFaceTB/SmolLM2-1.7B-Instruct"


def installed() -> bool:
    return all(importlib.util.find_spec(name) for name in ("xllamacpp", "gguf", "huggingface_hub"))


def advice() -> str:
    return install_advice("Name another model with --model. The embedded one", "local")


def describe(label: str, name: str, given: ModelSettings) -> Model:
    """The model as it will be, less its address and key. Nothing is downloaded or started."""
    source = name.partition(":")[2] or DEFAULT
    facts = known(source)
    window = given.context_window or facts.context_window
    defaults = {"temperature": facts.temperature, "input_price": 0.0, "output_price": 0.0}
    profile = {"agentic": facts.agentic, "judges": facts.judges}
    return Model(
        label=label,
        name="openai/embedded",
        weights=str(file.resolve()) if (file := user_path(source)).is_file() else source,
        settings=ModelSettings(**defaults | profile | given.model_dump(exclude_none=True)),
        default_temperature=given.temperature is None,
        context_window=window,
        max_output_tokens=given.max_output_tokens or min(window // 16, 4096),
        tools=bool(given.tools),
        steps=facts.steps,
    )


@asynccontextmanager
async def launch(label: str, name: str, given: ModelSettings) -> AsyncIterator[Model]:
    if not installed():
        raise UsageError(advice())
    from optimizer.models.embedded import weights

    model = describe(label, name, given)
    path, window, key = weights.fetch(str(model.weights)), model.context_window, secrets.token_hex(16)
    setup = {"weights": str(path), "context_window": window, "key": key}
    changes: dict[str, str | None] = {}
    if template := known(str(model.weights)).template:
        # The template knows no efforts, only whether to think.
        thinks = given.reasoning_effort not in (None, "none")
        setup |= {"template": template.read_text(encoding="utf-8"), "thinks": thinks}
        changes["reasoning_effort"] = None
    with tempfile.TemporaryFile() as log:
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "optimizer.models.embedded.server"),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=log,
            # A thread that spins for long, waiting for another, starves it when other programs are busy too.
            env={"GOMP_SPINCOUNT": "1000", **os.environ},
            start_new_session=True,
        )
        assert process.stdin and process.stdout
        try:
            process.stdin.write(json.dumps(setup).encode() + b"\n")
            address = (await process.stdout.readline()).decode().strip()
            if not address.startswith("http"):
                log.seek(0)
                raise ModelError(
                    f"llama.cpp could not load {path}: {log.read().decode(errors='replace')[-600:]}"
                )
            settings = model.settings.model_copy(update={**changes, "api_base": f"{address}/v1"})
            yield model.model_copy(update={"settings": settings, "api_key": SecretStr(key)})
        finally:
            if process.returncode is None:
                process.kill()
            await process.wait()
