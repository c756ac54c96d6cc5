"""`command:"..."`, and through it what all outside agents share: limits, confinement and the record."""

import asyncio
import json
import socket
import venv
from pathlib import Path

import pytest
from outside.parts import BY_SHELL, NARROW, PARTS, RIGHT, RULE, SKILL_BODY, TOOL
from scenes import ADD_UP, INSTRUCTION, TOTAL, cast, edit, is_editor, works, writes
from scripted import Reply, bash, steps

from harness_components.export.mapping import write_file
from office_tasks import Task
from optimizer.agents.choice import installed_agents, open_agent
from optimizer.errors import UsageError
from optimizer.rollouts.folder import RunFolder
from optimizer.runs.lifecycle import create
from optimizer.runs.result import RunFailedError
from optimizer.settings import load_settings

TINY = f"command:python {Path(__file__).with_name('tiny_agent.py')}"


@pytest.fixture
def trajectory(tmp_path):
    return lambda: RunFolder(tmp_path / "out-0").rollout("reference").trajectory


def test_an_optimization(play, tmp_path):
    def model(request):
        if RULE not in request.system:
            return "I would rather not."
        return steps(request, bash("cat .harness/skills/summing/SKILL.md"), bash(ADD_UP), "Saved.")

    editor = writes(edit("rule", PARTS["rule"]), edit("summing", PARTS["summing"]))
    result, server = play(cast(model, editor), agent=f"{TINY} {{task}}")
    assert (result.status, result.tokens.total) == ("improved", server.tokens)
    assert (tmp_path / "out-0/harness/skills/summing/SKILL.md").exists()
    last = [request for request in server.requests if "You are tiny." in request.system][-1]
    assert (last.prompt, SKILL_BODY in last.text) == (INSTRUCTION, True)
    assert "no helpers and no guards" in next(filter(is_editor, server.requests)).prompt


@pytest.mark.parametrize(
    ("column", "tool", "failure"),
    [
        ("amount", TOOL, None),
        ("client", TOOL, "ValueError"),
        ("amount", TOOL.replace('return "Added."', 'raise SystemExit("drifted")'), "drifted"),
    ],
    ids=["succeeds", "raises", "exits"],
)
def test_a_typed_tool_is_called_from_the_shell_and_recorded_as_own(play, trajectory, column, tool, failure):
    def model(request):
        return steps(request, bash(f"{BY_SHELL} {column}"), "Done.")

    result, server = play(cast(model), "run", agent=TINY, files=NARROW | {"scripts/add-up.py": tool})

    first = server.requests[0]
    assert first.tools == ["bash"]
    assert "`python .harness/tool.py add-up --table FILE --column TEXT --out_file FILE`" in first.system
    [call] = trajectory().steps[0].calls
    assert (call.tool, call.own, call.failed) == ("add-up", True, bool(failure))
    assert call.arguments == RIGHT | {"column": column}
    doubts = [doubt for doubt in result.handover.doubts if "add-up refused" in doubt]
    assert [failure in doubt for doubt in doubts] == [True] * bool(failure)


def test_the_agent_reaches_the_meter_and_nothing_else(
    play, backend, trajectory, monkeypatch, tmp_path_factory
):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-the-real-key")
    path = str(tmp_path_factory.mktemp("s") / "s")
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.create_server(path, family=socket.AF_UNIX):
        tries = [f"s.socket().connect({tcp.getsockname()})", f"s.socket(s.AF_UNIX).connect({path!r})"]
        commands = [*(f'python -c "import socket as s; {each}"' for each in tries), "env"]
        calls = Reply(calls=[("bash", {"command": command}) for command in commands])
        _, server = play(lambda request: steps(request, calls, "Done."), "run", agent=TINY, sandbox=backend)
    by_tcp, by_path, env = (call.output for call in trajectory().steps[0].calls)
    assert "ConnectionRefusedError" in by_tcp
    assert "FileNotFoundError" in by_path
    assert "OPENAI_API_KEY=" in env
    assert "sk-the-real-key" not in env
    assert "Bearer sk-the-real-key" in server.requests[0].headers.values()


@pytest.mark.parametrize(
    ("command", "limit", "stop"),
    [
        ("date +%N", {"max_steps": 2}, "step_limit"),
        ("seq 400", {"budget_tokens": 1500}, "budget"),
        ("sleep 600", {"max_seconds": 1}, "time_limit"),
    ],
)
def test_limits(play, trajectory, command, limit, stop):
    result, server = play(lambda request: bash(command), "run", agent=TINY, **limit)
    assert (trajectory().stop, len(trajectory().steps)) == (stop, len(server.requests))
    assert len(server.requests) <= limit.get("max_steps", 3)
    assert result.tokens.total == server.tokens


def test_of_calls_made_together_each_gets_its_own_files(play, trajectory):
    calls = Reply(
        calls=[("bash", {"command": command}) for command in (ADD_UP, "touch b.txt", "cat total.txt")]
    )
    play(lambda request: steps(request, calls, "Saved."), "run", agent=TINY)
    assert [call.wrote for call in trajectory().steps[0].calls] == [("total.txt",), ("b.txt",), ()]
    assert trajectory().final_message == "Saved."


def test_search_and_fetch_go_through_the_meter(play, tmp_path):
    write_file(tmp_path / "corpus/otters.md", "Otters hold hands.")
    script = bash("python .harness/web.py search otters; python .harness/web.py fetch absent.md")
    task = Task(instruction="What do otters do?", corpus=tmp_path / "corpus")
    _, server = play(lambda request: steps(request, script, "Hold hands."), "run", task=task, agent=TINY)
    assert ".harness/web.py search" in server.requests[0].system
    assert "hold hands" in server.requests[1].last
    assert "There is no page at absent.md" in server.requests[1].last


def test_an_agent_that_cannot_start_or_load_its_guards_fails_with_the_cause(play):
    with pytest.raises(RunFailedError, match=r"code 1 before it asked the model\. It said: no licence"):
        play(works, "run", agent="""command:python -c 'exit("no licence")'""")
    with pytest.raises(RunFailedError, match="cannot load guards or helpers: careful"):
        play(works, "run", agent=TINY, files=PARTS["careful"])


def test_a_missing_program_is_named_with_its_install_command(monkeypatch, tmp_path):
    write_file(tmp_path / "claude", "#!/bin/sh\n")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UsageError, match="npm install -g @openai/codex"):
        open_agent("codex")
    found = {each.agent: each for each in installed_agents()}
    assert (found["claude"].program, found["claude"].problem) == (tmp_path / "claude", None)
    assert "npm install -g opencode-ai" in found["opencode"].problem


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("command:", "empty"),
        ("command:'a", "cannot be read"),
        ('command:"python no.py"', "no.py does not"),
        ("x", "Unk"),
    ],
)
def test_a_wrong_agent_is_a_usage_error(name, message):
    with pytest.raises(UsageError, match=message):
        open_agent(name)


def test_a_recorded_failure_reaches_the_editor(play, tmp_path):
    said = "I have emailed the total to finance."
    messages = [{"role": "user", "content": INSTRUCTION}, {"role": "assistant", "content": said}]
    write_file(tmp_path / "failure.json", json.dumps(messages))

    def editor(request):
        return steps(request, bash("cat recorded/steps/1.md"), "No edit.")

    _, server = play(cast(works, editor), reference=str(tmp_path / "failure.json"))
    first, second = list(filter(is_editor, server.requests))[:2]
    assert said in first.prompt.partition("<recorded>")[2]
    assert said in second.last
    assert not any(said in request.text for request in server.requests if not is_editor(request))
    assert (tmp_path / "out-0/deliverables/total.txt").read_text(encoding="utf-8").strip() == TOTAL


def test_a_record_of_several_runs_needs_a_choice(play, tmp_path):
    runs = [[{"role": "user", "content": task}, {"role": "assistant", "content": "No."}] for task in "ab"]
    write_file(tmp_path / "runs.json", json.dumps(runs))
    with pytest.raises(UsageError, match=r"holds 2 runs; pick one, as in '.*runs\.json#1'"):
        play(works, "run", reference=str(tmp_path / "runs.json"))
    play(works, "run", reference=f"{tmp_path}/runs.json#2")
    assert RunFolder(tmp_path / "out-1").manifest().recorded.task == "b"


def test_a_mount_may_not_show_the_run_or_the_grading(play, tmp_path):
    write_file(tmp_path / "work/task/task.md", "Go.")
    with pytest.raises(UsageError, match="holds the output folder"):
        play(works, "run", mount=[tmp_path])
    with pytest.raises(UsageError, match="holds the task"):
        play(works, "run", task=tmp_path / "work/task", input=(), mount=[tmp_path / "work"])
    assert not list(tmp_path.glob("out-*"))


def test_an_agent_runs_in_its_own_virtual_environment_with_options(play, trajectory, tmp_path, monkeypatch):
    venv.create(tmp_path / "env", symlinks=True)
    tiny = Path(__file__).with_name("tiny_agent.py").read_text(encoding="utf-8")
    write_file(next(tmp_path.glob("env/lib/*/site-packages")) / "only_here.py", tiny)
    write_file(tmp_path / "agent.py", "import only_here")
    monkeypatch.chdir(tmp_path)
    _, server = play(lambda request: "Done.", "run", agent="command:env/bin/python -u agent.py --task={task}")
    assert (server.requests[0].prompt, trajectory().stop) == (f"--task={INSTRUCTION}", "finished")


def test_an_agent_cannot_read_the_keys_in_its_own_virtual_environment(play, tmp_path):
    venv.create(env := tmp_path / "env", symlinks=True)
    for name in ("bin/activate", "bin/postactivate", ".env"):
        write_file(env / name, "export MY_KEY=heron")
    look = f"cat {env}/bin/*activate {env}/.env {env}/pyvenv.cfg"
    _, server = play(
        lambda request: steps(request, bash(look), "Done."),
        "run",
        agent=TINY.replace("python", f"{env}/bin/python", 1),
    )
    assert "home = " in server.requests[-1].last and "heron" not in server.requests[-1].last


def test_a_run_made_for_a_study_refuses_such_a_mount_too(tmp_path):
    settings, folder = load_settings(mount=[tmp_path]), RunFolder(tmp_path / "study/run")
    with pytest.raises(UsageError, match="holds the output folder"):
        asyncio.run(create("run", "task", Task(instruction="Go."), settings, folder, models=None))


def test_an_agent_that_dies_with_nothing_to_show_is_marked_as_broken_off(play, tmp_path):
    tiny = Path(__file__).with_name("tiny_agent.py").read_text(encoding="utf-8")
    write_file(tmp_path / "agent.py", f"import atexit, os\natexit.register(os._exit, 3)\n{tiny}")
    result, _ = play(lambda request: "Done.", "run", agent=f"command:python {tmp_path / 'agent.py'} {{task}}")
    assert (result.rollouts[0].stop, result.rollouts[0].error) == ("error", "It exited with an error.")
