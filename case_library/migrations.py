"""The schema, as numbered steps. Append new steps; never change one that has been released."""

import sqlite3
from pathlib import Path

STEPS = {
    "001_cases": """
        CREATE TABLE cases (
            number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, terms TEXT NOT NULL, body TEXT NOT NULL);
        CREATE VIRTUAL TABLE case_index USING fts5(
            terms, content=cases, content_rowid=number, tokenize="ascii tokenchars '_'");
        CREATE TABLE terms (term TEXT PRIMARY KEY, cases INTEGER NOT NULL) WITHOUT ROWID;
        CREATE TABLE components (
            id TEXT PRIMARY KEY, family INTEGER NOT NULL, skeleton TEXT NOT NULL, size INTEGER NOT NULL,
            words TEXT NOT NULL, files TEXT NOT NULL);
        CREATE INDEX components_by_shape ON components (skeleton, size);
        CREATE INDEX components_by_family ON components (family);
        CREATE TABLE holdings (
            number INTEGER REFERENCES cases ON DELETE CASCADE, component TEXT REFERENCES components,
            PRIMARY KEY (number, component)) WITHOUT ROWID;
        CREATE INDEX holdings_by_component ON holdings (component);
        CREATE TABLE trials (
            family INTEGER, number INTEGER REFERENCES cases ON DELETE CASCADE, position INTEGER NOT NULL,
            model TEXT NOT NULL, imported INTEGER NOT NULL, scope TEXT NOT NULL, verdict TEXT, idle INTEGER,
            PRIMARY KEY (family, number)) WITHOUT ROWID;
        CREATE INDEX trials_by_case ON trials (number);
        CREATE INDEX trials_by_model ON trials (model, imported, verdict, scope, family);
    """,
}


def applied(db: sqlite3.Connection) -> set[str]:
    tables = {name for (name,) in db.execute("SELECT name FROM sqlite_master")}
    if "_sqlite_migrations" in tables:
        return {name for (name,) in db.execute("SELECT name FROM _sqlite_migrations")}
    if tables:
        raise sqlite3.DatabaseError("it holds another program's tables")
    return set()


def migrate(db: sqlite3.Connection, lock: Path, timeout: float) -> None:
    # Imported late: sqlite-utils loads pandas, half a second that a search should not pay.
    from filelock import FileLock
    from sqlite_utils import Database, Migrations

    migrations = Migrations("case_library")
    for name, script in STEPS.items():

        def step(database: Database, script: str = script) -> None:
            for statement in script.split(";"):
                database.execute(statement)

        migrations(name=name)(step)
    with FileLock(lock, timeout=timeout):
        db.execute("PRAGMA journal_mode = WAL").fetchall()
        with db:
            db.execute("BEGIN IMMEDIATE")
            migrations.apply(Database(db, execute_plugins=False))
