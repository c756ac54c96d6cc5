"""Our end of the hook that runs guards inside an outside agent."""

import json
import shlex
from contextlib import suppress
from typing import Any

from pydantic import BaseModel, ValidationError

from harness_components.export.guards import RUN_HOOK, hook_files
from harness_components.export.mapping import write_file
from optimizer.agents.protocol import Job
from optimizer.sandbox.python import HARNESS_PYTHON
from optimizer.sandbox.tree import open_regular
from optimizer.trajectory.types import GuardAction


class Firing(BaseModel, frozen=True):
    event: str
    call: str
    actions: tuple[GuardAction, ...]


class GuardLog:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._facts = job.workdir.harness / "rollout.json"
        self._log = job.workdir.scratch / "guards.jsonl"
        self._read = 0
        self.command = f"cd {shlex.quote(str(job.workdir.harness.absolute()))} && {RUN_HOOK}"
        self.env = {"HARNESS_ROLLOUT": str(self._facts.absolute()), "HARNESS_PYTHON": HARNESS_PYTHON}
        if job.harness.of_kind("guard"):
            for path, text in hook_files(job.expectations.for_guards()).items():
                write_file(job.workdir.harness / path, text)
        self.tell(step=0)

    def tell(self, **facts: Any) -> None:
        """What the meter knows and a hook cannot see."""
        job, draft = self._job, self._facts.with_suffix(".part")
        event = {
            "task": job.instruction,
            "context_window": job.model.context_window,
            "steps_left": job.max_steps - facts["step"],
            **facts,
        }
        places = {"root": str(job.workdir.files.absolute()), "log": str(self._log.absolute())}
        draft.write_text(json.dumps({**places, "event": event}), encoding="utf-8")
        draft.replace(self._facts)

    def news(self) -> list[Firing]:
        """The events since the last call. The agent can write this file too, so it is read with care."""
        firings = []
        with suppress(OSError), open_regular(self._log) as file:
            file.seek(self._read)
            while (line := file.readline(1 << 24)).endswith(b"\n"):
                self._read += len(line)
                with suppress(ValidationError):
                    firings.append(Firing.model_validate_json(line))
        return firings
