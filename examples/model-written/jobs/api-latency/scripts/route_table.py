"""Make the performance table from an access log: a CSV of route, requests, failures and p95_ms, slowest first, without health checks."""
import csv
import re
from collections import Counter, defaultdict
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path
from typing import Annotated

LINE = re.compile(r'[^"]*"[A-Z]+ (?:https?://[^/\s]+)?(/\S*)(?: HTTP/[\d.]+)?" (\d{3}) (?:.*[\s=])?(\d+(?:\.\d+)?) ?(ms|s|us|µs)')
UNITS = {"ms": 1, "s": 1000, "us": Decimal("0.001"), "µs": Decimal("0.001")}
# Numbers, UUIDs, long hex strings, ULIDs and prefixed record numbers.
ID = re.compile(r"\d+|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?=.*\d)([0-9a-f]{8,}|[0-9a-z]{26})|[a-z]{1,5}[-_]?\d{4,}", re.I)
WORD = re.compile(r"[a-z_.-]*|v\d+|oauth2|2fa", re.I)


def _route(path, n):
    parts = (re.split(r"[?#]", path)[0].rstrip("/") or "/").split("/")
    for p in parts:
        if not ID.fullmatch(p) and not WORD.fullmatch(p):
            raise ValueError(f"Line {n}: cannot tell whether {p!r} in {path} identifies a record.")
    return "/".join(":id" if ID.fullmatch(p) else p for p in parts)


def main(source: Annotated[Path, "the access log"], out: Annotated[Path, "the CSV to write"]) -> str:
    source, out = Path(source), Path(out)
    if source.resolve() == out.resolve():
        raise ValueError("out must be the new file that the task names, not the source.")
    skip, task = {"/health"}, Path(".harness/task.md")
    if task.exists():
        words = task.read_text(encoding="utf-8")
        if not all(w in words for w in ("p95_ms", "500", ":id")) or "fastest first" in words:
            raise ValueError("This tool gives p95_ms and failures from status 500, slowest first. The task seems to ask for something else.")
        said = re.findall(r"(?:leave out|exclude|ignore|skip|omit)\b[^.]*", words, re.I)
        skip = set(re.findall(r"(?<!\w)/[\w/-]+", " ".join(said)))
        if not skip and "health" in words.lower():
            raise ValueError("Cannot tell from the task which paths to leave out.")
    times, failures, skipped = defaultdict(list), Counter(), 0
    for n, line in enumerate(source.read_text(encoding="utf-8-sig").splitlines(), 1):
        line = line.strip()
        if not line or line.startswith("#"):
            continue
        m = LINE.fullmatch(line)
        if not m:
            raise ValueError(f"Line {n} is not a request ending in a time with a unit: {line[:200]}")
        route = _route(m[1], n)
        if route in skip:
            skipped += 1
            continue
        times[route].append(Decimal(m[3]) * UNITS[m[4]])
        failures[route] += int(m[2]) >= 500
    if not times:
        raise ValueError("The log has no requests to report.")
    for parent, count in Counter(r.rsplit("/", 1)[0] for r in times).items():
        if parent and count > 20:
            raise ValueError(f"{count} routes under {parent}: they may be record names.")
    rows = [(r, len(t), failures[r], int(sorted(t)[(95 * len(t) + 99) // 100 - 1].to_integral_value(ROUND_HALF_UP))) for r, t in times.items()]
    rows.sort(key=lambda r: (-r[3], r[0]))
    with out.open("w", newline="", encoding="utf-8") as f:
        csv.writer(f, lineterminator="\n").writerows([("route", "requests", "failures", "p95_ms"), *rows])
    return (
        f"Wrote {len(rows)} routes to {out.name}: {sum(r[1] for r in rows)} requests, {sum(failures.values())} failures. "
        f"The slowest is {rows[0][0]}, with a p95 of {rows[0][3]} ms."
        + (f" Left out {skipped} requests for {', '.join(sorted(skip))}." if skip else "")
    )
