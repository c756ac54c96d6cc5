"""Asking a model a question that it may first look into with a shell."""

import hashlib
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any, Self, TypeVar, cast

from pydantic import BaseModel, ModelWrapValidatorHandler, model_validator

from optimizer.evaluate.shell import copies, execute
from optimizer.models.ledger import CallTag
from optimizer.models.model import Model
from optimizer.models.structured import ask
from optimizer.rollouts.run import Run
from optimizer.support.secrets import without_secrets
from optimizer.support.text import clip

MOST_COMMANDS = 4
_LONGEST_OUTPUT = 4000


class Inquiry(BaseModel):
    command: str = ""
    """While this is not empty, the other fields are not yet the answer."""

    @model_validator(mode="wrap")
    @classmethod
    def _ignore_the_rest(cls, given: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        command = given.get("command") if isinstance(given, dict) else None
        if isinstance(command, str) and command.strip():
            return cast(Self, cls.model_construct(command=command))
        return validate(given)


class Output(BaseModel, frozen=True):
    text: str


Answer = TypeVar("Answer", bound=Inquiry)


async def investigate(
    run: Run,
    model: Model,
    prompt: str,
    answer_type: type[Answer],
    tag: CallTag,
    folders: Mapping[str, Path | None],
    objection: Callable[[Answer], Awaitable[str | None]] | None = None,
    pictures: Sequence[dict[str, Any]] = (),
) -> tuple[Answer, bool]:
    """The answer, and whether a command ran successfully on the way. `folders` are what the shell sees."""
    root: Path | None = None
    ran = False
    if note := run.resources.sandbox.note:
        prompt += f"\n\n{note}"

    async def shell() -> Output:
        nonlocal root
        root = root or await stack.enter_async_context(copies(**folders))
        done = await execute(run, ["bash", "-c", answer.command], root, copies_in=list(folders))
        return Output(text=f"exit {done.exit_code}\n{clip(without_secrets(done.output), _LONGEST_OUTPUT)}")

    async def check(given: Answer) -> str | None:
        if given.command.strip():
            return "no more commands can be run, so leave `command` empty" if turn == MOST_COMMANDS else None
        return await objection(given) if objection else None

    async with AsyncExitStack() as stack:
        for turn in range(MOST_COMMANDS + 1):
            now, seed = tag.under(turn), run.seed_for(tag.key)
            answer = await ask(
                run.gateway,
                model,
                prompt,
                answer_type,
                now,
                seed=seed,
                objection=check,
                temperature=0,
                pictures=pictures,
            )
            if not answer.command.strip():
                break
            key = hashlib.sha256(ascii((now.key, answer.command)).encode()).hexdigest()[:24]
            output = (await run.folder.once(Output, key, shell)).text
            ran |= output.startswith("exit 0")
            prompt += f"\n\nYou ran:\n{answer.command}\n<output>\n{output}\n</output>"
    return answer, ran
