"""The folder that a command sees as /tmp. What it is granted in the real /tmp is mounted inside."""

import os
import shutil
from pathlib import Path

from .job import TMP, Job, is_within


def granted(job: Job) -> list[str]:
    return [path for path in job.readable + job.writable if is_within(path, TMP)]


def prepare(job: Job) -> list[str]:
    """Make the folder and its mount points. Returns those that only lead to a granted path.

    The caller covers these with empty mounts, so that nothing is mounted by way of a path that an earlier
    command could have swapped for a link.
    """
    paths = granted(job)
    _make_folder(Path(job.tmp))
    tops = {Path(*Path(path).parts[:3]) for path in paths}
    for top in tops:
        place = Path(job.tmp, top.name)
        if str(top) in paths and top.is_symlink():
            _remove(place)
            place.symlink_to(os.path.realpath(top))
        elif top.is_dir():
            _make_folder(place)
        else:
            _remove(place)
            place.touch()
    return [str(top) for top in tops if str(top) not in paths]


def _make_folder(path: Path) -> None:
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        path.mkdir(exist_ok=True)


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)
