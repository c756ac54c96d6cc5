"""An exported harness in agents that know nothing of harnessopt: no meter, and nothing in their home."""

import asyncio
import json
import subprocess

import pytest
from aiohttp import web
from outside.parts import EVERYTHING, NARROW, RIGHT, assert_all_arrived, own, shell, uses_everything
from scenes import INSTRUCTION, TOTAL, sales
from scripted import Request, steps

import optimizer
from harness_components.export.mapping import write_file
from harness_components.harness import Harness
from optimizer.agents.choice import open_agent
from optimizer.agents.outside.opencode import OFFLINE, pretend_installed
from optimizer.models.meter.history import plain
from optimizer.models.meter.server import WIRES
from optimizer.models.model import Reply, Usage, function_call
from optimizer.sandbox import Access, open_sandbox
from optimizer.sandbox.python import environment

pytestmark = pytest.mark.slow


class Model:
    """The scripted model, in whichever protocol it is asked."""

    def __init__(self, home, script, last_heard):
        self.requests, self._home, self._script, self._last_heard = [], home, script, last_heard

    async def answer(self, http):
        wire = WIRES[http.match_info["path"]](await http.json())
        self.requests.append(
            Request({"messages": plain(wire.request.messages), "tools": wire.request.tools}, {})
        )
        said, number = self._script(self.requests[-1]), len(self.requests)
        if self._last_heard in self.requests[-1].last:
            (self._home / "heard-all").touch()
        calls = [function_call(f"c{number}", name, json.dumps(a)) for name, a in getattr(said, "calls", ())]
        reply = Reply(message={"content": "" if calls else said, "tool_calls": calls}, usage=Usage(input=1))
        return web.Response(text="".join(wire.events(reply, f"r{number}")), content_type="text/event-stream")


def start(agent, program, url, project, home):
    """The command and environment with which a user would point the agent at another endpoint."""
    if agent == "claude":
        env = {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "dummy", "CLAUDE_CODE_TMPDIR": str(home)}
        env |= {"IS_SANDBOX": "1", "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1"}
        return [program, "-p", "--model", "scripted", "--dangerously-skip-permissions"], env
    if agent == "codex":
        write_file(
            home / ".codex/config.toml",
            f'model = "scripted"\nmodel_provider = "p"\nallow_login_shell = false\n'
            f"features = {{omit_skill_descriptions = false, plugins = false, shell_snapshot = false}}\n"
            f'model_providers.p = {{name = "p", base_url = "{url}/v1", wire_api = "responses"}}\n'
            f'projects."{project}".trust_level = "trusted"\n',
        )
        trusting = ["--dangerously-bypass-hook-trust", "--dangerously-bypass-approvals-and-sandbox"]
        return [program, "exec", *trusting, "-"], {}
    for folder in (project / ".opencode", home / ".config/opencode"):
        pretend_installed(folder)
    provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": f"{url}/v1"}, "models": {"m": {}}}
    settings = {"model": "p/m", "provider": {"p": provider}}
    # A session that stays open, as in the terminal interface: `run` alone exits before a guard can refuse.
    script = f"""
        {program} serve --port 4096 > ~/log 2>&1 &
        until grep -q listening ~/log; do sleep 0.2; done
        {program} run --attach http://127.0.0.1:4096 --title t
        until [ -e ~/heard-all ]; do sleep 0.2; done
    """
    return ["bash", "-c", script], {**OFFLINE, "OPENCODE_CONFIG_CONTENT": json.dumps(settings)}


def work_in_export(agent, tmp_path, users_python, files, script, last_heard):
    """The agent's session is over once the model has been told `last_heard`."""
    project, home = sales(tmp_path / "project"), tmp_path / "home"
    model = Model(home, script, last_heard)
    home.mkdir()
    subprocess.run(["git", "init", "-q"], cwd=project, check=True)
    Harness(files=files).write(tmp_path / "harness")
    optimizer.export(tmp_path / "harness", to=agent, into=project, output=["total.txt"])
    program = open_agent(agent).program

    async def run():
        app = web.Application()
        app.router.add_post("/v1/{path:.+}", model.answer)
        runner = web.AppRunner(app)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        port = runner.addresses[0][1]
        argv, env = start(agent, str(program.path), f"http://127.0.0.1:{port}", project, home)
        path = ":".join(
            [str(users_python.parent), "/usr/bin", "/bin", *(str(t.parent) for t in program.tools)]
        )
        access = Access(
            cwd=project,
            scratch=home,
            writable=[project],
            readable=[*program.readable, users_python.parent],
            programs=program.tools,
            # The sandbox's own relay needs its Python, last of all.
            env={**env, "PATH": f"{path}:{environment() / 'bin'}"},
            port=port,
        )
        try:
            return await open_sandbox("bubblewrap").run(argv, access, stdin=INSTRUCTION, timeout=400)
        finally:
            await runner.cleanup()

    done = asyncio.run(run())
    assert done.exit_code == 0, done.output
    assert (project / "total.txt").read_text(encoding="utf-8").strip() == TOTAL
    return model


def test_an_export_is_picked_up(agent, tmp_path, users_python):
    model = work_in_export(agent, tmp_path, users_python, EVERYTHING, uses_everything, "Say farewell.")
    assert_all_arrived(model)


def test_an_exported_tool_is_offered_and_the_shell_held_back(agent, tmp_path, users_python):
    def script(request):
        return steps(request, shell(request, "ls"), own(request, "add-up", **RIGHT), "Saved.")

    first, refused, *_ = work_in_export(agent, tmp_path, users_python, NARROW, script, "Added.").requests
    assert "out_file" in json.dumps(first.body["tools"])
    assert "Try this project's tool add-up first" in refused.last
