"""Take a run's own copy of the user's files. This is the one place that decides what stays behind."""

import os
import stat
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from office_tasks.task import Task
from optimizer.errors import HarnessoptError, UsageError
from optimizer.sandbox.copying import copy_entries
from optimizer.sandbox.ignore import IgnoreRules
from optimizer.sandbox.inputs import check_size
from optimizer.sandbox.key_files import KEY_FOLDERS, has_key_name, is_key_file
from optimizer.sandbox.repository import copy_history, forget, history_files, is_repository, unignored_names
from optimizer.sandbox.tree import Keep, Listing, walk
from optimizer.sandbox.workspace import NOT_WORK

DATA_SUFFIXES = frozenset(
    {".csv", ".tsv", ".jsonl", ".parquet", ".xlsx", ".xlsm", ".xls", ".docx", ".pptx", ".pdf", ".eml"}
)
"""A repository ignores these kinds for their size, and they are what a task is about."""
RUN_MARKER = ".harnessopt-run"
"""A folder that holds this file is the output of a run."""


@contextmanager
def gathered(task: Task, withheld: Sequence[Path] = ()) -> Iterator[tuple[Task, tuple[str, ...]]]:
    """The task with its folders copied to a temporary place, and the names of what was left out.

    `withheld` are folders that stay behind wherever they turn up inside another.
    """
    with tempfile.TemporaryDirectory() as aside:
        inputs, corpus = Path(aside, "inputs"), Path(aside, "corpus")
        given = [*filter(None, [task.inputs]), *task.more_inputs]
        left_out = gather(given, inputs, withheld)
        for shared in task.shared_inputs:
            name = shared.resolve().name
            if os.path.lexists(inputs / name):
                raise UsageError(f"Two inputs are named {name}. Rename the one that --input gives.")
            prefix = f"{name}/" if shared.is_dir() else ""
            left_out += [prefix + each for each in gather([shared], inputs / prefix, withheld)]
        documents = [task.corpus] if task.corpus else []
        left_out += [f"corpus/{name}" for name in gather(documents, corpus, withheld)]
        copies = {"inputs": inputs if given or task.shared_inputs else None, "corpus": task.corpus and corpus}
        yield task.model_copy(update={**copies, "more_inputs": (), "shared_inputs": ()}), tuple(left_out)


def gather(paths: Sequence[Path], target: Path, withheld: Sequence[Path] = ()) -> list[str]:
    """Copy files and folders, and return what was left out. One folder fills `target`; several stand in it.

    A path that another folder would have left out is put back in its place there.
    """
    for path in paths:
        if not path.exists():
            raise UsageError(f"The input {path} does not exist.")
        if not os.access(path, os.R_OK):
            raise UsageError(f"The input {path} cannot be read: permission denied.")
    sources: list[_Source] = []
    for path in sorted(paths, key=lambda path: len(_unfollowed(path).parts)):
        if not any(source.put_back(path) for source in sources):
            sources.append(_Source(path.resolve(), withheld))
    left_out, taken = [], set()
    for source in sources:
        if source.path.name in taken:
            raise UsageError(
                f"Two inputs are named {source.path.name}. Put them in one folder, and give that."
            )
        taken.add(source.path.name)
        prefix = f"{source.path.name}/" if len(sources) > 1 and source.path.is_dir() else ""
        source.copy(target / prefix)
        left_out += [prefix + name for name in source.left_out]
    return sorted(left_out)


def _unfollowed(path: Path) -> Path:
    return path.resolve() if path.is_dir() else path.parent.resolve() / path.name


class _Source:
    """One file or folder that the user gave."""

    def __init__(self, path: Path, withheld: Sequence[Path]) -> None:
        self.path = path
        self._withheld = [folder for folder in withheld if not path.is_relative_to(folder)]
        self.root = path if path.is_dir() else path.parent
        self.entries: Listing = {}
        self.left_out: set[str] = set()
        """A folder's name ends in a slash."""
        self._size = 0
        if path.is_dir():
            self._list("", _wanted_in(path))
        else:
            self._add(path.name, path.stat())

    def put_back(self, path: Path) -> bool:
        """Whether `path` lies in this folder and was not going to be copied with it. Now it will be."""
        path = _unfollowed(path)
        if self.path not in path.parents or (name := path.relative_to(self.root).as_posix()) in self.entries:
            return False
        for part in [*reversed(Path(name).parents[:-1]), Path(name)]:
            self._add(part.as_posix(), (self.root / part).stat())
        self.left_out -= {name, f"{name}/"}
        if path.is_dir():
            self._list(f"{name}/", _wanted_in(path))
        return True

    def copy(self, target: Path) -> None:
        folders = [f"{name}/" for name, status in self.entries.items() if stat.S_ISDIR(status.st_mode)]
        checkouts = [
            name for name in ("", *folders) if self.path.is_dir() and is_repository(self.root / name)
        ]
        histories = {name: history_files(self.root / name) for name in checkouts}
        sizes = [path.stat().st_size for files in histories.values() for path in files.values()]
        check_size(self.path, len(self.entries) + len(sizes), self._size + sum(sizes))
        copy_entries(self.root, self.entries, target)
        for checkout, files in histories.items():
            copy_history(self.root / checkout, files, target / checkout)
            forget(target / checkout, partial(self._stays_behind, checkout))

    def _stays_behind(self, checkout: str, name: str) -> bool:
        """For a name in a checkout's history, which may be of a file that was deleted long ago."""
        path = checkout + name
        return (
            path in self.left_out
            or self._is_withheld(path)
            or (path not in self.entries and has_key_name(name))
        )

    def _is_withheld(self, name: str) -> bool:
        return any(Path(os.path.realpath(self.root / name)).is_relative_to(each) for each in self._withheld)

    def _list(self, prefix: str, wanted: Keep) -> None:
        folder, nested = self.root / prefix, set[str]()
        # That a whole repository comes without its ignored files is what users expect.
        tell_ignored = not is_repository(folder)

        def keep(name: str, is_folder: bool) -> bool:
            parent, _, last = name.rpartition("/")
            if last == ".git" or parent in nested or self._is_withheld(prefix + name):
                return False
            if is_folder and os.path.lexists(folder / name / RUN_MARKER):
                return False
            is_key = last in KEY_FOLDERS if is_folder else is_key_file(self.root, prefix + name)
            if not is_key and wanted(name, is_folder):
                return True
            if is_key or (tell_ignored and last not in NOT_WORK):
                self.left_out.add(_printable(prefix + name) + "/" * is_folder)
            return False

        for name, status in walk(folder, keep):
            self._add(prefix + name, status)
            if stat.S_ISDIR(status.st_mode) and is_repository(folder / name):
                nested.add(name)  # A submodule or a checkout has rules of its own.
                self._list(f"{prefix}{name}/", _wanted_in(folder / name))

    def _add(self, name: str, status: os.stat_result) -> None:
        if _printable(name) != name:
            raise UsageError(f"The name of the input {name!a} in {self.root} is not UTF-8. Rename it.")
        self.entries[name] = status
        self._size += status.st_size
        check_size(self.path, len(self.entries), self._size)


def _printable(name: str) -> str:
    return os.fsencode(name).decode(errors="replace")


def _wanted_in(folder: Path) -> Keep:
    """Which of a folder's entries the repository around it lets through."""
    top = next(filter(is_repository, (folder, *folder.parents)), None)
    if top is None:
        return lambda *_: True
    if top == folder:
        names = unignored_names(folder)
        return lambda name, _: name in names
    prefix, rules = f"{folder.relative_to(top).as_posix()}/", IgnoreRules(top)
    try:
        unignored = unignored_names(top, prefix)
    except HarnessoptError:  # A subfolder can be worked on without git, by the .gitignore files alone.
        found = walk(folder, lambda name, is_folder: not rules.ignores(prefix + name, is_folder))
        unignored = {prefix + name for name, status in found if not stat.S_ISDIR(status.st_mode)}
    visible = (name for name in unignored if not Path(name).name.startswith(".") and (top / name).is_file())
    if rules.ignores(f"{prefix}any file", False) or not any(visible):
        return lambda *_: True  # The user gave a folder that git keeps out as a whole, such as data/.

    def wanted(name: str, is_folder: bool) -> bool:
        path = Path(prefix + name)
        if prefix + name in unignored:
            return True
        if is_folder:
            return not rules.ignores(prefix + name, True)
        any_of_its_kind = path.with_stem("any file").as_posix()
        return path.suffix.lower() in DATA_SUFFIXES and rules.ignores(any_of_its_kind, False)

    return wanted
