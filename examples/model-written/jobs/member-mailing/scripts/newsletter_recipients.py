"""Write the email addresses of active members who said yes to the newsletter: one to a line, lower case, alphabetical, no repeats or blanks."""
import csv
import io
import re
from pathlib import Path
from typing import Annotated

YES = {"yes", "y", "true", "1"}
NO = {"no", "n", "false", "0", ""}
NOT_ACTIVE = {"inactive", "lapsed", "expired", "cancelled", "canceled", "suspended", "resigned", ""}
COLUMNS = [
    ("email", "emailaddress"),
    ("membership", "membershipstatus", "status"),
    ("newsletter", "newsletteroptin", "newsletterconsent"),
]


def _check_task():
    path = Path(".harness/task.md")
    if not path.exists():
        return
    task = path.read_text(encoding="utf-8").lower()
    other = re.search(r"\b(not active|said no|upper.?case|reverse|descending|(comma|semicolon).separated)\b", task)
    if other or not re.search(r"\bactive\b", task) or "newsletter" not in task:
        raise ValueError("This tool lists only active members who said yes to the newsletter, in lower case, A to Z. The task seems to ask for something else.")


def main(source: Annotated[Path, "the members CSV"], out: Annotated[Path, "the text file to write"]) -> str:
    _check_task()
    source, out = Path(source), Path(out)
    if source.resolve() == out.resolve():
        raise ValueError("out must be the new file that the task names, not the source.")
    text = source.read_text(encoding="utf-8-sig").lstrip()
    sep = max(",;\t", key=text.split("\n")[0].count)
    rows = [r for r in csv.reader(io.StringIO(text), delimiter=sep) if any(c.strip() for c in r)]
    if len(rows) < 2:
        raise ValueError(f"{source.name} has no members.")
    head = [re.sub(r"[^a-z]", "", h.lower()) for h in rows[0]]
    at = []
    for names in COLUMNS:
        found = [i for i, h in enumerate(head) if h in names]
        if len(found) != 1:
            raise ValueError(f"Expected one {names[0]} column; the columns are {rows[0]}.")
        at += found
    emails, blank, unstated = [], 0, 0
    for n, row in enumerate(rows[1:], 2):
        if len(row) != len(head):
            raise ValueError(f"Row {n} has {len(row)} fields, not {len(head)}.")
        email, status, consent = (row[i].strip().lower() for i in at)
        if status != "active" and status not in NOT_ACTIVE:
            raise ValueError(f"Row {n}: unknown membership {status!r}.")
        if consent not in YES | NO:
            raise ValueError(f"Row {n}: unknown newsletter answer {consent!r}.")
        unstated += not (status and consent)
        if status != "active" or consent not in YES:
            continue
        if email in {"", "n/a", "none", "-"}:
            blank += 1
        elif re.fullmatch(r"[^@\s,;<>:]+@[\w-]+(\.[\w-]+)+", email):
            emails.append(email)
        else:
            raise ValueError(f"Row {n}: {email!r} is not one email address.")
    if not emails:
        raise ValueError("No active member with an address has said yes.")
    unique = sorted(set(emails))
    out.write_text("\n".join(unique) + "\n", encoding="utf-8")
    extra = [h for h, k in zip(rows[0], head) if k not in {"memberid", "name"} and not any(k in c for c in COLUMNS)]
    return (
        f"Wrote {len(unique)} addresses to {out.name}, in lower case and alphabetical order. "
        f"Of {len(rows) - 1} members, {len(emails) + blank} are active and said yes; "
        f"{blank} of them have no address, and {len(emails) - len(unique)} repeats were removed."
        + (f" Left out {unstated} with a blank membership or answer." if unstated else "")
        + (f" Columns not considered: {', '.join(extra)}." if extra else "")
    )
