"""Copy the lines of a log that were logged at one level to a file, unchanged and in order."""
import re
from collections import Counter
from pathlib import Path
from typing import Annotated

LEVELS = "TRACE|DEBUG|INFO|NOTICE|WARNING|WARN|ERROR|CRITICAL|FATAL|SEVERE"
# The level is a named field, or the first level word, ahead of the message.
FIELD = re.compile(rf'\b(?:level|severity)"?\s*[=:]\s*"?({LEVELS})\b', re.I)
FIRST = re.compile(rf"(?:[^A-Za-z\s]*\s+|\S+\s+){{0,6}}?\S*?(?<![\w./])({LEVELS})(?![\w./])")
AFTER_TIME = re.compile(rf"[\W\dTZ]*({LEVELS})\b", re.I)


def _name(level):
    level = level.strip("\"' []").upper()
    return "WARNING" if level == "WARN" else level


def main(source: Path, level: Annotated[str, "the level, as in the task"], out: Path) -> str:
    source, out, level = Path(source), Path(out), _name(level)
    if source.resolve() == out.resolve():
        raise ValueError("out must be the new file that the task names, not the source.")
    path = Path(".harness/task.md")
    if path.exists():
        task = re.sub(r"\S+\.\w+", "", path.read_text(encoding="utf-8"))
        said = {_name(w) for w in re.findall(rf"\b({LEVELS})\b", task) or re.findall(rf"\b({LEVELS})s?\b", task, re.I)}
        if len(said) != 1 or re.search(r"\b(or (above|higher|worse)|is not|except|between|since|before|after|reverse)\b", task, re.I):
            raise ValueError("This tool copies all the lines of one level. The task seems to ask for something else.")
        (level,) = said
    if level not in LEVELS.split("|"):
        raise ValueError(f"Unknown level {level!r}.")
    kept, counts, current = [], Counter(), None
    for n, raw in enumerate(source.read_bytes().splitlines(keepends=True), 1):
        line = raw.decode("utf-8-sig", "replace")
        if not line.strip():
            continue
        if not (current and (line[0] in " \t" or line.startswith("Traceback"))):  # else it continues an entry
            m = AFTER_TIME.match(line) or FIELD.search(line) or FIRST.match(line)
            if not m:
                raise ValueError(f"Line {n} has no level: {line[:150]!r}")
            current = _name(m[1])
            counts[current] += 1
        if current == level:
            kept.append(raw)
    if not counts:
        raise ValueError(f"{source.name} has no entries.")
    out.write_bytes(b"".join(kept))
    return f"Copied the {counts[level]} entries at level {level}, of {sum(counts.values())} in {source.name}, to {out.name}, unchanged and in order."
