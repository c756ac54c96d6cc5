"""Running and optimizing one task or several."""

import asyncio
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Literal

from harness_components.harness import Harness, HarnessError
from harness_components.load import base, load
from harness_components.validate import problems
from office_tasks import Task, load_task, names_task
from optimizer.blocking import blocking
from optimizer.disclosure import record_setup
from optimizer.errors import HarnessoptError, UsageError
from optimizer.loop.editors.protocol import WaitingForEditor
from optimizer.loop.vetting import try_guards
from optimizer.models.budget import Budget
from optimizer.models.connect import Models
from optimizer.models.ledger import Ledger
from optimizer.models.model import well_formed
from optimizer.paths import user_path
from optimizer.runs.disk import disk_errors
from optimizer.runs.events import Progress
from optimizer.runs.folder import Manifest, RunFolder, default_out, locked, new_id, read_json, require_unused
from optimizer.runs.outcome import conclude
from optimizer.runs.result import Result, RunFailedError
from optimizer.runs.run import Equipment, Run
from optimizer.sandbox.workspace import copy_inputs
from optimizer.settings import Settings, load_settings
from optimizer.streams.batch import Batch
from optimizer.streams.naming import expand
from optimizer.tasks import task_errors
from optimizer.trajectory.text import one_line

Command = Literal["run", "optimize"]
PathLike = str | Path


async def aoptimize(
    *tasks: PathLike | Task,
    input: PathLike | Sequence[PathLike] = (),
    out: PathLike | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Result | Batch:
    """Optimize the harness for one task: a folder, a built-in name, or an instruction with `input`.

    Several tasks, or a set, are taken as a stream that learns as it goes, and give a `Batch`.
    The options are the fields of `Settings`. Raises RunFailedError if a model cannot be used.
    """
    return await _start("optimize", tasks, input, out, progress, options)


async def arun(
    *tasks: PathLike | Task,
    input: PathLike | Sequence[PathLike] = (),
    out: PathLike | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Result | Batch:
    """One rollout a task, under the given harness. It takes the arguments of `aoptimize`."""
    return await _start("run", tasks, input, out, progress, options)


optimize = blocking(aoptimize)
run = blocking(arun)


async def _start(
    command: Command,
    given: Sequence[PathLike | Task],
    inputs: PathLike | Sequence[PathLike],
    out: PathLike | None,
    progress: Progress | None,
    options: dict[str, Any],
) -> Result | Batch:
    settings, folder = load_settings(**options), RunFolder(Path(out or default_out()))
    require_unused(folder.path)
    tasks = expand(given, has_inputs=bool(inputs))
    async with Models() as models:
        if len(tasks) > 1:
            from optimizer.streams.stream import create_stream, finish_stream

            # `create` would find this only when a task's turn came.
            _require_unmounted(settings, folder, tasks)
            await create_stream(command, tasks, settings, folder.path, models)
            return await finish_stream(folder.path, models, progress)
        with _as_task(tasks[0], [inputs] if isinstance(inputs, str | Path) else inputs) as (name, loaded):
            await create(command, name, loaded, settings, folder, models)
        return await finish(folder, models, progress)


def _require_unmounted(settings: Settings, folder: RunFolder, tasks: Sequence[PathLike | Task]) -> None:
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
    equipment = await Equipment.gather(settings, models, editing=command == "optimize")
    faults = problems(harness, equipment.model.context_window)
    if faults := faults or await try_guards(harness, task, equipment):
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
    _require_unmounted(settings, folder, [name])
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
        equipment = await Equipment.gather(manifest.settings, models, editing=manifest.command == "optimize")
        return await _to_end(Run(folder, manifest, equipment, ledger, progress, shared_rollouts, budget))


async def _to_end(opened: Run) -> Result:
    record_setup(opened)
    try:
        with disk_errors(opened.folder):
            if opened.manifest.command == "run":
                from optimizer.loop.attempts import run_once

                await run_once(opened)
            else:
                from optimizer.loop.graph import run_graph

                await run_graph(opened)
    except WaitingForEditor as waiting:
        return conclude(opened, waiting=str(waiting))
    except (HarnessoptError, OSError) as error:
        raise RunFailedError(conclude(opened, error=str(error))) from error
    return conclude(opened)


@contextmanager
def _as_task(task: PathLike | Task, inputs: Sequence[PathLike]) -> Iterator[tuple[str, Task]]:
    with tempfile.TemporaryDirectory() as scratch:
        if isinstance(task, Task):
            yield one_line(task.instruction, 60), task
        elif not inputs and (isinstance(task, Path) or names_task(task)):
            with task_errors():
                loaded = load_task(str(task), Path(scratch))
            yield loaded.name, loaded.task
        elif not str(task).strip():
            raise UsageError("The instruction is empty.")
        elif well_formed(str(task)) != str(task):
            raise UsageError("The instruction is not UTF-8 text; check your terminal's encoding.")
        elif isinstance(task, Path) or (names_task(task) and "/" in task):
            raise UsageError(
                f"{task} names a task, which has its own inputs. --input goes with an instruction."
            )
        else:
            paths = [user_path(path) for path in inputs]
            yield one_line(task, 60), Task(instruction=task, inputs=_gathered(paths, Path(scratch)))


def _gathered(paths: list[Path], scratch: Path) -> Path | None:
    """One input is the workspace; several stand in it side by side."""
    if len(paths) < 2:
        if paths and not paths[0].exists():
            raise UsageError(f"The input {paths[0]} does not exist.")
        return paths[0].resolve() if paths else None
    for path in map(Path.resolve, paths):
        if (scratch / path.name).exists():
            raise UsageError(f"Two inputs are named {path.name}. Put them in one folder, and give that.")
        copy_inputs(path, scratch / path.name if path.is_dir() else scratch)
    return scratch
