"""Compare a supplier's new price list with our catalogue."""

from decimal import Decimal
from random import Random

from office_tasks.suite.content import csv_text
from office_tasks.suite.instance import Instance
from office_tasks.suite.jobs._export import money, sorted_table, untidy
from office_tasks.suite.starter._data import codes, pick, shuffled
from office_tasks.suite.starter._job import Job

INSTRUCTION = """\
Our supplier has sent this month's prices in supplier.csv; what we pay now is the cost in catalogue.csv. \
Please list the products whose price has changed, up or down. Leave out products that we have \
discontinued, products that are in only one of the files, and those for which the supplier quotes no \
price. Write changes.csv with the columns sku, old_cost, new_cost and change (new minus old), sorted by \
sku. Spell the sku as the catalogue does, and give the figures as plain numbers with two decimals."""
DRIFTS = ("new number format", "renamed column", "codes without hyphen")


def generate(rng: Random, drift: str | None) -> Instance:
    catalogue: list[list[object]] = [["sku", "description", "cost", "status"]]
    quotes, right, wrong = [], [], []
    for sku in codes(rng, "HW", rng.randint(500, 800)):
        item = f"{pick(rng, 'Pump', 'Valve', 'Motor', 'Filter', 'Gauge')}, size {rng.randint(1, 40)}"
        old, dropped = money(rng, 20, 1800), rng.random() < 0.1
        step = Decimal(rng.randint(5, int(old * 10))).scaleb(-2) * pick(rng, 1, 1, -1)
        new = old + step if rng.random() < 0.2 else old
        ours, theirs, quoted = rng.random() < 0.95, rng.random() < 0.95, rng.random() < 0.95
        if ours:
            catalogue.append([sku, item, old, "discontinued" if dropped else "active"])
        if theirs:
            price = f"{new} €".replace(".", ",") if drift == "new number format" else f"€{new:,}"
            code = sku.replace("-", "") if drift == "codes without hyphen" and rng.random() < 0.3 else sku
            quotes.append([untidy(rng, code), item, price if quoted else ""])
        if ours and theirs and quoted and new != old:
            wrong.append([sku, old, new, new - old])
            if not dropped:
                right.append(wrong[-1])
    header = ["sku", "description", "unit_price" if drift == "renamed column" else "price"]
    inputs = {
        "catalogue.csv": csv_text(catalogue),
        "supplier.csv": csv_text([header, *shuffled(rng, quotes)]),
    }
    job = Job(INSTRUCTION, inputs, "changes.csv")
    return sorted_table(job, "sku,old_cost,new_cost,change", right, wrong=wrong)
