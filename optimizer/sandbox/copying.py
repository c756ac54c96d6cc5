"""Copy folders for commands to work in. A copy shares nothing with its source.

Paths are strings here, because pathlib costs as much for each file as the copying does.
"""

import logging
import os
import shutil
import stat
from collections.abc import Callable
from pathlib import Path

from optimizer.errors import HarnessoptError, UsageError
from optimizer.sandbox.tree import Listing, is_safe, link_target, walk

Copier = Callable[[str, str, os.stat_result], None]
"""Makes the second path from the regular file at the first, whose status is given."""
_CHUNK = 1 << 20

logger = logging.getLogger(__name__)


class CopyError(HarnessoptError):
    """The file system refused a part of a copy."""


def plain_mode(status: os.stat_result) -> int:
    return 0o755 if status.st_mode & stat.S_IXUSR else 0o644


def is_shared(status: os.stat_result) -> bool:
    """Whether a regular file is one that `links` gave several names."""
    return status.st_nlink > 1 and stat.S_IMODE(status.st_mode) in (0o444, 0o555)


def copy_input(source: str, target: str, status: os.stat_result) -> None:
    """The copy is writable, even if the source is not."""
    _copy(source, target, status, plain_mode(status))


def copy_work(source: str, target: str, status: os.stat_result) -> None:
    """The copy has the mode that the agent gave the file, without the write protection of a shared one."""
    _copy(source, target, status, plain_mode(status) if is_shared(status) else stat.S_IMODE(status.st_mode))


def copy_inputs(source: Path | None, target: Path, copy: Copier = copy_input) -> None:
    """Fill `target` from a whole folder. A folder of the user's must go through `gather` instead."""
    copy_entries(source or target, dict(walk(source)) if source else {}, target, copy)


def copy_entries(root: Path, entries: Listing, target: Path, copy: Copier = copy_input) -> None:
    try:
        target.mkdir(parents=True, exist_ok=True)
        for name, status in entries.items():
            old, new = f"{root}/{name}", f"{target}/{name}"
            if not is_safe(root, name, status):
                logger.warning(
                    "Left out %s: it is a special file, or a link that leads out of the inputs.", old
                )
            elif stat.S_ISLNK(status.st_mode):
                Path(new).symlink_to(str(link_target(root, name)))
            elif not os.access(old, os.R_OK):
                raise UsageError(f"The input {old} cannot be read: permission denied.")
            elif stat.S_ISDIR(status.st_mode):
                Path(new).mkdir(exist_ok=True)
                Path(new).chmod(status.st_mode & 0o777 | stat.S_IRWXU)
            else:
                copy(old, new, status)
    except OSError as error:
        raise CopyError(f"Cannot copy {root} to {target}: {error}") from error


def _copy(source: str, target: str, status: os.stat_result, mode: int) -> None:
    """It fails if the target exists, since that could be a shared file."""
    with open(source, "rb", buffering=0) as old, open(target, "xb") as new:  # noqa: PTH123
        shutil.copyfileobj(old, new, min(status.st_size + 1, _CHUNK))
        new.flush()
        os.fchmod(new.fileno(), mode)
        os.utime(new.fileno(), ns=(status.st_atime_ns, status.st_mtime_ns))
