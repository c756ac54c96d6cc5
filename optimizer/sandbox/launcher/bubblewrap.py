"""Confinement by bubblewrap: a private view of the files, the processes and the network."""

import os
import shutil
from pathlib import Path

from . import relay, tmp
from .job import MB, PRIVATE_FOLDERS, PRIVATE_MB, TMP, Job, is_within

BWRAP = shutil.which("bwrap")


def confine(job: Job) -> list[str]:
    if BWRAP is None:
        raise FileNotFoundError("bwrap is not on PATH")
    mounts = {path: ["--ro-bind", path, path] for path in job.readable}
    mounts |= {path: ["--bind", path, path] for path in job.writable}
    granted = list(mounts)
    for path in granted:
        # Mounting a folder again under a link's name would uncover what is hidden in it.
        if (real := os.path.realpath(path)) != path:
            is_shown = any(is_within(path, other) for other in granted if other != path)
            is_shown |= bool(job.tmp) and path.rpartition("/")[0] == TMP  # `tmp.prepare` makes this link.
            mounts[path] = [] if is_shown else ["--symlink", real, path]
    files = [path for path in job.hidden if Path(path).is_file()]
    mounts |= {path: ["--ro-bind", os.devnull, path] for path in files}
    covered = [path for path in job.hidden if path not in files]
    if job.tmp:
        covered += tmp.prepare(job)
        mounts[TMP] = ["--bind", job.tmp, TMP]
    mounts |= {path: ["--tmpfs", path] for path in covered}
    options = ["--unshare-all", "--die-with-parent", "--cap-drop", "ALL"]
    if job.network:
        options.append("--share-net")
    options += ["--proc", "/proc", "--dev", "/dev"]
    for folder in PRIVATE_FOLDERS:
        options += ["--size", str(PRIVATE_MB * MB), "--tmpfs", folder]
    for path in sorted(mounts):  # A folder before what lies inside it.
        options += mounts[path]
    for path in (*covered, "/proc", "/dev", os.sep):
        options += ["--remount-ro", path]
    argv = relay.start(job) if job.port and not job.network else job.argv
    return [BWRAP, *options, "--chdir", job.cwd, "--", *argv]
