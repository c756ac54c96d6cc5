"""Add up cloud charges for each team by their team tag, and write a CSV of team and cost in alphabetical order, with untagged charges as unassigned."""
import csv
import json
import re
from collections import Counter, defaultdict
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path
from typing import Annotated

TEAM_KEYS = {"team", "teamname"}
FIELDS = {"date", "service", "cost", "tags", "id", "region", "description", "resource", "currency"}


def _key(k):
    return re.sub(r"[^a-z]", "", k.lower())


def _cost(value, n):
    if isinstance(value, (int, Decimal)) and not isinstance(value, bool):
        return Decimal(value)
    if isinstance(value, str) and re.fullmatch(r"-?\$?(\d+|\d{1,3}(,\d{3})+)(\.\d+)?", value.strip()):
        return Decimal(re.sub(r"[$,\s]", "", value))
    raise ValueError(f"Charge {n}: cannot read the cost {value!r}.")


def main(source: Annotated[Path, "the charges JSON"], out: Annotated[Path, "the CSV to write"]) -> str:
    source, out = Path(source), Path(out)
    if source.resolve() == out.resolve():
        raise ValueError("out must be the new file that the task names, not the source.")
    task = Path(".harness/task.md")
    if task.exists():
        words = task.read_text(encoding="utf-8").lower()
        if "unassigned" not in words or re.search(r"\b(average|descending|highest|largest|upper.?case|exclud\w+)\b", words):
            raise ValueError("This tool only totals all charges by team, A to Z, with unassigned. The task seems to ask for something else.")
    rows = json.loads(source.read_text(encoding="utf-8-sig"), parse_float=Decimal)
    if isinstance(rows, dict) and len(rows) == 1:
        (rows,) = rows.values()
    if not isinstance(rows, list) or not rows or not all(isinstance(r, dict) for r in rows):
        raise ValueError("Expected a list of charges.")
    totals, used, currencies, ids, other = defaultdict(Decimal), Counter(), set(), set(), set()
    for n, row in enumerate(rows, 1):
        row = {_key(k): v for k, v in row.items()}
        if unknown := set(row) - FIELDS - TEAM_KEYS:
            raise ValueError(f"Charge {n}: unknown fields {sorted(unknown)}.")
        if "id" in row:
            if row["id"] in ids:
                raise ValueError(f"Charge {n}: the id {row['id']!r} is repeated.")
            ids.add(row["id"])
        if row.get("currency"):
            currencies.add(str(row["currency"]).strip().upper())
        tags = row.get("tags") or {}
        if not isinstance(tags, dict):
            raise ValueError(f"Charge {n}: cannot read the tags {tags!r}.")
        names, rest = set(), set()
        for k, v in [*tags.items(), *((k, v) for k, v in row.items() if k in TEAM_KEYS)]:
            if _key(k) not in TEAM_KEYS:
                rest.add(_key(k))
            elif v is not None and not isinstance(v, str):
                raise ValueError(f"Charge {n}: cannot read the team {v!r}.")
            elif v and v.strip():
                names.add(" ".join(v.lower().split()))
                used[k] += 1
        if len(names) > 1:
            raise ValueError(f"Charge {n} names several teams: {sorted(names)}.")
        if not names:
            other |= rest - {"env", "environment", "region"}
        totals[names.pop() if names else "unassigned"] += _cost(row.get("cost"), n)
    if other:
        raise ValueError(f"Charges with no team tag have the tags {sorted(other)}; check whether one names the team.")
    if len(currencies) > 1:
        raise ValueError(f"Mixed currencies: {sorted(currencies)}.")
    if not used:
        raise ValueError("No charge has a team tag.")
    with out.open("w", newline="", encoding="utf-8") as f:
        w = csv.writer(f, lineterminator="\n")
        w.writerow(["team", "cost"])
        w.writerows((t, c.quantize(Decimal("0.01"), ROUND_HALF_UP) + 0) for t, c in sorted(totals.items()))
    return (
        f"Wrote {len(totals)} rows to {out.name}, from {len(rows)} charges totalling {sum(totals.values()):.2f}, "
        f"of which {totals.get('unassigned', 0):.2f} is unassigned. Tags read as the team: "
        + ", ".join(f"{k} ({c} charges)" for k, c in used.items()) + "."
    )
