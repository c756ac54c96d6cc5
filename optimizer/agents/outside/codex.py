"""Codex."""

from harness_components.export.mapping import write_file
from harness_components.export.targets import CODEX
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
        "as an edit of its first file with the patch as `new`. It delegates only when told to."
    )
    package = "@openai/codex"
    target = CODEX

    async def work(self, run: AgentRun) -> Completed:
        settings = render("agents/outside/codex.toml", run=run, job=run.job)
        write_file(run.home / CODEX.home_settings / "config.toml", settings)
        argv = [str(self.program.path), *_OPTIONS, "--model", run.model_name, "-"]
        return await run.execute(argv, {"METER_TOKEN": run.meter.token}, run.job.instruction)
