"""The instances of a set as the user gave them: by name or by `--each`, and with their expected outputs."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel

from office_tasks import Task, load_task
from optimizer.errors import UsageError, task_errors
from optimizer.rollouts.folder import MARKER, default_out
from optimizer.sandbox.key_files import is_key_file
from optimizer.settings import SETTINGS_FILE, Settings
from optimizer.support.text import listed, one_line
from optimizer.trajectory.files import Folder, is_content


class Entry(BaseModel, frozen=True):
    """One instance, which is not read or generated yet."""

    name: str
    task: str | Task
    expected: Path | None = None

    @classmethod
    def of(cls, task: str | Path | Task) -> "Entry":
        if not isinstance(task, Task):
            return cls(name=str(task), task=str(task))
        # Its paths become absolute, since the work may be resumed from another folder.
        folders = {name: path.resolve() for name in ("inputs", "corpus") if (path := getattr(task, name))}
        more = {
            name: tuple(map(Path.absolute, getattr(task, name))) for name in ("more_inputs", "shared_inputs")
        }
        return cls(name=one_line(task.instruction, 60), task=task.model_copy(update=folders | more))

    def load(self, scratch: Path) -> Task:
        with task_errors():
            return self.task if isinstance(self.task, Task) else load_task(self.task, scratch).task


def natural(name: str) -> list[tuple[str, int]]:
    """A sort key that puts week-2 before week-10."""
    return [(text.casefold(), int(digits or -1)) for text, digits in re.findall(r"(\D*)(\d*)", name)]


def each_in(
    folder: Path, instruction: str, shared: Sequence[Path], settings: Settings, out: Path
) -> list[Entry]:
    """An instance for each subfolder or file, but for litter and what the call uses in another way."""
    for path in shared:
        if not path.exists():
            raise UsageError(f"The input {path} does not exist.")
    shared = tuple(path.resolve() for path in shared)
    others = {out, settings.expected, settings.harness, settings.feedback, *shared}
    paths = [
        path
        for path in _listing(folder, "--each")
        if Path(os.path.realpath(path)) not in others
        and path.name not in (SETTINGS_FILE, default_out().parent.name)
        and not (os.path.lexists(path / MARKER) or is_key_file(folder, path.name))
    ]
    if not paths:
        raise UsageError(
            f"{folder} holds no instance. --each takes a folder with a subfolder or file for each."
        )
    for path in paths:
        if path.is_dir() and os.access(path, os.R_OK) and not Folder(path).names:
            raise UsageError(f"The instance {path} holds no file. Put its input in it, or remove it.")
    tasks = {path.name: Task(instruction=instruction, inputs=path, shared_inputs=shared) for path in paths}
    return [Entry(name=name, task=task) for name, task in tasks.items()]


def with_expected(entries: Sequence[Entry], folder: Path) -> list[Entry]:
    """Each entry with its subfolder of `folder`, if it has one."""
    found: dict[int, Path] = {}
    for path in _listing(folder, "--expected"):
        index = _owner(entries, path)
        if index in found:
            raise UsageError(f"{found[index]} and {path} are both for {entries[index].name}. Keep one.")
        if Folder(path).names:
            found[index] = path
    if not found:
        raise UsageError(f"{folder} holds no expected output.")
    return [entry.model_copy(update={"expected": found.get(index)}) for index, entry in enumerate(entries)]


def expected_of_one(name: str, folder: Path) -> Path:
    """A single task's right outputs lie in a subfolder of its name, or in the folder itself."""
    own = [path for path in _listing(folder, "--expected") if path.is_dir() and path.name == short(name)]
    if not Folder(found := next(iter(own), folder)).names:
        raise UsageError(f"{found} holds no expected output.")
    return found


def _owner(entries: Sequence[Entry], path: Path) -> int:
    names = [short(entry.name) for entry in entries]
    if not path.is_dir():
        raise UsageError(f"{path} must lie in a subfolder that is named as its instance, such as {names[0]}.")
    stems = [Path(name).stem for name in names]
    for spellings in (names, stems):
        if spellings.count(path.name) > 1:
            raise UsageError(f"{path} fits several instances. Name it as one of them, in full.")
        if path.name in spellings:
            return spellings.index(path.name)
    raise UsageError(f"{path} matches no instance. The instances are {listed(names, 8)}.")


def short(name: str) -> str:
    return name.rpartition("/")[2]


def _listing(folder: Path, option: str) -> list[Path]:
    try:
        paths = [path for path in folder.iterdir() if is_content(path.name)]
    except OSError as error:
        raise UsageError(
            f"{option} takes a folder, and {folder} cannot be listed: {error.strerror}."
        ) from None
    for path in paths:
        if not path.name.isprintable():
            raise UsageError(f"The name {path.name!a} in {folder} is not plain UTF-8 text. Rename it.")
    return sorted(paths, key=lambda path: (natural(path.name), path.name))
