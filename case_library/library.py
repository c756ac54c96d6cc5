"""The library of cases: archive, recall, track records, warm starts and upkeep."""

import builtins
import os
from collections.abc import Iterable
from pathlib import Path

from case_library import database, ranking, rows, terms, track_record, warm_start
from case_library.errors import LibraryError
from case_library.records import Case, Component, TrackRecord

_CHARACTERS_A_TOKEN = 3
_CASES_CONSIDERED = 40


class Library:
    """`path` is the database file or its folder; None means $HARNESSOPT_HOME or the user's data folder.

    Nothing is held open between calls. Any call may raise LibraryError.
    """

    def __init__(self, path: Path | None = None, read_only: bool = False) -> None:
        path = path or database.default_path()
        # Path.is_dir raises in a folder that may not be read; the first call will explain that.
        self.path = path / database.FILE_NAME if os.path.isdir(path) else path  # noqa: PTH112
        self.read_only = read_only

    def archive(self, case: Case) -> bool:
        """Store a case. False if its id is there already, or the library is read-only."""
        return not self.read_only and self.archive_all([case]) == 1

    def archive_all(self, cases: Iterable[Case]) -> int:
        """Store all the cases or none, and return how many were new."""
        self._require_writable()
        with database.writing(self.path) as db:
            return sum(rows.insert(db, case) for case in cases)

    def recall(self, description: str, signals: Iterable[str] = (), *, allowance_tokens: int) -> list[Case]:
        """The nearest cases by task and by signals, whose summaries together fit the allowance.

        Cases that teach nothing, or only what a nearer one does, are left out.
        """
        facets = terms.of_text(description), terms.of_signals(signals)
        room = allowance_tokens * _CHARACTERS_A_TOKEN
        recalled: dict[object, Case] = {}
        with database.reading(self.path) as db:
            for match in ranking.nearest(db, *facets, having=terms.TEACHES)[:_CASES_CONSIDERED]:
                case = rows.load(db, match.number)
                teaching = case.lesson, frozenset((t.component.id, t.verdict) for t in case.edits)
                if teaching not in recalled and (size := len(case.summary.encode())) <= room:
                    recalled[teaching] = case
                    room -= size
        return list(recalled.values())

    def record(self, component: Component, model: str | None = None) -> TrackRecord:
        with database.reading(self.path) as db:
            return track_record.tally(db, rows.family_of(db, component), model)

    def retired(self, component: Component, model: str | None = None) -> bool:
        """Whether the component keeps failing, and should no longer be offered to an editor."""
        with database.reading(self.path) as db:
            return track_record.keeps_failing(db, rows.family_of(db, component), model)

    def offered(self, cases: Iterable[Case], model: str | None = None) -> list[Component]:
        """What helped in these cases, or is a rewrite of what did, less near-duplicates and retired ones."""
        helped = [t.component for case in cases for t in case.edits if t.helped or t.rewritten]
        offers: dict[int, Component] = {}
        with database.reading(self.path) as db:
            for component in helped:
                if component.files and (family := rows.family_of(db, component)):
                    offers.setdefault(family, component)
            return [c for family, c in offers.items() if not track_record.keeps_failing(db, family, model)]

    def proven(self, description: str, model: str, limit: int = 6) -> list[Component]:
        """Components for a warm start, best first. Each one helped in a run of this library's own."""
        with database.reading(self.path) as db:
            return warm_start.choose(db, description, model, limit)

    def solved(self, jobs: Iterable[str], agent: str, model: str) -> list[Case]:
        """This library's own cases that solved all these jobs with nothing now retired, the latest first."""
        query = """SELECT number FROM case_index JOIN cases ON number = case_index.rowid
                   WHERE case_index MATCH ? AND json_extract(body, '$.agent') = ?
                     AND json_extract(body, '$.model') = ? ORDER BY number DESC LIMIT ?"""
        wanted = " AND ".join(f'"{term}"' for term in terms.of_jobs(jobs))
        with database.reading(self.path) as db:
            numbers = db.execute(query, [wanted, agent, model, _CASES_CONSIDERED]).fetchall()
            return [
                case
                for case in (rows.load(db, number) for (number,) in numbers)
                if not any(track_record.keeps_failing(db, rows.family_of(db, c), model) for c in case.adopted)
            ]

    def search(self, text: str, limit: int = 20) -> list[Case]:
        """Cases by the words of their task, signals, lesson and components' names and descriptions."""
        words = terms.of_text(text)
        with database.reading(self.path) as db:
            matches = ranking.nearest(db, words, terms.as_notes(words))
            return [rows.load(db, match.number) for match in matches[:limit]]

    def get(self, case_id: str) -> Case | None:
        with database.reading(self.path) as db:
            number = rows.number_of(db, case_id)
            return None if number is None else rows.load(db, number)

    def list(self, limit: int | None = None) -> list[Case]:
        """Cases, the latest first."""
        with database.reading(self.path) as db:
            query = "SELECT number FROM cases ORDER BY number DESC LIMIT ?"
            return [
                rows.load(db, number) for (number,) in db.execute(query, [-1 if limit is None else limit])
            ]

    def count(self) -> int:
        with database.reading(self.path) as db:
            return int(db.execute("SELECT count(*) FROM cases").fetchone()[0])

    def forget(self, case_id: str) -> bool:
        """Erase a case from the file, with its verdicts and the components that only it held."""
        self._require_writable()
        with database.writing(self.path) as db:
            if (number := rows.number_of(db, case_id)) is not None:
                rows.delete(db, number)
        # Also when the case is absent: an earlier call may have been stopped before this point.
        database.scrub(self.path)
        return number is not None

    def export(self, path: Path, cases: builtins.list[Case] | None = None) -> int:
        """Write these cases, or all, as versioned JSON, and return how many."""
        # Late, as in import_: its checks load YAML, which a search can spare.
        from case_library import exchange

        cases = self.list()[::-1] if cases is None else cases
        exchange.write(cases, path)
        return len(cases)

    def import_(self, path: Path) -> int:
        """Add an export's cases, marked as imported, and return how many were new. One bad case stops all."""
        from case_library import exchange

        return self.archive_all(exchange.read(path))

    def _require_writable(self) -> None:
        if self.read_only:
            raise LibraryError(f"The library {self.path} was opened read-only.")
