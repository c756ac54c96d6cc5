"""Cases to rows and back. A component's files are stored once, however many cases hold it."""

import json
from sqlite3 import Connection, DatabaseError
from typing import Any

from case_library import terms
from case_library.likeness import ADDED_SHARE, Shape, same_prose, shape_of
from case_library.records import Case, Component, Trial

_SHAPES_COMPARED = 300


def number_of(db: Connection, case_id: str) -> int | None:
    row = db.execute("SELECT number FROM cases WHERE id = ?", [case_id]).fetchone()
    return row[0] if row else None


def family_of(db: Connection, component: Component) -> int | None:
    """The number that a component shares with its near-duplicates; None if the library has none of them."""
    return _stored_family(db, component) or _alike_family(db, shape_of(component))


def insert(db: Connection, case: Case) -> bool:
    if number_of(db, case.id) is not None:
        return False
    body = case.model_dump(mode="json")
    for entry, component in zip(_component_entries(body), case.components, strict=True):
        entry["files"] = component.id
    words = sorted(terms.of_case(case))
    text = " ".join(words)
    number = db.execute(
        "INSERT INTO cases (id, terms, body) VALUES (?, ?, ?)",
        [case.id, text, json.dumps(body, ensure_ascii=False)],
    ).lastrowid
    db.execute("INSERT INTO case_index (rowid, terms) VALUES (?, ?)", [number, text])
    db.executemany(
        "INSERT INTO terms VALUES (?, 1) ON CONFLICT (term) DO UPDATE SET cases = cases + 1", zip(words)
    )
    families = {component.id: store(db, component) for component in case.components}
    db.executemany("INSERT INTO holdings VALUES (?, ?)", [(number, held) for held in families])
    # One trial a family: a case that tries a component twice is still one piece of evidence.
    for position, trial in sorted(enumerate(case.edits), key=lambda pair: _precedence(pair[1])):
        if not trial.component.files:
            continue  # an edit that only removes has nothing to track or offer
        verdict = trial.verdict if trial.counts else None
        family = families[trial.component.id]
        db.execute(
            "INSERT OR IGNORE INTO trials VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            [family, number, position, case.model, case.imported, trial.scope, verdict, _idle(trial)],
        )
    return True


def load(db: Connection, number: int) -> Case:
    (text,) = db.execute("SELECT body FROM cases WHERE number = ?", [number]).fetchone()
    query = "SELECT id, files FROM holdings JOIN components ON id = component WHERE number = ?"
    files = dict(db.execute(query, [number]))
    try:
        body = json.loads(text)
        for entry in _component_entries(body):
            entry["files"] = json.loads(files[entry["files"]])
        return Case.model_validate(body)
    except (ValueError, KeyError, TypeError) as error:
        raise DatabaseError("a case is unreadable") from error


def delete(db: Connection, number: int) -> None:
    (text,) = db.execute("SELECT terms FROM cases WHERE number = ?", [number]).fetchone()
    db.executemany("UPDATE terms SET cases = cases - 1 WHERE term = ?", zip(text.split()))
    db.execute("DELETE FROM terms WHERE cases = 0")
    db.execute("DELETE FROM cases WHERE number = ?", [number])
    db.execute("DELETE FROM components WHERE id NOT IN (SELECT component FROM holdings)")
    # An FTS5 delete only adds a tombstone, which spells out the deleted words once more.
    db.execute("INSERT INTO case_index (case_index) VALUES ('rebuild')")


def _component_entries(body: dict[str, Any]) -> list[dict[str, Any]]:
    return [*(trial["component"] for trial in body["edits"]), *body["adopted"]]


def _precedence(trial: Trial) -> tuple[bool, ...]:
    return not trial.counts, trial.verdict != "hurt", not trial.helped, not trial.carried


def _idle(trial: Trial) -> bool | None:
    """True if carried for nothing, False if of use, None if this trial does not tell."""
    if trial.helped or (trial.carried and trial.came_into_play):
        return False
    return True if trial.carried and trial.came_into_play is False else None


def _stored_family(db: Connection, component: Component) -> int | None:
    row = db.execute("SELECT family FROM components WHERE id = ?", [component.id]).fetchone()
    return row[0] if row else None


def _alike_family(db: Connection, shape: Shape) -> int | None:
    size = len(shape.words)
    rows = db.execute(
        """SELECT family, words FROM components WHERE rowid IN (
               SELECT rowid FROM components WHERE skeleton = ? AND size BETWEEN ? AND ?
               ORDER BY abs(size - ?), rowid DESC LIMIT ?)""",
        [shape.skeleton, size / (1 + ADDED_SHARE), size * (1 + ADDED_SHARE), size, _SHAPES_COMPARED],
    )
    return next((family for family, words in rows if same_prose(shape.words, words.split())), None)


def store(db: Connection, component: Component) -> int:
    if family := _stored_family(db, component):
        return family
    shape = shape_of(component)
    unused: int = db.execute("SELECT coalesce(max(family), 0) + 1 FROM components").fetchone()[0]
    family = _alike_family(db, shape) or unused
    files = json.dumps(component.files, ensure_ascii=False)
    db.execute(
        "INSERT INTO components VALUES (?, ?, ?, ?, ?, ?)",
        [component.id, family, shape.skeleton, len(shape.words), " ".join(shape.words), files],
    )
    return family
