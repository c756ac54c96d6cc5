"""The folder that a command sees as /tmp. What it is granted in the real /tmp is mounted inside."""

import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .job import TMP, Job, is_within


def granted(job: Job) -> list[str]:
    return [path for path in job.readable + job.writable if is_within(path, TMP)]


def prepare(job: Job) -> list[str]:
    """Make the folder and its mount points. Returns those that only lead to a granted path.

    The caller covers these with empty mounts, so that nothing is mounted by way of a path that an earlier
    command could have swapped for a link.

    Commands may share the folder, so they take turns here. A mount point that is already right stays,
    because removing it would take the mount away from a command that is running.
    """
    paths = granted(job)
    tops = {Path(*Path(path).parts[:3]) for path in paths}
    with _locked(Path(job.tmp).parent):
        _make_folder(Path(job.tmp))
        for top in tops:
            place = Path(job.tmp, top.name)
            if str(top) in paths and top.is_symlink():
                _make_link(place, Path(os.path.realpath(top)))
            elif top.is_dir():
                _make_folder(place)
            else:
                _make_file(place)
    return [str(top) for top in tops if str(top) not in paths]


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def _make_folder(path: Path) -> None:
    if path.is_symlink() or not path.is_dir():
        _remove(path)
        path.mkdir()


def _make_file(path: Path) -> None:
    if path.is_symlink() or not path.is_file():
        _remove(path)
        path.touch()


def _make_link(path: Path, target: Path) -> None:
    if not path.is_symlink() or path.readlink() != target:
        _remove(path)
        path.symlink_to(target)


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)
