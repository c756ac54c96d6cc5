"""Total a week's orders by region."""

from collections import defaultdict
from datetime import timedelta
from decimal import Decimal
from random import Random

from office_tasks.suite.content import csv_text
from office_tasks.suite.instance import Instance
from office_tasks.suite.jobs._export import money, month_start, sorted_table, weighted
from office_tasks.suite.starter._data import firms
from office_tasks.suite.starter._job import Job

INSTRUCTION = """\
This week's orders are in orders.csv. Please total their amounts for each region, leaving out the orders \
that were cancelled. Save the result as region_totals.csv with the columns region and total, one row for \
each region in alphabetical order. Give each total as a plain number with two decimals."""
DRIFTS = ("totals row", "renamed column", "new status")
REGIONS = ("Central", "Coast", "East", "Highlands", "Islands", "North", "South", "West")


def generate(rng: Random, drift: str | None) -> Instance:
    start, first = month_start(rng), rng.randrange(10_000, 80_000)
    regions, customers = rng.sample(REGIONS, rng.randint(5, 7)), firms(rng, 60)
    statuses = {"shipped": 14, "pending": 4, "cancelled": 2}
    if drift == "new status":
        statuses |= {"cancelled by customer": 2, "on hold": 1}
    amount_name = "order_value" if drift == "renamed column" else "amount"
    rows: list[list[object]] = [["order_id", "date", "customer", "region", amount_name, "status"]]
    kept: dict[str, Decimal] = defaultdict(Decimal)
    everything: dict[str, Decimal] = defaultdict(Decimal)
    count = rng.randint(500, 900)
    for number in range(count):
        region, amount, status = rng.choice(regions), money(rng, 20, 2500), weighted(rng, statuses)
        day = start + timedelta(number * 7 // count)
        rows.append([f"SO-{first + number}", day, rng.choice(customers), region, f"${amount:,}", status])
        everything[region] += amount
        if not status.startswith("cancelled"):
            kept[region] += amount
    if drift == "totals row":
        rows.append(["", "", "", "TOTAL", f"${sum(everything.values()):,}", ""])
    job = Job(INSTRUCTION, {"orders.csv": csv_text(rows)}, "region_totals.csv")
    return sorted_table(job, "region,total", sorted(kept.items()), wrong=sorted(everything.items()))
