"""Ends the run once the requested files are there, and rewinds a step that delivers a useless one."""

from pathlib import Path
from typing import Any

from documents import DocumentError, read_text
from documents.form import misfit, stated_columns

LARGEST_CHECKED = 500_000


def after_tool(event: dict[str, Any]) -> dict[str, str] | None:
    made = [Path(name) for name in event["changed"] if Path(name).is_file()]
    delivered = [next((path for path in made if path.match(name)), None) for name in event["requested"]]
    if event["failed"] or not event["wrote"] or not delivered or None in delivered:
        return None
    for path in filter(None, delivered):
        if fault := fault_of(path, event["inputs"]) or form_fault(path, event):
            return {"action": "rewind", "text": f"{path} {fault}."}
    return {"action": "finish", "text": "Every requested file is written."}


def form_fault(path: Path, event: dict[str, Any]) -> str | None:
    """A file in the wrong form is still better than none, so the last step's stands."""
    if not event["steps_left"] or path.stat().st_size > LARGEST_CHECKED:
        return None
    columns = stated_columns(event["task"], event["requested"])
    fault: str | None = misfit(path.name, read_text(path), columns)
    return fault


def fault_of(path: Path, inputs: list[str]) -> str | None:
    try:
        text = read_text(path, limit=2000).strip()
    except DocumentError:
        return "cannot be opened"
    if text in ("", "[]", "{}") or (path.suffix in (".csv", ".tsv") and "\n" not in text):
        return "is empty"
    others = [Path(name) for name in inputs if Path(name) != path and Path(name).is_file()]
    same_size = [other for other in others if other.stat().st_size == path.stat().st_size]
    return "is a copy of an input" if any(o.read_bytes() == path.read_bytes() for o in same_size) else None
