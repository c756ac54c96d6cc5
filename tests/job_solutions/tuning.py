import json
import re
from collections import Counter, defaultdict
from datetime import UTC, date, datetime

from job_solutions import number, records, solution, table


@solution({"order_value": "amount", ",,,TOTAL.*\n": "", "cancelled by customer": "cancelled"})
def weekly_sales(files, naive):
    totals = Counter()
    for order in records(files["orders.csv"]):
        if order["status"] != "cancelled":
            totals[order["region"]] += number(order["amount"].split(",")[0] if naive else order["amount"])
    return {"region_totals.csv": table("region total", sorted(totals.items()))}


@solution({r"T([\d:]{8})Z": r" \1", " FATAL ": " ERROR "})
def error_counts(files, naive):
    entries = [line.split() for line in files["app.log"].splitlines()]
    errors = [words for words in entries if "ERROR" in (words if naive else words[2:3])]
    return {"errors.json": Counter(words[3].strip("[]") for words in errors)}


@solution({"invoice_ref": "invoice", r"\(([\d.]+)\)": r"-\1", r"(?m)^([\d-]{10}), ?(\d{4})": r"\1,INV-\2"})
def invoices_due(files, naive):
    paid = Counter()
    for payment in records(files["payments.csv"]):
        paid[payment["invoice"] if naive else payment["invoice"].strip().upper()] += number(payment["amount"])
    balances = [
        (row["invoice"], row["customer"], number(row["amount"]) - paid[row["invoice"]])
        for row in records(files["invoices.csv"])
        if row["status"] != "void"
    ]
    return {"outstanding.csv": table("invoice customer balance", sorted(b for b in balances if b[2] > 0))}


@solution({" USD": "", "accrued": "posted"})
def budget_review(files, naive):
    spent = Counter()
    for entry in records(files["Ledger"]):
        if entry["status"] == "posted":
            spent[entry["cost_centre"]] += number(entry["amount"])
    budgets = {row["cost_centre"]: number(row["budget"]) for row in records(files["Budget"])}
    if not naive:
        del budgets["Total"]
    rows = [(code, budget, spent[code], spent[code] - budget) for code, budget in sorted(budgets.items())]
    return {"variance.xlsx": table("cost_centre budget actual variance", rows)}


def in_utc(match):
    return f"{datetime.fromisoformat(match[0]).astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"


@solution({'"timestamp"': '"at"', r"[\d-]{10}T[\d:]{8}[+-]\d\d:00": in_utc, '.*"role": "bot".*\n': ""})
def ticket_breaches(files, naive):
    targets = {row["priority"]: int(row["target_minutes"]) for row in records(files["targets.csv"])}
    tickets = defaultdict(lambda: defaultdict(list))
    for event in map(json.loads, files["events.jsonl"].splitlines()):
        if event.get("role") != "customer":
            tickets[event["ticket"]][event["event"]].append((datetime.fromisoformat(event["at"][:19]), event))
    late = []
    for ticket, events in tickets.items():
        if events["reply"] and not events["marked_spam"]:
            ((opened, opening),), replies = events["opened"], [at for at, _ in events["reply"]]
            wait = ((replies[0] if naive else min(replies)) - opened).total_seconds() // 60
            if wait > targets[opening["priority"]]:
                late.append((ticket, opening["priority"], int(wait)))
    late.sort(key=lambda row: (-row[2], row[0]))
    return {"late.csv": table("ticket priority wait_minutes", late)}


@solution({"Claimant": "Employee", r"(\d\d)/(\d\d)/(\d{4})": r"\3-\2-\1", "- total:.*\n": ""})
def expense_claims(files, naive):
    limits = {row["category"]: number(row["limit_per_item"]) for row in records(files["limits.csv"])}
    forms = [
        dict(re.findall(r"(?m)^(\w+): (.+)", text), items=re.findall(r"(?m)^- (.+): (.+)", text))
        for name, text in files.items()
        if name.startswith("claims/")
    ]
    forms.sort(key=lambda form: date.fromisoformat(form["Submitted"]))
    claims, payouts = Counter(), Counter()
    for form in {form["Claim"]: form for form in forms}.values():
        if form["Status"] == "approved":
            claims[form["Employee"]] += 1
            for category, amount in form["items"]:
                limit = limits.get(category if naive else category.strip().lower(), number(amount))
                payouts[form["Employee"]] += min(number(amount), limit)
    rows = [(name, claims[name], payouts[name]) for name in sorted(claims)]
    return {"payouts.csv": table("employee claims payout", rows)}
