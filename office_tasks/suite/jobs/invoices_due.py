"""List the invoices that payments have not yet settled."""

from datetime import timedelta
from random import Random

from office_tasks.suite.content import csv_text
from office_tasks.suite.instance import Instance
from office_tasks.suite.jobs._export import money, month_start, sorted_table, untidy, weighted
from office_tasks.suite.starter._data import codes, firms, pick, shuffled
from office_tasks.suite.starter._job import Job

INSTRUCTION = """\
It is month end, and we need to know who still owes us. invoices.csv lists our invoices and payments.csv \
the money that has moved against them; an invoice may be paid in several parts. An invoice's balance is \
its amount less the net amount paid on it. Ignore void invoices. Write outstanding.csv with the columns \
invoice, customer and balance, one row for each invoice whose balance is above zero, sorted by invoice \
number. Spell invoice and customer as invoices.csv does, and give the balance as a plain number with two \
decimals."""
DRIFTS = ("refunds in brackets", "renamed column", "references without prefix")


def generate(rng: Random, drift: str | None) -> Instance:
    start = month_start(rng)
    customers = [name + pick(rng, "", " Ltd", ", Inc.") for name in firms(rng, 50)]
    invoices: list[list[object]] = [["invoice", "issued", "customer", "amount", "status"]]
    payments: list[list[object]] = []
    right, wrong = [], []
    for code in codes(rng, "INV", rng.randint(350, 550)):
        customer, amount = rng.choice(customers), money(rng, 100, 5000)
        issued, void = start + timedelta(rng.randrange(14)), rng.random() < 0.06
        invoices.append([code, issued, customer, amount, "void" if void else "issued"])
        part = money(rng, 10, 90)
        plans = {"in full": [amount], "in two": [part, amount - part], "in part": [part], "not yet": []}
        parts = [] if void else plans[weighted(rng, dict(zip(plans, (12, 4, 2, 2), strict=True)))]
        if drift == "refunds in brackets" and parts and rng.random() < 0.08:
            parts = [*parts, -money(rng, 1, 10)]
        for paid in parts:
            reference = code
            if drift == "references without prefix" and rng.random() < 0.2:
                reference = code.removeprefix("INV-")
            shown = f"({-paid})" if paid < 0 else paid
            payments.append([issued + timedelta(rng.randrange(14)), untidy(rng, reference), shown])
        if (balance := amount - sum(parts)) > 0:
            wrong.append([code, customer, balance])
            if not void:
                right.append(wrong[-1])
    header = ["paid_on", "invoice_ref" if drift == "renamed column" else "invoice", "amount"]
    by_day = sorted(shuffled(rng, payments), key=lambda row: str(row[0]))
    inputs = {"invoices.csv": csv_text(invoices), "payments.csv": csv_text([header, *by_day])}
    job = Job(INSTRUCTION, inputs, "outstanding.csv")
    return sorted_table(job, "invoice,customer,balance", right, wrong=wrong)
