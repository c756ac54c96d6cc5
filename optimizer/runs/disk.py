"""A run folder that cannot be written, in words that name the fix."""

import errno
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from optimizer.errors import HarnessoptError
from optimizer.loop.records import REFERENCE
from optimizer.rollouts.folder import RunFolder
from optimizer.sandbox.copying import CopyError


class DiskError(HarnessoptError):
    """The run folder is full, or one of its databases is damaged."""


@contextmanager
def disk_errors(folder: RunFolder) -> Iterator[None]:
    try:
        yield
    except (OSError, CopyError) as error:
        # By its text, which is all that is kept of the errors in copying a tree.
        if not any(f"[Errno {number}]" in str(error) for number in (errno.ENOSPC, errno.EDQUOT)):
            raise
        raise DiskError(_no_room(folder, "is full")) from error
    except sqlite3.DatabaseError as error:
        # The low byte of an extended result code is its primary code.
        match getattr(error, "sqlite_errorcode", 0) & 0xFF:
            case sqlite3.SQLITE_FULL:
                raise DiskError(_no_room(folder, "is full")) from error
            case sqlite3.SQLITE_IOERR | sqlite3.SQLITE_CANTOPEN:
                raise DiskError(_no_room(folder, f"is full or failing ({error})")) from error
            case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_NOTADB:
                raise DiskError(
                    f"ledger.db or state/checkpoints.db in {folder.path} is damaged ({error}).{_kept(folder)}"
                ) from error
        raise


def _no_room(folder: RunFolder, trouble: str) -> str:
    if not folder.manifest_file.exists():
        return f"The disk of {folder.path} or of temporary files {trouble}. Free some space and start again."
    return (
        f"The disk of {folder.path} {trouble}. Free some space, then `harnessopt resume` it.{_kept(folder)}"
    )


def _kept(folder: RunFolder) -> str:
    files = folder.rollout_folder(REFERENCE) / "files"
    return f" The first attempt's work is in {files}." if folder.has_rollout(REFERENCE) else ""
