"""What a rollout did to its workspace. Nothing here follows a link out of it, or opens a FIFO or a device."""

import os
import shutil
import stat
import subprocess
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from optimizer.sandbox.ignore import IgnoreRules
from optimizer.sandbox.inputs import MAX_GB
from optimizer.sandbox.repository import is_repository
from optimizer.sandbox.tree import Listing, is_safe, regular_files, same_bytes, walk

__all__ = ["Changes", "changes", "discard", "file_names", "is_repository", "remove_unsafe", "snapshot"]

NOT_WORK = frozenset(
    {".git", ".harness", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis"}
)
MAX_DEPTH = 100


class Stamp(NamedTuple):
    size: int
    modified_ns: int
    changed_ns: int
    inode: int


@dataclass(frozen=True)
class Changes:
    written: tuple[str, ...]
    deleted: tuple[str, ...]
    too_large: tuple[str, ...] = ()
    """Written too, but past what may be copied out of the workspace."""


class Side(NamedTuple):
    """The files and safe links of the inputs, or of the workspace."""

    root: Path
    entries: Listing


def _is_work(name: str, _is_folder: bool) -> bool:
    return name.rpartition("/")[2] not in NOT_WORK


def file_names(folder: Path | None) -> tuple[str, ...]:
    """The regular files in order, without caches and history."""
    return tuple(sorted(regular_files(folder, _is_work))) if folder else ()


def snapshot(workspace: Path) -> dict[str, Stamp]:
    """A stamp for each regular file; one that differs between two snapshots was written."""
    return {
        name: Stamp(status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)
        for name, status in walk(workspace, _is_work)
        if stat.S_ISREG(status.st_mode)
    }


def written_between(before: dict[str, Stamp], after: dict[str, Stamp]) -> list[str]:
    """The files that were made, changed or deleted."""
    return sorted(name for name in {*before, *after} if before.get(name) != after.get(name))


def changes(inputs: Path | None, workspace: Path, wanted: Collection[str] = ()) -> Changes:
    """The regular files whose content is new or different, and those that are gone.

    A `wanted` file counts even if the repository ignores its kind.
    """
    before, after = sides(inputs, workspace, wanted)
    old, new = (
        {name for name, status in side.entries.items() if stat.S_ISREG(status.st_mode)}
        for side in (before, after)
    )
    written = {name for name in new if name not in old or not same_content(before, after, name)}
    left = too_large(after, written)
    return Changes(*(tuple(sorted(names)) for names in (written - left, old - new, left)))


def too_large(side: Side, names: Collection[str]) -> set[str]:
    """The largest files, without which the others fit the limit. Copying fills in a sparse file's holes."""
    by_size = sorted((side.entries[name].st_size, name) for name in names)
    totals = accumulate(size for size, _ in by_size)
    return {name for (_, name), total in zip(by_size, totals, strict=True) if total > MAX_GB * 2**30}


def remove_unsafe(workspace: Path) -> None:
    """Delete special files, links that lead outside and folders nested too deep; make the rest readable."""
    entries = _open_up(workspace)
    if misnamed := [name for name in entries if _readable(name) != name]:
        for path in sorted((workspace / name for name in misnamed), reverse=True):  # Content before folder.
            path.rename(path.with_name(_readable(path.name)))
        entries = _open_up(workspace)
    # Last, since a new name can change where a link leads.
    for name in [name for name, status in entries.items() if not is_safe(workspace, name, status)]:
        (workspace / name).unlink(missing_ok=True)


def discard(folder: Path) -> None:
    """Delete a folder in which a command wrote, whatever modes and nesting it left."""
    try:
        shutil.rmtree(folder)
    except (OSError, RecursionError):
        with suppress(OSError):
            _open_up(folder)
        shutil.rmtree(folder, ignore_errors=True)


def _open_up(root: Path) -> Listing:
    """Let the owner read and delete everything, and list it."""
    root.chmod(root.stat().st_mode | stat.S_IRWXU)
    entries = {}
    for name, status in walk(root):
        is_folder = stat.S_ISDIR(status.st_mode)
        if is_folder or stat.S_ISREG(status.st_mode):
            mode = status.st_mode & 0o777 | (stat.S_IRWXU if is_folder else stat.S_IRUSR)  # No set-user-id.
            if mode != stat.S_IMODE(status.st_mode):
                (root / name).chmod(mode)
        if is_folder and name.count("/") >= MAX_DEPTH:
            # Python's own tools recurse, and would overflow the stack on it.
            subprocess.run(["rm", "-rf", "--", root / name], capture_output=True)
        else:
            entries[name] = status
    return entries


def _readable(name: str) -> str:
    return os.fsencode(name).decode(errors="backslashreplace")


def sides(inputs: Path | None, workspace: Path, wanted: Collection[str] = ()) -> tuple[Side, Side]:
    """Before and after. In a repository, ignore rules apply to new files only, as in git."""
    listing = dict(walk(inputs, _is_work)) if inputs else {}
    rules = IgnoreRules(workspace) if is_repository(inputs) else None
    ignored: set[str] = set()
    exempt = {path.as_posix() for name in wanted for path in (Path(name), *Path(name).parents)}

    def keep(name: str, is_folder: bool) -> bool:
        parent, _, last = name.rpartition("/")
        if rules and (parent in ignored or rules.ignores(name, is_folder)):
            ignored.add(name)
        return last not in NOT_WORK and (name in listing or name in exempt or name not in ignored)

    return _side(inputs or workspace, listing), _side(workspace, dict(walk(workspace, keep)))


def _side(root: Path, listing: Listing) -> Side:
    def counts(name: str, status: os.stat_result) -> bool:
        return not stat.S_ISDIR(status.st_mode) and is_safe(root, name, status)

    return Side(root, {name: status for name, status in listing.items() if counts(name, status)})


def same_content(before: Side, after: Side, name: str) -> bool:
    old, new = before.entries[name], after.entries[name]
    return old.st_size == new.st_size and (
        os.path.samestat(old, new) or same_bytes(f"{before.root}/{name}", f"{after.root}/{name}", old.st_size)
    )
