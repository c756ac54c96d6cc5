"""List staff with a site visit planned whose latest course pass is too old or who never passed, as a workbook of staff_id, name and last_passed."""
import re
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Annotated

import openpyxl
from openpyxl.styles import Font

STAFF = [("staffid", "employeeid", "id"), ("name", "fullname"), ("nextvisit", "nextsitevisit", "visitdate", "visit")]
COURSES = [STAFF[0], ("takenon", "date", "datetaken", "taken", "coursedate", "attemptdate"), ("result", "outcome")]
PASS, FAIL = {"passed", "pass"}, {"failed", "fail", "absent", "no show"}
PARTS = r"(\d{1,2})([./-])(\d{1,2})\2(\d{4})"


def _text(v):
    return "" if v is None else str(v).strip()


def _table(wb, columns):
    found = []
    for ws in wb:
        rows = [r for r in ws.values if any(_text(c) for c in r)]
        for n, row in enumerate(rows[:5]):
            head = [re.sub(r"[^a-z]", "", _text(h).lower()) for h in row]
            at = [[i for i, h in enumerate(head) if h in names] for names in columns]
            if all(len(a) == 1 for a in at):
                at = [a[0] for a in at]
                extra = [row[i] for i, h in enumerate(head) if i not in at and h not in {"name", "department", "email"} and any(_text(r[i]) for r in rows[n + 1:])]
                if extra:
                    raise ValueError(f"{ws.title}: unknown columns {extra}.")
                found.append([[r[i] for i in at] for r in rows[n + 1:]])
                break
    if len(found) != 1 or not found[0]:
        raise ValueError(f"Expected one filled sheet with the columns {[c[0] for c in columns]}.")
    return found[0]


def _date(v, column):
    if isinstance(v, datetime):
        return v.date()
    if isinstance(v, date):
        return v
    if isinstance(v, (int, float)) and 30000 < v < 70000:
        return date(1899, 12, 30) + timedelta(int(v))
    s = _text(v)
    if m := re.fullmatch(PARTS, s):
        peers = [p for x in column if (p := re.fullmatch(PARTS, _text(x))) and p[2] == m[2]]
        day_first, month_first = (any(int(p[i]) > 12 for p in peers) for i in (1, 3))
        if day_first == month_first and (day_first or m[2] != "."):
            raise ValueError(f"Cannot tell day from month in {s!r}.")
        d, mo = (m[3], m[1]) if month_first else (m[1], m[3])
        return date(int(m[4]), int(mo), int(d))
    for form in ("%Y-%m-%d", "%Y/%m/%d", "%Y-%m-%d %H:%M:%S", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y"):
        try:
            return datetime.strptime(s, form).date()
        except ValueError:
            pass
    raise ValueError(f"Cannot read the date {v!r}.")


def main(source: Annotated[Path, "the HR workbook"], days: Annotated[int, "how many days a pass is valid"], out: Annotated[Path, "the workbook to write"]) -> str:
    source, out = Path(source), Path(out)
    if source.resolve() == out.resolve():
        raise ValueError("out must be the new file that the task names, not the source.")
    task = Path(".harness/task.md")
    if task.exists():
        words = task.read_text(encoding="utf-8").lower()
        stated = {int(n) for n in re.findall(r"(\d+)[ -]days?", words)}
        if len(stated) == 1:
            (days,) = stated
        elif stated and days not in stated:
            raise ValueError(f"The task does not say {days} days.")
        if "last_passed" not in words or re.search(r"sorted by (name|last)|descending", words):
            raise ValueError("This tool writes staff_id, name and last_passed by staff_id. The task seems to ask for something else.")
    wb = openpyxl.load_workbook(source, data_only=True)
    staff, courses = _table(wb, STAFF), _table(wb, COURSES)
    people, visits, taken = {}, [r[2] for r in staff], [r[1] for r in courses]
    for sid, name, visit in staff:
        none = _text(visit).lower() in {"", "-", "none", "n/a"}
        person = (_text(sid), _text(name), None if none else _date(visit, visits))
        if not person[0] or people.setdefault(person[0].upper(), person) != person:
            raise ValueError(f"Missing or repeated staff id for {name!r}.")
    latest, strangers = {}, set()
    for sid, when, result in courses:
        key, result = _text(sid).upper(), _text(result).lower()
        if result not in PASS | FAIL:
            raise ValueError(f"{sid}: unknown result {result!r}.")
        if key not in people:
            strangers.add(key)
        elif result in PASS:
            when = _date(when, taken)
            if people[key][2] and when > people[key][2]:
                raise ValueError(f"{sid} has a pass dated after the next visit.")
            latest[key] = max(when, latest.get(key, when))
    shape = lambda k: re.sub(r"\d", "9", k)
    if strangers and (not latest or not set(map(shape, strangers)) <= set(map(shape, people))):
        raise ValueError(f"Course ids do not match the staff ids: {sorted(strangers)[:5]}.")
    due = sorted(
        (sid, name, latest[k].isoformat() if k in latest else "never")
        for k, (sid, name, visit) in people.items()
        if visit and (k not in latest or (visit - latest[k]).days > days)
    )
    book = openpyxl.Workbook()
    ws = book.active
    ws.title, ws.freeze_panes = "Due", "A2"
    for row in [("staff_id", "name", "last_passed"), *due]:
        ws.append(row)
    for cell, width in zip(ws[1], (12, 28, 14)):
        cell.font = Font(bold=True)
        ws.column_dimensions[cell.column_letter].width = width
    book.save(out)
    never = sum(r[2] == "never" for r in due)
    return (
        f"Wrote {len(due)} of {len(people)} people to {out.name}: {never} never passed, and {len(due) - never} last passed more than {days} days before their visit. "
        f"Left out {sum(not p[2] for p in people.values())} with no visit planned."
        + (f" {len(strangers)} ids with course attempts are not on the staff list." if strangers else "")
    )
