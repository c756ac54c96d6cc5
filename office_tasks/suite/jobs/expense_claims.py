"""Work out what to repay each employee from a folder of expense forms."""

from collections import defaultdict
from datetime import timedelta
from decimal import Decimal
from random import Random

from office_tasks.suite.content import csv_text, lines_text
from office_tasks.suite.instance import Instance
from office_tasks.suite.jobs._export import money, month_start, sorted_table, untidy, weighted
from office_tasks.suite.starter._data import codes, people
from office_tasks.suite.starter._job import Job

INSTRUCTION = """\
The claims folder holds this month's expense forms, one to a file. Some claims were sent in more than once \
under the same claim number: only the form with the latest submission date counts, and the claim is paid \
only if that form is approved. Each item is repaid up to the limit for its category in limits.csv, and a \
category that is not listed there is repaid in full. Write payouts.csv with the columns employee, claims \
(how many of that person's claims are paid) and payout (a plain number with two decimals), one row for \
each employee who is paid anything, sorted by the name as the forms spell it."""
DRIFTS = ("new date format", "renamed field", "totals row")
FORMS = 120
LIMITS = {"meals": (35, 40, 45), "hotel": (160, 180, 200), "taxi": (50, 60)}
USUAL_TOP = {"meals": 70, "hotel": 300, "taxi": 90, "flight": 1600, "supplies": 120}


def generate(rng: Random, drift: str | None) -> Instance:
    start, staff = month_start(rng), people(rng, 25)
    limits = {kind: Decimal(rng.choice(choices)) for kind, choices in LIMITS.items()}
    resent = rng.randint(15, 25)
    owners = {claim: rng.choice(staff) for claim in codes(rng, "EX", FORMS - resent)}
    twice = rng.sample(list(owners), resent)
    forms = []
    paid: dict[str, list[Decimal]] = defaultdict(list)
    every_form: dict[str, list[Decimal]] = defaultdict(list)
    for claim, employee in owners.items():
        # The days run into the next month, so a written-out date does not sort as text.
        days = sorted(rng.sample(range(20, 48), 2 if claim in twice else 1))
        for day in days:
            status = weighted(rng, {"approved": 8, "rejected": 1, "pending": 1})
            size = rng.randint(2, 6)
            items = [(kind, money(rng, 8, USUAL_TOP[kind])) for kind in rng.choices(list(USUAL_TOP), k=size)]
            sent = start + timedelta(day)
            lines = [
                f"Claim: {claim}",
                f"{'Claimant' if drift == 'renamed field' else 'Employee'}: {employee}",
                f"Submitted: {sent:%d/%m/%Y}" if drift == "new date format" else f"Submitted: {sent}",
                f"Status: {status}",
                "",
                "Items:",
                *(f"- {untidy(rng, kind)}: ${amount:,}" for kind, amount in items),
            ]
            if drift == "totals row":
                lines.append(f"- total: ${sum(amount for _, amount in items):,}")
            forms.append(lines_text(lines))
            if status == "approved":
                due = sum((min(amount, limits.get(kind, amount)) for kind, amount in items), Decimal("0.00"))
                every_form[employee].append(due)
                if day == days[-1]:
                    paid[employee].append(due)
    rng.shuffle(forms)
    inputs = {f"claims/form-{number:03}.txt": form for number, form in enumerate(forms, 1)}
    inputs["limits.csv"] = csv_text([("category", "limit_per_item"), *limits.items()])
    right, wrong = (
        [[employee, len(sums), sum(sums)] for employee, sums in sorted(dues.items())]
        for dues in (paid, every_form)
    )
    return sorted_table(Job(INSTRUCTION, inputs, "payouts.csv"), "employee,claims,payout", right, wrong=wrong)
