"""Shows the start of each input with the task."""

from pathlib import Path
from typing import Any

from documents import DocumentError, preview

MOST_FILES = 12


def start(event: dict[str, Any]) -> dict[str, str] | None:
    # Hidden files hold settings and keys.
    inputs = [name for name in event["inputs"] if Path(name).name[0] != "." or name in event["task"]]
    named_first = sorted(inputs, key=lambda name: Path(name).name not in event["task"])[:MOST_FILES]
    room = min(event["context_window"] // 32, 10_000) // max(len(named_first), 1)
    previews = []
    for name in named_first:
        try:
            text = preview(Path(name), max(room, 200))
        except DocumentError:
            continue
        # A few lines show the format. More of them tempt a small model to type the data in.
        first, heading, odd = text.partition("\n[Rows that stand out]")
        lines = first.splitlines()
        kept = max(4, room // 60)
        previews.append(
            "\n".join([f"{name} begins:", *lines[:kept], *(["..."] if lines[kept:] else [])]) + heading + odd
        )
    return {"action": "note", "text": "\n\n".join(previews)} if previews else None
