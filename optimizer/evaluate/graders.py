"""The sandbox and the judge that a task's own grading asks for."""

import hashlib
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from office_tasks import LoadedTask
from office_tasks.grading.services import Answer
from optimizer.models.gateway import Gateway
from optimizer.models.ledger import CallTag
from optimizer.models.model import Model
from optimizer.models.structured import ask
from optimizer.rollouts.folder import RunFolder
from optimizer.sandbox import Access, Completed, Sandbox, open_sandbox
from optimizer.sandbox.python import HARNESS_PYTHON

GRADER = "grader"


@dataclass(frozen=True)
class SandboxRunner:
    sandbox: Sandbox | str = "auto"
    """A name is opened only when a check runs a command."""

    async def __call__(self, argv: Sequence[str], folder: Path, timeout: float) -> Completed:
        sandbox = open_sandbox(self.sandbox) if isinstance(self.sandbox, str) else self.sandbox
        argv = [HARNESS_PYTHON if part == sys.executable else part for part in argv]
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            access = Access(cwd=folder, scratch=Path(scratch), writable=[folder])
            return await sandbox.run(argv, access, timeout=timeout)


@dataclass(frozen=True)
class GatewayJudge:
    gateway: Gateway
    """Give it a ledger and budget of its own, to keep grading out of the optimization's bill."""
    model: Model

    async def __call__(self, prompt: str, schema: type[Answer]) -> Answer:
        # Keyed by content, so the same work gets the same verdict and is paid for once.
        digest = hashlib.sha256(ascii((self.model.name, prompt)).encode()).hexdigest()
        tag = CallTag(key=f"{GRADER}/{digest[:32]}", role=GRADER, stage="grading")
        return await ask(self.gateway, self.model, prompt, schema, tag)


def as_given(loaded: LoadedTask, run: RunFolder, number: str = "") -> LoadedTask:
    """With the run's copy of the inputs, so that an ignored file or an outward link is not missed."""
    task = loaded.task.model_copy(update={"inputs": run.manifest().by_number[number].task.inputs})
    return loaded.model_copy(update={"task": task})
