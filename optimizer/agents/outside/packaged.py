"""What OpenCode, Codex and Claude Code have in common."""

import asyncio
from abc import ABC, abstractmethod
from contextlib import suppress
from pathlib import Path

from harness_components.export.mapping import agent_files, write_file
from harness_components.export.targets import Target
from harness_components.harness import Harness, HarnessError
from harness_components.project import own_text
from harness_components.text_files import read_text
from optimizer.agents.outside.agent_run import AgentRun
from optimizer.agents.outside.program import find_program
from optimizer.agents.outside.typed_tools import install_server
from optimizer.agents.protocol import Job
from optimizer.errors import UsageError
from optimizer.sandbox import Completed
from optimizer.trajectory.types import Trajectory

LIMITATIONS = (
    "It has a long prompt and tools of its own. The record and the guards show its tools under the names "
    "bash, read, write, edit, skill and delegate, but it knows them by others, so name no tool in prose. "
    "A guard cannot rewind: that answer blocks instead, or after a tool becomes a note. "
    "A guard may refuse the finish at most five times. "
    "Typed tools reach it as real tools, and `only` in tools.toml holds the others back if it names a typed "
    "one. `final` has no effect, and what a failed tool wrote stays, so a tool must check before it writes."
)


class PackagedAgent(ABC):
    name: str
    limitations: str
    package: str
    target: Target

    def __init__(self) -> None:
        self.program = find_program(self.name, f"Install it with: npm install -g {self.package}")

    async def run(self, job: Job) -> Trajectory:
        if not job.model.tools:
            raise UsageError(f"{self.name} needs a model with tool calls, and {job.model.label} has none.")
        run = await asyncio.to_thread(AgentRun, job, self.name, self.program)
        self._furnish(run)
        await install_server(job)
        return await run.record(self.work)

    @abstractmethod
    async def work(self, run: AgentRun) -> Completed:
        """Point the program at the meter, and run it on the task."""

    def _furnish(self, run: AgentRun) -> None:
        """The harness goes into the agent's home, so that the workspace holds nothing but the work."""
        workspace, known = run.job.workdir.files, ""
        with suppress(HarnessError):
            known = own_text(workspace / self.target.page_read_in(workspace), workspace)
        harness = self._less_own_skills(run.harness, workspace)
        hook_command = run.guards.command if harness.of_kind("guard") else None
        files = agent_files(harness, self.target.at_home(), hook_command, known)
        for path, text in {**files.whole, **{path: new("") for path, new in files.shared.items()}}.items():
            if text:
                write_file(run.home / path, text)

    def _less_own_skills(self, harness: Harness, workspace: Path) -> Harness:
        """A harness that came from the workspace's own project would have its skills listed twice."""
        for name in harness.of_kind("skill"):
            paths = [path for path in harness.files if path.startswith(f"skills/{name}/")]
            folder = (workspace / self.target.skills).parent
            with suppress(OSError, HarnessError):
                if all(read_text(folder / path) == harness.files[path] for path in paths):
                    harness = harness.with_files(dict.fromkeys(paths))
        return harness
