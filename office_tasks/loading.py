"""From what a user types to loaded tasks."""

import difflib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from office_tasks.documents.imports import IMPORT_LOCK
from office_tasks.formats.source import Source
from office_tasks.loaded import LoadedTask
from office_tasks.suite import catalog, write_instance
from office_tasks.task import TaskError

MAX_FOLDERS_SEARCHED = 20_000

Found = Source | catalog.TaskName


def names_task(text: str) -> bool:
    """Whether `text` is a task's name or path, even a mistyped one, rather than an instruction."""
    words = text.split()
    location = _split(text)[0]
    if _exists(location):
        return True
    # One word is no instruction, except in a script that is written without spaces.
    if len(words) == 1 and text.isascii():
        return True
    parent, _, name = location.rstrip("/").rpartition("/")
    return _exists(parent) and len(name.split()) <= 3 and "." not in name


def task_names(spec: str) -> list[str]:
    """The name of each task that `spec` stands for, without generating or reading any."""
    return [found.name if isinstance(found, Source) else str(found) for found in _find(spec)]


def load_tasks(spec: str, scratch: Path) -> list[LoadedTask]:
    """Every task of a folder, `PATH#ID`, or a built-in name or set. Any files made go under `scratch`."""
    return [_load(found, scratch) for found in _find(spec)]


def load_task(spec: str, scratch: Path) -> LoadedTask:
    """Like `load_tasks`, for a spec that must stand for exactly one task."""
    first, *others = _find(spec)
    if others:
        raise TaskError(f"{spec} holds {len(others) + 1} tasks. Name one, such as {task_names(spec)[0]}")
    return _load(first, scratch)


def _load(found: Found, scratch: Path) -> LoadedTask:
    scratch.mkdir(parents=True, exist_ok=True)
    # A random name, because an agent may get to see the path of its inputs.
    stage = Path(tempfile.mkdtemp(prefix="task-", dir=scratch)).resolve()
    if isinstance(found, Source):
        name, (task, grader) = found.name, found.load(stage)
    else:
        with IMPORT_LOCK:
            from office_tasks.formats.folder import load

        name, (task, grader) = str(found), load(write_instance(found.family, found.seed, stage))
    if not any(stage.iterdir()):
        stage.rmdir()
    return LoadedTask(name=name, family=found.family, task=task, grader=grader)


def _find(spec: str) -> list[Found]:
    location, wanted = _split(spec)
    root = Path(os.path.expanduser(location))  # noqa: PTH111 - Path.expanduser raises for an unknown user
    # A folder called `jobs` wins over the built-in set only if it holds tasks.
    if catalog.is_builtin(spec) and not (_exists(location) and any(_search(root))):
        return list(catalog.expand(spec))
    if not _exists(location):
        raise TaskError(f"There is no task or folder {location!r}.{_suggestion(location)}")
    root = root.resolve()
    if root.is_file() and root.name in ("task.md", "task.json", "instruction.md", "dataset.json"):
        root = root.parent
    sources = list(_search(root))
    if not sources:
        raise TaskError(f"{location} holds no task. A task is a folder with a task.md in it.")
    return list(_select(sources, root, wanted) if wanted else sources)


def _split(spec: str) -> tuple[str, str]:
    location, mark, wanted = spec.rpartition("#")
    return (location, wanted) if mark and not _exists(spec) else (spec, "")


def _sources_in(folder: Path) -> list[Source]:
    with IMPORT_LOCK:  # Imported late because their checks bring the libraries of every office format.
        from office_tasks.formats import folder as own_format
        from office_tasks.formats import harbor, legal, officebench, spreadsheetbench

    layouts = (harbor, own_format, legal, officebench, spreadsheetbench)
    return next(filter(None, (layout.find(folder) for layout in layouts)), []) if _exists(str(folder)) else []


def _search(root: Path) -> Iterator[Source]:
    for count, (parent, children, _) in enumerate(os.walk(root)):
        if count == MAX_FOLDERS_SEARCHED:
            raise TaskError(f"{root} holds over {count:,} folders. Name the one that holds the tasks.")
        sources = _sources_in(Path(parent))
        yield from sources
        children[:] = [] if sources else sorted(name for name in children if not name.startswith("."))
        for child in children:
            if Path(parent, child).is_symlink():
                yield from _sources_in(Path(parent, child))


def _select(sources: list[Source], root: Path, wanted: str) -> list[Source]:
    """An ID is a task's path below the root, or any ending of it; a folder's path selects all its tasks."""
    paths = [(source.folder / source.id).relative_to(root).as_posix() for source in sources]
    ending = f"/{wanted.strip('/')}"
    for matches in (
        lambda source, path: f"/{path}" == ending,
        lambda source, path: f"/{path}".endswith(ending) or source.folder.as_posix().endswith(ending),
    ):
        if chosen := [source for source, path in zip(sources, paths, strict=True) if matches(source, path)]:
            return chosen
    depth = ending.count("/")
    ids = ["/".join(path.split("/")[-depth:]) for path in paths]
    nearest = difflib.get_close_matches(wanted, ids, n=1, cutoff=0)[0]
    raise TaskError(f"{root} holds no task {wanted!r}. Did you mean {nearest}?")


def _exists(location: str) -> bool:
    return os.path.exists(os.path.expanduser(location))  # noqa: PTH110, PTH111 - these never raise


def _suggestion(location: str) -> str:
    parent, slash, name = location.rstrip("/").rpartition("/")
    folder = Path(os.path.expanduser(parent + slash))  # noqa: PTH111
    neighbours = (
        {path.name: parent + slash + path.name for path in folder.glob("*/")} if _exists(str(folder)) else {}
    )
    builtin = {name: name for name in (*catalog.SUITES, *(entry.name for entry in catalog.families()))}
    for typed, known in ((name, neighbours), (location.partition("@")[0], builtin)):
        for close in difflib.get_close_matches(typed, known, n=1):
            return f" Did you mean {known[close]}?"
    return " `harnessopt tasks list` shows the built-in tasks."
