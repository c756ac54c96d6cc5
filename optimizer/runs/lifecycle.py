"""Laying out a run, and taking it to its end."""

import asyncio
import os
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Literal

from harness_components.harness import Harness, HarnessError
from harness_components.load import base, load
from harness_components.upgrade import current
from harness_components.validate import problems
from office_tasks import Task
from office_tasks.documents import DocumentError, read_text
from optimizer.agents.python.agent import PythonAgent
from optimizer.disclosure import record_setup
from optimizer.errors import HarnessoptError, UsageError
from optimizer.evaluate.sources.commands import require_reachable
from optimizer.evaluate.sources.grading import require_grading
from optimizer.loop.editors.protocol import WaitingForEditor
from optimizer.loop.guard_trial import try_guards
from optimizer.models.budget import Budget
from optimizer.models.connect import Models
from optimizer.models.ledger import open_ledger
from optimizer.rollouts.folder import Manifest, Member, RunFolder, locked, new_id
from optimizer.rollouts.prepare import prepare
from optimizer.rollouts.run import Listener, Metric, Resources, Run
from optimizer.runs.disk import disk_errors
from optimizer.runs.events import RESULT, Event, Progress
from optimizer.runs.migration import migrate
from optimizer.runs.outcome import conclude
from optimizer.runs.project import with_agents_kinds, with_venv
from optimizer.runs.result import Result, RunFailedError
from optimizer.sandbox.gather import gathered
from optimizer.settings import Settings
from optimizer.support.json_files import read_json
from optimizer.support.secrets import without_secrets
from optimizer.support.text import words

Command = Literal["run", "optimize"]
PathLike = str | Path
_LONGEST_FEEDBACK = 20_000


def require_unmounted(settings: Settings, folder: RunFolder, tasks: Sequence[PathLike | Task]) -> None:
    """Through a mount, the agent could read other rollouts or the grading."""
    places = [str(task).partition("#")[0] for task in tasks if not isinstance(task, Task)]
    private = {Path(place).resolve(): "task" for place in filter(os.path.exists, places)}
    private |= dict.fromkeys(settings.withheld, "folder of --each or --expected")
    for mount in settings.mount:
        if settings.expected and mount.is_relative_to(settings.expected):
            raise UsageError(f"The mount {mount} holds expected outputs, which the agent must not see.")
    for path, what in {folder.path: "output folder", **private}.items():
        for mount in filter(path.is_relative_to, settings.mount):
            raise UsageError(f"The mount {mount} holds the {what}, which the agent must not see.")


def read_feedback(settings: Settings) -> str:
    try:
        text = read_text(settings.feedback, limit=2 * _LONGEST_FEEDBACK) if settings.feedback else ""
    except DocumentError as error:
        raise UsageError(f"The feedback cannot be read. {error}") from error
    if len(text) > _LONGEST_FEEDBACK:
        raise UsageError(f"{settings.feedback} is longer than {_LONGEST_FEEDBACK:,} characters. Shorten it.")
    return without_secrets(text).strip()


async def starting_harness(
    command: Command, task: Task, settings: Settings, models: Models, harness: Harness | None = None
) -> Harness:
    """The harness to start from, once it and the settings have been found usable."""
    try:
        harness = harness or (load(settings.harness) if settings.harness else base())
    except HarnessError as error:
        raise UsageError(str(error)) from error
    # The plan of a stream or study may come from an earlier release.
    harness = Harness(files={path: current(text) for path, text in harness.files.items()})
    resources = await Resources.gather(settings, models, editing=command == "optimize")
    faults = problems(harness, resources.model.context_window)
    if isinstance(resources.agent, PythonAgent) and (lacking := resources.agent.lacks(harness)):
        faults.append(f"the agent {settings.agent} cannot use {', '.join(lacking)}")
    if not faults and harness.of_kind("guard"):
        with gathered(task, settings.not_copied) as (copy, _):
            faults = await try_guards(harness, copy, resources)
    if faults:
        raise UsageError(f"The starting harness cannot be used: {'; '.join(faults)}")
    return harness


async def create(
    command: Command,
    name: str,
    task: Task,
    settings: Settings,
    folder: RunFolder,
    models: Models,
    harness: Harness | None = None,
    *,
    expected: Path | None = None,
    members: Sequence[Member] = (),
) -> None:
    """Check the call and lay out its folder, for `finish` to work in. `harness` overrides the setting.

    For a set, `task` is that of its first member.
    """
    for each in [each for each in members if not each.error] or [Member(name=name, task=task)]:
        require_unmounted(settings, folder, [each.name])
        shared = [path.name for path in each.task.shared_inputs]
        for check in settings.check:
            require_reachable(check, each.task, [*settings.output, *shared])
        if settings.use_grading:
            require_grading(each.name)
    feedback = read_feedback(settings)
    settings = with_venv(settings, [each.task for each in members if not each.error] or [task])
    if command == "optimize":
        settings = await with_agents_kinds(settings)
    harness = await starting_harness(command, task, settings, models, harness)
    recorded = None
    if settings.reference:
        from optimizer.trajectory.load import load_trajectory

        recorded = load_trajectory(settings.reference)
    manifest = Manifest(
        version=3 if members else 2,
        id=new_id(),
        command=command,
        name=name,
        task=task,
        settings=settings,
        harness=harness,
        recorded=recorded,
        feedback=feedback,
        expected=expected,
        members=tuple(members),
    )
    with disk_errors(folder):
        await asyncio.to_thread(folder.create, manifest)


async def finish(
    folder: RunFolder,
    models: Models,
    progress: Progress | None = None,
    shared_rollouts: Path | None = None,
    budget: Budget | None = None,
    metric: Metric | None = None,
) -> Result:
    """Take a run from wherever it stands to its end, paying for no finished call again."""
    earlier = read_json(folder.result, Result) if folder.result.exists() else None
    if earlier and earlier.status not in ("failed", "waiting_for_editor"):
        return earlier.moved_to(folder.path)
    async with open_run(folder, models, progress, shared_rollouts, budget, metric) as run:
        error, waiting = await work(run)
        result = conclude(run, error=str(error) if error else None, waiting=waiting)
        run.tell(RESULT, "done", words(result.status))
    if error:
        raise RunFailedError(result) from error
    return result


@asynccontextmanager
async def open_run(
    folder: RunFolder,
    models: Models,
    progress: Progress | None = None,
    shared_rollouts: Path | None = None,
    budget: Budget | None = None,
    metric: Metric | None = None,
) -> AsyncIterator[Run]:
    manifest = folder.manifest()
    require_metric(manifest.settings, metric)
    with disk_errors(folder), locked(folder.path):
        async with open_ledger(folder.ledger) as ledger:
            if manifest.version == 1:
                migrate(folder)
                manifest = folder.manifest()
            ledger.mark_lost()
            editing = manifest.command == "optimize"
            resources = await Resources.gather(manifest.settings, models, editing=editing)
            listener = as_events(progress, manifest)
            yield Run(folder, manifest, resources, ledger, listener, shared_rollouts, budget, metric)


def require_metric(settings: Settings, metric: Metric | None) -> None:
    if settings.has_metric != callable(metric):
        began = (
            "with a metric. Resume it from Python, with metric="
            if settings.has_metric
            else "without a metric"
        )
        raise UsageError(f"This run began {began}.")


def as_events(progress: Progress | None, manifest: Manifest) -> Listener | None:
    if progress is None:
        return None
    return lambda subject, state, text, tokens, usd: progress(
        Event(manifest.name, subject, state, text, tokens, usd, run=manifest.id)
    )


async def work(run: Run) -> tuple[Exception | None, str | None]:
    """Go as far as possible. Gives the error that broke the run off, and what it waits for."""
    record_setup(run)
    try:
        with disk_errors(run.folder):
            await prepare(run)
            if run.manifest.command == "run":
                from optimizer.loop.single import run_once

                await run_once(run)
            else:
                from optimizer.loop.graph import run_graph

                await run_graph(run)
    except WaitingForEditor as waiting:
        return None, str(waiting)
    except (HarnessoptError, OSError) as error:
        return error, None
    return None, None
