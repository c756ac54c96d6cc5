"""A person, or their own coding agent, at work in the editor's workshop."""

import shutil
import sys
from pathlib import Path

from office_tasks import documents
from optimizer.loop.editors.protocol import WaitingForEditor
from optimizer.models.ledger import CallTag
from optimizer.rollouts.run import Run
from optimizer.sandbox.links import unshare
from optimizer.support.templates import render


class ManualWorker:
    def __init__(self, run: Run) -> None:
        self._run = run

    async def work(self, tag: CallTag, workshop: Path, prompt: str) -> Path:
        """The first call writes the prompt and stops the run. After `resume`, the same call goes on."""
        page = workshop / ("PROMPT.md" if tag.key.endswith("/first") else "REPAIR.md")
        if page.exists() and any((workshop / "edits").glob("[!.]*")):
            return workshop
        unshare(workshop)  # An agent works in a copy of it, but a person works in place.
        # An agent's sandbox has the readers; a person's shell needs a copy.
        shutil.copytree(Path(documents.__file__).parent, workshop / "documents", dirs_exist_ok=True)
        text = render("loop/prompts/manual", prompt=prompt, python=sys.executable, run=self._run.folder.path)
        page.write_text(text + "\n", encoding="utf-8")
        raise WaitingForEditor(f"Follow {page}, then run: harnessopt resume {self._run.folder.path}")
