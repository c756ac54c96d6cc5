"""Total one column for each value of another on a sheet of a workbook, and save the totals as plain values in a new workbook."""
import re
from decimal import Decimal
from pathlib import Path
from typing import Annotated

import openpyxl
from openpyxl.styles import Font


def _norm(v):
    return "" if v is None else " ".join(str(v).strip('"').replace("_", " ").casefold().split())


def _number(v, n):
    if isinstance(v, (int, float)) and not isinstance(v, bool):
        return Decimal(f"{v:.15g}")
    s = re.sub(r"[€$£\s]", "", str(v))
    if not re.fullmatch(r"-?(\d+|\d{1,3}(,\d{3})+)(\.\d+)?", s):
        raise ValueError(f"Row {n}: cannot read {v!r} as a number.")
    return Decimal(s.replace(",", ""))


def main(source: Path, sheet: str, add_up: Annotated[str, "column to total"], per: Annotated[str, "column to group by"], out: Path) -> str:
    source, out = Path(source), Path(out)
    if source.resolve() == out.resolve():
        raise ValueError("out must be the new file that the task names, not the source.")
    path = Path(".harness/task.md")
    task = path.read_text(encoding="utf-8") if path.exists() else ""
    if re.search(r"\b(average|count|except|excluding|whose|where|only|largest|highest|descending|formulas)\b", re.sub(r'".*?"', "", task), re.I):
        raise ValueError("This tool totals all rows of a sheet by group. The task seems to ask for more.")
    wb = openpyxl.load_workbook(source, data_only=True)
    sheets = {_norm(s.title): s for s in wb}
    # Where the task's words are plain, they outrank the copied arguments.
    if (m := re.search(r'["“]([^"“”]+)["”] sheet', task)):
        sheet = m[1]
    if _norm(sheet) not in sheets:
        raise ValueError(f"No sheet {sheet!r}; there are {wb.sheetnames}.")
    ws = sheets[_norm(sheet)]
    rows = [(n, r) for n, r in enumerate(ws.values, 1) if any(map(_norm, r))]
    said = re.search(r"\btotal (?:the )?([\w ]+?) (?:per|for each|by) (\w+)", task, re.I)
    pairs = ([said.groups()] if said else []) + [(add_up, per)]
    found = next(((i, a, g) for a, g in pairs for i, (_, r) in enumerate(rows[:10]) if all([_norm(c) for c in r].count(_norm(x)) == 1 for x in (a, g))), None)
    if not found or _norm(found[1]) == _norm(found[2]):
        raise ValueError(f"Cannot find the two columns {add_up!r} and {per!r}; the sheet starts {rows[:1]}.")
    top, add_up, per = found
    if task and not all(_norm(x) in _norm(task) for x in (add_up, per, sheet)):
        raise ValueError("The task does not name that sheet and those columns.")
    names = [_norm(c) for c in rows[top][1]]
    a, g = names.index(_norm(add_up)), names.index(_norm(per))
    raw = openpyxl.load_workbook(source)[ws.title]
    totals, labels, count, notes = {}, {}, 0, []
    for n, r in rows[top + 1:]:
        key = _norm(r[g])
        if any(re.fullmatch(r"(grand |sub ?)?totals?:?", _norm(c)) for c in r) and sum(bool(_norm(c)) for c in r) <= 3:
            notes.append(f"Left out the total in row {n}.")
            continue
        if not key:
            raise ValueError(f"Row {n} has no {per}.")
        blank = not _norm(r[a])
        if blank:
            if raw.cell(n, a + 1).data_type == "f":
                raise ValueError(f"Row {n} has a formula with no stored result.")
            notes.append(f"Row {n} has no {add_up}.")
        labels.setdefault(key, r[g].strip() if isinstance(r[g], str) else r[g])
        totals[key] = totals.get(key, 0) + (0 if blank else _number(r[a], n))
        count += 1
    if not totals:
        raise ValueError(f"{ws.title} has no rows.")
    m = re.search(r"columns (\w+) and (\w+)", task)
    head = [m[1], m[2]] if m and _norm(m[1]) == _norm(per) else [rows[top][1][g], "total"]
    book = openpyxl.Workbook()
    s = book.active
    s.title = "Summary"
    s.append(head)
    for key in sorted(totals):
        s.append([labels[key], float(totals[key])])
        s.cell(s.max_row, 2).number_format = "0.00"
    for c in s[1]:
        c.font = Font(bold=True)
        s.column_dimensions[c.column_letter].width = 20
    book.save(out)
    return " ".join([f'Wrote {out.name}: the total {add_up} per {per} ({len(totals)} groups), from {count} rows of the "{ws.title}" sheet, {sum(totals.values()):.2f} in all.', *notes])
