"""The real OpenCode, Codex and Claude Code, against a scripted model."""

import itertools
import json
import subprocess

import pytest
from outside.parts import EVERYTHING, PARTS, RULE, adds_up, assert_all_arrived, shell, uses_everything
from scenes import ADD_UP, INSTRUCTION, NOTES, TOTAL, cast, edit, prefers, sales, works, writes
from scripted import Failure, ScriptedServer, call, steps

import optimizer
from optimizer.rollouts.folder import RunFolder
from optimizer.runs.result import RunFailedError

pytestmark = pytest.mark.slow
ROOMY = {"context_window": 200_000, "max_steps": 15, "max_seconds": 600}


def rollout(tmp_path, name="reference", out="out-0"):
    return RunFolder(tmp_path / out).rollout(name)


def test_an_optimization_with_every_kind_of_component(play, agent, tmp_path):
    def model(request):
        if RULE in request.text or "You are the checker" in request.text:
            return uses_everything(request)
        return steps(request, shell(request, "echo unsure > total.txt"), "Done.")

    editor = writes(*(edit(name, files) for name, files in PARTS.items()))
    result, server = play(cast(model, editor, judge=prefers(TOTAL)), agent=agent, **ROOMY)

    assert result.status == "improved"
    assert [path.name for path in (tmp_path / "out-0/deliverables").iterdir()] == ["total.txt"]
    assert_all_arrived(server)
    assert (result.tokens.total, result.tokens.calls) == (server.tokens, len(server.requests))
    # An edit is adopted only if the trajectory shows that it came into play.
    assert [path for path in EVERYTHING if not (tmp_path / "out-0/harness" / path).exists()] == []
    probe = rollout(tmp_path, result.rollouts[1].id).trajectory
    assert {step.helper for step in probe.steps} == {None, "checker"}
    assert [c.wrote for step in probe.steps for c in step.calls if c.wrote] == [("total.txt",)]
    assert probe.final_message == "Saved the sum, and farewell."


def test_as_the_editor(play, agent):
    files = {"edits/notes.toml": NOTES, **edit("rule", PARTS["rule"])}
    program = f"import pathlib\nfor p, t in {files!r}.items():\n p = pathlib.Path(p)\n"
    program += " p.parent.mkdir(exist_ok=True); p.write_text(t)"

    def model(request):
        if "You improve the harness" in request.text:
            return steps(request, shell(request, f"python - <<'END'\n{program}\nEND"), "Written.")
        return works(request) if RULE in request.text else "I would rather not."

    result, server = play(cast(model, model), editor_agent=agent, context_window=200_000)
    assert result.status == "improved"
    assert result.tokens.by_role["editor"] > 5000  # Its own long prompt.
    assert result.tokens.total == server.tokens


def test_inside_a_project_with_its_own_files(agent, backend, tmp_path):
    """The harness, the inputs and the output folder are all one repository, which holds an earlier export."""
    project = sales(tmp_path / "project")
    page = project / ("CLAUDE.md" if agent == "claude" else "AGENTS.md")
    page.write_text("We count in euros.\n", encoding="utf-8")
    (project / ".gitignore").write_text("runs/\n", encoding="utf-8")
    (tmp_path / "h/guards").mkdir(parents=True)
    guard = 'def start(event):\n    return {"action": "note", "text": "Good morning."}\n'
    (tmp_path / "h/guards/greet.py").write_text(guard, encoding="utf-8")
    optimizer.export(tmp_path / "h", to=agent, into=project)
    subprocess.run(["git", "init", "-q"], cwd=project, check=True)

    with ScriptedServer(cast(adds_up)) as server:
        options = {"agent": agent, "harness": project, "sandbox": backend, **ROOMY, **server.options}
        result = optimizer.run(INSTRUCTION, input=project, out=project / "runs/one", **options)

    assert (result.rollouts[0].deliverables, result.rollouts[0].stop) == (("total.txt",), "finished")
    sent = server.requests[-1].text
    assert (sent.count("We count in euros."), sent.count("Good morning.")) == (1, 1)


@pytest.mark.parametrize(("name", "page"), [("claude", "AGENTS.md"), ("opencode", "CLAUDE.md")])
def test_a_page_meant_for_another_agent_arrives_once(play, pinned, name, page, tmp_path):
    project = sales(tmp_path / "project")
    (project / page).write_text("We count in euros.\n", encoding="utf-8")
    _, server = play(adds_up, "run", agent=name, input=project, harness=project, **ROOMY)
    assert server.requests[-1].text.count("We count in euros.") == 1


def test_a_guard_ends_the_run_and_a_failed_call_is_seen(play, agent, tmp_path):
    guard = """
def after_tool(event):
    if event["failed"]:
        return {"action": "rewind", "text": "That failed."}
    if event["wrote"]:
        return {"action": "finish"}
"""

    def model(request):
        return steps(request, shell(request, "python -c 1/0"), shell(request, ADD_UP), "Never said.")

    _, server = play(cast(model), "run", agent=agent, files={"guards/stop.py": guard}, **ROOMY)
    trajectory = rollout(tmp_path).trajectory
    assert (trajectory.stop, len(server.requests)) == ("guard", 3)  # One reads the task.
    assert [[action.action for action in step.guards] for step in trajectory.steps] == [["note"], ["finish"]]
    assert trajectory.steps[0].calls[0].failed


def test_a_guard_that_is_not_loaded_fails_the_rollout_unpaid(play, agent, monkeypatch):
    monkeypatch.setattr("optimizer.agents.outside.guard_log.RUN_HOOK", "true")
    with pytest.raises(RunFailedError, match="did not load the harness's guards") as failure:
        play(cast(adds_up), "run", agent=agent, files=PARTS["careful"], **ROOMY)
    assert failure.value.result.tokens.by_role["agent"] == 0


def test_a_resumed_rollout_pays_for_no_call_twice(agent, tmp_path):
    broken = [True]

    def model(request):
        if request.turn == 2 and broken:
            return Failure(401, "The key was revoked.")
        return steps(request, shell(request, "echo x >> log.txt"), shell(request, ADD_UP), "Saved.")

    with ScriptedServer(model) as server:
        options = {"agent": agent, **ROOMY, **server.options}
        with pytest.raises(RunFailedError, match="revoked"):
            optimizer.run(INSTRUCTION, input=sales(tmp_path / "in"), out=tmp_path / "out", **options)
        broken.clear()
        result = optimizer.resume(tmp_path / "out")

    assert [request.turn for request in server.requests] == [0, 1, 2, 2]
    assert result.tokens.total == server.tokens
    assert (tmp_path / "out/deliverables/log.txt").read_text(encoding="utf-8") == "x\n"


@pytest.mark.parametrize("name", ["opencode", "claude"])
def test_an_overflow_is_got_past_by_compaction(play, pinned, name, tmp_path):
    numbers = itertools.count(1)

    def model(request):
        if (number := next(numbers)) == 3:
            return Failure(400, "over the context size")
        return shell(request, f"echo {number}") if number in (1, 2, 5) else f"<summary>{number}</summary>"

    result, server = play(model, "run", agent=name, **ROOMY)
    trajectory = rollout(tmp_path).trajectory
    assert (trajectory.stop, sum(step.compacted for step in trajectory.steps)) == ("finished", 1)
    assert result.tokens.total == server.tokens


def test_codex_with_a_model_that_patches_and_searches_for_tools(play, pinned, tmp_path):
    patch = f"*** Begin Patch\n*** Add File: total.txt\n+{TOTAL}\n*** End Patch\n"

    def model(request):
        return steps(
            request, call("tool_search", query="spawn agent"), call("apply_patch", input=patch), "Saved."
        )

    _, server = play(
        cast(model), "run", agent="codex", model="hosted_vllm/gpt-5.5", files=PARTS["careful"], **ROOMY
    )
    after_search, after_patch = [request for request in server.requests if not request.schema][1:3]
    assert "multi_agent_v1__spawn_agent" in after_search.tools
    [patched] = rollout(tmp_path).trajectory.steps[1].calls
    assert (patched.tool, patched.arguments["path"], patched.wrote) == ("edit", "total.txt", ("total.txt",))
    assert "It holds 1 word." in after_patch.text


def test_codex_with_a_model_that_calls_tools_from_code(play, pinned, tmp_path):
    code = f"text((await tools.exec_command({{cmd: {json.dumps(ADD_UP)}}})).output)"

    def model(request):
        return steps(request, call("exec", input=code), "Saved, and farewell.")

    play(model, "run", agent="codex", model="hosted_vllm/gpt-6.2-sol", files=PARTS["careful"], **ROOMY)
    step = rollout(tmp_path).trajectory.steps[0]
    assert TOTAL in step.calls[0].output
    assert [action.text for action in step.guards] == ["It holds 1 word."]
