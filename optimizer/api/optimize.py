"""Running and optimizing one task or several."""

import inspect
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from office_tasks import Task, load_task, names_task
from optimizer.api.blocking import blocking
from optimizer.api.pages import finish_with_page
from optimizer.errors import UsageError, task_errors
from optimizer.models.connect import Models
from optimizer.models.model import well_formed
from optimizer.rollouts.folder import RunFolder, default_out, require_unused
from optimizer.runs.events import Progress
from optimizer.runs.lifecycle import Command, PathLike, create, require_unmounted
from optimizer.runs.result import Result
from optimizer.settings import load_settings
from optimizer.streams.batch import Batch
from optimizer.streams.naming import expand
from optimizer.streams.stream import create_stream
from optimizer.support.paths import user_path
from optimizer.support.text import one_line


async def aoptimize(
    *tasks: PathLike | Task,
    input: PathLike | Sequence[PathLike] = (),
    out: PathLike | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Result | Batch:
    """Optimize the harness for one task: a folder, a built-in name, or an instruction with `input`.

    Several tasks, or a set, are taken as a stream that learns as it goes, and give a `Batch`.
    The options are the fields of `Settings`, and `metric`. Raises RunFailedError if a model cannot be used.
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
    metric = options.pop("metric", None)
    try:
        if metric is not None:
            inspect.signature(metric).bind("task", "workspace")
    except TypeError:
        raise UsageError("metric= takes a function of a task and a finished workspace.") from None
    settings = load_settings(**options, has_metric=bool(metric))
    folder = RunFolder(Path(out or default_out()))
    require_unused(folder.path)
    tasks = expand(given, has_inputs=bool(inputs))
    async with Models() as models:
        if len(tasks) > 1:
            # `create` would find this only when a task's turn came.
            require_unmounted(settings, folder, tasks)
            await create_stream(command, tasks, settings, folder.path, models)
        else:
            with _as_task(tasks[0], inputs) as (name, loaded):
                await create(command, name, loaded, settings, folder, models)
        return await finish_with_page(folder, models, progress, metric)


@contextmanager
def _as_task(task: PathLike | Task, inputs: PathLike | Sequence[PathLike]) -> Iterator[tuple[str, Task]]:
    inputs = [inputs] if isinstance(inputs, str | Path) else inputs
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
            paths = tuple(map(user_path, inputs))
            first = paths[0] if paths else None
            yield one_line(task, 60), Task(instruction=task, inputs=first, more_inputs=paths[1:])
