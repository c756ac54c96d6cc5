"""Running a typed tool on an instance with no model, which costs no token."""

import asyncio
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from pydantic import BaseModel

from harness_components.harness import Harness
from harness_components.tools import HOST
from office_tasks.task import ANSWER_FILE
from optimizer.agents.workdir import HARNESS_LINK, MOUNT, fill_mount, link_mount
from optimizer.evaluate.contents import gist_of
from optimizer.evaluate.evaluator import Evaluator, lost_marks
from optimizer.evaluate.shell import copies, execute
from optimizer.evaluate.sources.expected import Expected
from optimizer.evaluate.sources.facts import damage
from optimizer.evaluate.sources.grading import Grading
from optimizer.evaluate.sources.programs import record_name
from optimizer.evaluate.sources.signals import doubts
from optimizer.rollouts.examine import reexamine
from optimizer.rollouts.formulas import store_results
from optimizer.rollouts.run import Instance, Run
from optimizer.sandbox import workspace
from optimizer.sandbox.copying import copy_inputs
from optimizer.support.text import clip
from optimizer.trajectory.types import Rollout, Step, ToolCall, Trajectory


class ToolRun(BaseModel, frozen=True):
    error: str = ""
    """What it said on failing."""
    faults: tuple[str, ...] = ()
    """What speaks against the files that it made."""
    gist: str = ""
    checked: bool = False
    """It gives the answer that the user holds. A check command may be too loose to show that."""
    refuted: bool = False
    """Any of the user's evidence finds the result wrong."""
    score: float = 0

    @property
    def sound(self) -> bool:
        return not (self.error or self.faults)


async def run_tool(
    run: Run, instance: Instance, files: Mapping[str, str], words: Sequence[str], *, seconds: float = 120
) -> ToolRun:
    """`files` are those of a harness, and `words` are the tool's name and options."""
    name = "tool-" + record_name(ascii((files, words)), instance)
    return await run.folder.once(ToolRun, name, partial(_run, run, instance, name, files, words, seconds))


async def _run(
    run: Run, instance: Instance, name: str, files: Mapping[str, str], words: Sequence[str], seconds: float
) -> ToolRun:
    async with copies() as root:
        await asyncio.to_thread(copy_inputs, instance.task.inputs, root / "files")
        fill_mount(root / MOUNT, Harness(files=dict(files)), instance.task.instruction)
        link_mount(root / "files")
        argv = ["python", f"{HARNESS_LINK}/{HOST}", *words]
        done = await execute(run, argv, root / "files", readable=[root / MOUNT], seconds=seconds)
        if done.exit_code:
            return ToolRun(error=clip(done.output.replace(f"{root}/", ""), 1000) or "It failed in silence.")
        await store_results(run.resources.sandbox, root / "files", instance.task.inputs)
        call = ToolCall(tool=words[0], output=done.output, own=True)
        made = await asyncio.to_thread(_as_rollout, instance, name, root / "files", call)
        gist = await asyncio.to_thread(gist_of, made, instance.expectations)
        users = await Evaluator(run, instance).users_findings(made)
    against = [each.feedback for each in users if not each.passed or lost_marks(each)]
    checked = not against and any(each.source in (Expected.name, Grading.name) for each in users)
    faults = (*against, *damage(made), *(() if checked else doubts(made)))
    score = sum(each.score for each in users)
    return ToolRun(faults=faults, gist=gist, checked=checked, refuted=bool(against), score=score)


def _as_rollout(instance: Instance, name: str, files: Path, call: ToolCall) -> Rollout:
    """The rollout of an agent that had made just this call."""
    task, expected = instance.task, instance.expectations
    workspace.remove_unsafe(files)
    changes = workspace.changes(task.inputs, files, expected.files)
    answer = None if changes.written or changes.deleted or not call.output else ANSWER_FILE
    if answer:
        workspace.discard(files / answer)
        (files / answer).write_text(call.output, encoding="utf-8")
    step = Step(number=1, calls=(call.model_copy(update={"wrote": changes.written}),))
    made = Rollout(
        id=name,
        stage="tool",
        harness="",
        seed=0,
        trajectory=Trajectory(task=task.instruction, steps=(step,)),
        files=files,
        deliverables=(answer,) if answer else changes.written,
        deleted=changes.deleted,
        answer_file=answer,
    )
    return reexamine(made, expected, task.inputs)
