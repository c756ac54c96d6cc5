"""The folder that a command sees as /tmp. What it is granted in the real /tmp is mounted inside."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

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
    tops = {"/".join(path.split("/")[:3]) for path in paths}
    with _locked(os.path.dirname(job.tmp)):
        _make_folder(job.tmp)
        for top in tops:
            place = os.path.join(job.tmp, os.path.basename(top))
            if top in paths and os.path.islink(top):
                _make_link(place, os.path.realpath(top))
            elif os.path.isdir(top):
                _make_folder(place)
            else:
                _make_file(place)
    return [top for top in tops if top not in paths]


@contextmanager
def _locked(folder: str) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def _make_folder(path: str) -> None:
    if os.path.islink(path) or not os.path.isdir(path):
        _remove(path)
        os.mkdir(path)


def _make_file(path: str) -> None:
    if os.path.islink(path) or not os.path.isfile(path):
        _remove(path)
        os.close(os.open(path, os.O_CREAT, 0o666))


def _make_link(path: str, target: str) -> None:
    if not os.path.islink(path) or os.readlink(path) != target:
        _remove(path)
        os.symlink(target, path)


def _remove(path: str) -> None:
    if os.path.isdir(path) and not os.path.islink(path):
        import shutil

        shutil.rmtree(path)
    with suppress(FileNotFoundError):
        os.unlink(path)
