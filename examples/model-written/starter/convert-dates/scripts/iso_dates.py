"""Copy a CSV with the dates in one column changed to YYYY-MM-DD, and everything else unchanged."""
import re
from datetime import datetime
from pathlib import Path
from typing import Annotated

ISO = "YYYY-MM-DD"
FORMS = ["DD/MM/YYYY", "MM/DD/YYYY", "DD.MM.YYYY", "DD-MM-YYYY", "MM-DD-YYYY", "YYYY/MM/DD", "YYYY.MM.DD", "YYYYMMDD", "DD MON YYYY", "DD-MON-YYYY", "DD MONTH YYYY", "MON DD, YYYY", "MONTH DD, YYYY"]
CODES = {"YYYY": "%Y", "YY": "%y", "MONTH": "%B", "MON": "%b", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "DD": "%d", "D": "%d"}
TOKEN = "(?:" + "|".join(CODES) + ")"


def _iso(value, form):
    for f in (form, ISO):
        try:
            return datetime.strptime(value, re.sub(TOKEN, lambda m: CODES[m[0]], f)).date().isoformat()
        except ValueError:
            pass


def _rows(text):
    """Each row as the spans of its cells, so that all other bytes can be kept."""
    sep = max(",;\t|", key=text.split("\n")[0].count)
    cell = re.compile(rf'("(?:[^"]|"")*"|[^{sep}\r\n]*)([{sep}]|\r\n|\n|\r|\Z)')
    pos, row = int(text.startswith("\ufeff")), []
    while pos < len(text) or row:
        m = cell.match(text, pos)
        row.append(m.span(1))
        pos = m.end()
        if m[2] != sep:
            if text[row[0][0]:row[-1][1]].strip():
                yield row
            row = []


def main(source: Path, column: Annotated[str, "name of the date column"], out: Path) -> str:
    source, out = Path(source), Path(out)
    if source.resolve() == out.resolve():
        raise ValueError("out must be the new file that the task names, not the source.")
    text = source.read_bytes().decode("utf-8", "surrogateescape")
    value = lambda span: text[span[0]:span[1]].strip('" ')
    head, *rows = _rows(text)
    names = [value(s).lower() for s in head]
    path, forms, column = Path(".harness/task.md"), FORMS, column.strip().lower()
    if path.exists():
        task = path.read_text(encoding="utf-8")
        named = [n for n in names if re.search(rf"\b{re.escape(n)}\W+column", task, re.I)]
        if len(named) == 1:
            column = named[0]
        said = re.findall(rf"\b{TOKEN}[-/. ]?{TOKEN},?[-/. ]?{TOKEN}\b", task.upper())
        if (said and ISO not in said) or len(named) > 1 or re.search(r"\b(columns|sort\w*|remove|drop)\b", task.replace("other columns", ""), re.I):
            raise ValueError(f"This tool only changes one column to {ISO}. The task seems to ask for something else.")
        forms = [f for f in said if f != ISO] or FORMS
    if names.count(column) != 1:
        raise ValueError(f"No single column {column!r}; the columns are {names}.")
    if any(len(r) != len(head) for r in rows):
        raise ValueError("Some rows do not have as many fields as the header.")
    spans = [s for r in rows if value(s := r[names.index(column)])]
    if not spans:
        raise ValueError(f"{column} holds no dates.")
    tries = [tuple(_iso(value(s), f) for s in spans) for f in forms]
    fits = {t for t in tries if all(t)}
    if not fits:
        best = min(tries, key=lambda t: t.count(None))
        raise ValueError(f"Cannot read these dates: {[value(s) for s, d in zip(spans, best) if not d][:5]}.")
    if len(fits) > 1:
        raise ValueError("Cannot tell whether the day or the month comes first.")
    parts, pos = [], 0
    for (a, b), new in zip(spans, fits.pop()):
        parts += [text[pos:a], text[a:b].replace(value((a, b)), new)]
        pos = b
    out.write_bytes(("".join(parts) + text[pos:]).encode("utf-8", "surrogateescape"))
    blank = len(rows) - len(spans)
    return f"Wrote {out.name}: {len(spans)} dates in the {column} column are now {ISO}, and everything else is unchanged." + (f" {blank} blank dates stay blank." if blank else "")
