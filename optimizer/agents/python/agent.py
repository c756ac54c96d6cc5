"""Our end of host.py: starts the user's agent in the sandbox, on the meter."""

import asyncio
import json
import logging
import shutil
import socket
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel

from harness_components import toolkit
from harness_components.harness import Harness, Kind, kind_of
from optimizer.agents.outside.agent_run import AgentRun
from optimizer.agents.outside.command import meter_variables
from optimizer.agents.outside.program import Program
from optimizer.agents.outside.record import AgentFailedError
from optimizer.agents.protocol import Job
from optimizer.agents.python import offer
from optimizer.agents.python.code import Code, mirrored
from optimizer.agents.python.home import PREFIX, AgentHome
from optimizer.errors import UsageError
from optimizer.models.meter.server import LOOPBACK
from optimizer.models.model import well_formed
from optimizer.sandbox import Access, Completed, Sandbox, python
from optimizer.sandbox.tree import open_regular
from optimizer.sandbox.venv import Venv, editable_roots
from optimizer.support.text import clip
from optimizer.trajectory.types import Trajectory

PROSE: tuple[Kind, ...] = ("instructions", "guardrails", "memory", "tools")
USABLE: tuple[Kind, ...] = (*PROSE, "skill", "script")
_REPORT = "report.json"
_LONGEST_REPORT = 1 << 24
_BOUNDS = (
    "In the sandbox it has the Python files that it imports, but none of your variables and no network. "
    "Show it any other file with --mount, and any other libraries with --venv. Its client must take the "
    "endpoint from OPENAI_BASE_URL or `job.base_url`, and must not call the model on import."
)

logger = logging.getLogger(__name__)


class Report(BaseModel, frozen=True):
    answer: str = ""
    error: str = ""
    raised: bool = False
    is_graph: bool = False
    components: Any = None

    @property
    def fault(self) -> str:
        return f"{clip(self.error, 1000)} {_BOUNDS}" if self.raised else self.error


class PythonAgent:
    name = "python"

    def __init__(self, text: str, home: AgentHome) -> None:
        where, _, self._function = text.removeprefix(PREFIX).rpartition(":")
        if not (where and self._function.isidentifier()):
            raise UsageError(f"{text} names no agent. Give it as in python:agent.py:solve.")
        self._text, self._kinds = text, home.kinds or USABLE
        if home.venv:
            venv = Venv.open(home.venv)
            self._program = Program(venv.folder / "bin" / "python", (*venv.readable,), (), (*venv.hidden,))
        else:
            self._program = Program(Path(python.HARNESS_PYTHON), (), ())
        libraries = [venv.packages] if home.venv else python.library_folders()
        roots = [*home.roots, *(root for each in libraries for root in editable_roots(each))]
        # Read once, so that every rollout runs the same agent.
        self._code = Code.read(where, self._function, roots)
        self.limitations = (
            "But this agent is the user's own program, which has its own tools in place of those. It gets "
            "the always-on text as a system prompt, and has no helpers and no guards."
        ) + (
            " Typed tools reach it as real tools, and it runs other scripts with run_script(name, "
            "arguments). No tool is held back, `final` and `choices()` have no effect, and what a failed "
            "tool wrote stays."
            if "script" in self._kinds
            else " It cannot be given a tool or a script."
        )

    def lacks(self, harness: Harness) -> list[str]:
        return _beyond(self._kinds, harness)

    async def ask_kinds(self, sandbox: Sandbox, mounts: Sequence[Path]) -> tuple[Kind, ...]:
        """Import the agent with no model, so that one which cannot work costs nothing."""
        with tempfile.TemporaryDirectory() as folder, socket.socket() as deaf:
            # A port gives it the sandbox of a rollout, in which a client may make sockets. Nothing answers.
            deaf.bind((LOOPBACK, 0))
            port = deaf.getsockname()[1]
            scratch, files = Path(folder).resolve() / "scratch", Path(folder).resolve() / "files"
            files.mkdir()
            argv, stdin = self._lay_out(scratch, mounts, {})
            env = meter_variables(f"http://{LOOPBACK}:{port}", "none", "none")
            program = self._program
            access = Access(files, scratch, [files], program.readable, env, port=port, hidden=program.hidden)
            report = _read_report(scratch, await sandbox.run(argv, access, stdin=stdin))
        if report.error:
            raise UsageError(f"The agent {self._text} cannot be imported. {report.fault}")
        return self._kinds_in(report)

    def _kinds_in(self, report: Report) -> tuple[Kind, ...]:
        possible, said = PROSE if report.is_graph else USABLE, report.components
        if said is None:
            return possible
        if not (said and isinstance(said, list) and all(each in possible for each in said)):
            raise UsageError(f"{self._function}.components must list some of: {', '.join(possible)}.")
        return tuple(kind for kind in get_args(Kind) if kind in said)

    async def run(self, job: Job) -> Trajectory:
        if lacking := self.lacks(job.harness):
            raise AgentFailedError(f"The agent {self._text} cannot use {', '.join(lacking)}.")
        run = await asyncio.to_thread(AgentRun, job, self.name, self._program)
        prompt = "\n\n".join(filter(None, [offer.system_prompt(run.harness), job.sandbox.note]))
        return await run.record(lambda run: self._work(run, prompt), tools_only=False, preamble=prompt)

    async def _work(self, run: AgentRun, prompt: str) -> Completed:
        job, meter = run.job, run.meter
        given = {
            "instruction": job.instruction,
            "harness": str(job.workdir.harness.absolute()),
            "system_prompt": prompt,
            "tools": offer.tool_schemas(job.harness),
            "model": run.model_name,
            "base_url": f"{meter.url}/v1",
            "api_key": meter.token,
        }
        order = {"job": given, "mount": str(job.workdir.mount.absolute()), "python": python.HARNESS_PYTHON}
        argv, stdin = await asyncio.to_thread(self._lay_out, run.home, job.mounts, order)
        done = await run.execute(argv, meter_variables(meter.url, meter.token, run.model_name), stdin)
        if done.timed_out or meter.overflowed:
            return done
        report = _read_report(run.home, done)
        if report.error and (run.seen.is_empty or not report.raised):
            raise AgentFailedError(f"The agent {self._text} failed. {report.fault}")
        if report.error:
            logger.warning("The agent raised an error in %s. %s", job.tag.key, clip(report.error, 1000))
            return done
        if lacking := _beyond(self._kinds_in(report), job.harness):
            raise AgentFailedError(f"The agent {self._text} cannot use {', '.join(lacking)}.")
        if run.seen.is_empty:
            logger.warning("The agent ended %s without asking the run's model.", job.tag.key)
        await run.seen.end_with(report.answer)
        return done

    def _lay_out(self, scratch: Path, mounts: Sequence[Path], order: dict[str, Any]) -> tuple[list[str], str]:
        """Put the host and the agent's placeholders into the scratch folder. Gives command and input."""
        code, folder = self._code, scratch / ".agent"
        mirror = folder / "code"
        mirror.mkdir(parents=True)
        shutil.copyfile(toolkit.__file__, folder / "harnessopt_toolkit.py")
        host = shutil.copyfile(Path(__file__).with_name("host.py"), folder / "host.py")
        own = {path.relative_to(r).parts[0] for path in code.sources for r in code.roots if r in path.parents}
        order = order | {
            "module": code.module,
            "file": code.file and str(mirrored(mirror, code.file)),
            "name": self._function,
            "roots": [str(mirrored(mirror, root)) for root in code.roots],
            "sources": code.write(mirror, mounts),
            "mirror": str(mirror),
            "absent": [name for name in python.OUR_PACKAGES if own.isdisjoint({name, f"{name}.py"})],
            "report": str(scratch / _REPORT),
        }
        return [str(self._program.path), str(host)], json.dumps(order)


def _beyond(kinds: Sequence[Kind], harness: Harness) -> list[str]:
    """The files of components that it cannot use. Always-on text reaches any agent."""
    return [path for path in harness.files if kind_of(path) not in (*PROSE, *kinds)]


def _read_report(scratch: Path, done: Completed) -> Report:
    """The agent can write this file too, so it is read with care."""
    with suppress(OSError, ValueError), open_regular(scratch / _REPORT) as file:
        return Report.model_validate(well_formed(json.loads(file.read(_LONGEST_REPORT))))
    ending = "did not end in time" if done.timed_out else f"ended with code {done.exit_code}"
    return Report(error=f"It {ending}. It said: {done.output.strip()[-800:] or 'nothing'}.", raised=True)
