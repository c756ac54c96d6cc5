"""Save a copy of a CSV without the named columns, leaving everything else as it is."""
import re
from pathlib import Path
from typing import Annotated


def _norm(s):
    return " ".join(s.strip("\"'` ").replace("_", " ").lower().split())


def _split(s, names):
    return [_norm(s)] if _norm(s) in names else [_norm(p) for p in re.split(r",|\band\b", s) if p.strip()]


def main(source: Path, without: Annotated[list[str], "columns to leave out"], out: Path) -> str:
    source, out = Path(source), Path(out)
    if source.resolve() == out.resolve():
        raise ValueError("out must be the new file that the task names, not the source.")
    text = source.read_bytes().decode("utf-8", "surrogateescape")
    bom = "\ufeff" if text.startswith("\ufeff") else ""
    sep = max(",;\t|", key=text.split("\n")[0].count)
    cell = re.compile(rf'("(?:[^"]|"")*"|[^{sep}\r\n]*)([{sep}]|\r\n|\n|\r|\Z)')
    pos, row, rows = len(bom), [], []
    while pos < len(text) or row:  # cells stay raw, so quoting and line ends are kept
        m = cell.match(text, pos)
        row.append(m[1])
        pos = m.end()
        if m[2] != sep:
            rows.append((row, m[2]))
            row = []
    if not rows:
        raise ValueError(f"{source.name} is empty.")
    head = rows[0][0]
    names = [_norm(h) for h in head]
    drop = {p for w in without for p in _split(w, names)}
    path = Path(".harness/task.md")
    if path.exists():
        task = path.read_text(encoding="utf-8")
        if re.search(r"\b(only the|keep only|sort(ed)?|rename|whose|where)\b", task, re.I):
            raise ValueError("This tool only leaves out columns. The task seems to ask for something else.")
        m = re.search(r"\b(?:without|remove|drop|leave out) (?:the |its )?(.+?) columns?\b", task, re.I)
        if m and len(re.findall(r"\bcolumns?\b", task)) == 1:
            drop = set(_split(m[1], names))  # the task's words outrank the copied argument
        elif unsaid := [d for d in drop if d not in _norm(task)]:
            raise ValueError(f"The task does not name {unsaid}.")
    if not drop or drop - set(names):
        raise ValueError(f"No such columns: {sorted(drop - set(names))}; the columns are {head}.")
    keep = [i for i, n in enumerate(names) if n not in drop]
    if not keep:
        raise ValueError("No column would be left.")
    lines, count = [], -1
    for n, (cells, end) in enumerate(rows, 1):
        if cells == [""]:
            lines.append(end)
            continue
        if len(cells) != len(head):
            raise ValueError(f"Row {n} has {len(cells)} fields, not {len(head)}.")
        lines.append((sep.join(cells[i] for i in keep) or '""') + end)
        count += 1
    out.write_bytes((bom + "".join(lines)).encode("utf-8", "surrogateescape"))
    gone = ", ".join(h for h, n in zip(head, names) if n in drop)
    return f"Wrote {out.name}: all {count} rows, without {gone}. The other columns ({', '.join(head[i] for i in keep)}) are unchanged."
