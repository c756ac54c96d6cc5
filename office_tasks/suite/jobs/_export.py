"""What the recurring jobs share: the makings of an export, and the grading of a sorted table."""

from datetime import date
from decimal import Decimal
from random import Random

from office_tasks.suite.instance import Instance
from office_tasks.suite.starter._data import Table, pick
from office_tasks.suite.starter._job import Job


def month_start(rng: Random) -> date:
    return date(rng.randint(2024, 2026), rng.randint(1, 12), 1)


def money(rng: Random, low: int, high: int) -> Decimal:
    return Decimal(rng.randrange(low * 100, high * 100)).scaleb(-2)


def weighted(rng: Random, weights: dict[str, int]) -> str:
    return rng.choices(list(weights), list(weights.values()))[0]


def untidy(rng: Random, key: str) -> str:
    """The key as people type it: now and then in another case, or with a stray space."""
    return pick(rng, key.swapcase(), f"{key} ", f" {key}") if rng.random() < 0.15 else key


def sorted_table(job: Job, header: str, right: Table, *, wrong: Table) -> Instance:
    """`right` and `wrong` are the rows under the comma-separated `header`, in the order asked for."""
    names = header.split(",")
    return job.table([names, *right], wrong=[names, *wrong], candidates=[names, *right, *wrong], ordered=True)
