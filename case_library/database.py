"""Connections to the library's file: one for each operation, so threads and processes can share it."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from case_library import migrations, stock_copies
from case_library.errors import LibraryError, explained

FILE_NAME = "library.db"
WAIT_SECONDS = 30.0


def default_path() -> Path:
    if home := os.environ.get("HARNESSOPT_HOME"):
        return Path(home).expanduser() / FILE_NAME
    from platformdirs import user_data_path

    return user_data_path("harnessopt", appauthor=False) / FILE_NAME


@contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection]:
    """One consistent view. A library that does not exist reads as empty, and is not created."""
    with explained(path):
        if path.exists():
            with closing(_connect(path)) as db:
                if migrations.applied(db):
                    _upgrade(db, path)
                    db.execute("BEGIN")
                    with _up_to_date(db) as view:
                        yield view
                    return
        with closing(sqlite3.connect(":memory:")) as db:
            db.executescript("".join(migrations.STEPS.values()))
            yield db


@contextmanager
def writing(path: Path) -> Iterator[sqlite3.Connection]:
    """One transaction, which takes the write lock first: a read lock cannot wait to be upgraded."""
    with explained(path):
        if not path.exists():
            _create(path)
        with closing(_connect(path)) as db:
            _upgrade(db, path)
            with db:
                db.execute("BEGIN IMMEDIATE")
                stock_copies.upgrade(db)
                yield db


def scrub(path: Path) -> None:
    """Leave nothing of deleted rows in free pages or in the write-ahead log."""
    with explained(path), closing(_connect(path)) as db:
        db.execute("VACUUM")
        busy, _, _ = db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    if busy:
        raise LibraryError(
            f"The case is removed, but another process is reading {path}, so its text may remain in the "
            "file. Forget it again when that process has finished."
        )


@contextmanager
def _up_to_date(db: sqlite3.Connection) -> Iterator[sqlite3.Connection]:
    """Old stock guards are upgraded in a copy, since a library that is only read may be frozen."""
    if not stock_copies.outdated(db):
        yield db
        return
    with closing(sqlite3.connect(":memory:")) as copy:
        db.backup(copy)
        stock_copies.upgrade(copy)
        yield copy


def _create(path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    # SQLite makes the file, since closing any other handle to it would drop this process's locks.
    _connect(path).close()
    path.chmod(0o600)


def _connect(path: Path) -> sqlite3.Connection:
    db = sqlite3.connect(path, timeout=WAIT_SECONDS, isolation_level=None)
    db.execute("PRAGMA foreign_keys = ON")
    db.execute("PRAGMA synchronous = NORMAL")  # safe under WAL, and holds the write lock for less long
    db.execute("PRAGMA secure_delete = ON")
    return db


def _upgrade(db: sqlite3.Connection, path: Path) -> None:
    applied = migrations.applied(db)
    if applied - migrations.STEPS.keys():
        raise LibraryError(
            f"The library {path} was written by a newer version of harnessopt. "
            "Upgrade harnessopt, or set HARNESSOPT_HOME to another folder."
        )
    if migrations.STEPS.keys() - applied:
        migrations.migrate(db, path.with_name(f"{path.name}.lock"), WAIT_SECONDS)
