"""The record of every model call. It also keeps the replies, so that no finished call is paid for twice."""

import asyncio
import json
import sqlite3
import time
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import sqlite_utils
from pydantic import BaseModel

from optimizer.errors import UsageError
from optimizer.models.model import Reply, Usage

_VERSION = 2
_FIRST_COLUMNS = {
    "id": int,
    "key": str,
    "role": str,
    "stage": str,
    "model": str,
    "state": str,  # sent, done, failed, refused by the budget, or lost with no answer
    "input": int,
    "cached": int,
    "output": int,
    "reasoning": int,
    "estimated": int,
    "shared": int,  # made for another arm of a study, and billed here as if alone
    "usd": float,
    "started": float,
    "seconds": float,
    "parameters": str,
    "error": str,
    "reply": str,
}
_migrations = sqlite_utils.Migrations("ledger")


@_migrations(name="001_calls")
def _create_calls(db: sqlite_utils.Database) -> None:
    """Version 1 made this table without recording a migration."""
    db.table("calls").create(_FIRST_COLUMNS, pk="id", if_not_exists=True).create_index(
        ["key"], if_not_exists=True
    )


@_migrations(name="002_request")
def _add_request(db: sqlite_utils.Database) -> None:
    db.table("calls").add_column("request", str)
    db.execute("pragma user_version = 2")


@_migrations(name="003_held")
def _add_held(db: sqlite_utils.Database) -> None:
    """The most that a call could cost. A reader of version 2 can do without it, so the version stays."""
    db.table("calls").add_missing_columns([{"held_tokens": 0, "held_usd": 0.0}])


@dataclass(frozen=True)
class CallTag:
    key: str
    """Names the call within its run, the same way each time that the run is resumed."""
    role: str
    stage: str

    def under(self, name: str | int) -> "CallTag":
        return CallTag(f"{self.key}/{name}", self.role, self.stage)


class Tokens(BaseModel, frozen=True):
    total: int = 0
    input: int = 0
    output: int = 0
    cached: int = 0
    reasoning: int = 0
    by_role: dict[str, int] = {}
    by_stage: dict[str, int] = {}
    calls: int = 0
    estimated_calls: int = 0
    lost_calls: int = 0
    """Calls that timed out or were interrupted. The provider may bill them; they are not in the total."""
    lost_tokens: int = 0
    lost_usd: float = 0.0
    """What was held back for the lost calls, and counts against a budget."""


Bill = tuple[Tokens, float | None]
"""Tokens and dollars. The dollars are None if any price is unknown."""


def total_bill(bills: Sequence[Bill]) -> Bill:
    counts: Counter[str] = Counter()
    by_role: Counter[str] = Counter(agent=0, editor=0)
    by_stage: Counter[str] = Counter()
    for tokens, _ in bills:
        counts.update(tokens.model_dump(exclude={"by_role", "by_stage"}))
        by_role.update(tokens.by_role)
        by_stage.update(tokens.by_stage)
    prices = [usd for _, usd in bills]
    usd = None if None in prices else sum(filter(None, prices), 0.0)
    return Tokens(**counts, by_role=by_role, by_stage=by_stage), usd


class Ledger:
    def __init__(self, path: Path) -> None:
        # `open_ledger` opens and closes it in other threads than the one that uses it.
        self._db = sqlite_utils.Database(sqlite3.connect(path, check_same_thread=False))
        if self._db.execute("pragma user_version").fetchone()[0] > _VERSION:
            raise UsageError(f"{path} was written by a newer harnessopt; upgrade to open it")
        # An unread answer blocks the next commit while a profiler, such as Dask's, keeps its cursor alive.
        self._db.execute("pragma journal_mode = wal").fetchall()
        self._db.execute("pragma synchronous = normal")
        self._calls = self._db.table("calls")
        if not self._calls.exists():
            self.migrate()

    def migrate(self) -> None:
        """Needed before calls are booked or replayed. An old ledger that is only read stays as it is."""
        _migrations.apply(self._db)

    def close(self) -> None:
        self._db.close()

    def mark_lost(self) -> None:
        """Only the process that holds the run may call this."""
        with self._db.atomic():
            self._db.execute("update calls set state = 'lost' where state = 'sent'")

    def reply_to(self, key: str, request: str) -> Reply | None:
        """`request` is a digest. A row that has none, being old or adopted, matches by its key alone."""
        row = self._db.execute(
            "select reply from calls where key = ? and state = 'done' and (request = ? or request is null) "
            "order by id desc",
            [key, request],
        ).fetchone()
        return Reply.model_validate(json.loads(row[0])) if row else None

    def open_call(
        self, tag: CallTag, model: str, request: str, parameters: dict[str, Any], held: Usage
    ) -> int:
        row = {**vars(tag), "model": model, "request": request, "state": "sent", "started": time.time()}
        row |= {"held_tokens": held.input + held.output, "held_usd": held.usd}
        return self._insert({**row, "parameters": json.dumps(parameters)})

    def close_call(self, call: int, seconds: float, outcome: Reply | str, *, lost: bool = False) -> None:
        """The outcome is the reply, or the text of the error."""
        fields: dict[str, Any]
        if isinstance(outcome, str):
            fields = {"state": "lost" if lost else "failed", "error": outcome}
        else:
            fields = {
                "state": "done",
                "reply": json.dumps(outcome.model_dump()),
                **outcome.usage.model_dump(),
            }
        changes = ", ".join(f"{name} = ?" for name in ("seconds", *fields))
        self._db.execute(f"update calls set {changes} where id = ?", [seconds, *fields.values(), call])

    def refuse(self, tag: CallTag, model: str) -> None:
        self._insert({**vars(tag), "model": model, "state": "refused", "started": time.time()})

    def _insert(self, row: dict[str, Any]) -> int:
        """Plain SQL, here and in `close_call`, since sqlite-utils reads the table's layout for each row."""
        statement = f"insert into calls ({', '.join(row)}) values ({', '.join('?' * len(row))})"
        return int(self._db.execute(statement, list(row.values())).lastrowid or 0)

    def has_refusal(self) -> bool:
        return self._calls.count_where("state = 'refused'") > 0

    def rows(self, under: str = "", holding: str = "") -> list[dict[str, Any]]:
        """Every call, or those whose key lies under the given one and holds the given text."""
        prefix = f"{under}/" if under else ""
        where = "substr(key, 1, ?) = ? and instr(key, ?)"
        return list(self._calls.rows_where(where, [len(prefix), prefix, holding], order_by="id"))

    def adopt(self, rows: list[dict[str, Any]]) -> None:
        """Book the finished calls of another run here too.

        They lose their digests: retracing them runs the tools again, whose output may hold a time or a path.
        """
        booked = {row["key"] for row in self._calls.rows_where("state = 'done'", select="key")}
        new = [row for row in rows if row["state"] == "done" and row["key"] not in booked]
        self._calls.insert_all({**row, "id": None, "shared": 1, "request": None} for row in new)

    def bill(self, under: str = "", holding: str = "") -> Bill:
        """For the calls that `rows` gives."""
        rows = self.rows(under, holding)
        done, lost = ([row for row in rows if row["state"] == state] for state in ("done", "lost"))
        by_role: Counter[str] = Counter(agent=0, editor=0)
        by_stage: Counter[str] = Counter()
        for row in done:
            by_role[row["role"]] += row["input"] + row["output"]
            by_stage[row["stage"]] += row["input"] + row["output"]
        tokens = Tokens(
            total=by_role.total(),
            **{kind: sum(row[kind] for row in done) for kind in ("input", "output", "cached", "reasoning")},
            by_role=by_role,
            by_stage=by_stage,
            calls=len(done),
            estimated_calls=sum(row["estimated"] for row in done),
            lost_calls=len(lost),
            lost_tokens=sum(row.get("held_tokens") or 0 for row in lost),
            lost_usd=sum(row.get("held_usd") or 0 for row in lost),
        )
        prices = [row["usd"] for row in done]
        return tokens, None if None in prices else sum(prices)


@asynccontextmanager
async def open_ledger(path: Path) -> AsyncIterator[Ledger]:
    """Making a ledger and closing it both wait for the disk, which must not hold up other runs."""
    ledger = await asyncio.to_thread(Ledger, path)
    try:
        yield ledger
    finally:
        await asyncio.to_thread(ledger.close)
