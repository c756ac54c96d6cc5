"""Write the action or TODO items assigned to one person in meeting notes to a file: the text after the colon, one item per line."""
import re
from pathlib import Path
from typing import Annotated

MARKER = r"(?:action|to[- ]?do|task|follow[- ]?up)s?"


def _has(word, text):
    return re.search(rf"(?<!\w){re.escape(word)}(?!\w)", text, re.I)


def main(source: Annotated[Path, "the meeting notes"], person: Annotated[str, "the person's name"], out: Annotated[Path, "the file to write"]) -> str:
    source, out, person = Path(source), Path(out), person.strip()
    if source.resolve() == out.resolve():
        raise ValueError("out must be the new file that the task names, not the source.")
    path = Path(".harness/task.md")
    task = path.read_text(encoding="utf-8") if path.exists() else ""
    if not person or (task and not _has(person, task)):
        raise ValueError(f"The task does not name {person!r}.")
    if re.search(r"\b(sorted|alphabetical\w*|duplicates?|except|not assigned)\b", task, re.I):
        raise ValueError("This tool lists all of one person's items in their order. The task seems to ask for something else.")
    if source.suffix.lower() in {".docx", ".pdf"}:
        from documents import read_text
        text = read_text(source)
    else:
        text = source.read_text(encoding="utf-8-sig")
    lines = [l for l in text.splitlines() if l.strip()]
    labels = [l.split(":")[0] for l in lines if ":" in l]
    # Use the task's own word for the items if the notes use it too.
    said = re.search(r"([\w-]+) items\b", task)
    marker = re.escape(said[1]) if said and any(_has(said[1], l) for l in labels) else MARKER
    items, total = [], 0
    for n, line in enumerate(lines):
        label, colon, item = line.partition(":")
        if not colon or not re.search(rf"\b{marker}\b", label, re.I):
            if _has(person, line) and re.match(rf"\W*{marker}\b", line, re.I):
                raise ValueError(f"An item has no colon: {line!r}")
            continue
        total += 1
        if _has(person, label):
            indent = lambda s: len(s) - len(s.lstrip())
            wrapped = n + 1 < len(lines) and indent(lines[n + 1]) > indent(line) and ":" not in lines[n + 1]
            if not item.strip() or wrapped:
                raise ValueError(f"An item seems to go on over several lines: {line!r}")
            items.append(item.strip())
        elif _has(person, item) and not re.sub(rf"\b({marker}|items?)\b|[\W\d]", "", label, flags=re.I):
            raise ValueError(f"No owner stands before the colon: {line!r}")
    if not total:
        raise ValueError("Found no lines of the form 'MARKER owner: text'.")
    if not items and not _has(person, text):
        raise ValueError(f"{person} does not appear in {source.name}.")
    out.write_text("".join(i + "\n" for i in items), encoding="utf-8")
    return f"Wrote {len(items)} items assigned to {person} to {out.name}, of {total} in {source.name}."
