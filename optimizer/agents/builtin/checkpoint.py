"""Copies of what the agent has written, so that a rewind takes back one step and no more."""

import filecmp
import os
import shutil
import stat
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from optimizer.agents.workdir import Workdir
from optimizer.sandbox import workspace
from optimizer.sandbox.copying import copy_input
from optimizer.sandbox.tree import open_regular

_LARGEST_COPY = 100 * 2**20


class Checkpoint:
    def __init__(self, workdir: Workdir) -> None:
        self._workdir = workdir
        self._folder = workdir.folder / "checkpoint"
        # Files as the last step in force left them, and requested ones that a rewind took away.
        self._kept, self._undone = self._folder / "kept", self._folder / "undone"

    def keep(self, names: Iterable[str]) -> None:
        for name in names:
            _copy(self._workdir.files, name, self._kept)
            _remove(self._undone, name)

    def altered(self, names: Iterable[str], earlier: Collection[str]) -> list[str]:
        """Those that differ from before this step. `earlier` are the files that earlier steps wrote."""

        def is_same(name: str) -> bool:
            old = _regular(self._kept if name in earlier else self._workdir.inputs, name)
            new = _regular(self._workdir.files, name)
            filecmp.clear_cache()
            return bool(old and new and os.access(new, os.R_OK) and filecmp.cmp(old, new, shallow=False))

        return [name for name in names if not is_same(name)]

    def undo(self, names: Iterable[str], earlier: Collection[str], requested: Collection[str]) -> None:
        """A file of an earlier step that has no copy stays as it is."""
        for name in names:
            if name not in earlier:
                file = _regular(self._workdir.files, name)
                if name in requested and file and file.stat().st_size:
                    _copy(self._workdir.files, name, self._undone)
                self._restore(name)
            elif _regular(self._kept, name):
                _copy(self._kept, name, self._workdir.files)

    def close(self) -> None:
        """A requested file that was rewound and never made again comes back: it may have been right."""
        for name in workspace.file_names(self._undone):
            if not os.path.lexists(self._workdir.files / name):
                _copy(self._undone, name, self._workdir.files)
        workspace.discard(self._folder)

    def _restore(self, name: str) -> None:
        """Put one file back as it was at the start."""
        workdir = self._workdir
        if not _inside(workdir.files, name):
            return
        with suppress(OSError):  # The agent may have put a folder in its place, or a file in its folder's.
            (workdir.files / name).unlink(missing_ok=True)
            if workdir.inputs and name in workdir.input_names:
                original, file = workdir.inputs / name, workdir.files / name
                file.parent.mkdir(parents=True, exist_ok=True)
                copy_input(str(original), str(file), original.stat())


def _inside(root: Path, name: str) -> bool:
    """The agent may have put a link in a folder's place."""
    return Path(os.path.realpath((root / name).parent)).is_relative_to(root.resolve())


def _regular(root: Path | None, name: str) -> Path | None:
    with suppress(OSError):
        if root and _inside(root, name) and stat.S_ISREG((root / name).lstat().st_mode):
            return root / name
    return None


def _remove(root: Path, name: str) -> None:
    with suppress(OSError):
        (root / name).unlink()


def _copy(source: Path, name: str, target: Path) -> None:
    """Leaves no file at the target if the source has none, or one that is too large."""
    if not _inside(target, name):
        return
    _remove(target, name)
    file = _regular(source, name)
    with suppress(OSError):  # The agent may have put a folder in its place, or a file in its folder's.
        if file and file.stat().st_size <= _LARGEST_COPY:
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            with open_regular(file) as old, (target / name).open("xb") as new:
                shutil.copyfileobj(old, new)
            (target / name).chmod(file.stat().st_mode & 0o777)
