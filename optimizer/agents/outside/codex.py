"""Codex."""

from harness_components.export.mapping import write_file
from harness_components.export.mcp import with_server
from harness_components.export.targets import CODEX
from harness_components.export.tool_server import NAME
from harness_components.tools import typed_tools
from optimizer.agents.outside.agent_run import AgentRun
from optimizer.agents.outside.packaged import LIMITATIONS, PackagedAgent
from optimizer.sandbox import Completed
from optimizer.support.templates import render

_OPTIONS = (
    *("exec", "--json", "--skip-git-repo-check", "--dangerously-bypass-hook-trust"),
    # Its own sandbox cannot start inside ours, and it exits with 0 all the same.
    "--dangerously-bypass-approvals-and-sandbox",
)


class Codex(PackagedAgent):
    name = "codex"
    limitations = (
        f"The agent is Codex. {LIMITATIONS} It reads files and skills through the shell, and a patch shows "
        "as an edit of its first file with the patch as `new`. It delegates only when told to. "
        "No `after_tool` follows a failed typed tool."
    )
    package = "@openai/codex"
    target = CODEX

    async def work(self, run: AgentRun) -> Completed:
        settings = render("agents/outside/codex.toml", run=run, job=run.job)
        has_tools = bool(typed_tools(run.harness))
        write_file(run.home / str(CODEX.servers), with_server(CODEX, settings, has_tools))
        # Or it may ask the model before the server has started.
        waiting = ["--config", f"mcp_servers.{NAME}.required=true"] if has_tools else []
        argv = [str(self.program.path), *_OPTIONS, *waiting, "--model", run.model_name, "-"]
        return await run.execute(argv, {"METER_TOKEN": run.meter.token}, run.job.instruction)
