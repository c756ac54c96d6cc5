"""Trying guards on recorded events, with no model."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from harness_components.harness import Harness
from office_tasks.task import Task
from optimizer.agents.guards import Guards, event_fields, history
from optimizer.agents.workdir import Workdir, copy_files
from optimizer.rollouts.run import Instance, Resources, Run
from optimizer.sandbox.workspace import file_names
from optimizer.trajectory.expectations import Expectations
from optimizer.trajectory.types import Rollout, Step, ToolCall

_SAMPLE = (
    Step(number=1, calls=(ToolCall(tool="bash", arguments={"command": "true"}, output="", wrote=()),)),
    Step(number=2, text="Done."),
)
_SAMPLE_EXPECTATIONS = Expectations(files=("result.txt",), wants_files=True)
_STEPS_REPLAYED = 40


async def try_guards(
    harness: Harness,
    task: Task,
    resources: Resources,
    on: Rollout | None = None,
    expectations: Expectations | None = None,
) -> list[str]:
    """How the guards fail on sample events, or on the events of a recorded rollout."""
    if not harness.of_kind("guard"):
        return []
    steps = on.trajectory.steps if on else _SAMPLE
    with tempfile.TemporaryDirectory() as folder:
        workdir = Workdir(Path(folder).resolve() / "workdir", task.inputs)
        workdir.set_up(harness)
        guards = Guards(
            harness,
            workdir,
            resources.sandbox,
            task.instruction,
            len(steps) + 1,
            resources.model.context_window,
            expectations or _SAMPLE_EXPECTATIONS,
        )
        async with guards:
            for number, (event, earlier, now, call) in enumerate(_moments(steps)):
                answers = await guards.ask(event, str(number), earlier, now, call)
                if on and not now:
                    copy_files(on.files, on.deliverables, workdir.files)
                if failed := next((each for each in answers.actions if each.action == "error"), None):
                    where = "the start"
                    if now:
                        where = f"step {now.number} of the reference run" if on else "a sample event"
                    return [f"the guard {failed.guard} failed on {where} ({event}): {failed.text}"]
    return []


def recorded_events(run: Run, instance: Instance, rollout: Rollout) -> list[dict[str, Any]]:
    """What a guard would have been given during this rollout."""
    task = instance.task
    constant = {
        "task": task.instruction,
        "inputs": list(file_names(task.inputs)),
        "context_window": run.resources.model.context_window,
        **instance.expectations.for_guards(),
    }
    return [
        constant | fields | {"history": history(earlier) + fields["history"]}
        for event, earlier, now, call in _moments(rollout.trajectory.steps)
        for fields in [event_fields(event, earlier, now, call, run.max_steps(task))]
    ]


def _moments(steps: Sequence[Step]) -> Iterator[tuple[str, Sequence[Step], Step | None, ToolCall | None]]:
    """Each event, with the steps before it, the step under way and the call in question."""
    yield "start", (), None, None
    for index, step in list(enumerate(steps))[-_STEPS_REPLAYED:]:
        earlier, now = steps[:index], step.model_copy(update={"calls": ()})
        for call in step.calls:
            yield (
                "before_tool",
                earlier,
                now,
                call.model_copy(update={"output": "", "failed": False, "wrote": ()}),
            )
            yield "after_tool", earlier, now, call
        if not step.calls:
            yield "before_finish", earlier, now, None
