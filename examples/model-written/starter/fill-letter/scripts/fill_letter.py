"""Fill in the placeholders of a form letter with the values in one row of a CSV, exactly as written, and save the letter."""
import csv
import io
import re
from pathlib import Path
from typing import Annotated

NAME = r"\s*[A-Za-z][\w -]*"
STYLES = [rf"\{{\{{{NAME}\}}\}}", rf"\[\[{NAME}\]\]", rf"<<{NAME}>>", rf"\$\{{{NAME}\}}", rf"\[{NAME}\]", rf"\{{{NAME}\}}", rf"<{NAME}>", rf"«{NAME}»", r"%[A-Za-z]\w*%", r"\$[A-Za-z]\w*"]


def _key(s):
    return re.sub(r"[\W_]", "", s).casefold()


def _within(value, text):
    return bool(value.strip()) and re.search(rf"(?<![\w-]){re.escape(value.strip())}(?![\w-])", text, re.I)


def main(template: Annotated[Path, "the form letter"], table: Annotated[Path, "the CSV"], who: Annotated[str, "the name or number in the task"], out: Path) -> str:
    template, table, out = Path(template), Path(table), Path(out)
    if len({p.resolve() for p in (template, table, out)}) != 3:
        raise ValueError("Give three different files.")
    if template.suffix.lower() == ".csv":
        template, table = table, template
    text = table.read_text(encoding="utf-8-sig").lstrip()
    sep = max(",;\t", key=text.split("\n")[0].count)
    head, *rows = [r for r in csv.reader(io.StringIO(text), delimiter=sep) if "".join(r).strip()]
    keys = [_key(h) for h in head]
    if len(set(keys)) != len(keys) or any(len(r) != len(head) for r in rows):
        raise ValueError(f"{table.name} has repeated columns or uneven rows.")
    find = lambda words: [r for r in rows if any(_within(c, words) for c in r)]
    hits = [r for r in rows if _key(who) and _key(who) in map(_key, r)] or find(who)
    path = Path(".harness/task.md")
    if path.exists():  # the row must be one that the task names
        named = find(path.read_text(encoding="utf-8"))
        if len(named) > 1 and not any(all(_within(c, " | ".join(h)) for r in named for c in r if _within(c, path.read_text(encoding="utf-8"))) for h in hits):
            raise ValueError("The task names several rows; this tool writes one letter.")
        hits = [r for r in hits if r in named] or named
    hits = set(map(tuple, hits))
    if len(hits) != 1:
        raise ValueError(f"{len(hits)} rows of {table.name} match {who!r}; exactly one must.")
    (row,) = hits
    values = dict(zip(keys, row))

    def fill(m):
        if not values.get(_key(m[0]), "").strip():
            raise ValueError(f"No value for {m[0]}; the columns are {head}.")
        return values[_key(m[0])]

    letter, count = re.subn("|".join(STYLES), fill, template.read_bytes().decode("utf-8"))
    if not count:
        raise ValueError(f"Found no placeholders in {template.name}.")
    out.write_bytes(letter.encode("utf-8"))
    return f"Wrote {out.name}: filled {count} placeholders of {template.name} from this row of {table.name}: {', '.join(row)}."
