"""List and open the files of a folder that nobody vouches for."""

import os
import posixpath
import stat
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import BinaryIO

Listing = dict[str, os.stat_result]
"""Relative POSIX paths, each with the status of the entry itself and not of what it links to."""
Keep = Callable[[str, bool], bool]
_CHUNK = 1 << 18
_CAUTIOUSLY = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK


def walk(root: Path, keep: Keep | None = None) -> Iterator[tuple[str, os.stat_result]]:
    """Entries for which `keep(name, is_folder)` holds, a folder before its content. Follows no link."""
    for name, entry in _scan(root, keep):
        try:
            status = entry.stat(follow_symlinks=False)
        except OSError:
            continue
        yield name, status


def regular_files(root: Path, keep: Keep | None = None) -> list[str]:
    """Their names alone, which is several times quicker than `walk`."""
    return [name for name, entry in _scan(root, keep) if entry.is_file(follow_symlinks=False)]


def _scan(root: Path, keep: Keep | None) -> Iterator[tuple[str, os.DirEntry[str]]]:
    waiting = [""]
    while waiting:
        prefix = waiting.pop()
        with suppress(OSError), os.scandir(f"{root}/{prefix}") as entries:
            for entry in entries:
                name, is_folder = prefix + entry.name, entry.is_dir(follow_symlinks=False)
                if keep is None or keep(name, is_folder):
                    yield name, entry
                    if is_folder:
                        waiting.append(name + "/")


def link_target(root: Path, name: str) -> str | None:
    """The link's target as a relative path that holds in any copy of `root`; None if it leads outside."""
    root = root.resolve()
    link = root / name
    try:
        target = os.path.realpath(link, strict=True)
    except FileNotFoundError:
        target = os.path.realpath(link)
    except OSError:  # A loop, or too long a path to tell where it ends.
        return None
    if not Path(target).is_relative_to(root):
        return None
    written = str(link.readlink())
    is_plain = written == posixpath.normpath(written) and written.count("../") <= name.count("/")
    return written if is_plain and not written.startswith("/") else os.path.relpath(target, link.parent)


def is_safe(root: Path, name: str, status: os.stat_result) -> bool:
    if stat.S_ISLNK(status.st_mode):
        return link_target(root, name) is not None
    return stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)


def open_regular(path: Path | str) -> BinaryIO:
    """Fails on a link, and does not wait on a FIFO."""
    descriptor = os.open(path, _CAUTIOUSLY)
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise OSError(f"{path} is not a regular file")
    return os.fdopen(descriptor, "rb")


def same_bytes(one: str, other: str, size: int) -> bool:
    """Compare two regular files of this size. File objects would double the time for a small one."""
    with ExitStack() as stack:
        stack.callback(os.close, first := os.open(one, _CAUTIOUSLY))
        stack.callback(os.close, second := os.open(other, _CAUTIOUSLY))
        while size and (chunk := os.read(first, min(size, _CHUNK))) and chunk == os.read(second, len(chunk)):
            size -= len(chunk)
    return not size
