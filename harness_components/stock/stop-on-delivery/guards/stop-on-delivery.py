"""Undoes a step that spoils a requested file, and ends a run that has delivered and only repeats itself."""

import filecmp
from pathlib import Path
from typing import Any

from documents.form import TABLES, damage, emptiness, misfit, printed_object

TRIES_AT_COLUMNS = 2


def after_tool(event: dict[str, Any]) -> dict[str, str] | None:
    written = [Path(name) for name in event["wrote"] if is_requested(name, event) and Path(name).is_file()]
    if not written:
        return None
    # A call that comes again after a rewind is what the agent means to do.
    insists = any(call["rewound"] and call["arguments"] == event["arguments"] for call in event["history"])
    for path in written:
        if not insists and not original(path, event) and (fault := spoiled(path, event)):
            return {"action": "rewind", "text": f"{path} {fault}."}
    if event["failed"]:
        return None
    # Only the agent knows whether these are mistakes, so it is told and its work stays.
    if doubts := [f"{path} {fault}." for path in written if (fault := doubt(path, event))]:
        told = any(doubts[0] in call["output"] for call in event["history"] if not call["rewound"])
        text = f"{' '.join(doubts)} Correct that, unless it is what the task needs."
        return None if told else {"action": "note", "text": text}
    if repeats_itself(event) and has_delivered(event):
        return {"action": "finish", "text": "Every requested file is written."}
    return None


def is_requested(name: str, event: dict[str, Any]) -> bool:
    return any(f"/{name}".endswith(f"/{wanted}") for wanted in event["requested"])


def spoiled(path: Path, event: dict[str, Any]) -> str | None:
    if event["failed"]:
        return damage(path) or (None if path.stat().st_size else "is empty")
    # JSON that is written in parts does not parse until the last, and any file may start out empty.
    in_parts = path.suffix.lower() == ".json" or not path.stat().st_size
    fault: str | None = printed_object(path) or (None if in_parts else damage(path))
    # The columns may have been misread, so the agent soon has its way.
    is_table = path.suffix.lower() in TABLES and not emptiness(path)
    if not fault and is_table and event["times_fired"] < TRIES_AT_COLUMNS:
        fault = misfit(path, event["form"]["columns"])
    return fault


def doubt(path: Path, event: dict[str, Any]) -> str | None:
    fault: str | None = misfit(path, event["form"]["columns"])
    if event["form"]["may_be_trivial"]:
        return fault
    copied = original(path, event)
    return emptiness(path) or (f"is a copy of {copied}" if copied else fault)


def original(path: Path, event: dict[str, Any]) -> Path | None:
    """The input that the file is a copy of."""
    others = (Path(name) for name in event["inputs"] if Path(name) != path and Path(name).is_file())
    return next((other for other in others if filecmp.cmp(other, path, shallow=False)), None)


def repeats_itself(event: dict[str, Any]) -> bool:
    """Whether the call is the last one over again, and wrote nothing that was not there."""
    last = [call["arguments"] for call in event["history"] if not call["rewound"]][-1:]
    return last == [event["arguments"]] and not event["altered"]


def has_delivered(event: dict[str, Any]) -> bool:
    made = [f"/{name}" for name in event["changed"] if Path(name).is_file()]
    all_there = all(any(name.endswith(f"/{wanted}") for name in made) for wanted in event["requested"])
    return all_there and not event["form"]["wants_answer"]
