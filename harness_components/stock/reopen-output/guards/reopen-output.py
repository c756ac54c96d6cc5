"""Shows the agent what it made, once, before it may finish."""

from pathlib import Path
from typing import Any

from documents import DocumentError, read_text
from documents.form import damage


def before_finish(event: dict[str, Any]) -> dict[str, str] | None:
    made = [name for name in event["changed"] if Path(name).is_file()]
    made = sorted(made, key=lambda name: name not in event["requested"])[:4]
    if event["times_fired"] or not made or not event["steps_left"]:
        return None
    room = min(event["context_window"] // 16, 10_000) // len(made)
    shown = []
    for name in made:
        try:
            shown.append(f"{name} holds:\n{read_text(Path(name), limit=room)}")
        except DocumentError:  # A picture, an archive or text in another encoding is no fault.
            shown += [f"{name} {fault}"] if (fault := damage(Path(name))) else []
    advice = "Check this against each part of the task. Mend what is wrong or missing; otherwise finish."
    return {"action": "block", "text": "\n\n".join([*shown, advice])} if shown else None
