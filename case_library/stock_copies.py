"""Moving the track records of earlier stock guards to today's versions."""

import json
from sqlite3 import Connection, DatabaseError

from case_library import rows
from case_library.records import Component
from harness_components.upgrade import EARLIER

_VERSION = sum(map(len, EARLIER.values()))
"""Grows with each change to a stock guard. A library that has it was brought up to date."""


def outdated(db: Connection) -> list[tuple[str, Component]]:
    """The id of each stored component with an old guard, and what it is today."""
    if _is_current(db):
        return []
    stored = db.execute("SELECT id, files FROM components WHERE files LIKE '%guards/%'").fetchall()
    try:
        today = [(old, Component(name="", files=json.loads(files))) for old, files in stored]
    except ValueError as error:
        raise DatabaseError("a component is unreadable") from error
    return [(old, new) for old, new in today if new.id != old]


def upgrade(db: Connection) -> None:
    for old, new in outdated(db):
        (before,) = db.execute("SELECT family FROM components WHERE id = ?", [old]).fetchone()
        family = rows.store(db, new)
        db.execute(
            "UPDATE cases SET body = replace(body, :old, :new)"
            " WHERE number IN (SELECT number FROM holdings WHERE component = :old)",
            {"old": old, "new": new.id},
        )
        db.execute("UPDATE OR REPLACE holdings SET component = ? WHERE component = ?", [new.id, old])
        db.execute("DELETE FROM components WHERE id = ?", [old])
        # A case that tried two versions is still one piece of evidence.
        db.execute("UPDATE OR REPLACE trials SET family = ? WHERE family = ?", [family, before])
        db.execute("UPDATE components SET family = ? WHERE family = ?", [family, before])
    if not _is_current(db):
        db.execute(f"PRAGMA user_version = {_VERSION}")


def _is_current(db: Connection) -> bool:
    return bool(db.execute("PRAGMA user_version").fetchone()[0] >= _VERSION)
