"""Finding the cases nearest to a query, at a cost that hardly grows with the library.

Ranking every case that shares a common word is too slow in a large library. So FTS5 gathers a few hundred
candidates, by rare terms and by conjunctions of common ones, and only those are scored.
"""

import json
import math
from collections.abc import Iterable
from sqlite3 import Connection
from typing import NamedTuple

from case_library import terms

POSTINGS_RANKED = 3000
_TASK_SHARE = 0.65
_BY_RARE_TERMS = 200
_BY_CONJUNCTION = 60
_CONJUNCTION_SIZES = (12, 6, 4, 3, 2, 1)


class Match(NamedTuple):
    score: float
    number: int
    task: set[str]


def nearest(db: Connection, words: set[str], others: set[str], having: str | None = None) -> list[Match]:
    """Cases best first, then newest. The words of the task weigh more than the other terms."""
    words = words | terms.hashed(words)
    counts = _counts(db, {terms.EVERY_CASE} | words | others)
    total = counts.get(terms.EVERY_CASE, 0)
    weights: dict[str, float] = {}
    numbers: set[int] = set()
    for share, wanted in ((_TASK_SHARE, words), (1 - _TASK_SHARE, others)):
        rarity = {term: math.log(1 + total / counts[term]) for term in wanted & counts.keys()}
        whole = sum(rarity.values())
        weights |= {term: share * value / whole for term, value in rarity.items()}
        numbers |= _candidates(db, sorted((counts[term], term) for term in rarity), having)
    rows = db.execute(
        "SELECT number, terms FROM cases WHERE number IN (SELECT value FROM json_each(?))",
        [json.dumps(list(numbers))],
    )
    matches = []
    for number, stored in rows:
        task = terms.of_task(stored)
        shared = weights.keys() & stored.split()
        # A long description shares words with anything; favour the one that is mostly about the query.
        focus = 0.75 + 0.25 * len(task & shared) / max(len(task), 1)
        matches.append(Match(focus * math.fsum(weights[term] for term in shared), number, task))
    return sorted(matches, key=lambda match: (-match.score, -match.number))


def _counts(db: Connection, wanted: set[str]) -> dict[str, int]:
    query = "SELECT term, cases FROM terms WHERE term IN (SELECT value FROM json_each(?))"
    return dict(db.execute(query, [json.dumps(list(wanted))]))


def _candidates(db: Connection, rarest_first: list[tuple[int, str]], having: str | None) -> set[int]:
    def find(operator: str, wanted: Iterable[str], order: str, limit: int) -> set[int]:
        query = f" {operator} ".join(f'"{term}"' for term in wanted)
        rows = db.execute(
            f"SELECT rowid FROM case_index WHERE case_index MATCH ? ORDER BY {order} LIMIT ?",
            [f'({query}) AND "{having}"' if having else query, limit],
        )
        return {number for (number,) in rows}

    rare, common, postings = [], [], 0
    for count, term in rarest_first:
        postings += count
        if postings <= POSTINGS_RANKED:
            rare.append(term)
        else:
            common.append(term)
    found = find("OR", rare, "rank, rowid DESC", _BY_RARE_TERMS) if rare else set()
    for size in {min(size, len(common)) for size in _CONJUNCTION_SIZES} - {0}:
        found |= find("AND", common[:size], "rowid DESC", _BY_CONJUNCTION)
    return found
