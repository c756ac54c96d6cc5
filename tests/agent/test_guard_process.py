"""One process answers all of a rollout's guard events, and behaves as if each had its own."""

import asyncio
import json

import psutil
import pytest

from harness_components.harness import Harness
from harness_components.load import stock
from optimizer.agents import guard_process
from optimizer.agents.guards import Guards
from optimizer.agents.workdir import Workdir
from optimizer.sandbox import open_sandbox
from optimizer.trajectory.expectations import Expectations
from optimizer.trajectory.types import Step, ToolCall

WITNESS = """
import json, os
asked = []
def after_tool(event):
    asked.append(1)
    os.environ["ASKED"] = os.environ.get("ASKED", "") + "x"
    print("noise " * 1_000_000)
    seen = [[call["output"] for call in event["history"]], len(asked), os.environ["ASKED"], os.getppid()]
    event["history"].clear()
    return {"action": "note", "text": json.dumps(seen)}
"""


def command_line(process):
    """Empty for a zombie, and for a process that has ended since it was listed."""
    try:
        return process.cmdline()
    except psutil.NoSuchProcess:
        return []


@pytest.fixture
def ask(tmp_path):
    """Gives the guards' actions at each of three steps, which have two calls each."""

    async def ask(sandbox="auto", folder="workdir", output="", **sources):
        harness = Harness(files={f"guards/{name}.py": source for name, source in sources.items()})
        workdir = Workdir(tmp_path / folder, None)
        workdir.set_up(harness)
        earlier, answers = [], []
        async with Guards(
            harness, workdir, open_sandbox(sandbox), "Work.", 9, 8192, Expectations()
        ) as guards:
            for number in (1, 2, 3):
                first, second = (ToolCall(tool="bash", output=output or f"{number}{part}") for part in "ab")
                now = Step(number=number, calls=(first,))
                answers.append((await guards.ask("after_tool", str(number), earlier, now, second)).actions)
                earlier.append(Step(number=number, calls=(first, second)))
        assert not [
            process
            for process in psutil.Process().children(recursive=True)
            if str(tmp_path) in " ".join(command_line(process))
        ]
        return answers

    return lambda **options: asyncio.run(ask(**options))


HISTORIES = [["1a"], ["1a", "1b", "2a"], ["1a", "1b", "2a", "2b", "3a"]]


@pytest.mark.parametrize("sandbox", ["auto", "none"])
def test_each_guard_sees_the_whole_history_and_keeps_no_state(ask, sandbox):
    seen = [json.loads(action.text) for step in ask(sandbox=sandbox, a=WITNESS, b=WITNESS) for action in step]
    assert [each[:3] for each in seen] == [[history, 1, "x"] for history in HISTORIES for _ in "ab"]
    assert len({each[3] for each in seen}) == 1


def test_a_guard_is_not_trusted_for_having_a_stock_name(ask):
    seen = [json.loads(action.text) for [action] in ask(**{"retry-failed-step": WITNESS})]
    assert [each[:3] for each in seen] == [[history, 1, "x"] for history in HISTORIES]


def test_stock_guards_answer_the_same_without_their_forks(ask):
    guards = {
        name: text for edit in stock() for name, text in Harness(files=edit.added).of_kind("guard").items()
    }
    alone = ask(output="same", **guards)
    assert [action.text for [action] in alone] == ["The step was a repeat."] * 3
    assert alone == ask(output="same", folder="other", silent="def after_tool(event): pass", **guards)


def at_step_2(statement):
    return f"import os, time\ndef after_tool(event):\n    if event['step'] == 2:\n        {statement}\n"


def test_a_guard_that_dies_silences_no_other(ask):
    died, witness = ask(a=at_step_2("os._exit(3)"), b=WITNESS)[1]
    assert (died.action, died.text) == ("error", "no answer: it ended with exit code 3")
    assert witness.action == "note"


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("time.sleep(600)", "no answer within"),
        ("while True: os.write(2, b'x' * 99999)", "MB of output"),
        ("return {'action': 'note', 'text': 'x' * 11_000_000}", "an answer of more than"),
    ],
    ids=["hangs", "floods", "says too much"],
)
def test_the_events_after_a_runaway_guard_are_answered(ask, monkeypatch, statement, cause):
    monkeypatch.setattr(guard_process, "SECONDS", 4 if "sleep" in statement else 60)
    _, broken, [after] = ask(a=at_step_2(statement), b=WITNESS)
    assert broken[0].action == "error" and cause in broken[0].text
    assert json.loads(after.text)[0] == HISTORIES[2]


def test_a_missing_library_is_named_and_odd_text_is_kept(ask):
    odd = "def after_tool(event):\n    return {'action': 'note', 'text': 'é\\n\\ud800'}\n"
    missing, note = ask(a="import no_such_library\n" + odd, b=odd)[0]
    assert "no_such_library" in missing.text and note.text == "é\n?"
