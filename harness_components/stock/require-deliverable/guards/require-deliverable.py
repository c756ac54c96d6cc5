"""Keeps the agent from finishing before the requested files exist."""

from pathlib import Path
from typing import Any

MOST_REFUSALS = 6
"""The task may be impossible, and each refusal costs a step."""


def before_finish(event: dict[str, Any]) -> dict[str, str] | None:
    made = [Path(name) for name in event["changed"] if Path(name).is_file() and Path(name).stat().st_size]
    missing = [name for name in event["requested"] if not any(path.match(name) for path in made)]
    if not missing or event["times_fired"] >= MOST_REFUSALS:
        return None
    # With nothing done yet there is no work to lose, and a fresh start beats an argument.
    action = "block" if any(not call["rewound"] for call in event["history"]) else "rewind"
    return {"action": action, "text": f"You have not written {', '.join(missing)} yet. Write it now."}
