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
from optimizer.settings import Settings, load_settings
from optimizer.streams.batch import Batch
from optimizer.streams.entries import Entry, each_in, expected_of_one, with_expected
from optimizer.streams.learning import create_set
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

    Several tasks, a set, or an instruction with `each` give a `Batch`, and one harness for them all.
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
    paths = tuple(map(user_path, [inputs] if isinstance(inputs, str | Path) else inputs or ()))
    for path in (*paths, *filter(None, [settings.each])):
        if settings.expected and path.resolve().is_relative_to(settings.expected):
            raise UsageError(f"{path} lies in the folder of --expected, which the agent must not see.")
    if settings.each:
        entries = each_in(settings.each, _lone_instruction(given, settings), paths, settings, folder.path)
        tasks = []
    else:
        tasks = expand(given, has_inputs=bool(paths), natural_order=command == "optimize")
        entries = [Entry.of(task) for task in tasks] if len(tasks) > 1 else []
    # The settings file may hold a number that is meant for sets.
    held_out = settings.holdout if entries else options.get("holdout")
    if command == "optimize" and held_out and held_out >= max(len(entries), 1):
        raise UsageError(
            f"--holdout {held_out} leaves no task to learn from. Give more tasks, or hold out fewer."
        )
    async with Models() as models:
        if entries:
            require_unmounted(settings, folder, tasks)
            if settings.reference:
                raise UsageError("--reference is the record of one task, so it cannot go with several.")
            entries = with_expected(entries, settings.expected) if settings.expected else entries
            lay_out = create_set if command == "optimize" else create_stream
            await lay_out(entries, settings, folder, models)
        else:
            with _as_task(tasks[0], paths) as (name, loaded):
                expected = settings.expected and expected_of_one(name, settings.expected)
                await create(command, name, loaded, settings, folder, models, expected=expected)
        return await finish_with_page(folder, models, progress, metric)


def _lone_instruction(given: Sequence[PathLike | Task], settings: Settings) -> str:
    if len(given) != 1 or not isinstance(text := given[0], str) or (names_task(text) and "/" in text):
        raise UsageError("--each goes with one instruction, in quotes. Tasks have their own inputs.")
    if settings.use_grading:
        raise UsageError("--use-grading needs tasks with grading. With --each, give --expected or --check.")
    return _checked(text)


def _checked(instruction: str) -> str:
    if not instruction.strip():
        raise UsageError("The instruction is empty.")
    if well_formed(instruction) != instruction:
        raise UsageError("The instruction is not UTF-8 text; check your terminal's encoding.")
    return instruction


@contextmanager
def _as_task(task: PathLike | Task, paths: tuple[Path, ...]) -> Iterator[tuple[str, Task]]:
    with tempfile.TemporaryDirectory() as scratch:
        if isinstance(task, Task):
            yield one_line(task.instruction, 60), task
        elif not paths and (isinstance(task, Path) or names_task(task)):
            with task_errors():
                loaded = load_task(str(task), Path(scratch))
            yield loaded.name, loaded.task
        elif isinstance(task, Path) or (names_task(_checked(task)) and "/" in task):
            raise UsageError(
                f"{task} names a task, which has its own inputs. --input goes with an instruction."
            )
        else:
            first = paths[0] if paths else None
            yield one_line(task, 60), Task(instruction=task, inputs=first, more_inputs=paths[1:])
