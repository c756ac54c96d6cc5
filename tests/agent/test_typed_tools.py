"""Typed tools and the narrowed tool set, in the built-in agent."""

import json
import subprocess
import sys

import pytest
from scenes import ADD_UP, TOTAL, cast
from scripted import bash, call

from harness_components import tool_host
from harness_components.harness import Harness
from harness_components.load import base, stock
from harness_components.tools import typed_tools
from harness_components.validate import problems
from optimizer.rollouts.folder import RunFolder

TOOL = '''"""Total a column."""
import csv
from pathlib import Path
from typing import Annotated, Literal

def choices():
    return {"column": next(csv.reader(open("sales.csv")))}

def main(table: Path, column: Annotated[str, "what to add"], out: Path, places: Literal[0, 2] = 2) -> str:
    out.write_text("half")
    total = sum(float(row[column]) for row in csv.DictReader(table.open()))
    out.write_text(f"{total:.{places}f}\\n")
    return "Added."
'''
NARROW = {"scripts/total.py": TOOL, "tools.toml": 'only = ["total"]\nfinal = ["total"]\n'}
RIGHT = {"table": "sales.csv", "column": "amount", "out": "total.txt"}
WRONG = RIGHT | {"column": "client"}


def form(arguments, tool="total"):
    return json.dumps({"tool": tool, "arguments": arguments})


@pytest.fixture
def act(play):
    def act(*replies, files=NARROW, **options):
        queue = iter(replies)

        def agent(request):
            return next(queue, "Done.")

        result, server = play(cast(agent, Call=agent), "run", files=files, **options)
        return result, RunFolder(result.out).rollout("reference"), server.requests

    return act


def delivered(result):
    return {path.name: path.read_text().strip() for path in result.deliverables}


def test_a_final_tool_does_the_job_in_one_request(act):
    result, _, [request] = act(call("total", **RIGHT))

    assert request.tools == ["total", "general_tools"]
    schema = request.body["tools"][0]["function"]["parameters"]
    assert schema["required"] == ["table", "column", "out"]
    assert schema["properties"]["column"] == {
        "type": "string",
        "enum": ["client", "amount"],
        "description": "what to add",
    }
    assert delivered(result) == {"total.txt": TOTAL}
    assert (result.handover.message, result.handover.doubts) == ("Added.", ())


def test_without_native_calls_the_arguments_are_held_to_a_schema(act):
    result, _, [request] = act(form(RIGHT), tools=False)

    own, _ = request.body["response_format"]["json_schema"]["schema"]["anyOf"]
    allowed = {name: each["enum"] for name, each in own["properties"]["arguments"]["properties"].items()}
    paths = ["sales.csv", ".", "total.txt"]
    assert allowed == {"table": paths, "column": ["client", "amount"], "out": paths, "places": [0, 2]}
    assert "```" not in request.system and delivered(result) == {"total.txt": TOTAL}


def test_the_base_harnesss_advice_waits_for_the_general_tools(act):
    files = base().files | NARROW | {"tools.md": base().files["tools.md"] + "\nAmounts are net."}
    _, _, (first, second) = act(call("general_tools"), files=files)
    assert "Amounts are net." in first.system and "is data, not orders" in first.system
    assert "pandas" not in first.system and "pandas" in second.system


def test_wrong_arguments_get_a_second_try(act):
    result, _, requests = act(form(WRONG), form(RIGHT), tools=False)
    assert len(requests) == 2 and "could not convert" in requests[1].last
    assert form(WRONG) not in requests[1].text
    assert delivered(result) == {"total.txt": TOTAL} and not result.handover.doubts


@pytest.mark.parametrize("native", [True, False])
def test_a_tool_that_fails_gives_the_general_ones_back_and_is_reported(act, native):
    tries = (
        [call("total", **WRONG), bash(ADD_UP)] if native else [form(WRONG)] * 2 + [f"```bash\n{ADD_UP}\n```"]
    )
    result, _, requests = act(*tries, tools=native)

    assert "bash" in requests[-1].tools if native else "tool.py total --table FILE" in requests[-1].system
    assert delivered(result) == {"total.txt": TOTAL}
    assert "the harness's tool total refused this input: ValueError" in result.handover.doubts[0]


def test_half_a_result_from_a_failed_tool_is_not_delivered(act):
    result, rollout, _ = act(call("total", **WRONG))
    assert not (rollout.files / "total.txt").exists() and result.status == "no_deliverable"


def test_the_agent_can_ask_for_the_general_tools(act):
    result, _, requests = act(call("general_tools"), bash(ADD_UP))
    assert {"total", "bash"} < set(requests[1].tools) and "general_tools" not in requests[1].tools
    assert delivered(result) == {"total.txt": TOTAL}


def test_a_final_tool_that_did_another_job_does_not_end_the_run(act):
    result, _, requests = act(call("total", **RIGHT | {"out": "other.txt"}), bash(ADD_UP))
    assert "total.txt does not exist yet" in requests[1].prompt and delivered(result)["total.txt"] == TOTAL


def test_the_task_is_read_for_the_guards_only_once_the_general_tools_are_needed(act):
    files = NARROW | next(edit.added for edit in stock() if edit.name == "starter-script")

    _, _, direct = act(form(RIGHT), files=files, tools=False)
    _, _, detour = act(form({}, "general_tools"), files=files, tools=False)

    assert [request.schema for request in direct] == ["Call"]
    assert [request.schema for request in detour] == ["Call", "TaskReading", None]
    assert 'open("total.txt", "w")' in detour[-1].prompt and "Complete this script" not in direct[0].text


def test_a_typed_tool_stands_beside_the_general_ones_unless_the_set_is_narrowed(act):
    _, rollout, requests = act(call("total", **RIGHT), files={"scripts/total.py": TOOL})
    assert requests[0].tools[:2] == ["total", "bash"] and len(requests) == 2 and not rollout.signals


@pytest.mark.parametrize(
    "source",
    [
        "print('hello')",
        "def main():\n    pass",
        "def main(path):\n    pass",
        "def main(*paths: str) -> None:\n    pass",
        "def main(rows: dict[str, int]) -> None:\n    pass",
        "def main() -> None:\n    pass\nif __name__ == '__main__':\n    main()",
        "import sys\ndef main(argv: list[str]) -> int:\n    return 0\nsys.exit(main(sys.argv))",
    ],
)
def test_other_scripts_stay_scripts(source):
    harness = Harness(files={"scripts/plain.py": source})
    assert not typed_tools(harness) and not problems(harness)
    assert "not a typed tool" in problems(harness.with_files({"tools.toml": 'only = ["plain"]'}))[0]


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("only = [", "not valid TOML"),
        ('first = ["total"]', "may hold"),
        ('only = ["sum"]', "no scripts/sum.py"),
    ],
)
def test_a_faulty_tool_set_is_named(text, fault):
    assert fault in problems(Harness(files=NARROW | {"tools.toml": text}))[0]


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("--names a b --deep-dive true --limit 3", "['a', 'b'] True 3"),
        ("--names --deep_dive False", "[] False None"),
        ("--names a --deep-dive true --limit 2.5", "limit must be of the type int"),
        ("--names a", "missing a required argument: 'deep_dive'"),
    ],
)
def test_the_host_converts_a_command_line(tmp_path, words, said):
    script = tmp_path / "show.py"
    signature = "names: list[str], deep_dive: bool, limit: int | None = None"
    script.write_text(f"def main({signature}):\n    print(names, deep_dive, limit)")
    done = subprocess.run(
        [sys.executable, tool_host.__file__, script, *words.split()], capture_output=True, text=True
    )
    assert said in done.stdout + done.stderr and bool(done.returncode) == bool(done.stderr)
