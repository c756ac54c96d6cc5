"""Set a month's spending against the budget of each cost centre, in Excel."""

from datetime import timedelta
from decimal import Decimal
from random import Random

from office_tasks.suite.instance import Instance
from office_tasks.suite.jobs._export import money, month_start, sorted_table, weighted
from office_tasks.suite.starter._data import Table, codes, firms, shuffled
from office_tasks.suite.starter._job import Job, workbook_bytes

INSTRUCTION = """\
finance.xlsx has this month's budget for each cost centre on the Budget sheet, and the spending on the \
Ledger sheet. Please make variance.xlsx with one sheet and the columns cost_centre, budget, actual and \
variance. Actual is the sum of the centre's ledger entries, leaving out drafts, and variance is actual \
minus budget. Give one row for every cost centre in the budget, even if it spent nothing, sorted by cost \
centre code. Use plain numbers to two decimals, with no formulas and no totals row."""
DRIFTS = ("amounts as text", "reordered columns", "new status")


def generate(rng: Random, drift: str | None) -> Instance:
    start, suppliers = month_start(rng), firms(rng, 40)
    budgets = {centre: rng.randrange(80, 200) * 100 for centre in codes(rng, "CC", rng.randint(18, 26))}
    spending = rng.sample(list(budgets), len(budgets) - 2)
    statuses = {"posted": 18, "draft": 2, "accrued": 2 if drift == "new status" else 0}
    actual, with_drafts = dict.fromkeys(budgets, Decimal(0)), dict.fromkeys(budgets, Decimal(0))
    ledger: list[list[object]] = [["entry", "date", "cost_centre", "supplier", "amount", "status"]]
    for entry in codes(rng, "JE", rng.randint(400, 600)):
        centre, amount, status = rng.choice(spending), money(rng, 10, 1400), weighted(rng, statuses)
        shown = f"{amount:,} USD" if drift == "amounts as text" else float(amount)
        ledger.append(
            [entry, start + timedelta(rng.randrange(28)), centre, rng.choice(suppliers), shown, status]
        )
        with_drafts[centre] += amount
        if status != "draft":
            actual[centre] += amount
    if drift == "reordered columns":
        ledger = [[row[column] for column in (0, 1, 3, 2, 5, 4)] for row in ledger]
    plan: Table = [
        ["cost_centre", "budget"],
        *shuffled(rng, budgets.items()),
        ["Total", sum(budgets.values())],
    ]

    def variances(spent: dict[str, Decimal]) -> list[list[object]]:
        return [[centre, budget, spent[centre], spent[centre] - budget] for centre, budget in budgets.items()]

    inputs = {"finance.xlsx": workbook_bytes({"Budget": plan, "Ledger": ledger})}
    job = Job(INSTRUCTION, inputs, "variance.xlsx")
    header = "cost_centre,budget,actual,variance"
    return sorted_table(job, header, variances(actual), wrong=variances(with_drafts))
