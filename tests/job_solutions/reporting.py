import json
import math
import re
from collections import Counter, defaultdict
from datetime import date
from fractions import Fraction

from job_solutions import number, records, solution, table


@solution({"email_address": "email", ",Y\n": ",yes\n"})
def member_mailing(files, naive):
    addresses = {
        row["email"] if naive else row["email"].strip().lower()
        for row in records(files["members.csv"])
        if (row["membership"], row["newsletter"]) == ("active", "yes")
    }
    return {"recipients.txt": sorted(addresses - {""})}


@solution({"team_name": "team", '"USD ': '"'})
def cloud_bill(files, naive):
    costs = Counter()
    for charge in json.loads(files["charges.json"]):
        team = charge["tags"].get("team", "unassigned")
        costs[team if naive else team.lower()] += number(str(charge["cost"]))
    return {"team_costs.csv": table("team cost", sorted(costs.items()))}


@solution({"unit_price": "price", r"(\d+),(\d\d) €": r"\1.\2", r"(?i)(hw)(\d)": r"\1-\2"})
def price_list(files, naive):
    prices = {
        row["sku"] if naive else row["sku"].strip().upper(): number(row["price"])
        for row in records(files["supplier.csv"])
        if row["price"]
    }
    rows = []
    for product in records(files["catalogue.csv"]):
        old = number(product["cost"])
        new = prices.get(product["sku"], old)
        if new != old and product["status"] != "discontinued":
            rows.append((product["sku"], old, new, new - old))
    return {"changes.csv": table("sku old_cost new_cost change", sorted(rows))}


@solution({" on resit": "", r"(\d\d)\.(\d\d)\.(\d{4})": r"\3-\2-\1"})
def safety_training(files, naive):
    passes = defaultdict(list)
    for attempt in records(files["Courses"]):
        if attempt["result"] == "passed":
            passes[attempt["staff_id"]].append(date.fromisoformat(attempt["taken_on"][:10]))
    due = []
    for person in records(files["Staff"]):
        days = passes[person["staff_id"]]
        last = max(days[-1:] if naive else days, default=None)
        visit = person["next_visit"][:10]
        if visit and (last is None or (date.fromisoformat(visit) - last).days > 365):
            due.append((person["staff_id"], person["name"], str(last or "never")))
    return {"due.xlsx": table("staff_id name last_passed", sorted(due))}


@solution({r"(\d)\.(\d{3})s\n": r"\1\2ms\n", r"/[0-9a-f-]{36}": "/1", "shop.example.com ": ""})
def api_latency(files, naive):
    times, failures = defaultdict(list), Counter()
    for words in map(str.split, files["access.log"].splitlines()):
        route = re.sub(r"/\d+(?![\w-])", "/:id", words[3] if naive else words[3].partition("?")[0])
        if route != "/health":
            times[route].append(int(words[-1].removesuffix("ms")))
            failures[route] += int(words[5]) >= 500
    rows = [
        (route, len(took), failures[route], sorted(took)[math.ceil(Fraction("0.95") * len(took)) - 1])
        for route, took in times.items()
    ]
    rows.sort(key=lambda row: (-row[3], row[0]))
    return {"routes.csv": table("route requests failures p95_ms", rows)}


@solution({r"\.example\.net": "", r"(\d\d)/(\d\d)/(\d{4})": r"\3-\2-\1", " with warnings": ""})
def backup_audit(files, naive):
    nights = {}
    for name, text in sorted(files.items()):
        if name.startswith("reports/"):
            done = re.findall(r"\| (\S+) \| completed \|", text)
            nights[text.split()[3]] = done if naive else [server.lower() for server in done]
    gaps = []
    for server in sorted(row["server"] for row in records(files["servers.csv"]) if row["state"] != "retired"):
        marks = "".join(" " if server in done else "x" for done in nights.values())
        if "xx" in marks:
            last = max((day for day, done in nights.items() if server in done), default=None)
            longest = max(map(len, marks.split()))
            gaps.append(
                {"server": server, "missed": marks.count("x"), "longest_gap": longest, "last_good": last}
            )
    return {"gaps.json": gaps}
