"""Text as index terms. A term holds only word characters, so no text can act as query syntax."""

import hashlib
import re
import sqlite3
from collections.abc import Iterable
from contextlib import closing

from case_library.records import Case

EVERY_CASE = "_case"
TEACHES = "_teaches"
HELPED_HERE = "_helped"
_SIGNAL = "_signal_"
_NOTE = "_note_"
_SOLVED = "_solved_"
_HASH = "h_"
_ALIKE_SHARE = 0.4
_MAX_CHARACTERS = 20_000
# Porter leaves "reconcile" and "reconciliation" apart; their first letters agree.
_STEM_LENGTH = 7
STOP_WORDS = re.compile(
    r"\b(a|about|all|also|an|and|any|are|as|at|be|been|but|by|can|do|does|each|for|from|has|have|how|i|if|in"
    r"|into|is|it|its|me|my|need|no|not|of|on|one|or|our|please|redacted|s|should|so|t|than|that|the|their|them"
    r"|then|there|these|they|this|to|was|we|were|what|when|where|which|who|will|with|would|you|your)\b",
    re.IGNORECASE,
)
_UNSPACED = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\u0e00-\u0e7f]{2,}")


def stems(text: str) -> list[str]:
    """The words of a text in order, folded and stemmed by SQLite's own tokenizer."""
    text = _UNSPACED.sub(lambda run: f" {' '.join(map(str.__add__, run[0], run[0][1:]))} ", text)
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE VIRTUAL TABLE text USING fts5(body, tokenize='porter unicode61')")
        db.execute("CREATE VIRTUAL TABLE words USING fts5vocab(text, instance)")
        db.execute("INSERT INTO text VALUES (?)", [re.sub(r"[\x00\ud800-\udfff]", " ", text)])
        return [word for (word,) in db.execute("SELECT term FROM words ORDER BY offset")]


def of_text(text: str) -> set[str]:
    words = stems(STOP_WORDS.sub(" ", text[:_MAX_CHARACTERS].replace("_", " ")))
    return {word[:_STEM_LENGTH] for word in words if not word.isdigit()}


def hashed(terms: Iterable[str]) -> set[str]:
    """Terms in a form that can be matched but not read. One that is hashed already stays as it is."""
    return {t if t.startswith(_HASH) else _HASH + hashlib.sha256(t.encode()).hexdigest()[:8] for t in terms}


def of_signals(signals: Iterable[str]) -> set[str]:
    return {_SIGNAL + re.sub(r"[\W_]+", "_", signal.lower()) for signal in signals}


def as_notes(words: Iterable[str]) -> set[str]:
    """Words of a lesson or a component, kept apart so that they never make two tasks look alike."""
    return {_NOTE + word for word in words}


def of_jobs(jobs: Iterable[str]) -> set[str]:
    return {_SOLVED + job for job in jobs}


def of_case(case: Case) -> set[str]:
    notes = [case.lesson, *case.signals, *(f"{c.name} {c.description}" for c in case.components)]
    hashes = {word for word in case.keywords if re.fullmatch(rf"{_HASH}\w+", word)}
    words = of_text(" ".join([case.domain, case.description, *sorted(set(case.keywords) - hashes)]))
    found = {EVERY_CASE} | words | (hashes - hashed(words)) | of_signals(case.signals)
    if case.lesson or any(trial.counts or trial.rewritten for trial in case.edits):
        found.add(TEACHES)
    if not case.imported and any(trial.helped for trial in case.edits):
        found.add(HELPED_HERE)
    if not case.imported and case.solution:
        found |= of_jobs(case.solution.jobs)
    return found | as_notes(of_text(" ".join(notes)))


def of_task(stored: str) -> set[str]:
    """Of a case's stored terms, those that say what its task is."""
    return {term for term in stored.split() if term[0] != "_"}


def alike(one: set[str], other: set[str]) -> bool:
    """Whether two tasks are similar. One may be a long instruction and the other a short description."""
    shorter, longer = sorted((len(one), len(other)))
    return len(hashed(one) & hashed(other)) >= max(shorter * _ALIKE_SHARE, min(3, longer), 1)
