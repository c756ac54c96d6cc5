import asyncio
from contextlib import closing

import pytest
from pydantic import BaseModel, SecretStr
from scenes import TOTAL, cast, edit, prefers, works, writes
from scripted import Failure, ScriptedServer, bash, steps

from optimizer.models.connect import look_up
from optimizer.models.gateway import Gateway
from optimizer.models.ledger import CallTag, Ledger
from optimizer.models.model import ModelSettings
from optimizer.models.structured import ask


class Answer(BaseModel):
    word: str


def sent(name, temperature, script=lambda request: {"word": "yes"}):
    """The temperature of each request that two structured calls make when they ask for 0."""
    with ScriptedServer(script) as server, closing(Ledger(":memory:")) as ledger:
        model, gateway = look_up(name, ModelSettings(temperature=temperature)), Gateway(ledger)
        settings = model.settings.model_copy(update={"api_base": server.url})
        model = model.model_copy(update={"settings": settings, "api_key": SecretStr("none")})
        for key in "ab":
            asyncio.run(ask(gateway, model, "Say yes.", Answer, CallTag(key, "judge", ""), temperature=0))
    return [request.body.get("temperature") for request in server.requests]


@pytest.mark.parametrize(
    ("name", "given", "expected"),
    [
        ("openai/gpt-5", 1, 1),
        ("openai/gpt-5", 0.2, None),
        ("openai/own", 0.7, 0.7),
        ("openai/own", None, None),
        ("local", None, 0),
        ("local", 0.5, 0.5),
    ],
)
def test_a_structured_call_lowers_only_the_embedded_default(name, given, expected):
    assert sent(name, given) == [expected] * 2


def test_a_refused_temperature_is_left_out_from_then_on():
    def script(request):
        refusal = Failure(400, "Unsupported value: 'temperature' does not support 0.2 with this model.")
        return refusal if "temperature" in request.body else {"word": "yes"}

    assert sent("openai/own", 0.2, script) == [0.2, None, None]


def test_a_gpt_5_judge_with_temperature_1_decides(play):
    def agent(request):
        guess = bash("cat sales.csv; expr 1 + 1 > total.txt")
        return works(request) if "Add with awk" in request.system else steps(request, guess, "Saved the sum.")

    script = cast(agent, writes(edit("awk", {"tools.md": "Add with awk."})), judge=prefers(TOTAL))
    result, server = play(script, judge="openai/gpt-5", models={"openai/gpt-5": {"temperature": 1}})
    assert result.deliverables[0].read_text().strip() == TOTAL and result.tokens.by_stage["select"]
    assert {request.body["temperature"] for request in server.requests if request.model == "gpt-5"} == {1}
