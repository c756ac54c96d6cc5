"""The editor that works in a folder of evidence, whether it is an agent or a person."""

import asyncio
import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from harness_components import guard_host, tool_host
from harness_components.edit import Edit
from harness_components.harness import ALWAYS_ON, HarnessError
from harness_components.tools import HOST
from optimizer.agents.workdir import copy_files
from optimizer.evaluate.views import inputs_text, work_text
from optimizer.loop.editors import replay
from optimizer.loop.editors.brief import Brief, Example
from optimizer.loop.editors.edit_folders import read_calls, read_edit, read_notes, write_edit
from optimizer.loop.editors.tool_tests import example_folders, try_calls
from optimizer.loop.guard_trial import recorded_events
from optimizer.loop.records import EditVerdict, Proposal
from optimizer.loop.vetting import Objection
from optimizer.models.ledger import CallTag
from optimizer.rollouts.run import Run
from optimizer.sandbox.links import link_inputs
from optimizer.support.templates import render
from optimizer.support.text import clip
from optimizer.trajectory.digest import digest, step_text
from optimizer.trajectory.signals import read_signals
from optimizer.trajectory.types import Trajectory

_GLIMPSE = 500
"""Characters of a further example's inputs: enough to show that a column has another name."""


class Worker(Protocol):
    async def work(self, tag: CallTag, workshop: Path, prompt: str) -> Path:
        """Follow the prompt on the files of `workshop`, and give the folder that holds the outcome."""


class WorkshopEditor:
    def __init__(self, run: Run, worker: Worker) -> None:
        self._run, self._worker = run, worker

    async def propose(self, brief: Brief) -> Proposal:
        return await self._edit(brief, "propose", ())

    async def merge(self, brief: Brief, helped: Sequence[EditVerdict]) -> list[Edit]:
        proven = {finding.edit.name: finding.edit for finding in helped}
        merged = await self._edit(brief, "merge", helped)
        revised = [_as_proven(edit, proven[edit.name]) for edit in merged.edits if edit.name in proven]
        botched = [proven[finding.edit.name] for finding in merged.refused if finding.edit.name in proven]
        return (revised + botched) or list(proven.values())

    async def _edit(self, brief: Brief, job: str, helped: Sequence[EditVerdict]) -> Proposal:
        workshop = self._run.folder.path / "editor" / brief.tag.key / "workshop"
        if not workshop.exists():
            await asyncio.to_thread(self._lay_out, brief, helped, workshop)
        values = {**await asyncio.to_thread(self._evidence, brief), "helped": helped}
        outcome = await self._worker.work(
            brief.tag.under("first"), workshop, render(f"loop/prompts/{job}", **values)
        )
        proposal = await self._collect(brief, outcome / "edits", job)
        if (proposal.refused or proposal.failure) and not self._run.gateway.budget.refused:
            prompt = render("loop/prompts/repair", **values, proposal=proposal)
            outcome = await self._worker.work(brief.tag.under("repair"), outcome, prompt)
            second = await self._collect(brief, outcome / "edits", job)
            names = {edit.name for edit in (*second.edits, *(finding.edit for finding in second.refused))}
            withdrawn = tuple(finding for finding in proposal.refused if finding.edit.name not in names)
            proposal = second.model_copy(update={"refused": second.refused + withdrawn})
        out_of_budget = self._run.gateway.budget.refused
        return proposal.model_copy(update={"failure": None}) if out_of_budget else proposal

    async def _collect(self, brief: Brief, folder: Path, job: str) -> Proposal:
        offers = {edit.name: edit for edit in brief.offers.edits}
        edits: list[Edit] = []
        refused = []
        for path in sorted(folder.glob("[!.]*/")):
            try:
                edit = read_edit(path, offers)
                edit = (
                    edit if edit.scope in brief.scopes else edit.model_copy(update={"scope": brief.scopes[0]})
                )
                objection = await brief.vet(edit, edits) or await try_calls(
                    self._run, brief, edit, read_calls(path)
                )
            except HarnessError as error:
                edit, objection = Edit(name=path.name), Objection(str(error).replace(f"{path}/", ""))
            if objection:
                refused.append(objection.against(edit, brief.round))
            else:
                edits.append(edit)
        proposal = Proposal(edits=tuple(edits), refused=tuple(refused))
        try:
            return proposal.model_copy(update=read_notes(folder).model_dump())
        except HarnessError as error:
            # Notes alone say "no edit"; with neither notes nor a usable edit, nothing was decided.
            failed = job == "propose" and not edits
            return proposal.model_copy(
                update={"failure": f"it left no usable edit, and edits/{error}" if failed else None}
            )

    def _lay_out(self, brief: Brief, helped: Sequence[EditVerdict], workshop: Path) -> None:
        run, partial = self._run, workshop.with_name("partial")
        shutil.rmtree(partial, ignore_errors=True)
        (partial / "edits").mkdir(parents=True)
        for folder, example in example_folders(brief).items():
            _write_example(example, partial / folder)
        brief.harness.write(partial / "harness")
        (partial / "guards.md").write_text(render("loop/prompts/guards"), encoding="utf-8")
        shutil.copyfile(guard_host.__file__, partial / "guard_host.py")
        (partial / "typed-tools.md").write_text(render("loop/prompts/tools"), encoding="utf-8")
        shutil.copyfile(tool_host.__file__, partial / HOST)
        if reference := brief.reference:
            events = json.dumps(recorded_events(run, brief.instance, reference))
            (partial / "reference" / "events.json").write_text(events, encoding="utf-8")
            shutil.copyfile(replay.__file__, partial / "replay.py")
        for number, check in enumerate(brief.checks, start=1):
            (partial / f"check-{number}.py").write_text(check.code, encoding="utf-8")
        if run.manifest.recorded:
            _write_steps(run.manifest.recorded, partial / "recorded" / "steps")
        for edit in brief.offers.edits:
            write_edit(edit, partial / "library" / edit.name)
        for edit in brief.rejected:
            write_edit(edit, partial / "rejected" / edit.name)
        for finding in helped:
            write_edit(finding.edit, partial / "edits" / finding.edit.name)
        partial.replace(workshop)

    def _evidence(self, brief: Brief) -> dict[str, object]:
        run, reference, recorded = self._run, brief.reference, self._run.manifest.recorded
        # The prompt is sent again at every step, and the editor can open what it needs.
        task, room = brief.instance.task, run.profiles.editor.room // 8
        others = list(example_folders(brief).items())[1:]
        return {
            "brief": brief,
            "others": others,
            "glimpses": {folder: inputs_text(each.instance.task, _GLIMPSE) for folder, each in others},
            "task": task.instruction,
            "feedback": run.manifest.feedback,
            "agent": run.resources.agent,
            "has_venv": run.settings.project_venv is not None,
            "model": run.resources.model,
            "max_steps": run.max_steps(task),
            "has_web": brief.instance.web is not None,
            "kinds": run.recipe.kinds,
            "weak_agent": not run.profiles.agent.agentic,
            "always_on": clip("".join(brief.harness.files.get(path, "") for path in ALWAYS_ON), room // 8),
            "inputs": inputs_text(task, room),
            "run": digest(reference.trajectory, reference.signals, max_chars=room // 3) if reference else "",
            "deliverables": work_text(task, reference, room) if reference else "",
            "recorded": digest(recorded, read_signals(recorded), max_chars=4 * room) if recorded else "",
        }


def _as_proven(edit: Edit, proven: Edit) -> Edit:
    return proven if (edit.files, edit.removes) == (proven.files, proven.removes) else edit


def _write_example(example: Example, folder: Path) -> None:
    link_inputs(example.instance.task.inputs, folder / "inputs")
    (folder / "task.md").write_text(example.instance.task.instruction, encoding="utf-8")
    if rollout := example.rollout:
        _write_steps(rollout.trajectory, folder / "reference" / "steps")
        (folder / "reference" / "deliverables").mkdir()
        copy_files(rollout.files, rollout.deliverables, folder / "reference" / "deliverables")


def _write_steps(trajectory: Trajectory, folder: Path) -> None:
    folder.mkdir(parents=True)
    (folder / "system.md").write_text(trajectory.system, encoding="utf-8")
    for step in trajectory.steps:
        (folder / f"{step.number}.md").write_text(step_text(step), encoding="utf-8")
