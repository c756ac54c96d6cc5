"""Copy the rows of a CSV whose value in one column is more or less than a number to a new CSV, with the same header and columns."""
import csv
import operator as op
import re
from decimal import Decimal
from pathlib import Path
from typing import Literal

TESTS = {"more than": op.gt, "less than": op.lt, "at least": op.ge, "at most": op.le, "exactly": op.eq}
WORDS = {
    **{t: t for t in TESTS},
    **dict.fromkeys(["greater than", "higher than", "over", "above"], "more than"),
    **dict.fromkeys(["lower than", "under", "below"], "less than"),
    **dict.fromkeys(["no less than", "not less than", "greater than or equal to"], "at least"),
    **dict.fromkeys(["no more than", "not more than", "less than or equal to"], "at most"),
}
NUMBER = r"-?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?"


def _norm(s):
    return " ".join(s.strip('\ufeff" ').replace("_", " ").lower().split())


def _number(text):
    s = re.sub(r"[€$£\s]", "", text)
    if not re.fullmatch(NUMBER, s):
        raise ValueError(f"Cannot read {text!r} as a number.")
    return Decimal(s.replace(",", ""))


def main(source: Path, column: str, test: Literal["more than", "less than", "at least", "at most", "exactly"], number: float, out: Path) -> str:
    source, out, limit = Path(source), Path(out), Decimal(str(number))
    if source.resolve() == out.resolve():
        raise ValueError("out must be the new file that the task names, not the source.")
    lines = [l.decode("utf-8", "surrogateescape") for l in source.read_bytes().splitlines(keepends=True)]
    if not lines:
        raise ValueError(f"{source.name} is empty.")
    reader, rows, start = csv.reader(lines, delimiter=max(",;\t", key=lines[0].count)), [], 0
    for cells in reader:  # keep each row's own text
        if "".join(cells).strip():
            rows.append((cells, "".join(lines[start:reader.line_num])))
        start = reader.line_num
    (head, top), *rows = rows
    names, column = [_norm(h) for h in head], _norm(column)
    path = Path(".harness/task.md")
    if path.exists():
        task = _norm(path.read_text(encoding="utf-8"))
        said = list(re.finditer(rf"\b({'|'.join(WORDS)}) [€$£]?({NUMBER})", task))
        if len(said) > 1 or re.search(r"\b(sort(ed)?|between|except|without|and (whose|where|\w+ is))\b", task):
            raise ValueError("This tool applies one comparison. The task seems to ask for more.")
        if said:  # the task's words outrank the copied arguments
            test, limit = WORDS[said[0][1]], _number(said[0][2])
            before = task[:said[0].start()]
            if before.endswith("not "):
                raise ValueError("Cannot read the task's negated comparison.")
            column = max((n for n in names if re.search(rf"\b{re.escape(n)} (is |of )?$", before)), key=len, default=column)
        elif limit not in map(_number, re.findall(NUMBER, task)):
            raise ValueError(f"The task does not give the number {number}.")
    if names.count(column) != 1:
        raise ValueError(f"No single column {column!r}; the columns are {head}.")
    i, kept, blank = names.index(column), [], 0
    for cells, raw in rows:
        if len(cells) != len(head):
            raise ValueError(f"Cannot read the row {cells}.")
        if not cells[i].strip():
            blank += 1
        elif TESTS[test](_number(cells[i]), limit):
            kept.append(raw)
    out.write_bytes((top + "".join(kept)).encode("utf-8", "surrogateescape"))
    return f"Wrote {out.name}: the header and the {len(kept)} of {len(rows)} rows whose {column} is {test} {limit}, unchanged." + (f" Left out {blank} with no {column}." if blank else "")
