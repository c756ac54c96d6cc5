"""What the verdicts on a family of components add up to. Imported verdicts are shown, and decide nothing."""

from sqlite3 import Connection

from case_library.records import TrackRecord

IDLE_LIMIT = 3


def tally(db: Connection, family: int | None, model: str | None, *, own: bool = False) -> TrackRecord:
    tried, helped, hurt, imported = db.execute(
        """SELECT count(*), total(verdict = 'helped'), total(verdict = 'hurt'), total(imported) FROM trials
           WHERE family = :family AND verdict IS NOT NULL
             AND (:model IS NULL OR model = :model) AND NOT (:own AND imported)""",
        {"family": family, "model": model, "own": own},
    ).fetchone()
    return TrackRecord(tried=tried, helped=helped, hurt=hurt, imported=imported)


def keeps_failing(db: Connection, family: int | None, model: str | None) -> bool:
    here = tally(db, family, model, own=True)
    in_vain = here.tried - here.helped
    if here.hurt >= max(2, here.helped + 1) or in_vain >= 4 * (here.helped + 1):
        return True
    if here.helped:
        return False
    # What does nothing for one model may help another, so only harm carries across models.
    anywhere = tally(db, family, None, own=True)
    return anywhere.hurt >= max(3, 2 * anywhere.helped + 1)


def standing(db: Connection, family: int, model: str | None) -> float:
    """Above zero for a good record: this model's if it has one, else that of all models."""
    record = tally(db, family, model, own=True)
    if not record.tried:
        record = tally(db, family, None, own=True)
    no_effect = record.tried - record.helped - record.hurt
    return (record.helped - 2 * record.hurt - no_effect / 2) / (record.tried + 1)


def dormant(db: Connection, family: int, model: str | None) -> bool:
    """Whether the latest warm starts all carried it for nothing. A new `helped` wakes it."""
    latest = db.execute(
        """SELECT idle FROM trials
           WHERE family = :family AND idle IS NOT NULL AND NOT imported AND (:model IS NULL OR model = :model)
           ORDER BY number DESC LIMIT :limit""",
        {"family": family, "model": model, "limit": IDLE_LIMIT},
    )
    return [idle for (idle,) in latest] == [True] * IDLE_LIMIT
