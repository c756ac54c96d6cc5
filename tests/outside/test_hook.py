"""The exported hook, fed the events of Claude Code."""

import json
import subprocess
import sys

import pytest
from outside.parts import BY_SHELL, NARROW, RIGHT

from harness_components.edit import apply
from harness_components.export.guards import IN_PROJECT
from harness_components.export.hook.tools import in_our_terms, own_call
from harness_components.harness import Harness
from harness_components.load import base, stock
from optimizer import export
from optimizer.errors import UsageError


@pytest.fixture
def hook(tmp_path):
    def install(guard=None, files=None):
        Harness(files=(files or {}) | ({"guards/g.py": guard} if guard else {})).write(tmp_path / "harness")
        export(tmp_path / "harness", to="claude", into=tmp_path / "project", output=["total.txt"])
        return ask

    def ask(name, **fields):
        done = subprocess.run(
            ["sh", "-c", IN_PROJECT],
            cwd=tmp_path / "project",
            env={"HOME": str(tmp_path), "HARNESS_PYTHON": sys.executable},
            input=json.dumps({"hook_event_name": name, "session_id": "s", **fields}).encode(),
            stdout=subprocess.PIPE,
            check=True,
        )
        return json.loads(done.stdout or "{}")

    return install


def test_a_guard_gets_the_event_that_it_would_get_from_the_built_in_agent(hook, tmp_path):
    ask = hook(
        'import json\ndef after_tool(e):\n print("noise")\n return {"action": "note", "text": json.dumps(e)}'
    )
    ask("UserPromptSubmit", prompt="Save the sum in total.txt.")
    ask("PostToolUseFailure", tool_name="Bash", tool_input={"command": "false"}, error="Exit code 1")
    file = tmp_path / "project/total.txt"
    file.write_text("7", encoding="utf-8")
    said = ask(
        "PostToolUse",
        tool_name="Write",
        tool_input={"file_path": str(file), "content": "7"},
        tool_response="ok",
    )
    event = json.loads(said["hookSpecificOutput"]["additionalContext"])
    assert (event["tool"], event["arguments"]) == ("write", {"path": "total.txt", "content": "7"})
    assert event["wrote"] == event["changed"] == event["requested"] == ["total.txt"]
    assert (event["step"], event["times_fired"], event["failed"]) == (2, 1, False)
    assert [(call["tool"], call["failed"]) for call in event["history"]] == [("bash", True)]


def test_stock_guards_do_not_steer_an_agent_when_no_output_is_known(hook, tmp_path):
    ask = hook("def start(event): pass")
    apply(base(), stock()).write(tmp_path / "stock")
    export(tmp_path / "stock", to="claude", into=tmp_path / "project")
    (tmp_path / "project/.env").write_text("KEY=hush", encoding="utf-8")
    opening = json.dumps(ask("UserPromptSubmit", prompt="Save the sum in total.txt."))
    assert not any(word in opening for word in ("hush", "Complete this script", "failed"))
    assert ask("PostToolUse", tool_name="Bash", tool_input={"command": "ls"}, tool_response="a") == {}
    assert ask("Stop") == {}


def test_an_output_outside_the_project_is_refused(tmp_path):
    with pytest.raises(UsageError, match="inside the project"):
        export(tmp_path, to="claude", into=tmp_path / "project", output="../a.txt")


def test_a_guard_cannot_keep_the_agent_from_finishing_for_ever(hook):
    ask = hook('def before_finish(event):\n    return {"action": "rewind", "text": "No."}')
    assert [ask("Stop").get("reason") for _ in range(6)] == ["No."] * 5 + [None]


def test_waiting_for_a_helper_is_no_finish_and_its_report_no_new_task(hook):
    ask = hook('def before_finish(event):\n    return {"action": "block", "text": event["task"]}')
    ask("UserPromptSubmit", prompt="Save the sum.")
    assert ask("Stop", background_tasks=[{"type": "subagent", "status": "running"}]) == {}
    ask("UserPromptSubmit", prompt="<task-notification>\n<task-id>a</task-id>\n</task-notification>")
    assert ask("Stop", background_tasks=[{"type": "shell", "status": "running"}])["reason"] == "Save the sum."


def test_a_broken_guard_is_reported_and_blocks_nothing(hook):
    said = hook("import absent\ndef before_tool(event): pass")("PreToolUse", tool_name="Bash", tool_input={})
    assert said == {"systemMessage": "The guard g failed: ModuleNotFoundError: No module named 'absent'"}


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        (("exec_command", {"cmd": "ls", "tty": False}), ("bash", {"command": "ls"})),
        (("read", {"filePath": "/w/a.txt", "offset": 9}), ("read", {"path": "a.txt", "offset": 9})),
        (
            ("Edit", {"file_path": "/x/a", "new_string": "n"}),
            ("edit", {"path": "/x/a", "old": "", "new": "n"}),
        ),
        (("Grep", {"pattern": "a"}), ("Grep", {"pattern": "a"})),
    ],
)
def test_tools_go_by_our_names(theirs, ours):
    assert in_our_terms(*theirs, "/w") == ours


@pytest.mark.parametrize(
    ("prompt", "tools", "refused"),
    [
        ("Save the sum in total.txt.", ["Bash", "Bash", "Write"], [True, False, False]),
        ("Save the sum in total.txt.", ["TodoWrite", "mcp__harnessopt__add-up", "Bash"], [False] * 3),
        ("Fix the login page, and subtotal.txt.", ["Read", "Bash"], [False] * 2),
    ],
)
def test_general_tools_are_held_back_once_and_only_on_the_harnesss_job(hook, prompt, tools, refused):
    ask = hook(files=NARROW)
    for _ in range(2):
        assert ask("UserPromptSubmit", prompt=prompt) == {}
        said = [json.dumps(ask("PreToolUse", tool_name=tool, tool_input={})) for tool in tools]
        assert ["deny" in text and "add-up" in text for text in said] == refused
        assert ask("Stop") == {}


def test_a_guard_sees_a_typed_tool_by_its_plain_name(hook):
    text = "str([e[key] for key in ('tool', 'own', 'failed', 'output')])"
    ask = hook(f'def after_tool(e):\n return {{"action": "note", "text": {text}}}', NARROW)
    response = {"content": [{"type": "text", "text": "Exit code 1"}]}
    said = ask("PostToolUse", tool_name="mcp__harnessopt__add_up", tool_input={}, tool_response=response)
    assert said["hookSpecificOutput"]["additionalContext"] == "['add-up', True, True, 'Exit code 1']"


@pytest.mark.parametrize(
    ("command", "arguments"),
    [
        (f"{BY_SHELL} amount\n", RIGHT),
        (f"{BY_SHELL} 'a; b' \"c d\"", RIGHT | {"column": ["a; b", "c d"]}),
        (f"{BY_SHELL} amount && rm sales.csv", None),
        (f"{BY_SHELL} amount\nrm sales.csv", None),
        (f'{BY_SHELL} "$(cat name)"', None),
        (f"{BY_SHELL} 'unclosed", None),
        ("python .harness/tool.py add-up --help", None),
        ("python .harness/tool.py other", None),
    ],
)
def test_a_command_is_a_call_of_a_typed_tool_only_if_it_does_nothing_else(command, arguments):
    assert own_call("exec_command", {"cmd": command}, ["add-up"]) == (arguments and ("add-up", arguments))
