"""Read the nightly backup reports and write a JSON list of the servers that missed several nights in a row, with missed, longest_gap and last_good. Ignores retired servers."""
import csv
import json
import re
from datetime import datetime
from pathlib import Path
from typing import Annotated

GOOD = {"completed", "complete", "ok", "success", "succeeded", "successful"}
BAD = {"failed", "failure", "error", "aborted", "skipped", "cancelled", "timed out"}
FORMS = ["%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%d %B %Y", "%d %b %Y", "%B %d, %Y", "%b %d, %Y"]
NUMBERS = "zero one two three four five six seven eight nine ten".split()


def _threshold():
    path = Path(".harness/task.md")
    if not path.exists():
        return 2
    words = " ".join(path.read_text(encoding="utf-8").lower().split())
    m = re.search(r"(\w+) or more (?:consecutive )?nights|at least (\w+) (?:consecutive )?nights", words)
    n = (m[1] or m[2]) if m else ""
    if not (n.isdigit() or n in NUMBERS) or not all(k in words for k in ("longest_gap", "last_good", "retired")):
        raise ValueError("This tool lists servers that missed N or more nights in a row. The task seems to ask for something else.")
    return int(n) if n.isdigit() else NUMBERS.index(n)


def _dates(texts):
    """The one reading of the dates under which the nights follow each other."""
    def readings(text):
        for form in FORMS:
            try:
                yield datetime.strptime(text, form).date()
            except ValueError:
                pass
    days = [{d.toordinal() - i for d in readings(t)} for i, t in enumerate(texts)]
    starts = set.intersection(*days)
    if len(starts) != 1:
        raise ValueError(f"Cannot read the reports' dates as consecutive nights: {texts}.")
    (start,) = starts
    return [datetime.fromordinal(start + i).date().isoformat() for i in range(len(texts))]


def _report(path):
    lines = [l.strip() for l in path.read_text(encoding="utf-8-sig").splitlines() if l.strip()]
    head = re.fullmatch(r"backup report for:? (.+)", lines[0], re.I) if lines else None
    if not head:
        raise ValueError(f"{path.name} has no dated heading.")
    attempts = []
    for line in lines[1:]:
        cells = [c.strip().lower() for c in line.split("|")]
        if m := re.fullmatch(r"(\d+) attempts?", line, re.I):
            if int(m[1]) != len(attempts):
                raise ValueError(f"{path.name} says {line} but lists {len(attempts)}.")
        elif len(cells) in (3, 4) and cells[2] in GOOD | BAD:
            attempts.append((cells[1], cells[2] in GOOD))
        else:
            raise ValueError(f"{path.name}: cannot read {line!r}.")
    return head[1], attempts


def main(reports: Annotated[Path, "the folder of reports"], servers: Annotated[Path, "the CSV of servers"], out: Annotated[Path, "the JSON file to write"]) -> str:
    reports, servers, out = Path(reports), Path(servers), Path(out)
    if reports.is_file() and reports.parent != Path("."):
        reports = reports.parent
    if not reports.is_dir() or out.resolve() == servers.resolve() or reports.resolve() in out.resolve().parents:
        raise ValueError("Give the reports folder, the server list and a new file to write.")
    least, known = _threshold(), {}
    for row in csv.DictReader(servers.read_text(encoding="utf-8-sig").splitlines()):
        row = {str(k).strip().lower(): str(v).strip() for k, v in row.items()}
        name = row.get("server") or row.get("hostname") or row.get("host") or row.get("name")
        state = row.get("state", row.get("status", "")).lower()
        if not name or state not in {"live", "active", "retired", "decommissioned"}:
            raise ValueError(f"{servers.name}: cannot read {row}.")
        item = (name, state in {"live", "active"})
        if known.setdefault(name.lower(), item) != item:
            raise ValueError(f"{name} is listed twice, differently.")
    files = sorted((p for p in reports.iterdir() if not p.name.startswith(".")), key=lambda p: [int(n) for n in re.findall(r"\d+", p.name)])
    if not files or not known:
        raise ValueError("There are no reports or no servers.")
    nights = [_report(p) for p in files]
    dates = _dates([d for d, _ in nights])

    def match(name):
        return name if name in known else name.split(".")[0]

    seen = {match(s) for _, a in nights for s, _ in a}
    unknown = sorted(seen - known.keys())
    bare = lambda s: re.sub(r"[\W_]|(?<!\d)0+", "", s)
    if unknown and (known.keys() - seen or set(map(bare, unknown)) & set(map(bare, known))):
        raise ValueError(f"Names in the reports may be other spellings of listed servers: {unknown[:5]}.")
    covered = [{match(s) for s, ok in a if ok} for _, a in nights]
    live, gaps = sorted(name for name, on in known.values() if on), []
    for name in live:
        missed = run = longest = 0
        last = None
        for day, good in zip(dates, covered):
            if name.lower() in good:
                run, last = 0, day
            else:
                missed, run = missed + 1, run + 1
                longest = max(longest, run)
        if longest >= least:
            gaps.append({"server": name, "missed": missed, "longest_gap": longest, "last_good": last})
    out.write_text(json.dumps(gaps, indent=2) + "\n", encoding="utf-8")
    never = [g["server"] for g in gaps if not g["last_good"]]
    return (
        f"Wrote {out.name}: {len(gaps)} of {len(live)} live servers missed {least} or more nights in a row, in {len(dates)} reports from {dates[0]} to {dates[-1]}."
        + (f" Never covered: {', '.join(never)}." if never else "")
        + (f" In the reports but not in {servers.name}: {', '.join(unknown)}." if unknown else "")
    )
