"""One of our agents at work in the editor's workshop."""

import asyncio
from pathlib import Path

from harness_components.harness import Harness
from optimizer.agents.choice import open_agent
from optimizer.agents.protocol import Job
from optimizer.agents.workdir import Workdir
from optimizer.loop.editors.edit_folders import NOTES
from optimizer.models.ledger import CallTag
from optimizer.rollouts.run import Run
from optimizer.support.json_files import write_json
from optimizer.support.templates import render

_MAX_STEPS = 40


class AgenticWorker:
    def __init__(self, run: Run) -> None:
        self._run = run

    async def work(self, tag: CallTag, workshop: Path, prompt: str) -> Path:
        run = self._run
        workdir = Workdir(run.folder.path / "editor" / tag.key, workshop)
        record = workdir.folder / "trajectory.json"
        if not record.exists():
            job = Job(
                instruction=prompt,
                harness=Harness(files={"instructions.md": render("loop/prompts/editor")}),
                model=run.resources.editor,
                workdir=workdir,
                tag=tag,
                seed=run.seed_for(tag.key),
                max_steps=_MAX_STEPS,
                max_seconds=run.settings.max_seconds,
                gateway=run.gateway,
                sandbox=run.resources.sandbox.with_copies_in("inputs", "others/*/inputs"),
                mounts=run.settings.mount,
                lists_files=False,
                last_file=f"edits/{NOTES}",
                stop_when_stuck=True,
            )
            await asyncio.to_thread(workdir.set_up, job.harness)
            trajectory = await open_agent(run.settings.editor_agent).run(job)
            await asyncio.to_thread(workdir.clean_up)
            write_json(record, trajectory)
        return workdir.files
