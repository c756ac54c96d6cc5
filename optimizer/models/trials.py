"""Small tests of a model's abilities, whose answers code can check. A result is cached for the user."""

import hashlib
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import Annotated, Literal

from filelock import AsyncFileLock
from pydantic import BaseModel, Field

from case_library.database import default_path
from optimizer.errors import ModelError, UsageError
from optimizer.models.gateway import Gateway
from optimizer.models.ledger import CallTag
from optimizer.models.model import Model
from optimizer.models.profile import Ability
from optimizer.models.structured import BadAnswerError, ask
from optimizer.support.json_files import read_json, write_json

# A server that holds replies to the schema stops a rambling model here. A longer reply is no fault.
_Working = Annotated[str, Field(json_schema_extra={"maxLength": 500})]


class CodeTrial(BaseModel):
    working: _Working
    first: int
    second: int
    third: int


class JudgeTrial(BaseModel):
    working: _Working
    first: Literal["A", "B"]
    second: Literal["A", "B"]
    third: Literal["A", "B"]


class _Cached(BaseModel):
    model: str
    ability: Ability
    passed: bool


_CODE = """\
stock = {"pens": 12, "ink": 5}
for item, change in [("pens", -4), ("tape", 7), ("ink", -9), ("pens", 3)]:
    if stock.get(item, 0) + change >= 0:
        stock[item] = stock.get(item, 0) + change
print(stock["pens"], stock["ink"], sum(stock.values()))

Which three numbers does this Python program print? Reply in JSON: trace it briefly in "working", \
then give them as "first", "second" and "third"."""

_WORK = (  # Each task, with its right result and a wrong one.
    ("Total the paid invoices: 120 paid, 45 open, 80 paid, 30 paid.", "230", "275"),
    ("Name everyone older than 40: Ana 52, Ben 40, Cy 41, Dee 29.", "Ana, Cy", "Ana, Ben, Cy"),
    ("Give the earliest date: 3 May 2021, 9 January 2022, 20 March 2021.", "20 March 2021", "3 May 2021"),
)


def _judging(right_sides: str) -> tuple[str, list[str]]:
    tasks = [
        f"{task}\nA: {right if side == 'A' else wrong}\nB: {wrong if side == 'A' else right}"
        for (task, right, wrong), side in zip(_WORK, right_sides, strict=True)
    ]
    question = (
        'Each of these three tasks has one right result. Reply in JSON: do each briefly in "working", '
        'then give the right letters as "first", "second" and "third".'
    )
    return "\n\n".join([*tasks, question]), list(right_sides)


QUESTIONS: dict[Ability, list[tuple[str, list[int] | list[str]]]] = {
    "agentic": [(_CODE, [11, 5, 23])],
    "judges": [_judging("BAA"), _judging("ABB")],
}
"""The prompts of each trial, with their right answers."""


async def measure(gateway: Gateway, model: Model, ability: Ability, tag: CallTag) -> bool:
    """Whether the model passes. Where a call fails or the budget ends, this raises and caches nothing."""
    place = _place(model, ability)
    async with AsyncExitStack() as held:
        # Runs that start side by side wait for one result. Without a usable cache, each measures for itself.
        with suppress(OSError):
            await held.enter_async_context(AsyncFileLock(place.with_suffix(".lock"), run_in_executor=False))
        if (passed := cached(model, ability)) is not None:
            return passed
        passed = True
        for number, (prompt, right) in enumerate(QUESTIONS[ability], start=1):
            passed = passed and await _answer(gateway, model, ability, prompt, tag.under(number)) == right
        with suppress(OSError):
            write_json(place, _Cached(model=model.identity, ability=ability, passed=passed))
        return passed


def cached(model: Model, ability: Ability) -> bool | None:
    try:
        return read_json(_place(model, ability), _Cached).passed
    except (OSError, UsageError):
        return None


async def _answer(gateway: Gateway, model: Model, ability: Ability, prompt: str, tag: CallTag) -> object:
    form = CodeTrial if ability == "agentic" else JudgeTrial
    try:
        said = (await ask(gateway, model, prompt, form, tag, seed=0, temperature=0)).model_dump()
    except BadAnswerError as error:
        if not (reply := error.reply):
            raise ModelError(str(error)) from error
        # Rambling to the full length is a failure. A cut by the budget, or in mid-thought, shows nothing.
        if reply.cut_off and (not reply.text or reply.usage.output < model.max_output_tokens):
            raise ModelError("Its reply was cut off.") from error
        return None
    return [said["first"], said["second"], said["third"]]


def _place(model: Model, ability: Ability) -> Path:
    """Named by a hash, since an endpoint's address may hold a key. An embedded model's is new each time."""
    endpoint = None if model.weights else model.settings.api_base
    name = hashlib.sha256(ascii((model.identity, endpoint, QUESTIONS[ability])).encode()).hexdigest()
    return default_path().parent / "profiles" / f"{name[:24]}.json"
