"""Split a month's cloud charges among teams."""

import json
from collections import defaultdict
from datetime import timedelta
from decimal import Decimal
from random import Random

from office_tasks.suite.instance import Instance
from office_tasks.suite.jobs._export import money, month_start, sorted_table
from office_tasks.suite.starter._data import pick
from office_tasks.suite.starter._job import Job

INSTRUCTION = """\
charges.json lists this month's charges from our cloud provider. Add up the cost for each team, going by \
the team tag on each charge, and put the charges that have no team under the name unassigned. Write \
team_costs.csv with the columns team and cost, one row for each team, in alphabetical order (unassigned \
included). Team names go in lower case, and costs as plain numbers with two decimals."""
DRIFTS = ("renamed field", "amounts as text")
TEAMS = ("analytics", "checkout", "data", "growth", "identity", "mobile", "platform", "search", "web")


def generate(rng: Random, drift: str | None) -> Instance:
    start, teams = month_start(rng), rng.sample(TEAMS, rng.randint(5, 8))
    charges = []
    costs: dict[str, Decimal] = defaultdict(Decimal)
    for _ in range(rng.randint(500, 900)):
        team, cost = rng.choice(teams) if rng.random() < 0.9 else None, money(rng, 1, 1300)
        tags = {"env": pick(rng, "prod", "staging", "dev")}
        if team:
            key = "team_name" if drift == "renamed field" and rng.random() < 0.4 else "team"
            tags[key] = team.title() if rng.random() < 0.15 else team
        charges.append(
            {
                "date": str(start + timedelta(rng.randrange(28))),
                "service": pick(rng, "compute", "storage", "database", "network", "queue"),
                "cost": f"USD {cost:,}" if drift == "amounts as text" else float(cost),
                "tags": tags,
            }
        )
        costs[team or "unassigned"] += cost
    listing = "[\n" + ",\n".join(f"  {json.dumps(charge)}" for charge in charges) + "\n]\n"
    right = sorted(costs.items())
    job = Job(INSTRUCTION, {"charges.json": listing}, "team_costs.csv")
    return sorted_table(job, "team,cost", right, wrong=[row for row in right if row[0] != "unassigned"])
