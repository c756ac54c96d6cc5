"""Store a file once, however many finished folders hold it.

Such a file has a hard link in each, and is read-only. A command never works in a folder that holds one,
but in a copy. The user's own files and what is handed over are never linked. Where the file system has
no hard links, every folder keeps its own copy.
"""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from optimizer.sandbox.copying import copy_input, copy_inputs, copy_work, is_shared, plain_mode
from optimizer.sandbox.tree import same_bytes, walk


def link_inputs(source: Path | None, target: Path) -> None:
    """Fill `target` from a run's own copy of the inputs."""
    copy_inputs(source, target, _link_or_copy)


def link_record(source: Path, target: Path) -> None:
    """Fill `target` from a finished folder. Only what is shared there is shared here."""

    def place(old: str, new: str, status: os.stat_result) -> None:
        (_link_or_copy if is_shared(status) else copy_work)(old, new, status)

    copy_inputs(source, target, place)


def link_unchanged(folder: Path, original: Path) -> None:
    """Replace each file that is as it is in `original`, in content, time and mode, by a link to that one."""
    originals, draft = dict(walk(original)), _draft(folder)
    for name, status in walk(folder):
        old, new, given = f"{original}/{name}", f"{folder}/{name}", originals.get(name)
        if given and _looks_unchanged(status, given):
            with suppress(OSError):  # Then the folder keeps its own copy.
                if same_bytes(old, new, status.st_size):
                    _link(old, draft, given)
                    os.replace(draft, new)  # noqa: PTH105


def link_through(folder: Path, pool: Path) -> None:
    """Share the folder's files with other folders that name this pool. It can be deleted at any time."""
    pool.mkdir(parents=True, exist_ok=True)
    for name, status in walk(folder):
        with suppress(OSError):  # Most often the pool has a file of this name already.
            if stat.S_ISDIR(status.st_mode):
                (pool / name).mkdir()
            elif stat.S_ISREG(status.st_mode):
                _link(f"{folder}/{name}", f"{pool}/{name}", status)
    link_unchanged(folder, pool)


def unshare(folder: Path) -> None:
    """Make a folder fit to work in again, by giving it a copy of each file that it shares."""
    draft = _draft(folder)
    for name, status in walk(folder):
        path = f"{folder}/{name}"
        if stat.S_ISREG(status.st_mode) and status.st_nlink > 1 and os.access(path, os.R_OK):
            copy_work(path, draft, status)
            Path(draft).replace(path)


def unlock_unlinked(original: Path, folders: Iterable[Path]) -> None:
    """Make writable again the files that lost their links to `original`, as they do in a zip or `cp -r`.

    Otherwise they would pass for files that an agent made read-only, and a check's copy would be so too.
    """
    names = [name for name, status in walk(original) if _has_lost_links(status)]
    for folder in (*folders, original) if names else ():  # The original is last, in case of a kill.
        entries = dict(walk(folder))
        for name in names:
            if name in entries and _has_lost_links(entries[name]):
                (folder / name).chmod(plain_mode(entries[name]))


def _has_lost_links(status: os.stat_result) -> bool:
    return stat.S_ISREG(status.st_mode) and status.st_nlink == 1 and not status.st_mode & stat.S_IWUSR


def _looks_unchanged(status: os.stat_result, given: os.stat_result) -> bool:
    return (
        stat.S_ISREG(given.st_mode)
        and status.st_mode == stat.S_IFREG | plain_mode(given)
        and (status.st_size, status.st_mtime_ns) == (given.st_size, given.st_mtime_ns)
        and not os.path.samestat(status, given)
    )


def _link(source: str, target: str, status: os.stat_result) -> None:
    os.link(source, target)
    if status.st_mode & stat.S_IWUSR:
        os.chmod(source, plain_mode(status) & ~stat.S_IWUSR)  # noqa: PTH101


def _link_or_copy(source: str, target: str, status: os.stat_result) -> None:
    try:
        _link(source, target, status)
    except OSError:
        copy_input(source, target, status)


def _draft(folder: Path) -> str:
    """A free name for a file on its way in. It is outside the folder, so a kill leaves nothing there."""
    draft = folder.with_name(f".{folder.name}.draft")
    draft.unlink(missing_ok=True)
    return str(draft)
