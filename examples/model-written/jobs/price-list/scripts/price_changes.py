"""List the products whose supplier price differs from the catalogue cost, as a CSV of sku, old_cost, new_cost and change. Leaves out discontinued, unmatched and unpriced products."""
import csv
import io
import re
from collections import Counter
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path
from typing import Annotated

SKU = {"sku", "productcode", "itemcode", "code"}
PRICE = {"price", "unitprice", "newprice", "cost", "unitcost"}
NO_PRICE = {"", "-", "n/a", "na", "poa", "tbc", "tbd", "on request"}


def _load(path):
    text = path.read_text(encoding="utf-8-sig").lstrip()
    sep = max(",;\t", key=text.split("\n")[0].count)
    rows = [[c.strip() for c in r] for r in csv.reader(io.StringIO(text), delimiter=sep) if "".join(r).strip()]
    if len(rows) < 2:
        raise ValueError(f"{path.name} has no products.")
    head = [re.sub(r"[^a-z]", "", h.lower()) for h in rows[0]]
    head = ["sku" if h in SKU else "price" if h in PRICE else h for h in head]
    if head.count("sku") != 1 or head.count("price") != 1 or set(head) - {"sku", "price", "status", "description", "name", "category"}:
        raise ValueError(f"{path.name}: expected one sku, one price or cost, and perhaps description and status; found {rows[0]}.")
    for r in rows[1:]:
        if len(r) != len(head) or not r[head.index("sku")]:
            raise ValueError(f"{path.name}: cannot read the row {r}.")
    return [dict(zip(head, r)) for r in rows[1:]]


def _money(text, currencies):
    if text.lower() in NO_PRICE:
        return None
    mark = r"[€$£]|EUR|USD|GBP"
    currencies.update({"EUR": "€", "USD": "$", "GBP": "£"}.get(m, m) for m in re.findall(mark, text))
    s = re.sub(mark + r"|\s", "", text)
    if re.fullmatch(r"(\d+|\d{1,3}(,\d{3})+)(\.\d{1,2})?", s):
        s = s.replace(",", "")
    elif re.fullmatch(r"(\d+|\d{1,3}(\.\d{3})+),\d{2}", s):
        s = s.replace(".", "").replace(",", ".")
    else:
        raise ValueError(f"Cannot read the price {text!r}.")
    return Decimal(s).quantize(Decimal("0.01"), ROUND_HALF_UP)


def _index(rows, currencies):
    found = {}
    for r in rows:
        item = (_money(r["price"], currencies), r.get("status", "").lower(), r["sku"])
        if found.setdefault(r["sku"].upper(), item)[:2] != item[:2]:
            raise ValueError(f"{r['sku']} is listed twice with different values.")
    return found


def main(catalogue: Annotated[Path, "CSV of our current costs"], supplier: Annotated[Path, "CSV of new prices"], out: Annotated[Path, "the CSV to write"]) -> str:
    catalogue, supplier, out = Path(catalogue), Path(supplier), Path(out)
    if len({p.resolve() for p in (catalogue, supplier, out)}) != 3:
        raise ValueError("Give three different files.")
    task = Path(".harness/task.md")
    if task.exists():
        words = task.read_text(encoding="utf-8").lower()
        if not all(w in words for w in ("old_cost", "new_cost", "discontinued")) or re.search(r"%|percent|more than|at least|descending|largest|old minus new", words):
            raise ValueError("This tool lists every changed price, by sku. The task seems to ask for something else.")
    a, b = _load(catalogue), _load(supplier)
    if "status" in b[0] and "status" not in a[0]:  # given the wrong way round
        a, b = b, a
    if "status" not in a[0] or "status" in b[0]:
        raise ValueError("Expected a status column in the catalogue only.")
    currencies = set()
    old, new = _index(a, currencies), _index(b, currencies)
    if len(currencies) > 1:
        raise ValueError(f"Mixed currencies: {sorted(currencies)}.")
    if not old.keys() & new.keys():
        raise ValueError("No sku is in both files.")
    loose = lambda keys: {re.sub(r"[\W_]", "", k) for k in keys}
    if near := loose(old.keys() - new.keys()) & loose(new.keys() - old.keys()):
        raise ValueError(f"Some skus differ only in punctuation: {sorted(near)[:5]}.")
    changes, n = [], Counter()
    for key in old.keys() & new.keys():
        (cost, status, sku), price = old[key], new[key][0]
        if status == "discontinued":
            n["discontinued"] += 1
        elif status != "active":
            raise ValueError(f"{sku}: unknown status {status!r}.")
        elif price is None:
            n["unpriced"] += 1
        elif cost is None:
            raise ValueError(f"{sku} has no cost in the catalogue.")
        elif price == cost:
            n["same"] += 1
        else:
            changes.append((sku, cost, price, price - cost))
    with out.open("w", newline="", encoding="utf-8") as f:
        csv.writer(f, lineterminator="\n").writerows([("sku", "old_cost", "new_cost", "change"), *sorted(changes)])
    up = sum(c[3] > 0 for c in changes)
    return (
        f"Wrote {len(changes)} price changes to {out.name} ({up} up, {len(changes) - up} down). "
        f"Left out: {n['same']} unchanged, {n['discontinued']} discontinued, {n['unpriced']} with no quoted price, "
        f"and {len(old.keys() ^ new.keys())} in only one file."
    )
