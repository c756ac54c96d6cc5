"""Give a rollout its own copy of the run's inputs."""

import logging
import os
import shutil
import stat
from pathlib import Path

from optimizer.errors import HarnessoptError, UsageError
from optimizer.sandbox.tree import Listing, is_safe, link_target, walk

MAX_FILES = 200_000
MAX_GB = 5

logger = logging.getLogger(__name__)


def copy_inputs(source: Path | None, workspace: Path) -> None:
    """Fill `workspace` with a writable copy of a whole folder. The user's own go through `gather` first."""
    copy_entries(source or workspace, dict(walk(source, lambda *_: True)) if source else {}, workspace)


def copy_entries(root: Path, entries: Listing, target: Path) -> None:
    try:
        target.mkdir(parents=True, exist_ok=True)
        for name, status in entries.items():
            _copy_entry(root, name, status, target)
    except OSError as error:
        raise HarnessoptError(f"Cannot copy {root} to {target}: {error}") from error


def check_size(source: Path, files: int, size: int) -> None:
    if files > MAX_FILES or size > MAX_GB * 2**30:
        raise UsageError(
            f"{source} holds more than {MAX_FILES:,} files or {MAX_GB} GB, and each rollout gets a copy. "
            "Give a smaller folder, and show the rest read-only with --mount."
        )


def _copy_entry(root: Path, name: str, status: os.stat_result, workspace: Path) -> None:
    original, copy = root / name, workspace / name
    if not is_safe(root, name, status):
        logger.warning("Left out %s: it is a special file, or a link that leads out of the inputs.", original)
    elif stat.S_ISLNK(status.st_mode):
        copy.symlink_to(str(link_target(root, name)))
    elif not os.access(original, os.R_OK):
        raise UsageError(f"The input {original} cannot be read: permission denied.")
    elif stat.S_ISDIR(status.st_mode):
        copy.mkdir(exist_ok=True)
    else:
        shutil.copyfile(original, copy)
        copy.chmod(0o755 if status.st_mode & stat.S_IXUSR else 0o644)
        os.utime(copy, ns=(status.st_atime_ns, status.st_mtime_ns))
