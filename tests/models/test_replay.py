"""A finished call is replayed only for the request that it answered."""

import asyncio
import itertools
import json
import sqlite3
from contextlib import closing

import pytest
import sqlite_utils
from pydantic import BaseModel
from scenes import ADD_UP, INSTRUCTION, TOTAL, cast, edit, narrates, prefers, sales, writes
from scripted import Failure, ScriptedServer, bash, steps

import optimizer
from optimizer.models.connect import look_up
from optimizer.models.gateway import Gateway, request_digest
from optimizer.models.ledger import CallTag, Ledger
from optimizer.models.model import ModelSettings
from optimizer.models.structured import ask
from optimizer.runs.result import RunFailedError

TAG = CallTag("a", "agent", "reference")
HELLO = [{"role": "user", "content": "Hello."}]


class Answer(BaseModel):
    word: str


def complete(path, server, name="openai/one", messages=HELLO, **options):
    model = look_up(name, ModelSettings(api_base=server.url))
    with closing(Ledger(path)) as ledger:
        return asyncio.run(Gateway(ledger).complete(model, messages, TAG, **options)).text


def counting():
    numbers = itertools.count(1)
    return ScriptedServer(lambda request: str(next(numbers)))


def as_version_1(path):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(
            "alter table calls drop column request; drop table _sqlite_migrations; pragma user_version = 1"
        )


@pytest.mark.parametrize(
    "change",
    [
        {"name": "openai/other"},
        {"messages": [{"role": "user", "content": "Goodbye."}]},
        {"tools": [{"type": "function", "function": {"name": "ping"}}]},
        {"response_format": {"type": "json_object"}},
    ],
)
def test_another_request_under_the_same_key_is_sent(tmp_path, change):
    with counting() as server:
        replies = [complete(tmp_path / "ledger.db", server, **each) for each in ({}, change, {}, change)]
    assert replies == ["1", "2", "1", "2"]


def test_a_ledger_works_while_a_profiler_keeps_its_cursors_alive(tmp_path, monkeypatch):
    kept, execute = [], sqlite_utils.Database.execute

    def keeping(*arguments):
        kept.append(execute(*arguments))
        return kept[-1]

    monkeypatch.setattr(sqlite_utils.Database, "execute", keeping)
    with counting() as server:
        assert [complete(tmp_path / "ledger.db", server) for _ in range(2)] == ["1", "1"]


def test_a_new_port_or_reply_length_is_the_same_request(tmp_path):
    with counting() as first, counting() as second:
        complete(tmp_path / "ledger.db", first)
        assert complete(tmp_path / "ledger.db", second, max_tokens=99) == "1" and not second.requests


def test_embedded_models_are_told_apart_by_their_weights():
    names = ("local", "local:HuggingFaceTB/SmolLM2-1.7B-Instruct", "local:owner/other")
    default, named, other = (request_digest(look_up(name, ModelSettings()), HELLO) for name in names)
    assert default == named != other


def test_an_answer_that_was_given_without_a_schema_is_replayed_with_no_call():
    def script(request):
        return Failure(400, "No response_format here") if request.schema else {"word": "yes"}

    with ScriptedServer(script) as server, closing(Ledger(":memory:")) as ledger:
        model = look_up("openai/one", ModelSettings(api_base=server.url))
        words = [asyncio.run(ask(Gateway(ledger), model, "Say yes.", Answer, TAG)).word for _ in range(2)]
    assert (words, len(server.requests)) == (["yes", "yes"], 2)


def test_a_version_1_ledger_is_left_alone_by_a_report_and_matches_by_key_once_migrated(play):
    result, _ = play(lambda request: "Done.", "run")
    path = result.out / "ledger.db"
    as_version_1(path)
    before = path.read_bytes()
    (result.out / "report.html").unlink()
    optimizer.report(result.out)
    assert path.read_bytes() == before
    with closing(Ledger(path)) as ledger:
        bill = Gateway(ledger).ledger.bill()[0]
        assert (bill, ledger.reply_to("reference/1", "any request").text) == (result.tokens, "Done.")
    with counting() as server:
        assert [complete(path, server, name) for name in ("openai/one", "openai/other")] == ["1", "2"]
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("pragma user_version").fetchone() == (2,)


@pytest.mark.parametrize("old", [False, True])
@pytest.mark.parametrize("failing", [2, 6, 9, 10, 12])
def test_a_run_that_is_moved_pays_for_nothing_twice(tmp_path, failing, old):
    def agent(request):
        told = "Act now" in request.system
        return steps(
            request,
            bash("date +%N; readlink -f .harness"),
            bash(ADD_UP) if told else narrates(request),
            "Done.",
        )

    script, numbers = (
        cast(agent, writes(edit("act", {"tools.md": "Act now."})), judge=prefers(TOTAL)),
        itertools.count(1),
    )
    with ScriptedServer(
        lambda request: Failure(401) if next(numbers) == failing else script(request)
    ) as server:
        with pytest.raises(RunFailedError):
            optimizer.optimize(
                INSTRUCTION, input=sales(tmp_path / "in"), out=tmp_path / "out", **server.options
            )
        moved = (tmp_path / "out").rename(tmp_path / "moved")
        if old:
            as_version_1(moved / "ledger.db")
        result = optimizer.resume(moved)
    with closing(Ledger(moved / "ledger.db")) as ledger:
        keys = [row["key"] for row in ledger.rows() if row["state"] == "done"]
    assert result.status == "improved" and len(keys) == len(set(keys)) == len(server.requests) - 1


def test_adopted_calls_are_replayed_although_the_tools_now_say_something_else(tmp_path):
    with counting() as server:
        complete(tmp_path / "theirs.db", server)
        with closing(Ledger(tmp_path / "theirs.db")) as theirs, closing(Ledger(tmp_path / "ours.db")) as ours:
            ours.adopt(theirs.rows())
            ours.adopt(theirs.rows())
            assert len(ours.rows()) == 1
        assert complete(tmp_path / "ours.db", server, messages=[{"role": "user", "content": "12:01"}]) == "1"


def interrupt_and_reword(tmp_path, server, **options):
    """Leaves a run that broke off after two steps, and whose prompt has changed since, as by an upgrade."""
    with pytest.raises(RunFailedError):
        optimizer.run("Write the first word.", out=tmp_path / "out", **server.options, **options)
    manifest = json.loads((tmp_path / "out/run.json").read_text())
    manifest["task"]["instruction"] = "Write the second word."
    (tmp_path / "out/run.json").write_text(json.dumps(manifest))


def writes_its_word(request):
    word = "first" if "first" in request.prompt else "second"
    end = Failure(401) if word == "first" else f"It says {request.last}"
    return steps(request, bash(f"echo {word} > {word}.txt"), bash("cat *.txt"), end)


def test_a_model_that_now_answers_differently_gets_no_old_results_or_files(tmp_path):
    with ScriptedServer(writes_its_word) as server:
        interrupt_and_reword(tmp_path, server)
        result = optimizer.resume(tmp_path / "out")
    assert [file.name for file in result.deliverables] == ["second.txt"]
    assert (server.requests[-1].last, len(server.requests)) == ("second", 6)


def test_side_effects_are_not_repeated_for_a_changed_request(tmp_path):
    with ScriptedServer(writes_its_word) as server:
        interrupt_and_reword(tmp_path, server, allow_side_effects=1)
        with pytest.raises(RunFailedError, match="would repeat its side effects"):
            optimizer.resume(tmp_path / "out")
    assert [path.name for path in (tmp_path / "out/rollouts/reference/files").glob("*.txt")] == ["first.txt"]


def test_a_schema_that_is_refused_in_unknown_words_goes_into_the_prompt():
    def script(request):
        return (
            Failure(422, "Extra inputs")
            if request.schema
            else 'Say {"word": ...}.\n</think>\n{"word": "yes"}'
        )

    with ScriptedServer(script) as server, closing(Ledger(":memory:")) as ledger:
        model = look_up("openai/one", ModelSettings(api_base=server.url))
        assert asyncio.run(ask(Gateway(ledger), model, "Say yes.", Answer, TAG)).word == "yes"
    assert "schema" in server.requests[-1].system
