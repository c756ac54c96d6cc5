"""One run of an outside agent: its home folder, its meter, and its process in the sandbox."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from harness_components.edit import apply
from harness_components.export.mapping import write_file
from harness_components.harness import Harness
from optimizer.agents.outside import web_tools
from optimizer.agents.outside.guard_log import GuardLog
from optimizer.agents.outside.program import Program
from optimizer.agents.outside.record import AgentFailedError, Record, StopError
from optimizer.agents.protocol import Job
from optimizer.errors import BudgetSpentError
from optimizer.models.meter.server import Meter
from optimizer.sandbox import Completed
from optimizer.support.text import clip
from optimizer.trajectory.types import Stop, Trajectory


class AgentRun:
    def __init__(self, job: Job, agent: str, program: Program) -> None:
        self.job, self._agent, self._program = job, agent, program
        self.home = job.workdir.scratch.absolute()
        self._log = job.workdir.folder / "agent.log"
        if self._log.exists():
            job.start_over()  # A killed agent cannot be taken up again.
        self._log.touch()
        self.guards = GuardLog(job)
        self._deadline = time.monotonic() + job.max_seconds

    @property
    def model_name(self) -> str:
        """The name without its provider. Agents choose their prompt and tools by it."""
        return self.job.model.name.rpartition("/")[2]

    @cached_property
    def harness(self) -> Harness:
        return apply(self.job.harness, [web_tools.GUIDANCE] if self.job.web else [])

    async def record(
        self,
        work: Callable[["AgentRun"], Awaitable[Completed]],
        *,
        tools_only: bool = True,
        preamble: str = "",
    ) -> Trajectory:
        """Let `work` start the agent, and end it at the first limit."""
        job = self.job
        self.seen = Record(
            job, self._agent, self.guards, tools_only=tools_only, preamble=preamble or job.sandbox.note
        )
        self.meter = Meter(job.gateway, job.model, job.tag, job.seed, self.seen)
        async with self.meter.serving(web_tools.routes(job.web) if job.web else {}):
            if job.web:
                write_file(job.workdir.mount / "web.py", web_tools.script(self.meter))
            working = asyncio.ensure_future(work(self))
            endings: list[asyncio.Future[Any]] = [working, self.meter.halted]
            try:
                await asyncio.wait(endings, return_when=asyncio.FIRST_COMPLETED)
            finally:
                working.cancel()
                await asyncio.wait([working])
        return self.seen.trajectory(self._stop(working))

    async def execute(self, argv: Sequence[str], env: Mapping[str, str], stdin: str) -> Completed:
        access, temporary = self.job.access, self.home / "tmp"
        temporary.mkdir(exist_ok=True)
        access = replace(
            access,
            readable=[*access.readable, self.job.workdir.harness, *self._program.readable],
            programs=self._program.tools,
            hidden=self._program.hidden,
            port=self.meter.port,
            env={"TMPDIR": str(temporary), "SHELL": "/bin/bash", **self.guards.env, **env},
        )
        seconds = max(self._deadline - time.monotonic(), 0)
        done = await self.job.sandbox.run(argv, access, stdin=stdin, timeout=seconds)
        with self._log.open("a", encoding="utf-8") as log:
            log.write(done.output)
        return done

    def _stop(self, working: "asyncio.Future[Completed]") -> Stop:
        try:
            if self.meter.halted.done():
                raise self.meter.halted.result()
            done = working.result()
            self.seen.take_guards()
        except StopError as halt:
            return halt.stop
        except BudgetSpentError:
            return "budget"
        if done.timed_out:
            return "time_limit"
        if self.meter.overflowed:
            return "overflow"
        if self.seen.is_empty:
            said = clip(done.output.strip(), 1000) or "nothing"
            raise AgentFailedError(
                f"{self._agent} ended with code {done.exit_code} before it asked the model. It said: {said}"
            )
        return "error" if done.exit_code else "finished"
