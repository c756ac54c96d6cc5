"""Any program that reads an OpenAI-style base URL from its environment."""

import asyncio
import re
import shlex
from dataclasses import replace
from pathlib import Path

from harness_components import skills
from harness_components.export import always_on
from harness_components.harness import Harness
from optimizer.agents.outside.agent_run import AgentRun
from optimizer.agents.outside.program import Program, find_program
from optimizer.agents.outside.record import AgentFailedError
from optimizer.agents.protocol import Job
from optimizer.errors import UsageError
from optimizer.sandbox import Completed
from optimizer.sandbox.python import HARNESS_PYTHON
from optimizer.trajectory.types import Trajectory

_TASK = re.compile(r"(-[\w-]+=|)\{task\}")
_SCRIPT_SUFFIXES = (".py", ".js", ".mjs", ".ts", ".sh", ".rb")


class CommandAgent:
    name = "command"
    limitations = (
        "The agent is the user's own program, with its own prompt and tools. It has no helpers and no "
        "guards, so write neither. It can use a skill or script only if it has a tool to read or run files. "
        "It calls a typed tool from its shell. No tool is held back, `final` has no effect, and what a "
        "failed tool wrote stays, so a tool must check before it writes."
    )

    def __init__(self, command: str) -> None:
        try:
            words = shlex.split(command)
            if len(words) == 1 and not Path(words[0]).exists():  # Quoted once more, as in a settings file.
                words = shlex.split(words[0])
        except ValueError as error:
            raise UsageError(f"The agent's command cannot be read: {error}.") from None
        if not words:
            raise UsageError('The agent\'s command is empty. Give it as in command:"python agent.py".')
        if words[0] in ("python", "python3"):  # The sandbox's own, with the libraries installed beside us.
            program = Program(Path(HARNESS_PYTHON), readable=(), tools=())
        else:
            program = find_program(str(Path(words[0]).expanduser()), "Install it, or give its whole path.")
        first = next((n for n, word in enumerate(words) if n and not word.startswith("-")), None)
        if first and words[first].endswith(_SCRIPT_SUFFIXES):
            script = Path(words[first]).expanduser().resolve()
            if not script.is_file():
                raise UsageError(f"The agent's script {words[first]} does not exist.")
            words[first], program = str(script), replace(program, readable=(*program.readable, script))
        self._program, self._arguments = program, words[1:]

    @staticmethod
    def lacks(harness: Harness) -> list[str]:
        """The components that cannot reach a program that we know nothing of."""
        return [*harness.of_kind("guard"), *harness.of_kind("helper")]

    async def run(self, job: Job) -> Trajectory:
        if lacking := self.lacks(job.harness):
            raise AgentFailedError(f"A command agent cannot load guards or helpers: {', '.join(lacking)}.")
        run = await asyncio.to_thread(AgentRun, job, self.name, self._program)
        preamble = "\n\n".join(filter(None, [_preamble(run.harness), job.sandbox.note]))
        return await run.record(self._work, tools_only=False, preamble=preamble)

    async def _work(self, run: AgentRun) -> Completed:
        task, env = run.job.instruction, meter_variables(run.meter.url, run.meter.token, run.model_name)
        arguments = [slot[1] + task if (slot := _TASK.fullmatch(word)) else word for word in self._arguments]
        stdin = task if arguments == self._arguments else ""
        return await run.execute([str(self._program.path), *arguments], env, stdin)


def meter_variables(url: str, token: str, model: str) -> dict[str, str]:
    """Those from which the usual clients take their endpoint."""
    return {
        "OPENAI_BASE_URL": f"{url}/v1",
        "OPENAI_API_BASE": f"{url}/v1",
        "OPENAI_API_KEY": token,
        "OPENAI_MODEL": model,
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": token,
    }


def _preamble(harness: Harness) -> str:
    """The program reads no file of ours, so the meter puts this before its system prompt."""
    listed = [
        f"- .harness/skills/{name}/SKILL.md: {skills.parse(text).description}"
        for name, text in harness.of_kind("skill").items()
    ]
    heading = "Skills. When one fits the work, read its file first:"
    return "\n\n".join(
        [*always_on.sections(harness).values(), *(["\n".join([heading, *listed])] if listed else [])]
    )
