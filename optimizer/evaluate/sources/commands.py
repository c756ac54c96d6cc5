"""The user's check commands."""

import os
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from office_tasks.task import Task
from optimizer.errors import UsageError
from optimizer.evaluate.evidence import Finding, Scorer
from optimizer.evaluate.shell import copies, execute
from optimizer.support.text import clip
from optimizer.trajectory.names import stands_in
from optimizer.trajectory.types import Rollout

_SECONDS = 600
_LONGEST_FEEDBACK = 3000


class Commands(Scorer):
    name, basis = "check", "checked"

    async def examine(self, rollout: Rollout) -> list[Finding]:
        return [await self._check(command, rollout) for command in self.run.settings.check]

    async def _check(self, command: str, rollout: Rollout) -> Finding:
        # The check may read what it names by an absolute path, which the agent never can.
        named = [path for path in _paths(command) if path.is_absolute() and path.parts[2:]]
        async with copies(files=rollout.files) as root:
            done = await execute(
                self.run, ["bash", "-c", command], root / "files", readable=named, seconds=_SECONDS
            )
        outcome = f"failed with exit code {done.exit_code}" if done.exit_code else "passed"
        feedback = f"`{command}` {outcome}.\n{clip(done.output, _LONGEST_FEEDBACK)}".strip()
        return Finding(source=self.name, passed=not done.exit_code, feedback=feedback)


def require_reachable(command: str, task: Task, outputs: Sequence[str]) -> None:
    """A file that the check cannot see would fail every rollout, after each was paid for."""
    for path in _paths(command):
        is_input = task.inputs and ((task.inputs / path).exists() or task.inputs.name == str(path))
        is_output = str(path) in outputs or stands_in(str(path), task.instruction)
        is_program = command.split()[0] == str(path)
        if not (path.is_absolute() or is_input or is_output or is_program or path == Path()):
            raise UsageError(
                f"--check runs in a copy of the inputs, which has no {path}. Name it as {path.resolve()}, "
                "or with --output if the task makes it."
            )


def _paths(command: str) -> Iterator[Path]:
    words = shlex.shlex(command, posix=True, punctuation_chars=True)
    words.whitespace_split = True
    try:
        yield from (Path(word) for word in words if os.path.isfile(word) or os.path.isdir(word))  # noqa: PTH112, PTH113
    except ValueError:
        return  # Only bash knows all of its syntax, and it will name the fault.
