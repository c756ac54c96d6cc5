"""Codex."""

from harness_components.export.mapping import write_file
from harness_components.export.targets import CODEX
from optimizer.agents.outside.packaged import LIMITATIONS, PackagedAgent
from optimizer.agents.outside.visit import Visit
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

    async def work(self, visit: Visit) -> Completed:
        settings = render("agents/outside/codex.toml", visit=visit, job=visit.job)
        write_file(visit.home / CODEX.home_settings / "config.toml", settings)
        argv = [str(self.program.path), *_OPTIONS, "--model", visit.model_name, "-"]
        return await visit.execute(argv, {"METER_TOKEN": visit.meter.token}, visit.job.instruction)
