"""Laying out a run, and taking it to its end."""

import asyncio
import os
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Literal

from harness_components.harness import Harness, HarnessError
from harness_components.load import base, load
from harness_components.validate import problems
from office_tasks import Task
from optimizer.disclosure import record_setup
from optimizer.errors import HarnessoptError, UsageError
from optimizer.loop.editors.protocol import WaitingForEditor
from optimizer.loop.vetting import try_guards
from optimizer.models.budget import Budget
from optimizer.models.connect import Models
from optimizer.models.ledger import Ledger
from optimizer.models.profile import Profiles
from optimizer.rollouts.folder import Manifest, RunFolder, locked, new_id
from optimizer.rollouts.profiles import resolve_profiles
from optimizer.rollouts.run import Listener, Resources, Run
from optimizer.runs.disk import disk_errors
from optimizer.runs.events import Event, Progress
from optimizer.runs.outcome import conclude
from optimizer.runs.result import Result, RunFailedError
from optimizer.sandbox.gather import gathered
from optimizer.settings import Settings
from optimizer.support.json_files import read_json

Command = Literal["run", "optimize"]
PathLike = str | Path


def require_unmounted(settings: Settings, folder: RunFolder, tasks: Sequence[PathLike | Task]) -> None:
    """Through a mount, the agent could read other rollouts or the grading."""
    places = [str(task).partition("#")[0] for task in tasks if not isinstance(task, Task)]
    private = {Path(place).resolve(): "task" for place in filter(os.path.exists, places)}
    for path, what in {folder.path: "output folder", **private}.items():
        for mount in filter(path.is_relative_to, settings.mount):
            raise UsageError(f"The mount {mount} holds the {what}, which the agent must not see.")


async def starting_harness(
    command: Command, task: Task, settings: Settings, models: Models, harness: Harness | None = None
) -> Harness:
    """The harness to start from, once it and the settings have been found usable."""
    try:
        harness = harness or (load(settings.harness) if settings.harness else base())
    except HarnessError as error:
        raise UsageError(str(error)) from error
    resources = await Resources.gather(settings, models, editing=command == "optimize")
    faults = problems(harness, resources.model.context_window)
    if not faults and harness.of_kind("guard"):
        with gathered(task) as (copy, _):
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
) -> None:
    """Check the call and lay out its folder, for `finish` to work in. `harness` overrides the setting."""
    require_unmounted(settings, folder, [name])
    harness = await starting_harness(command, task, settings, models, harness)
    recorded = None
    if settings.reference:
        from optimizer.trajectory.load import load_trajectory

        recorded = load_trajectory(settings.reference)
    manifest = Manifest(
        id=new_id(),
        command=command,
        name=name,
        task=task,
        settings=settings,
        harness=harness,
        recorded=recorded,
    )
    with disk_errors(folder):
        await asyncio.to_thread(folder.create, manifest)


async def finish(
    folder: RunFolder,
    models: Models,
    progress: Progress | None = None,
    shared_rollouts: Path | None = None,
    budget: Budget | None = None,
) -> Result:
    """Take a run from wherever it stands to its end, paying for no finished call again."""
    manifest = folder.manifest()
    earlier = read_json(folder.result, Result) if folder.result.exists() else None
    if earlier and earlier.status not in ("failed", "waiting_for_editor"):
        return earlier.moved_to(folder.path)
    with disk_errors(folder), locked(folder.path), closing(Ledger(folder.ledger)) as ledger:
        ledger.mark_lost()
        resources = await Resources.gather(manifest.settings, models, editing=manifest.command == "optimize")
        listener = as_events(progress, manifest)
        return await _to_end(Run(folder, manifest, resources, ledger, listener, shared_rollouts, budget))


def as_events(progress: Progress | None, manifest: Manifest) -> Listener | None:
    if progress is None:
        return None
    return lambda subject, state, text, tokens, usd: progress(
        Event(manifest.name, subject, state, text, tokens, usd, run=manifest.id)
    )


async def _to_end(opened: Run) -> Result:
    record_setup(opened)
    try:
        with disk_errors(opened.folder):
            if opened.manifest.command == "run":
                from optimizer.loop.attempts import run_once

                await run_once(opened)
            else:
                from optimizer.loop.graph import run_graph

                editing = opened.recipe.rerun_tokens is None
                resolve = partial(resolve_profiles, opened.resources, opened.gateway, editing=editing)
                opened.profiles = await opened.folder.once(Profiles, "profiles", resolve)
                await run_graph(opened)
    except WaitingForEditor as waiting:
        return conclude(opened, waiting=str(waiting))
    except (HarnessoptError, OSError) as error:
        raise RunFailedError(conclude(opened, error=str(error))) from error
    return conclude(opened)
