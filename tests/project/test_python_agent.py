"""The user's own Python agent, written and given as users do it."""

import importlib
import json
import shutil
import sys
from pathlib import Path

import pytest
from outside.parts import PARTS, RIGHT, SKILL_BODY, TOOL
from project.projects import environment, run_python
from scenes import ADD_UP, CAPABLE, INSTRUCTION, TOTAL, WEAK_TOML, cast, edit, is_editor, sales, writes
from scripted import Failure, ScriptedServer, bash, call, steps

import optimizer
from harness_components.export.mapping import write_file
from harness_components.harness import Harness
from optimizer.errors import UsageError
from optimizer.rollouts.folder import RunFolder
from optimizer.runs.result import RunFailedError

EXAMPLES = Path(__file__).parents[2] / "examples" / "own-agent"
ASK = """
import json, os, urllib.request

def ask(*texts):
    body = json.dumps({"model": "m", "messages": [{"role": "user", "content": text} for text in texts]})
    key = {"Authorization": "Bearer " + os.environ["OPENAI_API_KEY"]}
    request = urllib.request.Request(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body.encode(), key)
    return json.load(urllib.request.urlopen(request))["choices"][0]["message"]["content"]
"""
SOLVE = "from asking import ask\ndef solve(job):\n    return ask(job.instruction).upper()\n"


@pytest.fixture
def home(tmp_path, monkeypatch):
    """Writes files into the user's folder, which is the working one."""
    write_file(tmp_path / "home/asking.py", ASK)
    monkeypatch.chdir(tmp_path / "home")

    def home(**files):
        for name, text in files.items():
            write_file(tmp_path / "home" / f"{name.replace('__', '/', 1)}.py", text)
        return tmp_path / "home"

    return home


def use(server, folder, more=""):
    write_file(folder / "harnessopt.toml", f'model = "openai/scripted"\napi_base = "{server.url}"\n{more}')
    return {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": "sk-mine", "OPENAI_MODEL": "deployed"}


def stored(folder):
    return json.loads((folder / "result.json").read_text(encoding="utf-8"))


def test_the_function_example_learns_a_tool_and_takes_it_home(tmp_path):
    def model(request):
        if "add-up" not in request.tools:
            return "I would rather not."
        return steps(request, call("add-up", **RIGHT), "Saved.")

    folder = shutil.copytree(EXAMPLES, tmp_path / "example")
    editor = writes(edit("add-up", {"scripts/add-up.py": TOOL}))
    with ScriptedServer(cast(model, editor)) as server:
        assert run_python(["function.py"], folder, **use(server, folder)).endswith("Saved.\n")
    assert stored(folder / "learned")["adopted"] == ["add-up"]
    assert float((folder / "april/total.txt").read_text(encoding="utf-8")) == 1025.75
    inside, outside = (
        [r for r in server.requests if "add-up" in r.tools and r.model == m] for m in ("scripted", "deployed")
    )
    assert (inside[0].system, inside[0].body["tools"]) == (outside[0].system, outside[0].body["tools"])
    assert "no helpers and no guards" in next(filter(is_editor, server.requests)).prompt
    winner = RunFolder(folder / "learned").rollout(stored(folder / "learned")["winner"])
    assert winner.trajectory.steps[0].calls[0].own


def test_the_graph_example_learns_from_a_weak_editor(tmp_path):
    pytest.importorskip("langchain_openai")
    advice = {
        "step": 1,
        "fault": "Curt.",
        "kind": "instructions",
        "name": "use french",
        "description": "Always.",
    }
    script = cast(
        lambda request: "Nous en avons." if "Use French." in request.system else "Yes.",
        Plan=lambda request: {"write": "behavior"},
        Component=lambda request: advice | {"text": "Use French.", "prediction": "It will."},
    )
    folder = shutil.copytree(EXAMPLES, tmp_path / "example")
    with ScriptedServer(script) as server:
        env = use(server, folder, WEAK_TOML)
        run_python(["graph.py"], folder, **env)
        result = stored(folder / "learned")
        assert (result["status"], result["tokens"]["total"]) == ("improved", server.tokens)
        assert run_python(["use_graph.py"], folder, **env) == "Nous en avons.\n"
    assert "<run>" not in next(each.prompt for each in server.requests if each.schema == "Component")
    asked = {
        r.schema: r.body["response_format"]["json_schema"]["schema"] for r in server.requests if r.schema
    }
    assert asked["Component"]["properties"]["kind"]["enum"] == [
        "instructions",
        "guardrails",
        "memory",
        "tools",
    ]
    assert (
        "nothing"
        not in next(r for r in server.requests if r.schema == "Plan").body["response_format"]["json_schema"][
            "schema"
        ]["properties"]["write"]["enum"]
    )
    assert {r.system.count("You are a capable") for r in server.requests if not r.schema} <= {0, 1}
    assert len((EXAMPLES / "graph.py").read_text(encoding="utf-8").splitlines()) <= 15


def test_an_async_function_in_a_script_with_no_main_guard(home):
    script = """
import optimizer
from optimizer.errors import UsageError
from asking import ask

async def solve(job):
    (job.workspace / "note.txt").write_text(ask(job.instruction) + LATER)
    return "Noted."

LATER = "!"
print(optimizer.run("Take a note.", agent=solve, out="out").handover.message)
solve = lambda job: "Another."
try:
    optimizer.run("Take a note.", agent=solve)
except UsageError as error:
    print(error)
"""
    with ScriptedServer(lambda request: "Hello") as server:
        folder = home(**{"my-script": script})
        said = run_python(["my-script.py"], folder, **use(server, folder))
    assert said.startswith("Noted.\nsolve was another agent earlier")
    assert (folder / "out/deliverables/note.txt").read_text(encoding="utf-8") == "Hello!"
    assert "You are a capable" in server.requests[0].system


def test_it_sees_what_it_imports_and_what_is_mounted_and_no_more(play, home, monkeypatch):
    source = """
import linecache, os
from pathlib import Path
from . import near
HERE = Path(__file__).parents[1]

def solve(job):
    seen = sorted(str(path.relative_to(HERE)) for path in HERE.rglob("*") if path.is_file())
    shown = [(HERE / "prompt.md").read_text(), os.environ.get("MY_KEY"), os.path.exists(REAL + "/.env")]
    return {"seen": seen, "shown": shown, "graded": "4" + "2" in linecache.getlines(__file__)[-2]}
"""
    folder = home(bot____init__="", bot__near="import asking", check="", bot__unused="")
    home(bot__main=f"REAL = {str(folder)!r}{source}if __name__ == '__main__':\n    right = 42\n")
    write_file(folder / ".env", "MY_KEY=1")
    write_file(folder / "prompt.md", "Be brief.")
    monkeypatch.setenv("MY_KEY", "1")
    for name in ("python:bot/main.py:solve", "python:bot.main:solve"):
        result, _ = play(cast(None), "run", agent=name, mount="prompt.md")
        assert json.loads(result.handover.message) == {
            "seen": ["asking.py", "bot/__init__.py", "bot/main.py", "bot/near.py", "prompt.md"],
            "shown": ["Be brief.", None, False],
            "graded": False,
        }


def test_its_tools_cannot_read_the_metric_beside_it(play, home):
    source = """
import inspect, subprocess

def solve(job):
    from later import KEY
    found = subprocess.getoutput("grep -rh 'priv[a]te' ~ .")
    return [found, len(KEY), inspect.getsource(metric).split()[1]]

def metric(instance, workspace):
    return "private"
"""
    home(agent=source, later="KEY = 'private'")
    result, _ = play(cast(None), "run", agent="python:agent.py:solve")
    assert json.loads(result.handover.message) == ["", 7, "metric(instance,"]


@pytest.mark.parametrize("kind", ["pth", "finder"])
def test_an_editable_agent_runs_in_its_projects_environment(play, home, kind):
    folder = home(**{"src/shop____init__": "import only_here\nfrom shop.brain import solve"})
    home(**{"src/shop__brain": SOLVE})
    environment(folder / ".venv", folder, kind)
    result, server = play(lambda request: "yes", "run", agent="python:shop:solve")
    assert (result.handover.message, result.tokens.total) == ("YES", server.tokens)


def test_a_run_resumes_from_another_folder_and_pays_for_no_call_again(home, tmp_path, monkeypatch):
    folder = home(twice="from asking import ask\ndef solve(job):\n    return ask('one') + ask('two')")
    monkeypatch.syspath_prepend(folder)
    solve = importlib.import_module("twice").solve
    with ScriptedServer(lambda r: Failure(401) if r.last == "two" else "a") as server:
        with pytest.raises(RunFailedError):
            optimizer.run("Say it.", agent=solve, out=tmp_path / "out", **server.options)
        del sys.modules["twice"], sys.modules["asking"]
        monkeypatch.chdir(tmp_path)
        server.script = lambda request: "b"
        result = optimizer.resume(tmp_path / "out")
    assert (result.handover.message, result.tokens.total) == ("ab", server.tokens)
    assert [request.last for request in server.requests if not request.schema] == ["one", "two", "two"]


def test_edits_are_held_to_the_components_that_it_names(play, home):
    home(agent=f"{SOLVE}solve.components = ['instructions']")
    editor = writes(edit("summing", PARTS["summing"]), edit("careful", PARTS["careful"]))
    result, server = play(cast(lambda request: "No.", editor), agent="python:agent.py:solve", **CAPABLE)
    assert {(each.verdict, "be changed: instructions" in each.evidence) for each in result.edits} == {
        ("invalid", True)
    }
    assert "only these kinds of component: instructions." in next(filter(is_editor, server.requests)).prompt


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("", "agent has no solve"),
        ("def solve(:", "cannot be read"),
        ("def solve(a, b): pass", "function of one argument"),
        ("import absent_library", r"No module named 'absent_library' \(line 1 of agent.py\).*--venv"),
        ("open('prompt.md')", "prompt.md.*--mount"),
        ("import os; os._exit(3)", "ended with code 3"),
        ("if __name__ == '__main__':\n    def solve(job): pass", "Move it above"),
        ("import optimizer\noptimizer.run('x')\ndef solve(job): pass", "before its first call of harnessopt"),
        ("import optimizer\nopen('right.csv', 'w')\noptimizer.run('x')", "no main guard.*change right.csv"),
        ("def solve(job): pass\nsolve.components = ['guard']", "must list some of"),
        ("class solve:\n    ainvoke, channels = None, {'question': 1}", "no `messages` in its state"),
    ],
)
def test_an_agent_that_cannot_work_is_refused_before_anything_is_paid(play, home, tmp_path, source, message):
    home(agent=source)
    with pytest.raises(UsageError, match=message):
        play(lambda request: pytest.fail("It was asked."), agent="python:agent.py:solve")
    assert not (tmp_path / "out-0").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"agent": "python:agent.py"}, "names no agent"),
        ({"agent": "python:absent.py:solve"}, "absent.py does not exist"),
        ({"agent": 3}, "cannot take a"),
        ({"agent": lambda job: ""}, "must have one at the top level"),
        ({"editor_agent": "python:agent.py:solve"}, "cannot be the editor's"),
        ({"agent": "python:agent.py:solve", "files": PARTS["careful"]}, "cannot use guards/careful.py"),
    ],
)
def test_a_wrong_call_is_a_usage_error(play, home, options, message):
    home(agent=SOLVE)
    with pytest.raises(UsageError, match=message):
        play(cast(None), "run", **options)


def test_an_error_in_the_agent_is_told_with_its_line(play, home, caplog):
    home(agent=f"{SOLVE}def early(job):\n    1 / 0\ndef late(job):\n    solve(job).nothing")
    with pytest.raises(RunFailedError, match=r"division by zero \(line 5 of agent.py\)"):
        play(cast(None), "run", agent="python:agent.py:early")
    result, _ = play(lambda request: "yes", "run", agent="python:agent.py:late")
    assert result.rollouts[0].stop == "error"
    assert "no attribute 'nothing' (line 7 of agent.py)" in caplog.text


def test_a_loaded_harness_gives_tools_that_langchain_takes(tmp_path, monkeypatch, caplog):
    from langchain_core.tools import tool

    monkeypatch.setenv("OPENAI_API_KEY", "sk-mine")
    script = '"""Echo."""\nimport os, sys, documents\nprint(sys.argv[1:], "OPENAI_API_KEY" in os.environ)'
    files = {"scripts/add-up.py": TOOL, "scripts/echo.py": script} | PARTS["summing"] | PARTS["careful"]
    Harness(files=files).write(tmp_path / "harness")
    loaded = optimizer.load_harness(tmp_path / "harness", INSTRUCTION, workspace=sales(tmp_path / "work"))
    add_up, skill, run_script = map(tool, loaded.tools)
    assert (add_up.name, list(add_up.args)) == ("add-up", list(RIGHT))
    assert add_up.invoke(RIGHT | {"column": "client"}).startswith("Exit code 1\nValueError")
    assert add_up.invoke(RIGHT) == "Added."
    assert (tmp_path / "work/total.txt").read_text(encoding="utf-8").strip() == TOTAL
    assert SKILL_BODY in skill.invoke({"name": "summing"})
    assert skill.invoke({"name": "summing", "file": "../../tool.py"}).startswith("Error")
    assert run_script.invoke({"name": "echo", "arguments": ["a b"]}) == "['a b'] False"
    assert "- summing: " in loaded.system_prompt
    assert "sk-mine" not in repr(loaded)
    assert "Left out: careful" in caplog.text
    with pytest.raises(UsageError, match="is not a folder"):
        optimizer.load_harness(tmp_path / "absent")


def test_a_graph_with_its_own_tool_learns_from_a_set(play, home, tmp_path, monkeypatch):
    pytest.importorskip("langchain_openai")
    source = '''
import subprocess
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.prebuilt import create_react_agent

def bash(command: str) -> str:
    """Run a command."""
    return subprocess.getoutput(command)

graph = create_react_agent(ChatOpenAI(model="any"), [bash], prompt="Mine.", checkpointer=InMemorySaver())
'''
    monkeypatch.setenv("OPENAI_API_KEY", "sk-mine")
    monkeypatch.syspath_prepend(home(reacting=source))
    graph = importlib.import_module("reacting").graph
    for month in ("march", "april"):
        sales(tmp_path / "months" / month)

    def model(request):
        return steps(request, bash(ADD_UP), "Saved.") if "Act now" in request.system else "No."

    editor = writes(edit("act", {"instructions.md": "Act now."}))
    options = {"input": (), "each": tmp_path / "months", "holdout": 1, "check": "test -s total.txt"}
    batch, server = play(cast(model, editor), agent=graph, **options, **CAPABLE)
    del sys.modules["reacting"]
    assert (batch.adopted, batch.tokens.total) == (("act",), server.tokens)
    assert (batch.holdout.before, batch.holdout.after) == (0, 100)
    assert all(request.system.startswith("Mine.") for request in server.requests if request.tools == ["bash"])
